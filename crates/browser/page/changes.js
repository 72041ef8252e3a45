// What is known about the whole document, kept current by a mutation observer.
//
// An observation skips boxes that lie outside the viewport, which would lose their fixed and
// absolute descendants. Those "lifted" elements are found once, and again only where the
// document changes.

import { lineage, matches, shadowOf, UNDRAWN } from "./dom.js";

// Past this many changed subtrees, one scan of everything is cheaper than remembering them.
const MAX_DIRTY = 2000;

/** @type {Set<Element>} */
const lifted = new Set();
/** Undrawn or not yet upgraded: CSS or a late definition can wake these with no mutation. */
/** @type {Set<Element>} */
const dormant = new Set();
/** @type {Set<Element>} */
const dirty = new Set();
/** @type {WeakMap<Node, number>} */
const attachTimes = new WeakMap();
/** @type {Set<Document | ShadowRoot>} */
const roots = new Set();
/** Custom elements with nothing to show for themselves, which may have a closed root. */
/** @type {Set<Element>} */
export const hollow = new Set();
let changes = 0;
let scannedFor = "";

const observer = new MutationObserver(noteChanges);

/** @param {MutationRecord[]} records */
function noteChanges(records) {
  if (records.length) changes++;
  for (const { type, target, addedNodes } of records) {
    if (type === "attributes" && target instanceof Element) dirty.add(target);
    for (const node of addedNodes) {
      if (!(node instanceof Element)) continue;
      attachTimes.set(node, changes);
      dirty.add(node);
    }
  }
  if (dirty.size > MAX_DIRTY) {
    dirty.clear();
    scannedFor = "";
  }
}

/** A clock that ticks when the document changes. */
export function changeCount() {
  noteChanges(observer.takeRecords());
  return changes;
}

/** @type {(element: Element, time: number) => boolean} */
export const attachedSince = (element, time) =>
  changeCount() > time && lineage(element).some((each) => (attachTimes.get(each) ?? 0) > time);

/** @param {Document | ShadowRoot} root */
export function watchRoot(root) {
  if (roots.has(root)) return;
  roots.add(root);
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  if (root instanceof ShadowRoot) dirty.add(root.host);
}

/** The document and the shadow roots met so far. */
export function knownRoots() {
  for (const root of roots) if (!root.isConnected) roots.delete(root);
  return [...roots];
}

/** @param {CSSStyleDeclaration} style */
function isLifted(style) {
  const { position } = style;
  if (position !== "relative") return position !== "static";
  return style.top !== "0px" || style.left !== "0px";
}

/** @param {Element} top */
function scan(top) {
  const stack = [top];
  for (let element; (element = stack.pop());) {
    const tag = element.localName;
    if (UNDRAWN.has(tag)) continue;
    const style = getComputedStyle(element);
    if (!element.checkVisibility() && style.display !== "contents") {
      if (tag !== "option") dormant.add(element);
      continue;
    }
    if (isLifted(style)) lifted.add(element);
    if (tag === "svg") continue;
    const shadow = shadowOf(element);
    if (shadow) {
      watchRoot(shadow);
      stack.push(...shadow.children);
    } else if (tag.includes("-")) {
      if (!matches(element, ":defined")) dormant.add(element);
      else if (!element.firstElementChild) hollow.add(element);
    }
    for (let child = element.firstElementChild; child; child = child.nextElementSibling) {
      stack.push(child);
    }
  }
}

/** Elements that may be drawn far from their parents. */
export function liftedElements() {
  changeCount();
  const sheets = document.styleSheets.length + document.adoptedStyleSheets.length;
  const styling = `${sheets} ${innerWidth} ${innerHeight}`;
  if (styling !== scannedFor && document.documentElement) dirty.add(document.documentElement);
  scannedFor = styling;
  for (const set of [lifted, dormant, hollow]) {
    for (const element of set) if (!element.isConnected) set.delete(element);
  }
  for (const element of dormant) {
    if (!element.checkVisibility() || !matches(element, ":defined")) continue;
    dormant.delete(element);
    dirty.add(element);
  }
  const outermost = [...dirty].filter(
    (element) =>
      element.isConnected &&
      !lineage(element)
        .drop(1)
        .some((each) => dirty.has(each)),
  );
  outermost.forEach(scan);
  dirty.clear();
  return lifted;
}

watchRoot(document);
