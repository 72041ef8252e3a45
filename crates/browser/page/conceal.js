// Keeps secrets out of pictures. The Rust side judges the texts, so no secret enters the page.

import { descendants, encloses, focusedElement, shadowOf, UNDRAWN } from "./dom.js";
import { secretFields } from "./fields.js";
import { keyFor } from "./identity.js";
import { isTextField } from "./roles.js";

// A secret that is split over several elements is looked for in parents with this much text.
const MAX_JOINED = 500;
// The covers lift by themselves if the picture is cancelled.
const COVER_MS = 120_000;
const GREY = { filter: "contrast(0)", backgroundColor: "gray", opacity: 1 };
// Text can overflow its box or have none, so only a field can be painted over.
const BLANK = { opacity: 0, color: "transparent" };

const WATCHED = { childList: true, characterData: true, subtree: true };

/** @typedef {{element: Element, text: string, joined: boolean}} Listed */
/** @type {Listed[]} */
let listed = [];
/** @type {Map<Element, Animation>} */
const covers = new Map();
/** What the page has written since its texts were listed, if only for a moment. @type {Listed[]} */
let written = [];
/** Where the page keeps drawing a secret anew. @type {WeakSet<Element>} */
const restless = new WeakSet();
const writes = new MutationObserver(noteWrites);

/** @param {MutationRecord[]} records */
function noteWrites(records) {
  for (const { type, target, addedNodes } of records) {
    for (const node of type === "childList" ? addedNodes : [target]) {
      const element = target instanceof Element ? target : node.parentElement;
      if (element && !UNDRAWN.has(element.localName))
        written.push({ element, text: node.textContent ?? "", joined: false });
    }
  }
}

/** The text that a style sheet puts before and after it. @param {Element} element */
const generatedText = (element) =>
  ["::before", "::after"]
    .map((part) => getComputedStyle(element, part).content)
    .filter((content) => content.includes('"'))
    .join(" ");

/** @param {Element} element */
function ownText(element) {
  if (isTextField(element))
    return `${element.type === "password" ? "" : element.value} ${element.placeholder}`;
  if (element instanceof HTMLSelectElement) return element.textContent;
  if (element instanceof HTMLImageElement) return element.alt;
  if (element instanceof HTMLInputElement) return element.value;
  const nodes = [...element.childNodes, ...(shadowOf(element)?.childNodes ?? [])];
  return nodes.map((node) => (node instanceof Text ? node.data : "")).join("");
}

/** @param {boolean} wholePage @returns {Listed[]} */
function drawn(wholePage) {
  const isNear = (/** @type {DOMRect} */ box) =>
    box.bottom > -innerHeight && box.top < 2 * innerHeight;
  return descendants(document)
    .filter(
      (each) => !UNDRAWN.has(each.localName) && (wholePage || isNear(each.getBoundingClientRect())),
    )
    .flatMap((element) => {
      const all =
        element.firstElementChild && element.childElementCount < 100 ? element.textContent : "";
      const own = { element, text: ownText(element) + generatedText(element), joined: false };
      return all && all.length <= MAX_JOINED ? [own, { element, text: all, joined: true }] : [own];
    })
    .filter(({ element, text }) => text.trim() || secretFields.has(element));
}

/** The texts that are drawn. @param {boolean} wholePage */
export function listTexts(wholePage) {
  listed = drawn(wholePage);
  return listed.map(({ text }) => text);
}

/**
 * Covers these of the listed texts, every field that a secret was typed into, and every frame that
 * could not be asked what it shows.
 * @param {number[]} indexes @param {number[]} answeringFrames
 */
export function coverTexts(indexes, answeringFrames) {
  const found = indexes.map((index) => listed[index]);
  const innermost = found.filter(
    ({ element, joined }) =>
      !joined ||
      !found.some((other) => other.element !== element && element.contains(other.element)),
  );
  const fields = listed.filter(({ element }) => secretFields.has(element));
  const unknown = descendants(document).filter(
    (each) =>
      restless.has(each) ||
      (/^i?frame$/.test(each.localName) && !answeringFrames.includes(keyFor(each))),
  );
  lift();
  // An animation changes the look without touching the document.
  for (const element of new Set(
    [...innermost, ...fields].map((each) => each.element).concat(unknown),
  ))
    covers.set(
      element,
      element.animate(isTextField(element) ? [GREY, GREY] : [BLANK, BLANK], COVER_MS),
    );
  listed = [];
  writes.observe(document, WATCHED);
}

function lift() {
  covers.forEach((cover) => cover.cancel());
  covers.clear();
  writes.disconnect();
  written = [];
}

/** Returns the texts that were not under a cover, in case the page has changed. @param {boolean} wholePage */
export function uncoverTexts(wholePage) {
  noteWrites(writes.takeRecords());
  const covered = [...covers.keys()];
  const isBare = (/** @type {Listed} */ { element, joined }) =>
    !covered.some((each) => encloses(each, element) || (joined && encloses(element, each)));
  listed = [...drawn(wholePage), ...written].filter(isBare);
  lift();
  return listed.map(({ text }) => text);
}

/** Has the places of these uncovered texts covered whole from now on. @param {number[]} indexes */
export function noteRestless(indexes) {
  for (const index of indexes) restless.add(listed[index].element);
  listed = [];
}

/** What a key would edit, or a drag would carry. */
export function inspectFocus() {
  const element = focusedElement();
  if (!document.hasFocus() || !element) return null;
  const has_secret = secretFields.has(element);
  if (isTextField(element)) {
    const selected = element.selectionStart !== element.selectionEnd;
    return { text: element.value, editable: true, selected, has_secret };
  }
  const selection = getSelection();
  const editable = element instanceof HTMLElement && element.isContentEditable;
  const selected = !!selection && !selection.isCollapsed;
  const around = selected ? selection.getRangeAt(0).commonAncestorContainer.parentNode : null;
  const text = (editable ? element : around)?.textContent ?? "";
  return { text, editable, selected, has_secret };
}
