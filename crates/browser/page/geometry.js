// Boxes and points, in CSS pixels of this frame's viewport.

import { lineage, rootOf, shadowOf } from "./dom.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/** @typedef {{x: number, y: number}} Point */

const SHAPE_SAMPLES = 16;

/** @type {() => Box} */
export const viewportBox = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

/** @type {(a: Box, b: Box) => Box} */
export const intersection = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(box: Box) => number} */
export const areaOf = (box) =>
  Math.max(0, box.right - box.left) * Math.max(0, box.bottom - box.top);

/** A sliver of one pixel does not count: that is how text is kept for screen readers alone. */
/** @type {(a: Box, b: Box) => boolean} */
export const overlaps = (a, b) =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;

/** @type {(a: Box | undefined, b: Box) => boolean} */
export const isSameBox = (a, b) =>
  a?.left === b.left && a.top === b.top && a.right === b.right && a.bottom === b.bottom;

/** @type {(inner: Box, outer: Box) => boolean} */
export const within = (inner, outer) =>
  inner.left >= outer.left - 1 &&
  inner.top >= outer.top - 1 &&
  inner.right <= outer.right + 1 &&
  inner.bottom <= outer.bottom + 1;

/** @type {(box: Box, across?: number, down?: number) => Point} */
export const pointIn = (box, across = 0.5, down = 0.5) => ({
  x: box.left + (box.right - box.left) * across,
  y: box.top + (box.bottom - box.top) * down,
});

/** @param {Point} point The innermost element there, through shadow roots. */
export function elementAt({ x, y }) {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const root = shadowOf(element);
    const inner = root?.elementFromPoint(x, y);
    if (!root || !inner) break;
    // Text that is slotted in reports its host, so ask for what lies under it.
    const next =
      inner === element ? root.elementsFromPoint(x, y).find((each) => each !== inner) : inner;
    if (!next || rootOf(next) !== root) break;
    element = next;
  }
  return element;
}

/** The scaling and rotation that an element is drawn with. @param {Element} element */
function distortionOf(element) {
  const matrix = new DOMMatrix();
  for (const each of lineage(element)) {
    const { transform, rotate, scale, zoom } = getComputedStyle(each);
    const own = new DOMMatrix().scale(parseFloat(zoom) || 1);
    if (/^\S+deg$/.test(rotate)) own.rotateSelf(parseFloat(rotate));
    if (scale !== "none") own.scaleSelf(...scale.split(" ").map(Number));
    matrix.preMultiplySelf(own.multiply(new DOMMatrix(transform)));
  }
  return new DOMMatrix([matrix.a, matrix.b, matrix.c, matrix.d, 0, 0]);
}

/** Takes points of an embedded frame's viewport to this one. @param {HTMLElement} frame */
export function frameMatrix(frame) {
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  // Whatever the distortion, the centre of a box stays the centre of its bounding box.
  const centre = pointIn(frame.getBoundingClientRect());
  return new DOMMatrix()
    .translate(centre.x, centre.y)
    .multiply(distortionOf(frame))
    .translate(
      frame.clientLeft + parseFloat(paddingLeft) - frame.offsetWidth / 2,
      frame.clientTop + parseFloat(paddingTop) - frame.offsetHeight / 2,
    );
}

/** @type {(box: Box, matrix: DOMMatrix) => Box} */
export function transformed(box, matrix) {
  const corners = [0, 1].flatMap((across) =>
    [0, 1].map((down) => matrix.transformPoint(pointIn(box, across, down))),
  );
  return boundsOf(
    corners.map(({ x }) => x || 0),
    corners.map(({ y }) => y || 0),
  );
}

/** @type {(xs: number[], ys: number[]) => Box} */
const boundsOf = (xs, ys) => ({
  left: Math.min(...xs),
  top: Math.min(...ys),
  right: Math.max(...xs),
  bottom: Math.max(...ys),
});

/** @param {HTMLAreaElement} area The bounds of a region of an image map. @returns {Box[]} */
function regionOf(area) {
  const map = CSS.escape(area.closest("map")?.name ?? "");
  const image = rootOf(area).querySelector(`img[usemap="#${map}"]`)?.getBoundingClientRect();
  if (!image?.width) return [];
  if (area.shape === "default") return [image];
  const numbers = area.coords
    .trim()
    .split(/[\s,]+/)
    .map(Number);
  const [x, y, radius] = numbers;
  const corners = area.shape.startsWith("circ")
    ? [x - radius, y - radius, x + radius, y + radius]
    : numbers;
  const [xs, ys] = [image.left, image.top].map((start, axis) =>
    corners.filter((_, at) => at % 2 === axis).map((each) => start + each),
  );
  return [intersection(boundsOf(xs, ys), image)];
}

/** Points at which a shape may be drawn, though it leaves most of its box empty. @param {Element} shape @returns {Point[]} */
export function pointsOfShape(shape) {
  if (!(shape instanceof SVGElement || shape instanceof HTMLAreaElement)) return [];
  const shares = Array.from({ length: SHAPE_SAMPLES }, (_, at) => (at + 0.5) / SHAPE_SAMPLES);
  const grid = drawnBoxes(shape).flatMap((box) =>
    shares.flatMap((across) => shares.map((down) => pointIn(box, across, down))),
  );
  if (!(shape instanceof SVGGeometryElement)) return grid;
  const [length, toScreen] = [shape.getTotalLength(), shape.getScreenCTM() ?? undefined];
  if (!length) return grid;
  const outline = shares.map((share) =>
    DOMPoint.fromPoint(shape.getPointAtLength(share * length)).matrixTransform(toScreen),
  );
  // A filled shape is safer to hit inside, and one that is only stroked, on its line.
  const points =
    getComputedStyle(shape).fill === "none" ? [...outline, ...grid] : [...grid, ...outline];
  return points.map(({ x, y }) => ({ x, y }));
}

/** @type {(point: Point) => Box} */
const around = ({ x, y }) => ({ left: x - 2, top: y - 2, right: x + 2, bottom: y + 2 });

/** Where an element is drawn, also one that has no box of its own. @param {Element} element @returns {Box[]} */
export function drawnBoxes(element) {
  if (element instanceof HTMLAreaElement) return regionOf(element);
  const filled = (/** @type {DOMRectList} */ boxes) => [...boxes].filter((box) => areaOf(box) > 0);
  const own = filled(element.getClientRects());
  if (own.length) return own;
  const contents = new Range();
  contents.selectNodeContents(element);
  const inner = filled(contents.getClientRects());
  if (inner.length || element.localName !== "label") return inner;
  // A switch may be only a positioned pseudo-element, which no call measures.
  const { left, top } = element.getBoundingClientRect();
  const nearby = [8, 16, -8].flatMap((down) =>
    [8, 20, -8].map((across) => ({ x: left + across, y: top + down })),
  );
  return nearby.filter((point) => elementAt(point) === element).map(around);
}
