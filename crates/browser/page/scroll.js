// Finds what a person's wheel would move, and moves it.

import { liftedElements } from "./changes.js";
import { openDialog } from "./cover.js";
import {
  askPage,
  descendants,
  encloses,
  isHeardFrom,
  lineage,
  matches,
  nearest,
  nextFrame,
} from "./dom.js";
import { areaOf, elementAt, intersection, pointIn, viewportBox } from "./geometry.js";
import { elementOf, keyFor, nodeOf } from "./identity.js";

const PAGE_SHARE = 0.7;
const GRID = [0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97];

const gridHits = () =>
  GRID.flatMap((across) => GRID.map((down) => elementAt(pointIn(viewportBox(), across, down))));

export const pageScroller = () => document.scrollingElement ?? document.documentElement;

/** 1 is onwards, the way that its lines run. @type {(element: Element, direction: number) => boolean} */
function canScrollSideways(element, direction) {
  const range = element.scrollWidth - element.clientWidth;
  const { overflowX } = getComputedStyle(element);
  const isAllowed =
    element === pageScroller() ? !/hidden|clip/.test(overflowX) : /auto|scroll/.test(overflowX);
  if (range < 1 || !isAllowed) return false;
  // From right to left, it counts downwards from zero.
  const position = Math.abs(element.scrollLeft);
  return direction > 0 ? position < range - 1 : position >= 1;
}

/** @type {(element: Element | null, direction: number) => boolean} */
export function canScroll(element, direction) {
  if (!element) return false;
  const range = element.scrollHeight - element.clientHeight;
  // An area that has only width to spare, such as a carousel, takes "down" as onwards.
  if (range < 1) return element !== pageScroller() && canScrollSideways(element, direction);
  const style = getComputedStyle(element);
  if (element === pageScroller()) {
    const locked = [document.documentElement, document.body].some(
      (each) => each && /hidden|clip/.test(getComputedStyle(each).overflowY),
    );
    if (locked) return false;
  } else if (
    !/auto|scroll/.test(style.overflowY) &&
    !(style.overflowY === "hidden" && askPage("wheel", element))
  )
    return false;
  // A reversed column, as chat logs use, counts upwards from zero at its bottom.
  const position = element.scrollTop + (style.flexDirection === "column-reverse" ? range : 0);
  return direction > 0 ? position < range - 1 : position >= 1;
}

/** @param {Element} element */
const shownArea = (element) =>
  areaOf(
    element === pageScroller()
      ? viewportBox()
      : intersection(element.getBoundingClientRect(), viewportBox()),
  );

/** @type {(elements: Element[], direction: number) => Element | undefined} */
const largest = (elements, direction) =>
  elements
    .filter((each) => canScroll(each, direction) && shownArea(each))
    .sort((a, b) => shownArea(b) - shownArea(a))[0];

/**
 * The best area in this frame, and the frames in view that might hold a better one.
 * `decisive` is set for a dialog or the page, which outrank any other area.
 * @param {number} direction
 */
export function findScroller(direction) {
  const dialog = openDialog(liftedElements());
  if (!dialog && canScroll(pageScroller(), direction)) {
    return { area: { key: null, size: shownArea(pageScroller()), decisive: true }, frames: [] };
  }
  const hits = gridHits();
  const candidates = dialog
    ? [...lineage(dialog), ...descendants(dialog)]
    : [...new Set(hits.flatMap((hit) => [...lineage(hit)]))];
  const frames = candidates.filter((each) => matches(each, "iframe, frame") && shownArea(each));
  const inner = largest(
    candidates.filter((each) => each !== pageScroller()),
    direction,
  );
  // A banner that holds nothing to scroll leaves the wheel to the page.
  const holdsScroller = dialog && (frames.length || largest(descendants(dialog), -direction));
  const found =
    inner ?? (!holdsScroller && canScroll(pageScroller(), direction) ? pageScroller() : undefined);
  const area = found && {
    key: found === pageScroller() ? null : keyFor(found),
    size: shownArea(found),
    decisive: !!dialog,
  };
  return { area, frames: frames.map(keyFor) };
}

/** The area that an element is, holds or lies in. Null stands for the page. @type {(key: number, direction: number) => number | null} */
export function scrollerFor(key, direction) {
  const element = elementOf(key);
  const scrolls = (/** @type {Element} */ each) => canScroll(each, 1) || canScroll(each, -1);
  const area =
    (scrolls(element) ? element : largest(descendants(element), direction)) ??
    nearest(element, scrolls);
  return area && area !== pageScroller() && !encloses(area, document.documentElement)
    ? keyFor(area)
    : null;
}

/** Returns how far the area moved. @type {(key: number | null, direction: number, amount: number | null) => Promise<number>} */
export async function scrollArea(key, direction, amount) {
  const area = key === null ? pageScroller() : nodeOf(key);
  const before = area.scrollTop + area.scrollLeft;
  const sideways = area.scrollHeight - area.clientHeight < 1 && key !== null;
  const size = sideways ? area.clientWidth : Math.min(area.clientHeight, innerHeight);
  const onwards = sideways && getComputedStyle(area).direction === "rtl" ? -direction : direction;
  area.scrollBy({
    [sideways ? "left" : "top"]: onwards * (amount ?? size * PAGE_SHARE),
    behavior: "instant",
  });
  const moved = Math.abs(area.scrollTop + area.scrollLeft - before);
  // Scroll listeners run in the next frame, and intersection observers after it.
  await nextFrame();
  await nextFrame();
  return Math.round(moved);
}

/**
 * Scrolls the area around an element sideways, or else the largest that can go that way, and returns
 * how far. With `wraps` it is a wide area that has ended, and its next columns are read from their start.
 * @type {(key: number | null, direction: number, amount: number | null, wraps: boolean) => Promise<number>}
 */
export async function scrollSideways(key, direction, amount, wraps) {
  const onwards = (/** @type {Element} */ each) =>
    getComputedStyle(each).direction === "rtl" ? -1 : 1;
  const near =
    key === null ? gridHits() : [elementOf(key), ...descendants(elementOf(key)).slice(0, 200)];
  const [area] = [...new Set(near.flatMap((each) => [...lineage(each)]))]
    .filter((each) => canScrollSideways(each, wraps ? direction : direction * onwards(each)))
    .filter((each) => shownArea(each) && !(wraps && each === pageScroller()))
    .sort(
      (a, b) => +(a === pageScroller()) - +(b === pageScroller()) || shownArea(b) - shownArea(a),
    );
  if (!area) return 0;
  const before = area.scrollLeft;
  area.scrollBy({
    left: direction * (wraps ? onwards(area) : 1) * (amount ?? area.clientWidth * PAGE_SHARE),
    top: wraps ? -direction * area.scrollHeight : 0,
    behavior: "instant",
  });
  const moved = Math.abs(area.scrollLeft - before);
  await nextFrame();
  await nextFrame();
  return Math.round(moved);
}

/** @type {{layout: string, turn?: Event} | undefined} */
let beforeWheel;

const layoutInView = () =>
  gridHits()
    .map((hit) => hit && [hit.localName, hit.getBoundingClientRect().top])
    .join();

/** Whether the page took the wheel for itself, or moved something. A clock does neither. */
export const heededWheel = () =>
  !!beforeWheel?.turn?.defaultPrevented || beforeWheel?.layout !== layoutInView();

/** Where to turn the wheel, and how far, if the page moves its content by script. */
export function wheelSpot() {
  const point = pointIn(viewportBox());
  if (!isHeardFrom("wheel", elementAt(point))) return null;
  /** @type {NonNullable<typeof beforeWheel>} */
  const before = (beforeWheel = { layout: layoutInView() });
  addEventListener("wheel", (turn) => (before.turn = turn), { capture: true, once: true });
  return [point, Math.round(innerHeight * PAGE_SHARE)];
}

/** @param {number} key */
export const isFrame = (key) => elementOf(key).matches("iframe, frame");

/** Scrolls an element to the middle of the view. @param {number} key */
export async function reveal(key) {
  elementOf(key).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  await nextFrame();
  await nextFrame();
}
