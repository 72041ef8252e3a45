// Keeps secrets out of pictures. The Rust side judges the texts, so no secret enters the page.

import { descendants, shadowOf, UNDRAWN } from "./dom.js";
import { secretFields } from "./fields.js";
import { isTextField } from "./roles.js";

// A secret that is split over several elements is looked for in parents with this much text.
const MAX_JOINED = 500;
// The covers lift by themselves if the picture is cancelled.
const COVER_MS = 120_000;
const GREY = { filter: "contrast(0)", backgroundColor: "gray", opacity: 1 };
// Text can overflow its box or have none, so only a field can be painted over.
const BLANK = { opacity: 0, color: "transparent" };

/** @type {{element: Element, text: string, joined: boolean}[]} */
let listed = [];
/** @type {Animation[]} */
let covers = [];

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

/** The texts that are drawn. @param {boolean} wholePage */
export function listTexts(wholePage) {
  const isNear = (/** @type {DOMRect} */ box) =>
    box.bottom > -innerHeight && box.top < 2 * innerHeight;
  listed = descendants(document)
    .filter(
      (each) => !UNDRAWN.has(each.localName) && (wholePage || isNear(each.getBoundingClientRect())),
    )
    .flatMap((element) => {
      const all =
        element.firstElementChild && element.childElementCount < 100 ? element.textContent : "";
      const own = { element, text: ownText(element), joined: false };
      return all && all.length <= MAX_JOINED ? [own, { element, text: all, joined: true }] : [own];
    })
    .filter(({ element, text }) => text.trim() || secretFields.has(element));
  return listed.map(({ text }) => text);
}

/** Covers these of the listed texts, and every field that a secret was typed into. @param {number[]} indexes */
export function coverTexts(indexes) {
  const found = indexes.map((index) => listed[index]);
  const innermost = found.filter(
    ({ element, joined }) =>
      !joined ||
      !found.some((other) => other.element !== element && element.contains(other.element)),
  );
  const fields = listed.filter(({ element }) => secretFields.has(element));
  // An animation changes the look without touching the document.
  covers = [...innermost, ...fields].map(({ element }) =>
    element.animate(isTextField(element) ? [GREY, GREY] : [BLANK, BLANK], COVER_MS),
  );
  listed = [];
}

export const uncoverTexts = () => covers.splice(0).forEach((cover) => cover.cancel());
