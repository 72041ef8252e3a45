// A page's lists of records: which there are, their rows, and the way to more of them.

import { findGroups, readCards, weightOf } from "./cards.js";
import { attribute, descendants, encloses, lineage, matches, nearest, referenced } from "./dom.js";
import { GRIDS, partsOf, readGrid, titlesOf } from "./grids.js";
import { keyFor } from "./identity.js";
import { countsFurtherRows, hasAnUnreadPager, nextControl } from "./paging.js";
import { canScroll, pageScroller } from "./scroll.js";
import { Surroundings } from "./surroundings.js";
import { textOf } from "./text.js";
import { hasASpinner, isDrawn, saysLoading } from "./values.js";

/**
 * @typedef {{element: Element, index: number | null, cells: import("./values.js").Cell[]}} Record
 * `count` is that of its drawn rows, and `from` counts those too.
 * @typedef {{columns: string[], records: Record[], count: number}} Sheet
 * A list is known on another page by its `shape`, and among its like by its `label`.
 * @typedef {{shape: string, label: string}} Key
 * @typedef {Key & {root: Element, rows: Element[], weight: number, read: (from: number) => Sheet | Promise<Sheet>}} List
 */

const MAX_LISTS = 30;
/** A header says what repeated markup only suggests. */
const HEADER_WEIGHT = 3;

/** @param {Element} root */
function labelOf(root) {
  const named = [root.querySelector(":scope > caption"), ...referenced(root, "aria-labelledby")];
  const texts = named.map((each) => (each ? textOf(each) : ""));
  return [attribute(root, "aria-label"), ...texts].find(Boolean) ?? "";
}

/** @type {(grid: Element) => List | undefined} */
function ofGrid(grid) {
  const { head, body } = partsOf(grid);
  const rows = body.map(([row]) => row);
  const onlyLaysOut = !head.length && (rows.length < 2 || !!grid.querySelector(GRIDS));
  const next = [...document.querySelectorAll(GRIDS)].find((_, at, all) => all[at - 1] === grid);
  const lendsItsHeader = !rows.length && next && partsOf(next).head[0]?.[0] === head[0]?.[0];
  if (onlyLaysOut || lendsItsHeader) return undefined;
  const width = rows.at(rows.length >> 1)?.childElementCount ?? 0;
  // A sorted column may show a mark, and a grid may draw only some of its columns.
  const titles = titlesOf(head)
    .join("|")
    .replace(/[^\p{L}|]/gu, "");
  const shape = attribute(grid, "aria-colcount") || titles || `${width} cells`;
  const size = Math.max(rows.length, 0.5) ** 0.75 * Math.min(width || 1, 5) * 7;
  return {
    root: grid,
    rows,
    shape,
    label: labelOf(grid) || new Surroundings().heading(grid),
    weight: head.length ? size * HEADER_WEIGHT : weightOf(rows),
    read: (from) => readGrid(grid, from),
  };
}

/** With a shape, it gives the lists of that shape, however short. @param {string} [shape] */
function findLists(shape) {
  const isOfCards = shape?.includes(">");
  const grids = isOfCards ? [] : descendants(document).filter((it) => matches(it, GRIDS));
  const lists = grids.filter(isDrawn).flatMap((grid) => ofGrid(grid) ?? []);
  for (const { shape: own, members } of isOfCards === false ? [] : findGroups(!!shape)) {
    if (shape ? own !== shape : members.length < 2 || members[0].querySelector(GRIDS)) continue;
    const root = nearest(
      members[0],
      (it) => it !== members[0] && encloses(it, members.at(-1) ?? null),
    );
    if (!root) continue;
    const label = labelOf(root) || new Surroundings().heading(root);
    const read = (/** @type {number} */ from) => readCards(members, from);
    lists.push({ root, rows: members, shape: own, label, weight: weightOf(members), read });
  }
  return lists.filter((list) => (shape ? list.shape === shape : list.weight > 0));
}

/** The weightiest lists, in the page's order, without those in the rows of another. */
function mainLists() {
  /** @type {List[]} */
  const kept = [];
  for (const list of findLists().sort((a, b) => b.weight - a.weight)) {
    if (kept.length === MAX_LISTS) break;
    const around = new Set(lineage(list.root));
    if (!kept.some(({ rows }) => rows.some((row) => around.has(row)))) kept.push(list);
  }
  const follows = Node.DOCUMENT_POSITION_FOLLOWING;
  return kept.sort((a, b) => (a.root.compareDocumentPosition(b.root) & follows ? -1 : 1));
}

/** A heading may count the page or the rows. @param {Key & {is_sole: boolean}} key */
function listOf({ shape, label, is_sole }) {
  const bare = (/** @type {string} */ text) => text.replace(/\d+/g, "");
  const alike = findLists(shape).sort((a, b) => b.rows.length - a.rows.length);
  return (
    alike.find((list) => list.label === label) ??
    alike.find((list) => bare(list.label) === bare(label)) ??
    (is_sole ? alike[0] : undefined)
  );
}

export function surveyLists() {
  const lists = mainLists();
  return lists.map(({ root, rows, shape, label, weight }) => ({
    key: { shape, label, is_sole: lists.filter((it) => it.shape === shape).length === 1 },
    hints: `${attribute(root, "id")} ${attribute(root, "class")} ${shape.includes(">") ? shape : ""}`,
    columns: matches(root, GRIDS) ? [...titlesOf(partsOf(root).head)].map((it) => it ?? "") : [],
    count: rows.length,
    weight,
  }));
}

/** @param {List} list */
const scrollerOf = ({ root, rows }) =>
  nearest(
    rows[0] ?? root,
    (it) => it.scrollHeight > it.clientHeight + 1 && (canScroll(it, 1) || canScroll(it, -1)),
  ) ?? pageScroller();

/** How much room it keeps for rows that it has not drawn, above and below. @param {List} list */
function blanksOf(list) {
  const [area, { root, rows }] = [scrollerOf(list), list];
  const boxes = rows.map((row) => row.getBoundingClientRect());
  const first = boxes.reduce((least, box) => Math.min(least, box.top), Infinity);
  const last = boxes.reduce((most, box) => Math.max(most, box.bottom), -Infinity);
  const length = root.textContent?.trim().length;
  const holders = lineage(rows[0]?.parentElement ?? null).filter(
    (it) => encloses(area, it) && (encloses(root, it) || it.textContent?.trim().length === length),
  );
  const edges = [...holders].map((it) => {
    const top = it.getBoundingClientRect().top - (it === pageScroller() ? 0 : it.scrollTop);
    return [first - top, top + it.scrollHeight - last];
  });
  const [above, below] = [0, 1].map((side) => Math.max(0, ...edges.map((it) => it[side])));
  const height = boxes[0]?.height || Infinity;
  // Its header is above its first row too.
  return { above: above > 3 * height, below: below > 0.9 * height };
}

/** Whether a request for data has failed since the last move. */
let hasFailed = false;
const requests = new PerformanceObserver((list) => {
  for (const entry of /** @type {PerformanceResourceTiming[]} */ (list.getEntries())) {
    const { initiatorType, responseStatus: status, name } = entry;
    // A site may answer so for the page after the last.
    const isBad = status ? status >= 400 && status !== 404 : name.startsWith(origin);
    hasFailed ||= isBad && /^(fetch|xmlhttprequest)$/.test(initiatorType);
  }
});

/** @type {(key: Key & {is_sole: boolean}, from: number) => Promise<object>} */
export async function readList(key, from) {
  const list = listOf(key);
  const state = { has_failed: hasFailed, is_loading: hasASpinner() };
  if (!list) return state;
  const { columns, records, count } = await list.read(from);
  const offset = scrollerOf(list).scrollTop;
  const rows = records.map(({ element, index, cells }) => ({
    index,
    top: Math.round(element.getBoundingClientRect().top + offset),
    cells: Array.from(cells, (cell) => [cell?.text ?? "", cell?.link ?? ""]),
  }));
  // A virtual list puts a row that it reuses in its place by its style.
  if (records.some(({ element }) => getComputedStyle(element).position === "absolute"))
    rows.sort((a, b) => a.top - b.top);
  const isAwaited = (/** @type {{cells: string[][]}} */ { cells }) =>
    cells.some(([text]) => saysLoading(text)) && cells.every(([it]) => !it || saysLoading(it));
  // Rows that only stand in for others are not there yet.
  if (rows.some(isAwaited)) return { ...state, is_loading: true };
  return { ...state, sheet: { columns: Array.from(columns, (it) => it ?? ""), rows, count } };
}

/** @type {(area: Element, amount: number) => object} */
const scrolling = (area, amount) => ({
  scroll: { area: area === pageScroller() ? null : keyFor(area), amount: Math.round(amount) },
});

/** The scroll back to a virtual list's first row, if it is not there. @param {Key & {is_sole: boolean}} key */
export function wayBack(key) {
  const list = listOf(key);
  const area = list && blanksOf(list).above ? scrollerOf(list) : undefined;
  return area?.scrollTop ? scrolling(area, -area.scrollTop) : null;
}

/**
 * A scroll through a virtual list, and with `labels` also a control or a scroll that loads more.
 * @type {(key: Key & {is_sole: boolean}, labels: import("./paging.js").Labels | null, mayBeEndless: boolean) => object | string | null}
 */
export function wayOn(key, labels, mayBeEndless) {
  const list = listOf(key);
  if (!list) return null;
  hasFailed = false;
  requests.observe({ type: "resource" });
  const area = scrollerOf(list);
  const room = area.scrollHeight - area.clientHeight - area.scrollTop;
  if (room >= 1 && blanksOf(list).below) {
    // Its last rows stay drawn, which shows where the new ones begin.
    const tops = list.rows.map((row) => row.getBoundingClientRect().top).sort((a, b) => b - a);
    const edge = area === pageScroller() ? 0 : area.getBoundingClientRect().top;
    // Beyond its view, a wide grid may not draw every column.
    const most = list.root.hasAttribute("aria-colcount") ? area.clientHeight * 0.6 : Infinity;
    const amount = Math.min((tops[2] ?? tops[0]) - edge, most);
    return scrolling(area, Math.max(amount, area.clientHeight / 4));
  }
  if (!labels) return null;
  const rivals = mainLists().filter(
    (it) =>
      it.weight * 4 > list.weight && !encloses(it.root, list.root) && !encloses(list.root, it.root),
  );
  const next = nextControl(list, rivals, labels);
  if (next)
    return next.isDisabled ? null : { click: { key: keyFor(next.element), is_sure: next.isSure } };
  if (mayBeEndless && room >= 1) return scrolling(area, room);
  return !rivals.length && (countsFurtherRows(list) || (mayBeEndless && hasAnUnreadPager(list)))
    ? "unknown"
    : null;
}

/** The XPath of each drawn row that has these texts among its cells. @type {(key: Key & {is_sole: boolean}, texts: [string, string][]) => Promise<string[]>} */
export async function findRows(key, texts) {
  const { columns = [], records = [] } = (await listOf(key)?.read(0)) ?? {};
  const places = texts.map(([name]) => columns.indexOf(name));
  const has = (/** @type {Record} */ { cells }) =>
    texts.every(([, text], at) =>
      (places[at] < 0 ? cells : [cells[places[at]]]).some((it) =>
        [it?.text, it?.link].includes(text),
      ),
    );
  const surroundings = new Surroundings();
  return records.filter(has).map(({ element }) => surroundings.xpath(element));
}
