// What a cell, or a whole page, shows to a reader.

import { attribute, isShown, matches, Refusal } from "./dom.js";
import { markIn } from "./tables.js";
import { linesOf } from "./text.js";

/** `link` has the addresses in it, with a space between them. @typedef {{text: string, link: string}} Cell */

const MAX_CELL_CHARS = 100_000;
const MAX_PAGE_CHARS = 2_000_000;
const MAX_ICON_HEIGHT = 32;
const SPINNERS = "[aria-busy=true], [role=progressbar]:not([aria-valuenow])";

/** @param {Element} element */
export const isDrawn = (element) =>
  element.checkVisibility() || getComputedStyle(element).display === "contents";

/** @param {Element} element */
export const labelOfButton = (element) =>
  matches(element, "input[type=submit], input[type=button]")
    ? attribute(element, "value")
    : undefined;

/** @type {(element: Element, readsBoxes: boolean) => string | undefined} */
function valueIn(element, readsBoxes) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (!(element instanceof HTMLInputElement) || element.type === "password") return undefined;
  if (!/^(checkbox|radio)$/.test(element.type)) return element.value;
  return readsBoxes ? (element.checked ? "yes" : "no") : "";
}

/** @param {Element | null} element */
export const addressOf = (element) =>
  element instanceof HTMLAnchorElement && !/^(#$|javascript:|$)/i.test(attribute(element, "href"))
    ? element.href
    : "";

/** @param {Element} element */
const isAPhoto = (element) =>
  element instanceof HTMLImageElement &&
  (parseInt(attribute(element, "height")) || element.height) > MAX_ICON_HEIGHT;

/** A box in a column with no name only selects its row. @type {(element: Element, readsBoxes: boolean) => Cell} */
export function cellOf(element, readsBoxes) {
  const read = (/** @type {(each: Element) => boolean} */ skips) =>
    linesOf(element, MAX_CELL_CHARS, (each) => (skips(each) ? "" : valueIn(each, readsBoxes)));
  // Beside text a picture only adorns it, as a flag does a country. An icon alone is the value.
  const written = read((each) => each.localName === "img");
  const lines = written.length ? written : read(isAPhoto);
  const text =
    valueIn(element, readsBoxes) ?? (lines.join(" ") || (readsBoxes ? markIn(element) : ""));
  if (text.length > MAX_CELL_CHARS)
    throw new Refusal("action_failed", `a cell has over ${MAX_CELL_CHARS} characters; use scrape`);
  const links = [...element.querySelectorAll("a")].filter(isDrawn).map(addressOf);
  return { text, link: [...new Set(links)].filter(Boolean).join(" ") };
}

/** @param {string} text */
export const saysLoading = (text) => /^(loading|searching|please wait)\W*$/i.test(text);

export const hasASpinner = () =>
  [...document.querySelectorAll(SPINNERS)].some(
    (each) => isShown(each) && each.checkVisibility({ opacityProperty: true }),
  );

/** What was typed into a field is not what the page says. */
export function readText() {
  const lines = linesOf(document.body ?? document.documentElement, MAX_PAGE_CHARS, labelOfButton);
  const headings = [...document.querySelectorAll("h1")].filter(isShown);
  const heading = headings.find((each) => !each.closest("header, #header")) ?? headings[0];
  return {
    lines,
    heading: heading ? linesOf(heading, MAX_CELL_CHARS).join(" ") : "",
    is_cut: lines.reduce((sum, line) => sum + line.length, 0) >= MAX_PAGE_CHARS,
    is_loading: hasASpinner() || lines.some(saysLoading),
  };
}
