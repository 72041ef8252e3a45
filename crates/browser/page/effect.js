// What an action did to this document: its messages, its invalid fields, and what became of the form.

import { knownRoots, liftedElements } from "./changes.js";
import { openDialog } from "./cover.js";
import { askPage, attribute, encloses, matches } from "./dom.js";
import { enteredFields } from "./entries.js";
import { valueOf } from "./fields.js";
import { nodeOf } from "./identity.js";
import { nameOf } from "./names.js";
import { messagesAmong, NOTICES, shownTexts } from "./notices.js";
import { checkedState, roleOf } from "./roles.js";
import { allFields, markedAmong, Submission } from "./submission.js";

const BOXES = "input[type=checkbox], input[type=radio], [aria-checked]";
// Past this much text, only the notices and what has changed are compared.
const MAX_TEXTS = 2000;
const MAX_CHANGED = 100;
const MAX_LISTED = 20;
const MAX_LINES = 200;

/**
 * The document before an action. It holds only hashes, since the next document is shown it.
 * @typedef {object} Before
 * @property {number[]} texts
 * @property {boolean} whole Whether `texts` has all of the text.
 * @property {[number, number | null][]} form Each field of the action's form, with what was typed in it.
 * @property {number[]} fields
 * @property {boolean} password
 */

/** FNV-1a. @param {string} text */
function hash(text) {
  let sum = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193);
  return sum;
}

/** @param {Text} text */
const hashOfText = (text) => hash(text.data.trim());
/** @param {Element} field */
const hashOfField = (field) =>
  hash(attribute(field, "name") || attribute(field, "id") || nameOf(field, roleOf(field)));
/** @param {Element} field */
const hashOfValue = (field) => hash(valueOf(field)?.trim() ?? "");
/** @param {Element} field */
const isPassword = (field) => matches(field, "[type=password]");

/** @type {(target: Element | undefined, typed: Element[], fields: Element[]) => Before["form"]} */
function formAround(target, typed, fields) {
  const scope =
    /** @type {HTMLInputElement | undefined} */ (target)?.form ??
    target?.closest("form, dialog, [role=dialog]");
  const inScope = scope instanceof Element ? fields.filter((field) => scope.contains(field)) : [];
  return (inScope.length ? inScope : fields.filter((field) => typed.includes(field))).map(
    (field) => [
      hashOfField(field),
      // A form that comes back never has its password.
      typed.includes(field) && !isPassword(field) && valueOf(field) ? hashOfValue(field) : null,
    ],
  );
}

/** @type {(before: Before, fields: Element[]) => "none" | "kept" | "reset" | "gone"} */
function fateOfForm({ form }, fields) {
  if (!form.length) return "none";
  const now = Map.groupBy(fields, hashOfField);
  const typed = form.filter(([, value]) => value !== null);
  if (form.filter(([field]) => now.has(field)).length * 2 <= form.length) return "gone";
  const held = typed.filter(([field, value]) =>
    now.get(field)?.some((each) => hashOfValue(each) === value),
  );
  return held.length * 2 >= typed.length ? "kept" : "reset";
}

/** @type {(texts: Text[], known: number[]) => Set<Text>} */
function notAmong(texts, known) {
  const left = Map.groupBy(known, (each) => each);
  return new Set(texts.filter((text) => left.get(hashOfText(text))?.pop() === undefined));
}

/** @param {Iterable<Element>} tops */
const textsIn = (tops) => [...new Set([...tops].flatMap((top) => shownTexts(top, MAX_LINES)))];

/** @param {ParentNode} root */
const noticesIn = (root) => [...root.querySelectorAll(NOTICES).values().take(MAX_CHANGED)];

class Watch {
  /** @type {Set<Element>} */
  #changed = new Set();
  #observer = new MutationObserver((records) => this.#note(records));
  submission = new Submission();
  /** Text or elements have come, gone or been shown. */
  hasChanged = false;
  /** Even an attribute has changed, or a drop was accepted. */
  hasStirred = false;
  #noteDrop = () => void (this.hasStirred = true);

  /** @param {Before} before @param {number | null} key */
  constructor(before, key) {
    this.before = before;
    this.box = key !== null && matches(nodeOf(key), BOXES) ? key : null;
    this.wasChecked = this.isChecked();
    const all = { subtree: true, childList: true, characterData: true, attributes: true };
    for (const root of knownRoots()) this.#observer.observe(root, all);
    addEventListener("drop", this.#noteDrop, true);
  }

  stop() {
    removeEventListener("drop", this.#noteDrop, true);
    this.#observer.disconnect();
    this.submission.stop();
  }

  isChecked() {
    try {
      return this.box === null ? null : !!checkedState(nodeOf(this.box));
    } catch {
      return null;
    }
  }

  /** A switch may stay as it was until a question is answered. */
  isAsking() {
    if (this.box === null || this.isChecked() !== this.wasChecked) return false;
    const dialog = openDialog(liftedElements());
    return !!dialog && !encloses(dialog, nodeOf(this.box));
  }

  /** @param {MutationRecord[]} records */
  #note(records) {
    this.hasStirred ||= records.length > 0;
    for (const { type, target, addedNodes } of records) {
      for (const node of addedNodes.length ? addedNodes : [target]) {
        // The watch lasts until the next action, which may be long in coming.
        if (this.#changed.size >= MAX_CHANGED) return this.#observer.disconnect();
        const element = node instanceof Element ? node : node.parentElement;
        // Any restyling is a change of attributes, so only that of a notice counts.
        if (!element || (type === "attributes" && !matches(element, NOTICES))) continue;
        this.hasChanged = true;
        if (type !== "childList" || addedNodes.length) this.#changed.add(element);
      }
    }
  }

  /** The texts to read, and those of them that are new. @returns {[Text[], Set<Text>]} */
  texts() {
    this.#note(this.#observer.takeRecords());
    const changed = [...this.#changed].filter((each) => each.isConnected);
    const { whole, texts } = this.before;
    const isOverrun = this.#changed.size >= MAX_CHANGED && texts.length > 0;
    const shown = whole
      ? shownTexts(document.documentElement, 2 * MAX_TEXTS)
      : textsIn(isOverrun ? [...changed, ...noticesIn(document)] : changed);
    const fresh = notAmong(shown, texts);
    // A second "Saved" is news again, unless it came with the whole page drawn anew.
    const retold = changed.filter((each) => each.closest(NOTICES) && !each.querySelector("input"));
    for (const text of textsIn(retold)) fresh.add(text);
    return [shown, fresh];
  }
}

/** @type {Watch | undefined} */
let watch;

/**
 * Begins to note what happens. Only a `thorough` watch compares the page with what it was.
 * @type {(key: number | null, typedKeys: number[], thorough: boolean) => Before}
 */
export function watchEffect(key, typedKeys, thorough) {
  watch?.stop();
  const texts = thorough ? shownTexts(document.documentElement, MAX_TEXTS) : [];
  const fields = thorough ? allFields() : [];
  const typed = enteredFields(typedKeys).filter((field) => !!field);
  const target = key === null ? typed.at(-1) : nodeOf(key);
  const before = {
    texts: texts.map(hashOfText),
    whole: thorough && texts.length < MAX_TEXTS,
    form: formAround(target, typed, fields),
    fields: fields.map(hashOfField),
    password: !thorough || fields.some(isPassword),
  };
  watch = new Watch(before, key);
  if (thorough) watch.submission.noteMarks();
  return before;
}

/** @param {Before} before @returns {[Text[], Set<Text>]} */
function textsOfNewDocument(before) {
  const first = shownTexts(document.documentElement, MAX_TEXTS);
  const rest = first.length < MAX_TEXTS ? [] : textsIn(noticesIn(document));
  const shown = [...new Set([...first, ...rest])];
  return [shown, notAmong(shown, before.texts)];
}

/** The notices of a new document that the last one had too. @type {(shown: Text[], fresh: Set<Text>) => object[]} */
function retoldAmong(shown, fresh) {
  const notices = textsIn(noticesIn(document));
  const isRetold = notices.some((text) => !fresh.has(text));
  return isRetold ? messagesAmong(shown, new Set(notices), false).messages : [];
}

/**
 * All that has happened so far. It may be asked again, for what comes late.
 * @param {Before | null} replaced Of the document that this one has replaced.
 */
export function readEffect(replaced) {
  const own = replaced ? undefined : watch;
  const before = replaced ?? own?.before;
  if (!before || !document.documentElement) return {};
  const fields = replaced || before.texts.length ? allFields() : [];
  const form = fateOfForm(before, fields);
  const [shown, fresh] = own ? own.texts() : textsOfNewDocument(before);
  const { lines, messages } = messagesAmong(shown, fresh, form === "kept" || form === "reset");
  const hasNewFields = fields.some((field) => !before.fields.includes(hashOfField(field)));
  const changed = !own || own.hasChanged || fresh.size > 0 || hasNewFields;
  const isChecked = own?.isAsking() ? null : (own?.isChecked() ?? null);
  return {
    messages: messages.slice(0, MAX_LISTED),
    retold: own ? [] : retoldAmong(shown, fresh).slice(0, MAX_LISTED),
    lines: lines.slice(0, MAX_LINES),
    invalid_fields: (own?.submission.invalidAmong(fields) ?? markedAmong(fields)).slice(
      0,
      MAX_LISTED,
    ),
    form,
    changed,
    stirred: changed || own?.hasStirred,
    pressed: own?.submission.pressed ?? false,
    submitted: own?.submission.tried ?? false,
    held_back: own?.submission.heldBack(changed),
    checked: isChecked === null ? null : [!!own?.wasChecked, isChecked],
    asks_for_password: !before.password && fields.some(isPassword),
    opened_form: hasNewFields,
    socket: !!own && askPage("sent"),
  };
}
