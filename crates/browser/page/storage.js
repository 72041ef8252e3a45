// An origin's local storage and IndexedDB, in the shape of Playwright's storage state.

import { Refusal } from "./dom.js";

/** @typedef {{keyPath?: string, keyPathArray?: string[]}} Keyed */
/** @typedef {{key?: any, keyEncoded?: any, value?: any, valueEncoded?: any}} Row */
/** @typedef {Keyed & {name: string, unique: boolean, multiEntry: boolean}} Index */
/** @typedef {Keyed & {name: string, autoIncrement: boolean, records: Row[], indexes: Index[]}} Store */
/** @typedef {{name: string, version: number, stores: Store[]}} Database */
/** @typedef {{localStorage: {name: string, value: string}[], indexedDB?: Database[]}} Stored */

/** @type {Record<string, any>} */
const SPECIALS = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };
/** @type {Record<string, any>} */
const ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};

/** A value that the browser lets no script copy, such as a private key. */
class Sealed extends Error {}

/** @param {Uint8Array} bytes */
const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
/** @param {string} text */
const fromBase64 = (text) => Uint8Array.from(atob(text), (each) => each.charCodeAt(0)).buffer;

/** @param {any} value @param {Map<object, number>} seen @returns {Promise<any>} */
async function encode(value, seen = new Map()) {
  const special = Object.keys(SPECIALS).find((name) => Object.is(SPECIALS[name], value));
  if (special) return { v: special };
  if (typeof value === "bigint") return { bi: `${value}` };
  if (typeof value !== "object") return value;
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
  const kind = Object.keys(ARRAYS).find((name) => value instanceof ARRAYS[name]);
  if (kind) {
    const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    return { ta: { b: toBase64(bytes), k: kind } };
  }
  if (value instanceof Blob) {
    const b = toBase64(new Uint8Array(await value.arrayBuffer()));
    return { blob: { b, type: value.type, name: value instanceof File ? value.name : undefined } };
  }
  if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
  if (value instanceof Map) return { map: await encode([...value], seen) };
  if (value instanceof Set) return { set: await encode([...value], seen) };
  if (seen.has(value)) return { ref: seen.get(value) };
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype)
    throw new Sealed();
  const id = seen.set(value, seen.size + 1).size;
  const o = [];
  for (const [k, each] of Array.isArray(value) ? value.entries() : Object.entries(value))
    o.push({ k, v: await encode(each, seen) });
  return Array.isArray(value) ? { a: o.map(({ v }) => v), id } : { o, id };
}

/** @param {any} value @param {Map<number, object>} seen @returns {any} */
function decode(value, seen = new Map()) {
  if (typeof value !== "object" || !value) return value;
  if ("v" in value) return SPECIALS[value.v];
  if ("bi" in value) return BigInt(value.bi);
  if ("d" in value) return new Date(value.d ?? NaN);
  if ("r" in value) return new RegExp(value.r.p, value.r.f);
  if ("ab" in value) return fromBase64(value.ab.b);
  if ("ta" in value) return new ARRAYS[value.ta.k](fromBase64(value.ta.b));
  if ("blob" in value) {
    const { b, type, name } = value.blob;
    const parts = [fromBase64(b)];
    return name === undefined ? new Blob(parts, { type }) : new File(parts, name, { type });
  }
  if ("e" in value)
    return Object.assign(new Error(value.e.m), { name: value.e.n, stack: value.e.s });
  if ("json" in value) return decode(JSON.parse(value.json), seen);
  if ("map" in value) return new Map(decode(value.map, seen));
  if ("set" in value) return new Set(decode(value.set, seen));
  if ("ref" in value) return seen.get(value.ref);
  const whole = value.a ? [] : {};
  seen.set(value.id, whole);
  /** @type {{k: string | number, v: any}[]} */
  const entries = value.o ?? Array.from(value.a, (v, k) => ({ k, v }));
  const plain = { writable: true, enumerable: true, configurable: true };
  for (const { k, v } of entries)
    Object.defineProperty(whole, k, { ...plain, value: decode(v, seen) });
  return whole;
}

/** @type {(value: any) => number} */
const depthOf = (value) =>
  typeof value === "object" && value
    ? 1 + Object.values(value).reduce((most, each) => Math.max(most, depthOf(each)), 0)
    : 0;

/** The file's reader takes only so many levels. @param {unknown} encoded */
const shallow = (encoded) => (depthOf(encoded) > 90 ? { json: JSON.stringify(encoded) } : encoded);

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });

/** @type {(path: string | string[] | null) => Keyed} */
const keyed = (path) =>
  Array.isArray(path) ? { keyPathArray: path } : { keyPath: path ?? undefined };

/** @param {IDBDatabase} database @param {string} name @param {string[]} sealed */
async function readStore(database, name, sealed) {
  const store = database.transaction(name).objectStore(name);
  const indexes = Array.from(store.indexNames, (each) => {
    const { keyPath, unique, multiEntry } = store.index(each);
    return { name: each, ...keyed(keyPath), unique, multiEntry };
  });
  const [keys, values] = await Promise.all([
    resultOf(store.getAllKeys()),
    resultOf(store.getAll()),
  ]);
  const records = [];
  for (const [index, value] of values.entries()) {
    try {
      const keyEncoded = store.keyPath === null ? await encode(keys[index]) : undefined;
      records.push({ keyEncoded, valueEncoded: shallow(await encode(value)) });
    } catch (error) {
      if (!(error instanceof Sealed)) throw error;
      sealed.push(`${database.name}/${name}`);
    }
  }
  return { name, autoIncrement: store.autoIncrement, ...keyed(store.keyPath), records, indexes };
}

/** `sealed` names the store of each record that is left out. */
export async function readStorage() {
  const items = Array.from({ length: localStorage.length }, (_, index) => {
    const name = localStorage.key(index) ?? "";
    return { name, value: localStorage.getItem(name) };
  });
  /** @type {string[]} */
  const sealed = [];
  const databases = [];
  for (const { name = "" } of await indexedDB.databases()) {
    const database = await resultOf(indexedDB.open(name));
    const stores = [];
    for (const store of database.objectStoreNames)
      stores.push(await readStore(database, store, sealed));
    databases.push({ name, version: database.version, stores });
    database.close();
  }
  return [{ origin, localStorage: items, indexedDB: databases }, sealed];
}

/** @param {Database} saved */
async function writeDatabase({ name, version, stores }) {
  // A database that the origin has already may be newer, and may be open.
  if ((await indexedDB.databases()).some((each) => each.name === name)) return;
  const opening = indexedDB.open(name, version);
  opening.addEventListener("upgradeneeded", () => {
    for (const { name: own, keyPath, keyPathArray, autoIncrement, indexes, records } of stores) {
      const options = { keyPath: keyPathArray ?? keyPath, autoIncrement };
      const store = opening.result.createObjectStore(own, options);
      for (const index of indexes)
        store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
      for (const row of records) {
        const value = "value" in row ? row.value : decode(row.valueEncoded);
        store.put(value, row.key ?? decode(row.keyEncoded));
      }
    }
  });
  (await resultOf(opening)).close();
}

let pending = "";

/** The protocol takes a large origin's JSON only in parts. @param {string} part @param {boolean} isLast */
export async function writeStorage(part, isLast) {
  pending += part;
  if (!isLast) return;
  /** @type {Stored} */
  const stored = JSON.parse(pending);
  for (const { name, value } of stored.localStorage) localStorage.setItem(name, value);
  try {
    for (const database of stored.indexedDB ?? []) await writeDatabase(database);
  } catch {
    const cause = `the IndexedDB that is stored for ${origin} is damaged; save the login again`;
    throw new Refusal("file", cause);
  }
}
