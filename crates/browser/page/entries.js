// The fields that were typed into, so that a value which the page changes later is noticed.

import { attribute, isShown, matches, nearest } from "./dom.js";
import { knownRoots } from "./changes.js";
import { successorOf, textAround, valueOf } from "./fields.js";
import { nameOf } from "./names.js";
import { roleOf } from "./roles.js";

const PICKERS = "[role=listbox], [role=option], [role=menu], [role=grid] [role=gridcell]";
const BUTTONS = "button, [role=button], [type=submit], [type=button], [type=image]";
const CANCELS = "[type=reset], [formnovalidate], [data-dismiss], [data-bs-dismiss]";
const SUGGESTS = "[role=combobox], [aria-autocomplete], [list]";

/** @type {Map<number, Element>} */
const entered = new Map();

/** @type {(key: number, field: Element) => void} */
export const noteEntry = (key, field) => void entered.set(key, field);

/** Forgets the others. @type {(keys: number[]) => (Element | null)[]} */
export function enteredFields(keys) {
  for (const key of entered.keys()) if (!keys.includes(key)) entered.delete(key);
  return keys.map((key) => {
    const field = entered.get(key);
    return field ? successorOf(field, key) : null;
  });
}

/** What each field holds now, or null if it has gone. @param {number[]} keys */
export const readEntries = (keys) =>
  enteredFields(keys).map((field) => {
    if (!field || !isShown(field)) return null;
    const value = valueOf(field) ?? "";
    return {
      value,
      name: nameOf(field, roleOf(field)),
      out_of_range:
        Number(value) > Number(field.ariaValueMax ?? NaN) ||
        Number(value || NaN) < Number(field.ariaValueMin ?? NaN),
      suggests: matches(field, SUGGESTS),
      around: value ? "" : textAround(field),
    };
  });

/** What a press on the element is likely to do with the typed values. @param {Element} control */
export function purposeOfPress(control) {
  const href = attribute(control, "href");
  const inPicker = nearest(control, (each) => matches(each, PICKERS));
  if (matches(control, CANCELS) || (inPicker && !matches(control, "[type=submit]"))) return "edit";
  if (matches(control, BUTTONS) || /^(#$|javascript:)/.test(href)) return "send";
  if (href) return "leave";
  return roleOf(control) ? "pass" : "other";
}

/** @type {{stop: AbortController, held: boolean} | undefined} */
let submitGuard;

/** Keeps a form back if a typed value has changed by the time that it is sent. @param {number[]} keys */
export function guardSubmit(keys) {
  const values = () => JSON.stringify(enteredFields(keys).map((field) => field && valueOf(field)));
  const before = values();
  /** @type {NonNullable<typeof submitGuard>} */
  const raised = (submitGuard = { stop: new AbortController(), held: false });
  const inspect = (/** @type {Event} */ event) => {
    if (values() === before) return;
    raised.held = true;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  // The time limit frees the page if the call is cancelled.
  const signal = AbortSignal.any([raised.stop.signal, AbortSignal.timeout(5000)]);
  for (const root of knownRoots())
    root.addEventListener("submit", inspect, { capture: true, signal });
}

/** Says whether a form was kept back. */
export function releaseSubmit() {
  submitGuard?.stop.abort();
  return !!submitGuard?.held;
}
