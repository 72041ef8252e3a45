// The tree as it is drawn: through shadow roots and slots.
//
// Attributes are read with `getAttribute` throughout, because a form's fields shadow its
// properties: `form.id` and `form.children` may be inputs.

/** @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();

export const UNDRAWN = new Set(["script", "style", "noscript", "template", "head", "link", "meta"]);

/** @type {(element: Element) => ShadowRoot | undefined} */
export const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);

/** @type {(element: Element, name: string) => string} */
export const attribute = (element, name) => element.getAttribute(name) ?? "";

/** @type {(node: Node) => Document | ShadowRoot} */
export const rootOf = (node) => /** @type {Document | ShadowRoot} */ (node.getRootNode());

/** @type {<K extends keyof Element>(element: Element, name: K) => Element[K]} */
export const unshadowed = (element, name) =>
  element instanceof HTMLFormElement
    ? Reflect.get(Element.prototype, name, element)
    : element[name];

/** @param {Element} element @returns {Element | null} */
export function parentOf(element) {
  const parent = unshadowed(element, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = closedRoots.get(parent)?.querySelectorAll("slot");
  const closedSlot = slots && [...slots].find((slot) => slot.assignedNodes().includes(element));
  return element.assignedSlot ?? closedSlot ?? parent;
}

/** Following siblings is several times faster than iterating a node list. @param {Element} element */
export function childrenOf(element) {
  const nodes = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (nodes.length) return nodes;
  for (let node = (shadowOf(element) ?? element).firstChild; node; node = node.nextSibling)
    nodes.push(node);
  return nodes;
}

/** The element, then its ancestors. @param {Element | null} element */
export function* lineage(element) {
  for (let at = element; at; at = parentOf(at)) yield at;
}

/** @type {(element: Element | null, wanted: (each: Element) => unknown) => Element | null} */
export function nearest(element, wanted) {
  let at = element;
  while (at && !wanted(at)) at = parentOf(at);
  return at;
}

/** @type {(outer: Element, inner: Element | null) => boolean} */
export const encloses = (outer, inner) => !!nearest(inner, (each) => each === outer);

/** Every element below `scope`, through shadow roots. @param {Element | Document} scope */
export function descendants(scope) {
  /** @type {Element[]} */
  const found = [];
  /** @param {ParentNode | undefined} root */
  const collect = (root) => {
    for (const element of root?.querySelectorAll("*") ?? []) {
      found.push(element);
      collect(shadowOf(element));
    }
  };
  if (scope instanceof Element) collect(shadowOf(scope));
  collect(scope);
  return found;
}

/** The elements that an attribute such as `aria-labelledby` names. */
/** @type {(element: Element, name: string) => Element[]} */
export function referenced(element, name) {
  const ids = attribute(element, name);
  return ids ? ids.split(/\s+/).flatMap((id) => rootOf(element).getElementById(id) ?? []) : [];
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}

/** @param {Element} element */
export function isShown(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 1 && height > 1 && element.checkVisibility({ visibilityProperty: true });
}

/** Asks the hook in the page's world. @type {(question: string, subject?: EventTarget) => boolean} */
export function askPage(question, subject) {
  const options = { relatedTarget: subject, cancelable: true };
  return !performance.dispatchEvent(new FocusEvent(`webtiller:${question}`, options));
}

/** Whether anything listens on the way of an event from the element. @type {(kind: string, element: Element | null) => boolean} */
export const isHeardFrom = (kind, element) =>
  [document, window].some((each) => askPage(kind, each)) ||
  lineage(element).some((each) => askPage(kind, each));

/** @type {(element: Element) => boolean} */
export const isCustom = (element) => !!element.localName.includes?.("-");

let told = "";
performance.addEventListener(
  "webtiller:told",
  (event) => (told = `${/** @type {CustomEvent} */ (event).detail}`),
);

/**
 * What a custom element declares through `ElementInternals`. Of one in a shadow root, the hook would
 * be shown only the host.
 * @type {(element: Element) => {role: string, checked: string} | undefined}
 */
export function internalsOf(element) {
  const mayHave = isCustom(element) && rootOf(element) === document;
  if (!mayHave || !askPage("internals", element)) return undefined;
  const [role, checked] = told.split(" ");
  return { role, checked };
}

/** Why a call cannot do its job. `kind` is one of the engine's error kinds. */
export class Refusal extends Error {
  /** @param {string} kind @param {string} message */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/** A refusal that may pass, so the caller tries again until its deadline. */
export class NotYet extends Refusal {}

/** Frames are not drawn for a hidden or throttled document, hence the timer. */
export function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 40);
  });
}

/** A form with a field named "matches" has no such method. @type {(element: Element, selector: string) => boolean} */
export const matches = (element, selector) => Element.prototype.matches.call(element, selector);

/** This document's place among its parent's frames, and so on from the top. */
export function framePath() {
  const path = [];
  for (let own = /** @type {Window} */ (window); own !== own.parent; own = own.parent) {
    let index = 0;
    while (index < own.parent.length && own.parent[index] !== own) index++;
    path.unshift(index);
  }
  return path;
}
