// Finds the control that leads to more of a list: a next link, the next number, or "load more".

import { attribute, descendants, encloses, isShown, lineage, matches, nearest } from "./dom.js";
import { isDisabled } from "./roles.js";
import { folded, textOf } from "./text.js";
import { addressOf } from "./values.js";

/** @typedef {import("./lists.js").List} List */
/** Patterns, from the word lists of every language. @typedef {{next: string, more: string}} Labels */

const CONTROLS = `a, button, input:is([type=submit], [type=button], [type=image]), [role=button],
  [role=link], [onclick], li[class*=next i]:not(:has(a, button))`;
const CURRENT =
  "[aria-current]:not([aria-current=false]), [class*=active i], [class*=current i], [class*=selected i]";
const ARROWS = [..."›>→❯▶►⟩〉⇒"];
/** These as often lead to the last page. */
const DOUBLE_ARROWS = ["»", ">>", "≫", "››"];
const OF_A_PAGER = /pag(er|ing|inat)|page[-_ ]?(nav|list|link|num)|\bpages\b/i;
/** A next button may also turn a picture, a calendar or a wizard. */
const OF_SOMETHING_ELSE =
  /carousel|slide|slick|swiper|owl|gallery|calendar|picker|month|wizard|step/i;
/** What each sign of the next page is worth, and what is enough. */
const WORTH = {
  word: 5,
  rel: 3,
  number: 3,
  hint: 2,
  arrow: 2,
  doubleArrow: 1.5,
  pager: 1.5,
  agreement: 4,
};
const ENOUGH = 3;
const MAX_PAGER_TEXTS = 500;

/** @param {Element | null} element */
const marksOf = (element) =>
  element
    ? ["class", "id", "aria-label", "data-testid"].map((name) => attribute(element, name)).join(" ")
    : "";

/** @param {Element} element */
const labelOf = (element) => folded(textOf(element, 60) || attribute(element, "value"));

/** @param {Element} element */
const numberOn = (element) => Number(labelOf(element).match(/^(?:page )?\[?(\d{1,6})\]?$/)?.[1]);

/** Text by text, since a framework puts no space between two buttons. @param {Element} box */
function numbersIn(box) {
  const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  /** @type {number[]} */
  const numbers = [];
  for (let left = MAX_PAGER_TEXTS; left-- && texts.nextNode();)
    numbers.push(...(texts.currentNode.textContent?.match(/\d+/g) ?? []).map(Number));
  return numbers;
}

/** Each run of page numbers, with the current one if that can be told. @param {Element[]} controls */
function runsIn(controls) {
  const numbered = controls.filter((each) => numberOn(each) > 0);
  const holdsARun = (/** @type {Element} */ box) => numbersIn(box).length > 1;
  const pagers = Map.groupBy(numbered, (each) => lineage(each).drop(1).take(4).find(holdsARun));
  return [...pagers].flatMap(([pager, links]) => {
    if (!pager || (pager.textContent?.replace(/\s/g, "").length ?? 0) > 400) return [];
    const marked = [...pager.querySelectorAll(CURRENT)].map(numberOn).filter((it) => it > 0);
    // Otherwise it is the one number that is no link.
    const linked = new Set(links.filter((it) => !isDead(it)).map(numberOn));
    const plain = numbersIn(pager).filter((it) => !linked.has(it));
    const isBetween = (/** @type {number} */ it) => (it === 1 ? linked.has(2) : linked.has(it - 1));
    const inner = plain.find((it) => linked.has(it + 1) && isBetween(it));
    return [{ pager, links, current: marked[0] ?? inner ?? plain.find(isBetween) }];
  });
}

/** @param {Element[]} controls */
const successorsIn = (controls) =>
  runsIn(controls).flatMap(({ links, current }) =>
    links.filter((it) => numberOn(it) - 1 === current),
  );

/** Whether a pager numbers its pages, and does not tell which one this is. @param {List} list */
export const hasAnUnreadPager = (list) =>
  runsIn(controlsBeside(list)).some(
    ({ pager, links, current }) =>
      current === undefined &&
      [1, 2].every((number) => links.some((it) => numberOn(it) === number)) &&
      !lineage(pager)
        .take(4)
        .map(marksOf)
        .some((marks) => OF_SOMETHING_ELSE.test(marks)) &&
      sharedDepth(pager, list.root) < 5,
  );

/** In a pager of ranges, "11-20" follows the "1-10" that is no link. @param {Element[]} controls */
function nextRangesIn(controls) {
  const startOf = (/** @type {Element} */ it) =>
    Number(labelOf(it).match(/^(\d+) ?[-\u2013] ?\d+$/)?.[1]);
  const links = controls.filter((it) => startOf(it) > 0 && !matches(it, CURRENT) && !isDead(it));
  const starts = new Set(links.map(startOf));
  return links.filter((link) => {
    const pager = link.closest("ul") ?? link.parentElement ?? link;
    const ranges = [...textOf(pager, 800).matchAll(/(\d+) ?[-\u2013] ?(\d+)/g)];
    const current = ranges.find(([, start]) => !starts.has(Number(start)));
    return ranges[0]?.[1] === "1" && Number(current?.[2]) + 1 === startOf(link);
  });
}

/** As "Showing 1-10 of 35" does, of a list of ten. @param {List} list */
export function countsFurtherRows(list) {
  const text = document.body.innerText.replace(/(?<=\d)[,.](?=\d{3})/g, "");
  return [...text.matchAll(/(\d+) ?(?:[-\u2013]|to) ?(\d+) (?:of|von|sur|de|di|van) (\d+)/g)]
    .map((found) => found.slice(1).map(Number))
    .some(([first, last, total]) => last - first + 1 === list.rows.length && last < total);
}

/** @param {Element} element */
const isDead = (element) =>
  isDisabled(element) ||
  [element, element.parentElement].some((it) => /(^|[\s_-])disabled\b/i.test(marksOf(it)));

/** Pressing it would send what was typed, or a form that is not about pages. @param {Element} element */
function sendsAForm(element) {
  const form = matches(element, "button:not([type=button]), input") && element.closest("form");
  if (!form || attribute(form, "method").toLowerCase() !== "post") return false;
  const fields = descendants(form);
  const names = [attribute(form, "action"), ...fields.map((it) => attribute(it, "name"))];
  return (
    !names.some((name) => /page|offset|start|cursor|viewstate/i.test(name)) ||
    fields.some((it) => matches(it, "textarea, input:is([type=text], [type=email], :not([type]))"))
  );
}

/** @type {(control: Element, successors: Element[], labels: Labels) => number} */
function worthOf(control, successors, labels) {
  const around = lineage(control).take(5).map(marksOf).toArray().join(" ");
  const picture = control.querySelector("img, i, svg, span:empty");
  const label = labelOf(control);
  const titles = ["aria-label", "title", "alt"].map((name) => folded(attribute(control, name)));
  const isSaid = (/** @type {string} */ text) =>
    new RegExp(`^(?:${labels.next})$`, "u").test(text.replace(/[^\p{L} ]/gu, "").trim());
  const file = picture ? attribute(picture, "src").split("/").at(-1) : "";
  const hints = [marksOf(control), marksOf(picture), file, marksOf(control.closest("li"))].join(
    " ",
  );
  const isInAPager =
    OF_A_PAGER.test(around) || successors.some((it) => sharedDepth(it, control) < 4);
  const leadsAlike = successors.some((it) => addressOf(it) && addressOf(it) === addressOf(control));
  const leadsApart = !leadsAlike && !!addressOf(control) && successors.some(addressOf);
  if (!isInAPager && (OF_SOMETHING_ELSE.test(around) || sendsAForm(control))) return 0;
  if (successors.includes(control)) return WORTH.number;
  const hasWords = /[\p{L}\p{N}]/u.test(label);
  const isLast = /last|\bend\b|prev/i.test(`${hints} ${titles}`) && !/next/i.test(hints);
  const signs = [
    [(hasWords ? [label] : titles).some(isSaid), WORTH.word],
    [/\bnext\b/.test(attribute(control, "rel")) && (!hasWords || isInAPager), WORTH.rel],
    [/next|forward|(chevron|angle|arrow|caret)[-_]right/i.test(hints) && !hasWords, WORTH.hint],
    [ARROWS.includes(label) && !isLast, WORTH.arrow],
    [DOUBLE_ARROWS.includes(label) && !isLast && !leadsApart, WORTH.doubleArrow],
    [leadsAlike && !/^\d+$/.test(label), WORTH.agreement],
  ];
  const worth = signs.reduce((sum, [holds, own]) => sum + (holds ? Number(own) : 0), 0);
  return worth && worth + (isInAPager ? WORTH.pager : 0);
}

/** How many levels above the first they meet. @type {(one: Element, other: Element) => number} */
const sharedDepth = (one, other) => [...lineage(one)].findIndex((it) => encloses(it, other));

/** @type {(one: Element, other: Element) => boolean} */
const precedes = (one, other) =>
  !!(one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING);

/** A control is the nearest list's, and between two it is the one's above it. @type {(control: Element, list: List, rival: List) => boolean} */
function isTheRivals(control, list, rival) {
  const [own, other] = [list, rival].map(({ root }) => sharedDepth(control, root));
  if (own !== other) return other < own;
  const [isAbove, isRivalAbove] = [list, rival].map(({ root }) => precedes(root, control));
  return isAbove ? isRivalAbove && precedes(list.root, rival.root) : isRivalAbove;
}

/** @param {List} list */
function controlsBeside(list) {
  // A pager may be drawn as a last row.
  const rows = new Set(
    list.rows.filter(
      (row) =>
        !OF_A_PAGER.test(marksOf(row)) && !row.querySelector(":scope > [colspan]:only-child"),
    ),
  );
  return descendants(document).filter(
    (it) => matches(it, CONTROLS) && !nearest(it, (outer) => rows.has(outer)) && isShown(it),
  );
}

/**
 * `isSure` is set if the page shows that there is a next page.
 * @type {(list: List, rivals: List[], labels: Labels) => {element: Element, isDisabled: boolean, isSure: boolean} | undefined}
 */
export function nextControl(list, rivals, labels) {
  const controls = controlsBeside(list);
  const isOwn = (/** @type {Element} */ it) =>
    !rivals.some((rival) => isTheRivals(it, list, rival));
  const successors = [...successorsIn(controls), ...nextRangesIn(controls)].filter(isOwn);
  const short = controls.filter((it) => labelOf(it).length <= 40);
  const [best] = short
    .map((element) => ({ element, worth: worthOf(element, successors, labels) }))
    .filter(({ element, worth }) => worth >= ENOUGH && isOwn(element))
    .sort((a, b) => b.worth - a.worth);
  const asksForMore = (/** @type {Element} */ it) =>
    new RegExp(`^(?:${labels.more})$`, "u").test(
      labelOf(it)
        .replace(/[^\p{L} ]/gu, "")
        .replace(/ +/g, " ")
        .trim(),
    );
  const isBelow = (/** @type {Element} */ it) => precedes(list.rows.at(-1) ?? list.root, it);
  const element = best?.element ?? short.find((it) => asksForMore(it) && isBelow(it) && isOwn(it));
  return element && { element, isDisabled: isDead(element), isSure: successors.length > 0 };
}
