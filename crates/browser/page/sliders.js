// Sliders that are made of plain elements.

import { attribute, focusedElement, isShown, lineage } from "./dom.js";
import { requireUsable } from "./fields.js";
import { pointIn } from "./geometry.js";
import { nodeOf } from "./identity.js";

/** @type {(slider: Element, name: string) => number} */
const numberOf = (slider, name) => parseFloat(attribute(slider, `aria-value${name}`));

/** Focuses it if it takes the focus, and says where it stands. @param {number} key */
export function inspectSlider(key) {
  const slider = nodeOf(key);
  requireUsable(slider);
  if (slider instanceof HTMLElement) slider.focus({ preventScroll: true });
  const upright = slider.ariaOrientation === "vertical";
  const lengthOf = (/** @type {Element} */ each) =>
    each.getBoundingClientRect()[upright ? "height" : "width"];
  // The role is on the handle, or on the track that holds it.
  const handle = lengthOf(slider) < 60 ? slider : [...slider.children].findLast(isShown);
  const track = lineage(slider).find((each) => lengthOf(each) >= 60) ?? slider;
  const range = (numberOf(slider, "max") || 100) - (numberOf(slider, "min") || 0);
  return {
    value: numberOf(slider, "now"),
    focused: focusedElement() === slider,
    handle: pointIn((handle && lengthOf(handle) < 60 ? handle : slider).getBoundingClientRect()),
    upright,
    pixels_per_unit: ((upright ? -1 : 1) * lengthOf(track)) / range,
  };
}
