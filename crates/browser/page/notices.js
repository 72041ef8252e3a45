// What a page says of how things went. Its markup and colours give the tone, in any language.

import { attribute, childrenOf, lineage, matches, nearest, UNDRAWN } from "./dom.js";
import { clipped, tidy } from "./text.js";

/** @typedef {"error" | "warning" | "success" | "alert" | "status" | "plain"} Tone */

export const NOTICES = `[role=alert], [role=status], [aria-live], output, [class*=success i],
  [class*=error i], [id*=error i], [class*=alert i], [class*=flash i], [class*=toast i]`;
export const FIELDS = `input:not([type=hidden], [type=submit], [type=button], [type=reset],
  [type=image]), select, textarea, [contenteditable=true], [role=combobox], [role=textbox]`;

/** @type {[Tone, RegExp][]} */
const TONE_WORDS = [
  ["error", /^(error\w*|danger|negative|invalid|failed|failure|critical)$/],
  ["warning", /^warn(ing)?$/],
  ["success", /^(success\w*|positive)$/],
];
const BOX_WORDS = /^(alerts?|flash(es)?|toast\w*|notices?|notifications?|snackbar|message(list)?)$/;
const ORNAMENT_WORDS = /^(badge|tag|chip|pill|btn|button|icon|required|asterisk)$/;
const MAX_LEVELS = 6;
const MAX_BOX_CHARS = 1500;
const MAX_MESSAGE = 300;
const MAX_DEPTH = 300;
// A page with more new lines than this is another page, and not a message.
const FEW_LINES = 8;

/** The words of the names that a page gives an element. @param {Element} element */
function markupWords(element) {
  // A class with a colon applies only in some state, and Angular's mark every untouched field.
  const classes = attribute(element, "class").replace(/\S*[:[]\S*|\b(ng|no)-\S+/g, "");
  const kinds = ["id", "data-type", "data-variant", "data-severity", "variant"];
  return [element.localName, classes, ...kinds.map((name) => attribute(element, name))]
    .join(" ")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/);
}

/** @param {string[]} words */
const toneInWords = (words) =>
  TONE_WORDS.find(([, names]) => words.some((word) => names.test(word)))?.[0];

/** @param {Element} element */
export const isStyledAsError = (element) => toneInWords(markupWords(element)) === "error";

/** @param {string} colour As it is computed. @returns {Tone | undefined} */
function toneOfColour(colour) {
  const [first, second, third, alpha] = (colour.match(/[\d.]+/g) ?? []).map(Number);
  if (alpha === 0) return undefined;
  if (colour.startsWith("oklch") && second > 0.01)
    return third > 12 && third < 35 ? "error" : third > 130 && third < 170 ? "success" : undefined;
  if (!colour.startsWith("rgb")) return undefined;
  const [red, green, blue] = [first, second, third];
  const lead = red - Math.max(green, blue);
  if (lead >= 12 && Math.abs(green - blue) <= lead / 3) return "error";
  return green - red >= 12 && green - blue >= 10 ? "success" : undefined;
}

/** @param {Element} element */
function toneInColours(element) {
  const { backgroundColor, color } = getComputedStyle(element);
  const outer = element.parentElement && getComputedStyle(element.parentElement).color;
  return toneOfColour(backgroundColor) ?? (color === outer ? undefined : toneOfColour(color));
}

/** @param {Element} element */
function isInDataRow(element) {
  const row = element.closest("tr, [role=row]");
  const table = row?.closest("table, [role=table], [role=grid]");
  return !!table?.querySelector("th + th, [role=columnheader]") && !row?.querySelector(FIELDS);
}

/**
 * The box that a text is in, and its tone. `declared` is for a box that exists to tell of an event,
 * where other text is only coloured.
 * @type {(holder: Element) => {box: Element, tone: Tone, declared: boolean} | undefined}
 */
function noticeAround(holder) {
  /** @type {Record<string, {box: Element, tone: Tone} | undefined>} */
  let { named, coloured, live } = {};
  let declared = false;
  for (const box of lineage(holder).take(MAX_LEVELS)) {
    if (box === document.body || box.querySelector(FIELDS)) break;
    if (box.textContent.length > MAX_BOX_CHARS && !live) break;
    const words = markupWords(box);
    if (matches(box, "button, [role=button], option, nav")) return undefined;
    const isAlert = matches(box, "[role=alert], [aria-live=assertive]");
    const isLive =
      isAlert ||
      matches(box, "[role=status], [aria-live=polite], output") ||
      words.some((word) => BOX_WORDS.test(word));
    if (!isLive && words.some((word) => ORNAMENT_WORDS.test(word))) continue;
    const [word, colour] = [toneInWords(words), box.localName !== "a" && toneInColours(box)];
    if (word) named ??= { box, tone: word };
    if (colour && !live) coloured ??= { box, tone: colour };
    if (isLive)
      live = { box: live?.box ?? box, tone: isAlert ? "alert" : (live?.tone ?? "status") };
    declared ||= isLive || words.some((each) => each.startsWith("error"));
  }
  const found = named ?? coloured ?? live;
  return found && (live || !isInDataRow(holder)) ? { ...found, declared } : undefined;
}

/** The text that a person can see, or a screen reader is told. @type {(top: Element, limit: number) => Text[]} */
export function shownTexts(top, limit) {
  /** @type {Text[]} */
  const found = [];
  /** @type {(element: Element, depth: number) => void} */
  const read = (element, depth) => {
    if (UNDRAWN.has(element.localName) || matches(element, "select, textarea, svg")) return;
    const isShown = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    if (!isShown && getComputedStyle(element).display !== "contents") return;
    for (const node of childrenOf(element)) {
      if (found.length >= limit) return;
      if (node instanceof Text && /\S/.test(node.data)) found.push(node);
      else if (node instanceof Element && depth < MAX_DEPTH) read(node, depth + 1);
    }
  };
  read(top, 0);
  return found;
}

/** @param {Text} text */
const holderOf = (text) =>
  text.parentElement ?? /** @type {ShadowRoot} */ (text.getRootNode()).host;

/** @param {Element} holder */
const blockOf = (holder) =>
  nearest(holder, (each) => !/^(inline|contents)$/.test(getComputedStyle(each).display)) ?? holder;

/** @param {Text[]} texts Of one line. */
const lineOf = (texts) =>
  tidy(
    texts
      .map(({ data, nextSibling }) => (nextSibling?.nodeName === "BR" ? `${data} ` : data))
      .join(texts.every(({ data }) => data === data.trim()) ? " " : ""),
  );

/**
 * Groups texts that have appeared into messages. `lines` has all of them, messages or not.
 * @param {Text[]} shown
 * @param {Set<Text>} fresh
 * @param {boolean} formIsBack On another page, text that is only red says nothing of the action.
 */
export function messagesAmong(shown, fresh, formIsBack) {
  const holders = new Set(fresh.values().map(holderOf));
  const blocks = new Set(holders.values().map(blockOf));
  const notices = new Map(holders.values().map((holder) => [holder, noticeAround(holder)]));
  // A sentence is read whole, though only its number may be new.
  const inBlocks = Map.groupBy(blocks.size ? shown : [], (text) => blockOf(holderOf(text)));
  const isFew = blocks.size <= FEW_LINES * (formIsBack ? 2 : 1);
  /** @type {Map<Element, {tone: Tone, parts: string[]}>} */
  const boxes = new Map();
  const lines = [];
  const hints = [];
  for (const block of blocks) {
    const texts = (inBlocks.get(block) ?? []).filter((text) => !holderOf(text).closest("button"));
    const notice = texts.map((text) => notices.get(holderOf(text))).find(Boolean);
    const own = texts.filter((text) => !notice || notice.box.contains(text));
    const line = lineOf(own.length ? own : texts);
    if (!/[\p{L}\p{N}]/u.test(line)) continue;
    lines.push(clipped(line, MAX_MESSAGE));
    // A balance is red or green too.
    if (!notice?.declared && !/\p{L}{2}/u.test(line.replace(/\b[A-Z]{3}\b/, ""))) continue;
    // A coloured word within a line is a record's status.
    const isWhole = own.length === texts.length;
    if (notice && (notice.declared || (isFew && isWhole) || formIsBack)) {
      const parts = [...(boxes.get(notice.box)?.parts ?? []), line];
      boxes.set(notice.box, { tone: notice.tone, parts });
      if (!notice.declared && notice.tone === "success") hints.push(notice.box);
    } else if ((isFew && !isInDataRow(block)) || block.localName === "h1") {
      boxes.set(block, { tone: "plain", parts: [line] });
    }
  }
  // Beside its errors, a form marks the fields that are right.
  if (boxes.values().some(({ tone }) => tone === "error"))
    for (const hint of hints) if (hint.closest("form")) boxes.delete(hint);
  const messages = [...boxes.values()].map(({ tone, parts }) => ({
    tone,
    text: clipped(parts.join(" "), MAX_MESSAGE),
  }));
  return { lines, messages };
}
