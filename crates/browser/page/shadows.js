// Closed shadow roots. No script can see one, so likely hosts are shown to the protocol, which
// hands back the roots that it finds.

import { isTheBar } from "./bar.js";
import { hollow, liftedElements, watchRoot } from "./changes.js";
import { closedRoots, descendants, shadowOf } from "./dom.js";

// Each host costs about 0.15 ms to ask about.
const MAX_HOSTS = 500;
const HOST_TAGS =
  /-|^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;

/** The size at which each host was asked about. A root attached later will have changed it. */
/** @type {WeakMap<Element, number>} */
const askedAt = new WeakMap();
/** @type {Set<Element>} */
const suspects = new Set();

/** @type {(element: Element, box?: DOMRect) => void} */
export function suspectHost(element, box = element.getBoundingClientRect()) {
  if (suspects.size >= MAX_HOSTS || !HOST_TAGS.test(element.localName) || shadowOf(element)) return;
  if (isTheBar(element)) return;
  const size = element.firstChild ? Math.round(box.height) : box.width + box.height;
  if (askedAt.get(element) === size) return;
  askedAt.set(element, size);
  suspects.add(element);
}

/** Hosts whose content can be in view when they are not, such as a consent banner's. */
export function suspectOverlays() {
  for (const element of hollow) suspectHost(element);
  hollow.clear();
  const body = document.body;
  for (let at = body?.lastElementChild, left = 20; at && left--; at = at.previousElementSibling) {
    if (!at.firstChild) suspectHost(at);
  }
}

/** For reads of the whole document. Hosts with children of their own are rare, so they come last. */
export function suspectAll() {
  liftedElements();
  const all = descendants(document);
  for (const element of all) if (!element.firstChild) suspectHost(element);
  for (const element of all) if (element.localName.includes("-")) suspectHost(element);
  return hasSuspects();
}

export const hasSuspects = () => suspects.size > 0;

export function takeSuspects() {
  const taken = [...suspects];
  suspects.clear();
  return taken;
}

/** @param {ShadowRoot} root */
export function adoptRoot(root) {
  closedRoots.set(root.host, root);
  watchRoot(root);
}
