// What a person in the viewer needs, and a picture of the page cannot give them.

import { focusedElement } from "./dom.js";
import { chooseIn } from "./recorder.js";

/** @type {HTMLSelectElement | undefined} */
let opened;

/** The label of each option of the list that is open, and whether it is disabled. */
export function openOptions() {
  const list = focusedElement();
  opened = list instanceof HTMLSelectElement && list.matches(":open") ? list : undefined;
  return opened && [...opened.options].map((it) => [it.label, it.matches(":disabled")]);
}

/** @param {number} index */
export function chooseOpened(index) {
  if (!opened?.options[index] || opened.selectedIndex === index) return null;
  opened.selectedIndex = index;
  chooseIn(opened);
  for (const type of ["input", "change"]) opened.dispatchEvent(new Event(type, { bubbles: true }));
  return true;
}

export function selectedText() {
  const isAPassword = focusedElement()?.matches("input[type=password]");
  return (document.hasFocus() && !isAPassword && getSelection()?.toString()) || null;
}
