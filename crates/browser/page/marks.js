// Draws each element's id over it, for the moment of a screenshot.

import { surfaceOf } from "./aim.js";
import { nodeOf } from "./identity.js";

const MARK_COLOUR = "#c2185b";
// The marks go by themselves if the screenshot is cancelled.
const MARKS_MS = 10_000;

/** @type {HTMLElement | undefined} */
let sheet;

/** @type {(style: string, parent: Element) => HTMLElement} */
function addBox(style, parent) {
  const box = document.createElement("div");
  // Unlike a style attribute, this passes a strict content security policy.
  box.style.cssText = `all: initial; position: absolute; pointer-events: none; ${style}`;
  return parent.appendChild(box);
}

/** @param {[number, string][]} marks Each element's key and id. */
export function drawMarks(marks) {
  eraseMarks();
  const drawn = (sheet = addBox(`left: 0; top: 0;`, document.documentElement));
  drawn.popover = "manual";
  drawn.showPopover();
  for (const [key, id] of marks) {
    const { x, y, width, height } = surfaceOf(nodeOf(key)).getBoundingClientRect();
    const place = `left: ${x + scrollX}px; top: ${y + scrollY}px; width: ${width}px; height: ${height}px;`;
    const outline = addBox(`${place} outline: 2px solid ${MARK_COLOUR};`, drawn);
    const side = y < 14 ? "top: 0" : "bottom: 100%";
    addBox(
      `${side}; left: 0; padding: 0 2px; font: bold 11px/13px sans-serif; color: white; background: ${MARK_COLOUR};`,
      outline,
    ).textContent = id;
  }
  setTimeout(() => drawn.remove(), MARKS_MS);
}

export const eraseMarks = () => sheet?.remove();
