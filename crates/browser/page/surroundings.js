// Where a control is: its row or card, the heading above it, its landmark and its path.

import { attribute, lineage, matches, nearest, parentOf, unshadowed } from "./dom.js";
import { monthOf } from "./calendar.js";
import { adjacentText, columnName } from "./names.js";
import { isDialog } from "./roles.js";
import { headerOf, titleOver } from "./tables.js";
import { clipped, linesOf, textOf } from "./text.js";

const MAX_CONTEXT = 300;
const MAX_LEVELS = 10;
export const ROWS = "tr, li, article, [role=row], [role=listitem], [role=article]";
const BUTTONS = "button, [role=button]";
const CELLS = "td, th, [role=cell], [role=gridcell]";
const COLUMN_HEADERS = "thead th, tr:not(:has(> td)) > th, [role=columnheader]";
const GROUPS = "fieldset, [role=group], [role=radiogroup]";
const HEADINGS = "h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]";
const TITLES = "h1, h2, h3, h4, h5, h6, [role=heading], a[class*=title i]";
const LANDMARKS = `nav, header, footer, aside, dialog, [role=navigation], [role=banner],
  [role=contentinfo], [role=search], [role=dialog], [role=menu], [role=toolbar], [role=tablist]`;

/** @template T @param {(element: Element) => T} compute @returns {(element: Element) => T} */
function memoized(compute) {
  /** @type {Map<Element, T>} */
  const known = new Map();
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return /** @type {T} */ (known.get(element));
  };
}

/** @type {(box: Element, control: Element) => Element | undefined} */
function lookalikeOf(box, control) {
  return /** @type {Element[]} */ ([box.nextElementSibling, box.previousElementSibling]).find(
    (other) =>
      other?.localName === box.localName &&
      other.classList[0] === box.classList[0] &&
      (box === control || other.querySelector(CSS.escape(control.localName))),
  );
}

/** A table of one or two rows may be only a part of a card. @param {Element} element */
const isOneOfRows = (element) =>
  element.localName === "tr" && (element.parentElement?.childElementCount ?? 0) > 2;

/** @param {Element} element @returns {Element | undefined} */
function leadingHeading(element, depth = 2) {
  if (matches(element, HEADINGS)) return element.checkVisibility() ? element : undefined;
  // The heading of a section or card is that one's alone.
  if (!depth || element.childElementCount > 4 || matches(element, `${ROWS}, section`)) return;
  return element.firstElementChild
    ? leadingHeading(element.firstElementChild, depth - 1)
    : undefined;
}

/** The header over a cell that reads as its neighbour does, as in a table of plans. @param {Element} cell */
export function columnOfTwin(cell) {
  const header = cell.localName === "td" && columnName(cell);
  const text = header && cell.textContent?.trim();
  const neighbours = [cell.previousElementSibling, cell.nextElementSibling];
  return text && neighbours.some((each) => each?.textContent?.trim() === text) ? header : "";
}

/** What says which of its kind a control is, though it may be outside its row. @param {Element} control */
function captionsOf(control) {
  const legend = control.closest("fieldset")?.querySelector(":scope > legend");
  const header = control.parentElement?.closest("th, [role=columnheader]");
  const isNamedByHint = matches(control, ":is(input, textarea):is([placeholder], [title])");
  return [
    legend ? textOf(legend, 100) : "",
    header ? textOf(header, 100) : "",
    control.getAttribute("role") === "gridcell" ? columnName(control) : "",
    isNamedByHint ? adjacentText(control, false) : "",
  ];
}

/**
 * The text around a control. If that is one of many rows or cards, `row` has its lines, `rowPath` its
 * XPath, and `neighbour` the lines of the next such.
 * @typedef {{context: string, row?: string[], rowPath?: string, neighbour?: string[]}} Around
 */

/** Readings that neighbouring controls share. They hold only while the document is unchanged. */
export class Surroundings {
  #lines = memoized((box) => linesOf(box, MAX_CONTEXT));
  #text = memoized((box) => clipped(this.#lines(box).join(" "), MAX_CONTEXT));
  /** Its text without that of its buttons. */
  #prose = memoized((box) => {
    // A box with this much text is too large to be a row, whatever is left out.
    if (this.#text(box).length > MAX_CONTEXT || !box.querySelector(BUTTONS)) return this.#text(box);
    return linesOf(box, MAX_CONTEXT, (each) => (matches(each, BUTTONS) ? "" : undefined)).join(" ");
  });
  /** @type {Map<Element, number>} */
  #positions = new Map();

  /** @type {(control: Element) => string} */
  heading = memoized((element) => {
    const column = columnOfTwin(element);
    if (column) return column;
    /** @type {Element | null} */
    let before = element;
    for (let left = 30; left-- && (before = before.previousElementSibling);) {
      const heading = leadingHeading(before);
      if (heading) return textOf(heading, 100);
    }
    const parent = parentOf(element);
    return parent && !isDialog(element) ? this.heading(parent) : "";
  });

  /** @type {(control: Element) => string} */
  landmark = memoized((element) => {
    const parent = parentOf(element);
    if (!matches(element, LANDMARKS)) {
      // A page's wrapper often has the word too, as in "has-sidebar".
      const isSidebar =
        matches(element, "[class*=sidebar i], [id*=sidebar i]") &&
        element.clientWidth < innerWidth / 3;
      const outer = parent ? this.landmark(parent) : "";
      return outer || (isSidebar ? "aside" : "");
    }
    const kind = attribute(element, "role") || element.localName;
    return `${attribute(element, "aria-label")} ${kind}`.trim();
  });

  #headers = memoized(headerOf);
  #columns = memoized((cell) => {
    const table = cell.closest("table");
    return table ? titleOver(cell, this.#headers(table)) : columnName(cell);
  });
  /** The header over a control's cell. @param {Element} control */
  column(control) {
    const cell = control.closest(CELLS);
    return cell ? this.#columns(cell) : "";
  }

  /** The title of the card that it is in, which may be far from its buttons. @type {(control: Element) => string} */
  card = memoized((element) => {
    const parent = parentOf(element);
    if (!parent || parent === document.body || isOneOfRows(element)) return "";
    const isRepeated =
      matches(element, ROWS) || (element.classList[0] && lookalikeOf(element, element));
    const titles =
      isRepeated && element.childElementCount < 20 ? element.querySelectorAll(TITLES) : [];
    const isOne = titles[0] && [...titles].slice(0, 4).every((each) => titles[0].contains(each));
    return isOne ? textOf(titles[0], 100) : titles[0] ? "" : this.card(parent);
  });

  /** @type {(control: Element) => boolean} */
  inDialog = memoized((element) => {
    const parent = parentOf(element);
    return isDialog(element) || (!!parent && this.inDialog(parent));
  });

  /** @type {(control: Element) => string} */
  xpath = memoized((element) => {
    const isHtml = element instanceof HTMLElement && /^[\w-]+$/.test(element.localName);
    const test = isHtml ? element.localName : `*[name()="${element.nodeName}"]`;
    const parent = unshadowed(element, "parentElement");
    return `${parent ? this.xpath(parent) : ""}/${test}[${this.#position(element)}]`;
  });

  /** @param {Element} element */
  #position(element) {
    let position = 1;
    for (let at = element.previousElementSibling; at; at = at.previousElementSibling) {
      if (at.localName !== element.localName) continue;
      const known = this.#positions.get(at);
      position += known ?? 1;
      if (known) break;
    }
    this.#positions.set(element, position);
    return position;
  }

  /** @type {(control: Element, name: string) => Around} */
  of(control, name) {
    const month = monthOf(control);
    if (month) return { context: month };
    const found = this.#around(control, name);
    const known = `${name} ${found.context}`;
    const missing = captionsOf(control).filter((caption) => caption && !known.includes(caption));
    return missing.length
      ? { ...found, context: [...missing, found.context].join(" ").trim() }
      : found;
  }

  /** @type {(control: Element, name: string) => Around} */
  #around(control, name) {
    /** @type {Element | undefined} */
    let closest;
    /** @type {Element | undefined} */
    let bareRow;
    for (const box of lineage(control).take(MAX_LEVELS)) {
      if (box === document.body || box === document.documentElement) break;
      // The other headers of its row would hide which column it is for.
      if (box !== control && matches(box, COLUMN_HEADERS) && this.#prose(box))
        return { context: this.#text(box) };
      if (matches(box, CELLS)) continue;
      const lookalike = lookalikeOf(box, control);
      const isRow = matches(box, ROWS) || !!lookalike;
      const prose = box === control ? "" : this.#prose(box);
      if (!/[\p{L}\p{N}]/u.test(prose.replace(name, ""))) {
        if (isRow && (box !== control || !matches(control, "button, input"))) bareRow ??= box;
        continue;
      }
      if (isRow && (!bareRow || prose.length <= MAX_CONTEXT)) return this.#inRow(box, lookalike);
      if (matches(box, GROUPS)) closest = box;
      closest ??= box;
      if (prose.length > MAX_CONTEXT || matches(box, GROUPS) || isDialog(box)) break;
    }
    const context = closest ? this.#text(closest) : "";
    return bareRow
      ? { ...this.#inRow(bareRow, lookalikeOf(bareRow, control)), context }
      : { context };
  }

  /** @param {Element} row @param {Element | undefined} lookalike */
  #inRow(row, lookalike) {
    const lines = this.#lines(row);
    // Only small numbers can make a row's neighbour matter to its identity.
    const neighbour = lookalike && /\d/.test(this.#text(row)) ? this.#lines(lookalike) : undefined;
    return { context: this.#text(row), row: lines, rowPath: this.xpath(row), neighbour };
  }
}

/** @type {(element: Element) => boolean} */
export const inDialog = (element) => !!nearest(element, isDialog);
