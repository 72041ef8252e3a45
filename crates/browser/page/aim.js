// Earns a click: the element is enabled, in view, still and uncovered, also as the event lands.

import { dresses, hitsInnerControl, reaches, spotsIn } from "./cover.js";
import { encloses, lineage, matches, nearest, nextFrame, NotYet, parentOf } from "./dom.js";
import { purposeOfPress } from "./entries.js";
import {
  areaOf,
  drawnBoxes,
  elementAt,
  frameMatrix,
  intersection,
  isSameBox,
  pointsOfShape,
  viewportBox,
} from "./geometry.js";
import { elementOf, hasStayedPut, nodeOf } from "./identity.js";
import { sketch } from "./names.js";
import { editorAround, hoverHostOf, isDisabled, labelsOf, labelStandsIn } from "./roles.js";

/** @import {Point} from "./geometry.js" */

const PRESS_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];
// Another alignment may bring the element out from under a sticky bar.
/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ["center", "end", "start"];
// Something that never stops moving is clicked as it goes; the guard catches a miss.
const PATIENT_ATTEMPTS = 12;
const GUARD_MS = 5000;

/** What is drawn for a control. @param {Element} control */
export const surfaceOf = (control) =>
  (labelStandsIn(control) &&
    labelsOf(control).find((label) => label.checkVisibility() && drawnBoxes(label).length)) ||
  editorAround(control) ||
  labelOfTreeItem(control) ||
  control;

/** An open item's box holds its children, and its arrow does another job. @param {Element} item */
function labelOfTreeItem(item) {
  if (item.getAttribute("role") !== "treeitem") return undefined;
  const texts = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const label = texts.currentNode.parentElement;
    if (/[\p{L}\p{N}]/u.test(texts.currentNode.textContent ?? "") && label?.checkVisibility())
      return label;
  }
  return undefined;
}

/** @type {(element: Element, attempt?: number) => void} */
export const bringIntoView = (element, attempt = 0) =>
  element.scrollIntoView({
    block: ALIGNMENTS[attempt % ALIGNMENTS.length],
    inline: "center",
    behavior: "instant",
  });

/** @param {Element} element */
export function requireEnabled(element) {
  if (isDisabled(element)) throw new NotYet("element_disabled", "it is disabled");
}

/** @type {(control: Element, surface: Element) => (hit: Element | null) => boolean} */
const acceptsFor = (control, surface) => (hit) =>
  !!hit &&
  (reaches(hit, control) ||
    hit === surface ||
    (surface === editorAround(control) && encloses(surface, hit)) ||
    dresses(hit, control));

/** @param {Element} surface Points on each line of it. */
function spotsOn(surface) {
  return drawnBoxes(surface)
    .slice(0, 8)
    .map((box) => intersection(box, viewportBox()))
    .filter((box) => areaOf(box) > 0)
    .flatMap(spotsIn);
}

/** @param {Element | null} hit The whole banner or bar, rather than a word in it. */
function coveredBy(hit) {
  const layer =
    nearest(hit, (each) => /fixed|sticky|absolute/.test(getComputedStyle(each).position)) ?? hit;
  return new NotYet(
    "element_covered",
    layer ? `it is covered by ${sketch(layer)}` : "it is out of view",
  );
}

/** @param {Element} surface */
const isAnimated = (surface) => lineage(surface).some((each) => each.getAnimations().length);

/** @type {(key: number, surface: Element) => Promise<boolean>} */
async function isMoving(key, surface) {
  if (!isAnimated(surface) && hasStayedPut(key, surface)) return false;
  await nextFrame();
  const before = surface.getBoundingClientRect();
  await nextFrame();
  return !isSameBox(before, surface.getBoundingClientRect());
}

/**
 * A point at which the pointer reaches the element. With `press`, the guard is raised for it.
 * An element that shows only on hover gives a point of what must be hovered, marked `reveals`.
 * @param {number} key
 * @param {{attempt: number, press: boolean, scroll: boolean}} options `scroll` when a parent frame hides it.
 */
export async function aim(key, { attempt, press, scroll }) {
  const control = elementOf(key);
  const surface = surfaceOf(control);
  if (press) requireEnabled(control);
  const host = hoverHostOf(surface);
  if (host && !matches(host, ":hover")) {
    if (!spotsOn(host).length) bringIntoView(host, attempt);
    const spot = spotsOn(host).find((each) => encloses(host, elementAt(each)));
    if (spot) return { ...spot, reveals: true };
  }
  const drawn =
    surface.checkVisibility({ visibilityProperty: true }) ||
    getComputedStyle(surface).display === "contents" ||
    surface.localName === "area";
  if (!drawn) throw new NotYet("action_failed", "it is hidden");
  const accepts = acceptsFor(control, surface);
  const open = () => {
    /** @type {Point | undefined} */
    let second;
    for (const spot of spotsOn(surface)) {
      const hit = elementAt(spot);
      if (accepts(hit) && !hitsInnerControl(hit, control)) return spot;
      if (accepts(hit)) second ??= spot;
    }
    return second ?? pointsOfShape(surface).find((spot) => accepts(elementAt(spot)));
  };
  let point = scroll ? undefined : open();
  if (!point) bringIntoView(surface, attempt);
  if (!point || !hasStayedPut(key, surface)) {
    if ((await isMoving(key, surface)) && attempt < PATIENT_ATTEMPTS)
      throw new NotYet("action_failed", "it is moving");
    if (elementOf(key) !== control) throw new NotYet("action_failed", "it is being redrawn");
    point = open();
  }
  if (!point) {
    const [centre] = spotsOn(surface);
    const hit = centre ? elementAt(centre) : null;
    if (
      hit &&
      getComputedStyle(surface).pointerEvents === "none" &&
      encloses(hit, parentOf(surface))
    ) {
      throw new NotYet("element_disabled", "it ignores the pointer");
    }
    throw coveredBy(hit);
  }
  // A recycled row can change its record between this moment and the click.
  if (press) raiseGuard((hit) => accepts(hit) && isCurrent(key, control), surface);
  return { ...point, purpose: purposeOfPress(control) };
}

/** @type {(key: number, control: Element) => boolean} */
function isCurrent(key, control) {
  try {
    return elementOf(key) === control;
  } catch {
    return false;
  }
}

/** Takes a point of an embedded frame to this one. @type {(key: number, inner: Point, press: boolean) => Point} */
export function aimThrough(key, inner, press) {
  const frame = /** @type {HTMLElement} */ (nodeOf(key));
  const { x, y } = frameMatrix(frame).transformPoint(inner);
  const hit = elementAt({ x, y });
  if (hit !== frame) throw coveredBy(hit);
  // A press that this document hears did not go to the frame.
  if (press) raiseGuard(() => false);
  return { x, y };
}

/** @type {{stop: AbortController, landed?: boolean, on?: string, cancelled?: boolean} | undefined} */
let guard;

/**
 * Swallows a press that lands on anything else.
 * @type {(accepts: (hit: Element | null) => boolean, surface?: Element) => void}
 */
function raiseGuard(accepts, surface) {
  lowerGuard();
  /** @type {NonNullable<typeof guard>} */
  const raised = (guard = { stop: new AbortController() });
  const aimedAt = surface?.getBoundingClientRect();
  const hasMoved = () =>
    !!surface?.isConnected && !isSameBox(aimedAt, surface.getBoundingClientRect());
  // Leaving a field can show a message that shifts the element between press and release. One that
  // had moved before the field was left did so by its own handler, and has been served.
  /** @type {boolean | undefined} */
  let blurMayShift;
  // So can an animation that seemed still, because it had yet to start.
  const wasAnimated = !!surface && isAnimated(surface);
  const inspect = (/** @type {Event} */ event) => {
    if (!event.isTrusted || !(event instanceof MouseEvent)) return;
    const missedRelease =
      event.type === "pointerup" &&
      (blurMayShift || wasAnimated) &&
      hasMoved() &&
      surface?.checkVisibility();
    if (raised.landed === undefined || missedRelease) {
      const hit = elementAt({ x: event.clientX, y: event.clientY });
      raised.landed = accepts(hit);
      if (!raised.landed) raised.on = coveredBy(hit).message;
    }
    if (raised.landed && !raised.cancelled) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  // The time limit frees the page if the call is cancelled before it lowers the guard.
  const options = {
    capture: true,
    signal: AbortSignal.any([raised.stop.signal, AbortSignal.timeout(GUARD_MS)]),
  };
  for (const type of PRESS_EVENTS) addEventListener(type, inspect, options);
  for (const type of ["change", "blur"])
    addEventListener(type, () => (blurMayShift ??= !hasMoved()), options);
}

/** Has the guard swallow the rest of a press that has begun. */
export function cancelPress() {
  if (!guard) raiseGuard(() => true);
  if (guard) guard.cancelled = true;
}

/** Says whether the press was heard here, and refuses if it was swallowed. */
export function checkPress() {
  const { landed, on } = lowerGuard() ?? {};
  if (on) throw new NotYet("element_covered", on);
  return !!landed;
}

export function lowerGuard() {
  const raised = guard;
  guard = undefined;
  raised?.stop.abort();
  return raised;
}

/** @type {(key: number) => boolean} */
export const isInView = (key) => spotsOn(surfaceOf(nodeOf(key))).length > 0;

/** Where a drag onto an element ends: its centre, unless that is covered. @param {number} key */
export function centreOf(key) {
  const surface = surfaceOf(nodeOf(key));
  if (!isInView(key)) bringIntoView(surface);
  const spots = spotsOn(surface);
  const isOpen = (/** @type {Element | null} */ hit) =>
    !!hit && (encloses(surface, hit) || encloses(hit, surface));
  const spot = spots.find((each) => isOpen(elementAt(each)));
  if (spot) return spot;
  const { kind, message } = coveredBy(spots[0] ? elementAt(spots[0]) : null);
  throw new NotYet(kind, message.replace("it is", "the place to drop it is"));
}
