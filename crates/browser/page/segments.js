// A date or a time that is typed in parts, each a spin button of its own.

import { attribute, isShown } from "./dom.js";
import { focusField, requireUsable } from "./fields.js";
import { keyFor, nodeOf } from "./identity.js";
import { isDateGroup, segmentsOf } from "./roles.js";
import { textOf } from "./text.js";

/** The group that an element is, holds, or is the hidden input of. @param {Element} element */
export function dateGroupAround(element) {
  if (isDateGroup(element)) return element;
  if (element.getAttribute("role") === "spinbutton") return undefined;
  const isHiddenInput = element.localName === "input" && (element.ariaHidden || !isShown(element));
  const group = isHiddenInput
    ? element.closest("[role=group]")
    : element.querySelector("[role=group]");
  return group && isDateGroup(group) ? group : undefined;
}

/** Its range tells what it is, in any language. @type {(segment: Element, earlier: string[]) => string} */
function partOf(segment, earlier) {
  const most = Number(attribute(segment, "aria-valuemax"));
  const hasMonth = earlier.includes("month");
  if (most > 99) return "year";
  if (most >= 28 && most <= 31) return "day";
  if (most === 59) return earlier.includes("minute") ? "second" : "minute";
  if (most === 23) return "hour";
  if (earlier.includes("minute")) return "half";
  return hasMonth || segment.getAttribute("data-type") === "hour" ? "hour12" : "month";
}

/** @param {number} key */
export function readSegments(key) {
  /** @type {string[]} */
  const parts = [];
  const segments = segmentsOf(nodeOf(key));
  for (const segment of segments) parts.push(partOf(segment, parts));
  // With no day or year beside it, a number up to twelve is an hour.
  const isTime = !parts.includes("day") && !parts.includes("year");
  return segments.map((segment, at) => ({
    part: isTime && parts[at] === "month" ? "hour12" : parts[at],
    key: keyFor(segment),
    number: parseInt(attribute(segment, "aria-valuenow")),
    text: segment instanceof HTMLInputElement ? segment.value : textOf(segment),
  }));
}

/** @param {number} key */
export function focusSegment(key) {
  const segment = nodeOf(key);
  requireUsable(segment);
  // Coming to a segment is what makes it start its number anew.
  if (segment instanceof HTMLElement) segment.blur();
  focusField(segment);
}
