// Keys: each names one element for as long as that element stands for the same thing.

import { attachedSince, changeCount, knownRoots } from "./changes.js";
import { Refusal } from "./dom.js";
import { isSameBox } from "./geometry.js";
import { isFieldRole, nameOf } from "./names.js";
import { roleOf } from "./roles.js";
import { inDialog, Surroundings } from "./surroundings.js";

// The least recently seen are forgotten past this, so that an endless feed does not grow.
const MAX_KEYS = 10_000;
const MAX_TWIN_CANDIDATES = 5000;
const PRICES =
  /[$\u20ac\u00a3\u00a5]\s?\d[\d.,]*|\d[\d.,]*\s?[$\u20ac\u00a3\u00a5\u5186]|\b\d+[.,]\d\d\b(?![.,:]\d)/gu;
const PRICES_AND_TIMES =
  /[$\u20ac\u00a3\u00a5]\s?\d[\d.,]*|\d+(?:[.,:]\d+)+|\d+\s?%|\b\d+\s?\p{L}+ ago\b|just now/gu;

/**
 * @typedef {object} Sighting What an element stood for when it was seen.
 * @property {Element} element
 * @property {string} role
 * @property {string} name
 * @property {string} context
 * @property {string} heading
 * @property {string[]} [row]
 * @property {string} [rowPath]
 * @property {string[]} [neighbour]
 * @property {GridPlace} [grid]
 *
 * @typedef {{column: string | null, row: string | null, cells: Map<string | null, string>}} GridPlace
 *
 * @typedef {Omit<Sighting, "element"> & {
 *   node: WeakRef<Element>, tag: string, url: string, time: number, unique: boolean, place: DOMRect,
 *   touched?: boolean,
 * }} Entry
 */

/** @type {Map<number, Entry>} */
const entries = new Map();
/** @type {WeakMap<Element, number>} */
const keys = new WeakMap();
let lastKey = 0;

/** @type {(element: Element) => GridPlace | undefined} */
function gridPlaceOf(element) {
  const cell = element.closest("[aria-colindex]");
  const row = cell?.closest("[role=row], tr");
  if (!cell || !row) return undefined;
  const others = [...row.querySelectorAll("[aria-colindex]")].filter((each) => each !== cell);
  const cells = new Map(others.map((each) => [each.ariaColIndex, each.textContent]));
  return { column: cell.ariaColIndex, row: row.ariaRowIndex, cells };
}

/**
 * A wide grid draws only the columns in view, so a row's text changes as it scrolls sideways.
 * @type {(then: Entry, now: Sighting) => boolean}
 */
function hasOnlyOtherColumns({ grid: then, name }, now) {
  const { grid } = now;
  if (!then || !grid || name !== now.name || then.column !== grid.column || then.row !== grid.row)
    return false;
  const shared = [...then.cells.keys()].filter((column) => grid.cells.has(column));
  return (
    shared.length < Math.max(then.cells.size, grid.cells.size) &&
    (shared.length > 0 || grid.row !== null) &&
    shared.every((column) => then.cells.get(column) === grid.cells.get(column))
  );
}

/** @type {(element: Element, surroundings: Surroundings, role?: string) => Sighting} */
export function sight(element, surroundings, role = roleOf(element)) {
  const name = nameOf(element, role);
  const heading = surroundings.heading(element);
  return {
    element,
    role,
    name,
    heading,
    grid: gridPlaceOf(element),
    ...surroundings.of(element, name),
  };
}

/** @param {string} text */
const steady = (text) => text.replace(PRICES_AND_TIMES, "");

/** @type {(lines: string[], smallNumbers?: boolean) => Set<string>} */
function wordsOf(lines, smallNumbers = false) {
  const words = steady(lines.join(" ")).match(/#?[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.filter((word) => smallNumbers || !/^\d{1,3}$/.test(word)));
}

/** A badge may come or go, but words are not swapped. @type {(a: Set<string>, b: Set<string>) => boolean} */
const agree = (a, b) => a.isSubsetOf(b) || b.isSubsetOf(a);

/** @param {string[]} row */
const leadOf = (row) => row.map(steady).find((line) => /[\p{L}\p{N}]/u.test(line)) ?? "";

/** @type {(then: Entry, now: Sighting) => boolean} */
function standsForTheSame(then, now) {
  if (then.name === now.name && then.context === now.context && then.heading === now.heading) {
    if (then.row?.[0] === now.row?.[0]) return true;
  }
  if (hasOnlyOtherColumns(then, now)) return true;
  if (then.row && now.row) {
    const words = wordsOf(then.row);
    // Where rows differ only by small numbers, those are what identifies one.
    const numbered =
      !!then.neighbour &&
      leadOf(then.neighbour) === leadOf(then.row) &&
      !wordsOf(then.neighbour).symmetricDifference(words).size;
    const sameLead = agree(wordsOf([leadOf(then.row)], true), wordsOf([leadOf(now.row)], true));
    return sameLead && agree(wordsOf(then.row, numbered), wordsOf(now.row, numbered));
  }
  if (isFieldRole(now.role) && !agree(wordsOf([then.name]), wordsOf([now.name]))) return false;
  return then.heading === now.heading || (then.url === location.href && !inDialog(now.element));
}

/** @type {(seen: Sighting | Entry) => string} */
const signatureOf = ({ role, name, context }) => `${role}\n${name}\n${steady(context)}`;

/** @type {(entry: Entry, element: Element) => boolean} */
const mayReplace = (entry, element) =>
  entry.unique &&
  entry.url === location.href &&
  !keys.has(element) &&
  attachedSince(element, entry.time);

/** @typedef {{url: string, time: number}} Moment */

/** @type {() => Moment} */
const thisMoment = () => ({ url: location.href, time: changeCount() });

/** @type {(key: number, seen: Sighting, unique: boolean, moment?: Moment) => number} */
function remember(key, seen, unique, { url, time } = thisMoment()) {
  const { element, role, name, context, heading, row, neighbour, grid } = seen;
  const known = entries.get(key)?.node;
  const node = known?.deref() === element ? known : new WeakRef(element);
  const place = element.getBoundingClientRect();
  entries.delete(key);
  entries.set(key, {
    role,
    name,
    context,
    heading,
    row,
    neighbour,
    grid,
    url,
    time,
    place,
    node,
    tag: element.localName,
    unique,
  });
  keys.set(element, key);
  if (entries.size > MAX_KEYS) entries.delete(entries.keys().next().value ?? 0);
  return key;
}

/** The keys of elements that were seen together. @param {Sighting[]} sightings */
export function keysFor(sightings) {
  const namesakes = Map.groupBy(sightings, ({ name }) => name);
  const contested = sightings.filter(({ name }) => namesakes.get(name)?.length !== 1);
  const alike = Map.groupBy(contested, signatureOf);
  const moment = thisMoment();
  /** @type {Map<string, [number, Entry]> | undefined} */
  let orphans;
  return sightings.map((seen) => {
    const unique =
      namesakes.get(seen.name)?.length === 1 || alike.get(signatureOf(seen))?.length === 1;
    const key = keys.get(seen.element) ?? 0;
    const entry = entries.get(key);
    if (entry && standsForTheSame(entry, seen)) return remember(key, seen, unique, moment);
    entries.delete(key);
    orphans ??= new Map(
      entries
        .entries()
        .filter(([, each]) => !each.node.deref()?.isConnected)
        .map((pair) => [signatureOf(pair[1]), pair]),
    );
    const orphan = orphans.size ? orphans.get(signatureOf(seen)) : undefined;
    const adopted = unique && orphan && mayReplace(orphan[1], seen.element);
    return remember(adopted ? orphan[0] : ++lastKey, seen, unique, moment);
  });
}

/** The key of an element that was found by other means than observing. @param {Element} element */
export function keyFor(element) {
  const seen = sight(element, new Surroundings());
  const key = keys.get(element) ?? 0;
  const entry = entries.get(key);
  return entry && standsForTheSame(entry, seen) ? key : remember(++lastKey, seen, false);
}

/** @type {(key: number, entry: Entry) => Element} */
function twinOf(key, entry) {
  const surroundings = new Surroundings();
  const [twin, ...others] = knownRoots()
    .flatMap((root) => [...root.querySelectorAll(CSS.escape(entry.tag))])
    .filter((element) => mayReplace(entry, element) && element.checkVisibility())
    .slice(0, MAX_TWIN_CANDIDATES)
    .map((element) => sight(element, surroundings))
    .filter((seen) => signatureOf(seen) === signatureOf(entry) || hasOnlyOtherColumns(entry, seen));
  if (!twin || others.length) throw new Refusal("stale_element", "it is no longer on the page");
  remember(key, twin, true);
  return twin.element;
}

/** The element that a key names now. @param {number} key */
export function elementOf(key) {
  const entry = entries.get(key);
  const element = entry?.node.deref();
  if (entry && !element?.isConnected) return twinOf(key, entry);
  const unchanged = entry?.time === changeCount() || !element?.checkVisibility();
  if (
    entry &&
    element &&
    (unchanged || standsForTheSame(entry, sight(element, new Surroundings())))
  ) {
    return element;
  }
  throw new Refusal("stale_element", "it now shows another record");
}

/**
 * Refuses a button whose price has changed since it was seen, unless our own action changed it.
 * @type {(key: number, submits: boolean) => void}
 */
export function touch(key, submits) {
  const then = entries.get(key);
  if (!then) return;
  if (submits && then.role === "button" && !then.touched && then.time !== changeCount()) {
    const prices = (/** @type {Entry | Sighting} */ { name, row = [] }) =>
      `${[name, ...row].join(" ").match(PRICES)}`;
    const now = sight(elementOf(key), new Surroundings());
    if (prices(then) !== prices(now) && !hasOnlyOtherColumns(then, now))
      throw new Refusal("stale_element", "an amount beside it has changed since it was observed");
  }
  for (const other of entries.values())
    other.touched ||= !other.row || other.context === then.context;
}

/** The node alone, for looking at it after an action has changed what it shows. @param {number} key */
export function nodeOf(key) {
  const element = entries.get(key)?.node.deref();
  return element?.isConnected ? element : elementOf(key);
}

/** @type {(key: number, element: Element) => boolean} */
export const hasStayedPut = (key, element) =>
  isSameBox(entries.get(key)?.place, element.getBoundingClientRect());

/** Its name when it was last seen. @param {Element} element */
export const lastNameOf = (element) => entries.get(keys.get(element) ?? 0)?.name;
