// Short readings of an element's text.

import { attribute, shadowOf, UNDRAWN } from "./dom.js";

const MAX_DEPTH = 200;
const INLINE =
  /^(a|abbr|b|bdi|cite|code|em|font|i|kbd|mark|q|s|slot|small|span|strong|sub|sup|time|u)$/;

/** One line, without icon-font glyphs, zero-width marks or soft hyphens. @param {string} text */
export const tidy = (text) =>
  text
    .replace(/[\u00ad\u200b\ufeff\ue000-\uf8ff]/g, "")
    .replace(/\s+/g, " ")
    .trim();

/** @type {(text: string, limit: number) => string} */
export const clipped = (text, limit) =>
  text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…` : text;

/** For comparing what a person typed with what a page shows. @param {string} text */
export const folded = (text) => tidy(text).normalize("NFKC").toLowerCase();

/**
 * The drawn text below an element, a line for each block. Reading stops soon after `limit`.
 * `instead` may return what stands for an element's content.
 * @type {(top: Element, limit: number, instead?: (each: Element) => string | undefined) => string[]}
 */
export function linesOf(top, limit, instead) {
  let text = "";
  let length = 0;
  // A hidden label still names its field.
  const hidden = !top.checkVisibility() && getComputedStyle(top).display !== "contents";
  /** @type {(element: Element, depth: number) => void} */
  const read = (element, depth) => {
    // Only the first few of a huge element's children are read, so they are not listed.
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    /** @type {Node | null | undefined} */
    let node = slotted[0] ?? (shadowOf(element) ?? element).firstChild;
    for (
      let index = 1;
      node && length <= limit;
      node = slotted.length ? slotted[index++] : node.nextSibling
    ) {
      if (node instanceof Text) {
        const piece = node.data.slice(0, limit * 8).replace(/\s+/g, " ");
        text += piece;
        length += piece.trim().length;
      } else if (node instanceof Element && !UNDRAWN.has(node.localName) && depth < MAX_DEPTH) {
        const drawn = hidden || node.checkVisibility({ visibilityProperty: true });
        if (!drawn && getComputedStyle(node).display !== "contents") continue;
        const inline = INLINE.test(node.localName) && getComputedStyle(node).display === "inline";
        const gap = inline || node.localName === "slot" ? "" : "\n";
        const standIn = instead?.(node) ?? pictured(node);
        text += gap + (standIn ?? "");
        if (standIn === undefined) read(node, depth + 1);
        text += gap;
      }
    }
  };
  read(top, 0);
  return text.split("\n").map(tidy).filter(Boolean);
}

/** The text of elements whose children are not text on the page. @param {Element} element */
function pictured(element) {
  if (element.localName === "img") return attribute(element, "alt");
  if (element.localName === "svg") return element.querySelector("title, text")?.textContent ?? "";
  return /^(select|textarea|iframe|datalist)$/.test(element.localName) ? "" : undefined;
}

/** @type {(element: Element, limit?: number, instead?: (each: Element) => string | undefined) => string} */
export const textOf = (element, limit = 200, instead = undefined) =>
  clipped(linesOf(element, limit, instead).join(" "), limit);
