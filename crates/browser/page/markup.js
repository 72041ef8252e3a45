// Shows elements by their HTML, for models that need more than their names.

import { Refusal, unshadowed } from "./dom.js";
import { elementOf, nodeOf } from "./identity.js";
import { escaped } from "./scrape.js";
import { matchesOf } from "./selectors.js";
import { clipped, textOf } from "./text.js";

// Not `value`: a field's may be a password.
const SHOWN = ["type", "name", "id", "role", "href", "placeholder", "aria-label", "title", "alt"];

/** @param {number} key */
export function markupOf(key) {
  const element = nodeOf(key);
  const tag = element.localName;
  const attributes = SHOWN.filter((name) => element.hasAttribute(name)).map(
    (name) => ` ${name}="${escaped(clipped(element.getAttribute(name) ?? "", 100))}"`,
  );
  const text = /^(input|select|textarea)$/.test(tag) ? "" : textOf(element, 100);
  return `<${tag}${attributes.join("")}>${text && `${escaped(text)}</${tag}>`}`;
}

const MAX_SHOWN_CHARS = 2000;
const MAX_CELL_CHARS = 100_000;
const TABLES = "table, [role=table], [role=grid]";

/** @type {(element: Element, names: string[]) => [string, string][]} */
function attributePairs(element, names) {
  const hides = element instanceof HTMLInputElement && element.type === "password";
  return names
    .filter((name) => element.hasAttribute(name) && !(hides && name.toLowerCase() === "value"))
    .map((name) => [name, clipped(element.getAttribute(name) ?? "", MAX_SHOWN_CHARS)]);
}

/** @type {(keys: number[], names: string[]) => [string, string][][]} */
export const attributesOf = (keys, names) => keys.map((key) => attributePairs(nodeOf(key), names));

/** @type {(selector: string, names: string[], limit: number, withText: boolean, chars: number) => [number, object[]]} */
export function listMatches(selector, names, limit, withText, chars) {
  const all = matchesOf(selector);
  const listed = all.slice(0, limit).map((element) => ({
    tag: element.localName,
    text: withText ? textOf(element, chars) : undefined,
    ...Object.fromEntries(attributePairs(element, names)),
  }));
  return [all.length, listed];
}

/** The texts of the first matching table, with a cell that spans columns in the first of them. @param {string} selector */
export function tableRows(selector) {
  const [found] = matchesOf(selector);
  const table = found?.closest(TABLES) ?? found?.querySelector(TABLES);
  if (!table) return null;
  const rows = [...table.querySelectorAll("tr, [role=row]")];
  /** @param {Element} cell */
  const wholeText = (cell) => {
    const text = textOf(cell, MAX_CELL_CHARS);
    if (text.length <= MAX_CELL_CHARS) return text;
    throw new Refusal("action_failed", `a cell has over ${MAX_CELL_CHARS} characters; use scrape`);
  };
  /** @param {Element} cell */
  const texts = (cell) => [
    wholeText(cell),
    ...Array(cell instanceof HTMLTableCellElement ? cell.colSpan - 1 : 0).fill(""),
  ];
  return rows
    .filter((row) => row.closest(TABLES) === table && row.checkVisibility())
    .map((row) => [...row.children].flatMap(texts));
}

/** A selector for `querySelector`, within the element's own document or shadow root. @param {number} key */
export function selectorFor(key) {
  const steps = [];
  for (
    let each = /** @type {Element | null} */ (elementOf(key));
    each;
    each = unshadowed(each, "parentElement")
  ) {
    const root = /** @type {ParentNode} */ (each.getRootNode());
    const byId = `#${CSS.escape(each.getAttribute("id") ?? "")}`;
    if (byId.length > 1 && root.querySelectorAll(byId).length === 1)
      return [byId, ...steps].join(" > ");
    let place = 1;
    for (let at = each.previousElementSibling; at; at = at.previousElementSibling) place++;
    steps.unshift(`${CSS.escape(each.localName)}:nth-child(${place})`);
  }
  return steps.join(" > ");
}
