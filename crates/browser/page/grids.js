// Reads a table or an ARIA grid as records.

import { attribute, matches, nearest, nextFrame } from "./dom.js";
import { cellOf, isDrawn } from "./values.js";

/** @typedef {import("./values.js").Cell} Cell */
/** @typedef {import("./lists.js").Sheet} Sheet */

export const GRIDS =
  "table:not([role=presentation], [role=none]), [role=table], [role=grid], [role=treegrid]";
const ROWS = "tr, [role=row]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const MAX_COLUMNS = 1000;
const MAX_HEADER_ROWS = 10;
/** The marks of a sorted column. */
const ARROWS = /[\u2191-\u2195\u21c5\u25b2-\u25bf]/g;

/** @type {(element: Element, name: string) => number} */
const numberIn = (element, name) => parseInt(attribute(element, name)) || 0;

/** @param {Element} row */
const cellsIn = (row) =>
  [...row.querySelectorAll(CELLS)].filter((cell) => cell.closest(ROWS) === row && isDrawn(cell));

/** A grid may draw one row in several parts, and its rows in any order. @param {Element} grid */
function rowsIn(grid) {
  const drawn = [...grid.querySelectorAll(ROWS)].filter(
    (row) => row.closest(GRIDS) === grid && !row.closest("tfoot") && isDrawn(row),
  );
  if (!drawn.every((row) => row.hasAttribute("aria-rowindex"))) return drawn.map((row) => [row]);
  const parts = Map.groupBy(drawn, (row) => numberIn(row, "aria-rowindex"));
  return [...parts].sort(([a], [b]) => a - b).map(([, rows]) => rows);
}

/** A merged cell stands in each place that it covers. @param {Element[][]} rows */
function laidOut(rows) {
  const places = rows.map(() => /** @type {Element[]} */ ([]));
  rows.forEach((parts, y) => {
    let x = 0;
    for (const cell of parts.flatMap(cellsIn)) {
      if (cell.hasAttribute("aria-colindex")) x = Math.max(numberIn(cell, "aria-colindex") - 1, 0);
      else while (places[y][x]) x++;
      const span = (/** @type {string} */ name) =>
        Math.max(numberIn(cell, name) || numberIn(cell, `aria-${name}`), 1);
      const end = Math.min(x + span("colspan"), MAX_COLUMNS);
      for (const line of places.slice(y, y + span("rowspan")))
        for (let at = x; at < end; at++) line[at] = cell;
      x = end;
    }
  });
  return places;
}

/** @type {(parts: Element[], index: number) => boolean} */
function isAHeader(parts, index) {
  const cells = parts.flatMap(cellsIn);
  const filled = cells.filter((cell) => cell.textContent?.trim());
  const isMarked = (/** @type {Element} */ cell) => matches(cell, "th, [role=columnheader]");
  // An older page only draws its header so.
  const isDrawnSo = (/** @type {Element} */ cell) =>
    matches(cell, "[class*=head i], [class*=head i] > *") ||
    parseInt(getComputedStyle(cell).fontWeight) >= 600 ||
    cell.querySelector("b, strong")?.textContent?.trim() === cell.textContent?.trim();
  return (
    !!parts[0].closest("thead") ||
    (index === 0 && filled.length > 1 && filled.every(isDrawnSo)) ||
    (cells.some(isMarked) && (index ? cells : filled).every(isMarked))
  );
}

/** Its header's rows, and the others. @param {Element} grid */
export function partsOf(grid) {
  const rows = rowsIn(grid);
  const isATitle = (/** @type {Element[]} */ parts) => parts.flatMap(cellsIn).length === 1;
  const titles = rows.length > 2 && isATitle(rows[0]) && !isATitle(rows[1]) ? 1 : 0;
  const top = rows.slice(titles, titles + MAX_HEADER_ROWS);
  const depth = [...top.map(isAHeader), false].indexOf(false);
  const [head, body] = [top.slice(0, depth), rows.slice(titles + depth)];
  return { head: depth ? head : borrowedHeader(grid), body };
}

/** A header that stays put while the rows scroll is often a table of its own. @param {Element} grid */
function borrowedHeader(grid) {
  const grids = [...document.querySelectorAll(GRIDS)];
  const rows = grids.indexOf(grid) > 0 ? rowsIn(grids[grids.indexOf(grid) - 1]) : [];
  return rows.length <= MAX_HEADER_ROWS && rows.every(isAHeader) ? rows : [];
}

/** Of several rows, such as "2030" above "Sales". @param {Element[][]} head */
export function titlesOf(head) {
  /** @type {Set<string>[]} */
  const titles = [];
  for (const line of laidOut(head)) {
    if (line.length > 1 && new Set(line).size === 1) continue;
    line.forEach((cell, x) => (titles[x] ??= new Set()).add(cellOf(cell, false).text));
  }
  return titles.map((parts) => [...parts].join(" ").replace(ARROWS, "").trim().replace(/ +/g, " "));
}

/** The rows from that index on, as they are drawn now. @type {(grid: Element, from: number) => Sheet} */
function drawnSheet(grid, from) {
  const { head, body } = partsOf(grid);
  const [columns, rest] = [titlesOf(head), body.slice(from)];
  const records = laidOut(rest).flatMap((line, y) => {
    // A group's heading, a note or a pager spans its row, and a long table may repeat its header.
    const isAside = Math.max(line.length, columns.length) > 1 && new Set(line).size <= 1;
    const cells = line.map((cell, x) => cellOf(cell, !!columns[x]));
    const repeatsHeader = columns.length > 1 && cells.every((it, x) => it.text === columns[x]);
    const index = numberIn(rest[y][0], "aria-rowindex") || null;
    return isAside || repeatsHeader ? [] : [{ element: rest[y][0], index, cells }];
  });
  // A header may span far more columns than there are, to fill its row.
  const width = records.reduce((most, { cells }) => Math.max(most, cells.length), 1);
  while (columns.length > width && columns.at(-1) && columns.at(-1) === columns.at(-2))
    columns.pop();
  return { columns, records, count: body.length };
}

/** A wide grid may draw only the columns in view. @type {(grid: Element, from: number) => Promise<Sheet>} */
export async function readGrid(grid, from) {
  const sheet = drawnSheet(grid, from);
  const lacksColumns = () => Object.keys(sheet.columns).length < numberIn(grid, "aria-colcount");
  const isWide = (/** @type {Element} */ each) =>
    each.scrollWidth > each.clientWidth + 1 && /auto|scroll/.test(getComputedStyle(each).overflowX);
  const cell = [...grid.querySelectorAll("[role=gridcell]")].find((it) => nearest(it, isWide));
  const area = lacksColumns() && cell ? nearest(cell, isWide) : null;
  const scrollTo = async (/** @type {number} */ left) => {
    area?.scrollTo({ left, behavior: "instant" });
    for (let frames = 0; frames < 3; frames++) await nextFrame();
  };
  if (!area) return sheet;
  const start = area.scrollLeft;
  for (let left = 0; left < area.scrollWidth; left += Math.max(area.clientWidth * 0.8, 50)) {
    await scrollTo(left);
    const more = drawnSheet(grid, from);
    Object.assign(sheet.columns, more.columns);
    const again = new Map(more.records.map(({ index, cells }) => [index, cells]));
    // A row that has left the view meanwhile is read when the grid is scrolled to it.
    sheet.records = sheet.records.filter(({ index }) => !index || again.has(index));
    for (const { index, cells } of sheet.records) Object.assign(cells, index && again.get(index));
  }
  await scrollTo(start);
  return sheet;
}
