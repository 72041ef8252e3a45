// A page's tables, cell by cell, for questions about their records.

import { attribute, matches } from "./dom.js";
import { textOf } from "./text.js";

export const TABLES = "table, [role=grid], [role=table]";
const MAX_TABLES = 30;
const MAX_ROWS = 1000;
const MAX_COLUMNS = 60;
const MAX_CELL = 200;
/** The icons that stand for yes and no in a cell with no text. */
const MARKS = {
  yes: /\b(check|tick|yes|true)\b/,
  no: /\b(times|xmark|cross|minus-circle|no|false)\b/,
};

/** What a cell with no text says by its icon. @param {Element} cell */
export function markIn(cell) {
  const icon = cell.querySelector("i, svg, span:empty");
  if (!icon || icon.closest("a, button") || cell.querySelector("input")) return "";
  const mark = Object.entries(MARKS).find(([, pattern]) => pattern.test(attribute(icon, "class")));
  return mark?.[0] ?? (attribute(icon, "aria-label") || attribute(icon, "title"));
}

/** @param {Element} cell */
const textIn = (cell) => textOf(cell, MAX_CELL) || markIn(cell);

/** @param {Element} table */
export const rowsOf = (table) =>
  table instanceof HTMLTableElement
    ? Iterator.from(table.rows)
    : table.querySelectorAll("[role=row]").values();

/** The row that names a table's columns. Older pages only draw it so. @param {Element} table */
export function headerOf(table) {
  const isATitle = (/** @type {Element} */ cell) =>
    matches(cell, "th, thead *, [role=columnheader], [class*=head i], [class*=head i] > td");
  const [first, ...others] = rowsOf(table).take(4);
  const width = Math.max(...[first, ...others].map((row) => row?.childElementCount ?? 0));
  return [first, others[0]].find(
    (row) => row && [...row.children].filter(isATitle).length >= Math.max(2, width - 2),
  );
}

/** The text of the header over a cell. @type {(cell: Element, header: Element | undefined) => string} */
export function titleOver(cell, header) {
  const startOf = (/** @type {Element} */ own) => {
    const before = [...(own.parentElement?.children ?? [])];
    const spans = before.slice(0, before.indexOf(own)).map((each) => attribute(each, "colspan"));
    return spans.reduce((sum, span) => sum + (Number(span) || 1), 0);
  };
  if (!header || header === cell.parentElement || header.childElementCount > MAX_COLUMNS) return "";
  const start = startOf(cell);
  const title = [...header.children].findLast((each) => startOf(each) <= start);
  return title ? textOf(title, MAX_CELL) : "";
}

/** Each has its header first. One without a header is left out. */
export function readTables() {
  const tables = [...document.querySelectorAll(TABLES)].filter((table) => table.checkVisibility());
  return tables.slice(0, MAX_TABLES).flatMap((table) => {
    const header = headerOf(table);
    const rows = [...rowsOf(table).take(header ? MAX_ROWS : 0)];
    const records = rows.filter((row) => row !== header && row.checkVisibility());
    const cells = [...(records.find((row) => row.childElementCount > 1)?.children ?? [])];
    const fitting = records.filter((row) => row.childElementCount === cells.length);
    const texts = fitting.map((row) => [...row.children].map(textIn));
    return cells.length ? [[cells.map((cell) => titleOver(cell, header)), ...texts]] : [];
  });
}
