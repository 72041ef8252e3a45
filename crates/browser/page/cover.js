// What lies over a control.

import { knownRoots } from "./changes.js";
import {
  askPage,
  encloses,
  isShown,
  lineage,
  matches,
  nearest,
  parentOf,
  unshadowed,
} from "./dom.js";
import { areaOf, elementAt, intersection, pointIn, viewportBox } from "./geometry.js";
import { nameOf } from "./names.js";
import { isDialog, labelsOf, roleOf } from "./roles.js";

/** @import {Box, Point} from "./geometry.js" */

const VEIL_SHARE = 0.9;
const SPOTS = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
  [0.04, 0.5],
  [0.15, 0.15],
  [0.85, 0.85],
  [0.85, 0.15],
  [0.15, 0.85],
  [0.96, 0.5],
];

/** Points to try in a box, the centre first. @param {Box} box */
export const spotsIn = (box) => SPOTS.map(([across, down]) => pointIn(box, across, down));

/** Whether a click on `hit` is a click on `control`. @type {(hit: Element | null, control: Element) => boolean} */
export function reaches(hit, control) {
  const labels = labelsOf(control);
  for (const each of lineage(hit)) {
    if (each === control || labels.some((label) => label === each)) return true;
    // A link within a label, or a button within a card, takes the click for itself.
    if (matches(each, "a[href], button, select, textarea, input") && !wrapsOnly(control, each))
      return false;
  }
  return false;
}

/**
 * Whether `hit` is in something with a job of its own, such as a card's Delete or a chip's cross.
 * One that has the control's name, or is most of it and has no role, is where the control keeps its listener.
 * @type {(hit: Element | null, control: Element) => boolean}
 */
export function hitsInnerControl(hit, control) {
  if (hit === control || !encloses(control, hit) || roleOf(control) === "combobox") return false;
  const inner = nearest(
    hit,
    (each) =>
      each === control || roleOf(each) || each.localName === "label" || askPage("pointer", each),
  );
  return (
    !!inner &&
    inner !== control &&
    !!(roleOf(inner) || !wrapsOnly(control, inner)) &&
    nameOf(inner, roleOf(inner)) !== nameOf(control, roleOf(control))
  );
}

/** @type {(control: Element, inner: Element) => boolean} */
const wrapsOnly = (control, inner) =>
  encloses(control, inner) &&
  (roleOf(control) === "combobox" ||
    areaOf(inner.getBoundingClientRect()) > 0.6 * areaOf(control.getBoundingClientRect()));

/**
 * Whether `hit` is the control's own dressing, such as a placeholder drawn over a field or the
 * tick drawn over a checkbox: both sit in one small wrapper, and a person would click there.
 * @type {(hit: Element, control: Element) => boolean}
 */
export function dresses(hit, control) {
  if (!matches(control, "input, select, textarea") || roleOf(control) === "button") return false;
  const wrapper = lineage(control)
    .drop(1)
    .take(3)
    .find((each) => encloses(each, hit));
  if (!wrapper || wrapper.querySelectorAll("input:not([type=hidden]), select, textarea").length > 1)
    return false;
  const ownRole = nearest(hit, (each) => each === wrapper || roleOf(each)) !== wrapper;
  const height = control.getBoundingClientRect().height;
  const fits = [wrapper, hit].every((each) => each.getBoundingClientRect().height <= height + 40);
  return !ownRole && fits;
}

/** @type {(element: Element) => boolean} */
export const spansView = (element) =>
  areaOf(intersection(element.getBoundingClientRect(), viewportBox())) >=
  VEIL_SHARE * innerWidth * innerHeight;

/** The backdrop that lies over a control at this point. @type {(control: Element, point: Point) => Element | undefined} */
export function veilOver(control, { x, y }) {
  for (const each of document.elementsFromPoint(x, y)) {
    if (encloses(each, control)) return undefined;
    if (spansView(each) && /fixed|absolute/.test(getComputedStyle(each).position)) return each;
  }
  return undefined;
}

/** The topmost `<dialog>` that makes the rest of the document inert. */
export function modalDialog() {
  const open = knownRoots().flatMap((root) =>
    [...root.querySelectorAll("dialog")].filter((each) => matches(each, ":modal")),
  );
  return (
    open.findLast((each) => encloses(each, elementAt(pointIn(each.getBoundingClientRect())))) ??
    open.at(-1)
  );
}

/** Whatever is open over the page, by any means. @param {Iterable<Element>} layers Positioned elements. */
export function openDialog(layers) {
  const top = elementAt(pointIn(viewportBox()));
  const veil = [...layers].find(
    (each) => spansView(each) && isShown(each) && getComputedStyle(each).position === "fixed",
  );
  const declared = nearest(top, isDialog);
  // An application's shell also spans the view, but then nothing else is drawn beside it.
  const holder = veil && parentOf(veil);
  const overPage =
    holder && [...unshadowed(holder, "children")].some((each) => each !== veil && isShown(each));
  const panel = overPage
    ? nearest(top, (each) => getComputedStyle(each).position === "fixed")
    : null;
  return modalDialog() ?? declared ?? panel;
}
