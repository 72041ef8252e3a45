// Finds repeated cards, and reads each as a record.

import { attribute, childrenOf, matches, UNDRAWN } from "./dom.js";
import { GRIDS } from "./grids.js";
import { linesOf, tidy } from "./text.js";
import { addressOf, cellOf, isDrawn } from "./values.js";

/** @typedef {import("./values.js").Cell} Cell */
/** @typedef {{shape: string, members: Element[]}} Group */

const SURROUNDINGS = `nav, aside, select, svg, [role=navigation], [role=menu], [role=tablist],
  :is(header, footer):not(:is(main, article, section) *)`;
const NEVER_CARDS = /^(p|br|hr|span|b|i|h\d|label|input|button|img|dt|dd|fieldset|table|ul|ol)$/;
/** A class that gives a state, a number or a look says nothing of what an element is. */
const INCIDENTAL =
  /\d|[:[]|^(is|has|js|ng|css|sc|text|font|bg|d|flex|grid|col|items|justify|align|float|border|rounded|shadow|[mp][trblxy]?|[wh])(-|$)|(^|-)(odd|even|first|last|active|selected|unread|read|new|done|completed|featured|muted|small|bold|hidden|block|truncate|clearfix|body|inner|wrapper|content)$/i;
const NAMES_BY_TAG = { time: "date", address: "address", img: "image" };
const MAX_DEPTH = 200;
const SAMPLE = 8;

/** @param {Element} element */
const classOf = (element) =>
  attribute(element, "class")
    .split(/\s+/)
    .find((name) => name && !INCIDENTAL.test(name)) ?? "";

/** @param {Element} element */
function signatureOf(element) {
  const name = classOf(element).split("--")[0];
  // A featured card may be another kind of box.
  const isABox = name && matches(element, "article, section, a");
  return `${isABox ? "div" : element.localName}.${name}`;
}

/** @param {Element} element */
const drawnChildren = (element) =>
  childrenOf(element)
    .filter((each) => each instanceof Element)
    .filter((each) => !UNDRAWN.has(each.localName) && isDrawn(each));

/** @param {Element} element */
const isRich = (element) => linesOf(element, 200).length > 1;

/** The siblings that look alike, wherever they are. @param {boolean} isKnown whether a shape is sought */
export function findGroups(isKnown) {
  /** @type {Group[]} */
  const groups = [];
  /** Boxes that only hold one line of a longer list's cards. @type {Set<Element>} */
  const shelves = new Set();
  /** @type {(parent: Element, depth: number, before?: Group) => Group | undefined} */
  const visit = (parent, depth, before) => {
    const children = drawnChildren(parent).filter((each) => !matches(each, SURROUNDINGS));
    const kinds = Map.groupBy(children, signatureOf);
    let sole;
    for (const [signature, members] of kinds) {
      const shape = `${signatureOf(parent)}>${signature}`;
      const isAShelf = kinds.size === 1 && !!members[0].className && isRich(members[0]);
      if (isAShelf && before?.shape === shape) {
        shelves.add(parent).add(before.members[0].parentElement ?? parent);
        sole = before;
        members.forEach((member) => before.members.push(member));
      } else if (!NEVER_CARDS.test(members[0].localName)) {
        groups.push({ shape, members });
        if (isAShelf) sole = groups.at(-1);
      }
    }
    let last;
    for (const child of depth < MAX_DEPTH ? children : []) {
      const isRead = matches(child, GRIDS) && !child.querySelector(GRIDS);
      last = isRead ? undefined : visit(child, depth + 1, last);
    }
    return sole;
  };
  if (document.body) visit(document.body, 0);
  const own = groups.filter(({ members }) => !shelves.has(members[0]));
  return [...own, ...joinedAcrossHeadings(own, isKnown ? 1 : 2)];
}

/** A list may be broken by a heading for each day. @type {(groups: Group[], least: number) => Group[]} */
function joinedAcrossHeadings(groups, least) {
  const boxOf = (/** @type {Group} */ group) => group.members[0].parentElement;
  const headed = groups.filter((it) =>
    /^h\d$/.test(boxOf(it)?.previousElementSibling?.localName ?? ""),
  );
  return [...Map.groupBy(headed, (it) => boxOf(it)?.parentElement).values()]
    .flatMap((siblings) => [...Map.groupBy(siblings, (it) => it.shape)])
    .filter(([, parts]) => parts.length >= least)
    .map(([shape, parts]) => ({ shape: `${shape}+`, members: parts.flatMap((it) => it.members) }));
}

/** How much like a list of records it is. The sections of a page and the rows of a form are not. @param {Element[]} members */
export function weightOf(members) {
  const sample = members.slice(0, SAMPLE);
  const outlines = sample.map(
    (each) => new Set([...each.querySelectorAll("*").values().take(60)].map(signatureOf)),
  );
  const likeness = (/** @type {Set<string>} */ own, /** @type {number} */ at) => {
    const next = outlines[(at + 1) % outlines.length];
    return (own.intersection(next).size + 1) / (own.union(next).size + 1);
  };
  const mean = (/** @type {number[]} */ values) => values.reduce((a, b) => a + b) / values.length;
  const texts = sample.map((each) => linesOf(each, 300));
  const isOfAForm = (/** @type {Element} */ each) =>
    each.querySelector("label") && each.querySelector("input:not([type=checkbox]), select");
  if (sample.filter(isOfAForm).length * 2 > sample.length) return 0;
  return (
    (members.length - 1) ** 0.75 *
    mean(outlines.map(likeness)) ** 3 *
    mean(texts.map((lines) => Math.min(lines.length, 5))) *
    mean(texts.map((lines) => Math.min(lines.join("").length, 100))) ** 0.5
  );
}

/** @param {Element} element */
function nameOf(element) {
  const given = ["data-label", "data-field", "itemprop"].map((name) => attribute(element, name));
  const byTag = /^h\d$/.test(element.localName)
    ? "title"
    : NAMES_BY_TAG[/** @type {keyof typeof NAMES_BY_TAG} */ (element.localName)];
  const byClass = classOf(element).replace(/^.*__|^(card|item|list)[-_]|--.*/g, "");
  return given.find(Boolean) || (element.localName === "img" ? "" : byClass) || byTag || "";
}

/** Each part is named by the label before it, or else by its markup. @param {Element} card */
function fieldsOf(card) {
  /** @type {Map<string, Cell>} */
  const fields = new Map();
  const linked = new Set([""]);
  let label = "";
  /** @type {(name: string, cell: Cell) => void} */
  const put = (name, { text, link }) => {
    let key = label || name || "text";
    for (let count = 2; !label && !name && fields.has(key); count++) key = `text ${count}`;
    const known = fields.get(key) ?? { text: "", link: "" };
    fields.set(key, {
      text: [known.text, text].filter(Boolean).join(", "),
      link: [known.link, linked.has(link) ? "" : link].filter(Boolean).join(" "),
    });
    linked.add(link);
    label = "";
  };
  /** @type {(element: Element, outer: string, depth: number) => void} */
  const visit = (element, outer, depth) => {
    if (matches(element, "button, svg, input[type=submit], input[type=button]")) return;
    const name = (element === card ? "" : nameOf(element)) || outer;
    const around = addressOf(element.closest("a"));
    if (element instanceof HTMLImageElement) return put("image", { text: element.src, link: "" });
    const children = drawnChildren(element);
    const isAside = (/** @type {Node} */ node) => node instanceof Text && !!node.data.trim();
    const hasText = childrenOf(element).some(isAside);
    const isAPart = (/** @type {Element} */ each) =>
      !!nameOf(each) || matches(each, "button, div, p") || !!each.textContent?.trim().endsWith(":");
    if (!children.length || (hasText && !children.some(isAPart)) || depth > MAX_DEPTH) {
      const { text, link } = cellOf(element, true);
      if (element.localName === "dt" || /^.{1,30}:$/.test(text)) label = text.replace(/:$/, "");
      else if (text) put(name, { text, link: link || around });
      return;
    }
    for (const node of childrenOf(element)) {
      const text = node instanceof Text ? tidy(node.data) : "";
      if (/^.{1,30}:$/.test(text)) label = text.slice(0, -1);
      else if (/[\p{L}\p{N}]/u.test(text)) put(name, { text, link: around });
      else if (node instanceof Element && children.includes(node))
        visit(node, children.length === 1 || matches(node, "a, li") ? name : "", depth + 1);
    }
  };
  visit(card, "", 0);
  return fields;
}

/** @type {(cards: Element[], from: number) => import("./lists.js").Sheet} */
export function readCards(cards, from) {
  const read = cards.slice(from).map((element) => ({ element, fields: fieldsOf(element) }));
  const columns = [...new Set(read.flatMap(({ fields }) => [...fields.keys()]))];
  const records = read.map(({ element, fields }) => {
    const place = ["aria-posinset", "data-index"].map((name) => element.getAttribute(name));
    const index = parseInt(place[0] ?? place[1] ?? "");
    const cells = columns.map((name) => fields.get(name) ?? { text: "", link: "" });
    return { element, index: Number.isNaN(index) ? null : index, cells };
  });
  return { columns, records, count: cards.length };
}
