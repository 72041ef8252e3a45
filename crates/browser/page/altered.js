// Notices a typed number that the page replaces as its field is left, as in capping a quantity.

import { nameOf } from "./names.js";

const NUMBER = /^-?\d+(\.\d+)?$/;
const AMOUNT = /^-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/;
// What the page does for one of these is no longer the doing of the field that was left.
const NEXT_INPUT = ["pointerup", "beforeinput", "input", "submit"];

/** Each field whose number was replaced, with the new one. @type {Map<HTMLInputElement, string>} */
const altered = new Map();
/** @type {AbortController | undefined} */
let awaitingLeave;
/** Looks at the field that has just been left. @type {(() => void) | undefined} */
let compare;

/** Either mark may be the one for thousands. @type {(typed: string, shown: string) => boolean} */
function isAnotherNumber(typed, shown) {
  const bare = shown.replace(/^[$€£]\s?|\s?[$€£]$/, "");
  const readings = [bare, bare.replace(/[.,]/g, (mark) => (mark === "." ? "," : "."))]
    .filter((each) => AMOUNT.test(each))
    .map((each) => +each.replaceAll(",", ""));
  return readings.length > 0 && !readings.includes(+typed);
}

/** @type {(field: HTMLInputElement, typed: string) => void} */
function compareSoon(field, typed) {
  compare?.();
  const stop = new AbortController();
  const once = (compare = () => {
    if (!stop.signal.aborted && isAnotherNumber(typed, field.value))
      altered.set(field, field.value);
    stop.abort();
  });
  for (const type of NEXT_INPUT)
    addEventListener(type, once, { capture: true, signal: stop.signal });
  setTimeout(once);
}

/** @param {Element} field It has just been typed into. */
export function watchLeaving(field) {
  awaitingLeave?.abort();
  if (!(field instanceof HTMLInputElement)) return;
  altered.delete(field);
  const typed = field.value;
  // A field with suggestions goes back to its old value until one is picked.
  if (!NUMBER.test(typed) || field.matches("[role=combobox], [aria-autocomplete]")) return;
  const stop = (awaitingLeave = new AbortController());
  const leave = () => {
    stop.abort();
    if (field.value === typed) compareSoon(field, typed);
  };
  for (const type of ["change", "blur"])
    field.addEventListener(type, leave, { capture: true, signal: stop.signal });
}

/** The name of a field that still has a number in place of the typed one. It is told once. */
export function takeAltered() {
  compare?.();
  const [field] =
    [...altered].find(([each, shown]) => each.isConnected && each.value === shown) ?? [];
  altered.clear();
  return field && nameOf(field, "textbox");
}
