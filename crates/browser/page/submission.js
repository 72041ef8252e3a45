// Whether an action tried to send a form, and which fields the browser or the page objected to.

import { knownRoots } from "./changes.js";
import { attribute, focusedElement, isShown, lineage, matches, referenced } from "./dom.js";
import { surfaceOf } from "./aim.js";
import { nameOf } from "./names.js";
import { FIELDS, isStyledAsError } from "./notices.js";
import { roleOf } from "./roles.js";
import { textOf } from "./text.js";

export const SUBMITS = "button:not([type]), [type=submit], input[type=image]";
const MAX_FIELDS = 300;

/** @param {Element} field */
const labelOf = (field) => nameOf(field, roleOf(field));

export const allFields = () =>
  knownRoots()
    .flatMap((root) => [...root.querySelectorAll(FIELDS).values().take(MAX_FIELDS)])
    .filter((field) => isShown(surfaceOf(field)));

/** The field, or the small box around it, that the page has marked as wrong. @param {Element} field */
export function errorMarkOn(field) {
  if (attribute(field, "aria-invalid") === "true") return field;
  return lineage(field)
    .take(4)
    .find(
      (each) =>
        isStyledAsError(each) &&
        !matches(each, "form, body") &&
        each.querySelectorAll(FIELDS).length <= 2,
    );
}

/** @param {Element} field */
export function describeInvalid(field) {
  const described = referenced(field, "aria-describedby").filter(isStyledAsError);
  const notes = [...referenced(field, "aria-errormessage"), ...described];
  return { name: labelOf(field), message: notes.map((note) => textOf(note)).join(" ") };
}

export class Submission {
  /** A submit button was pressed, or Enter in a field. */
  tried = false;
  /** A button of any kind was pressed. */
  pressed = false;
  /** The form or dialog of that button or field. @type {Element | null} */
  scope = null;
  #stop = new AbortController();
  /** @type {Event | undefined} */
  #press;
  #sent = false;
  /** Those that the browser found invalid, with whether each was in sight. @type {Map<Element, boolean>} */
  #objections = new Map();
  /** @type {Element | null} */
  #focused = null;
  /** Whether each field was marked as wrong when the press came. @type {Map<Element, boolean>} */
  #marks = new Map();
  #isSideButton = false;

  constructor() {
    const options = { capture: true, signal: this.#stop.signal };
    addEventListener("click", (event) => this.#notePress(event), options);
    addEventListener(
      "keydown",
      (event) => event.key === "Enter" && this.#notePress(event),
      options,
    );
    // These two do not leave a shadow root.
    for (const root of knownRoots()) {
      root.addEventListener("submit", () => (this.#sent = this.tried = true), options);
      root.addEventListener("invalid", ({ target }) => this.#noteObjection(target), options);
    }
  }

  stop() {
    this.#stop.abort();
  }

  /** @param {EventTarget | null} field */
  #noteObjection(field) {
    if (field instanceof Element) this.#objections.set(field, !!this.#marks.has(field));
  }

  /** @param {Event} event */
  #notePress(event) {
    const [target] = event.composedPath();
    if (!(target instanceof Element)) return;
    // What leaving a field has brought about by now is not the doing of the press.
    if (!this.#marks.size) this.noteMarks();
    const control = target.closest(
      event.type === "click" ? `button, [role=button], [type=button], ${SUBMITS}` : "input",
    );
    if (!control) return;
    const { form } = /** @type {HTMLButtonElement} */ (control);
    this.pressed = true;
    this.#focused = focusedElement();
    this.scope = form ?? control.closest("dialog, [role=dialog]");
    if (!form || (event.type === "click" && !matches(control, SUBMITS))) return;
    // Of several buttons without a type, some only cancel or turn a page.
    this.#isSideButton =
      event.type === "click" &&
      !control.hasAttribute("type") &&
      form.querySelectorAll(SUBMITS).length > 1;
    this.tried ||= !this.#isSideButton && !control.hasAttribute("formnovalidate");
    this.#press = event;
  }

  noteMarks() {
    this.#marks = new Map(allFields().map((field) => [field, !!errorMarkOn(field)]));
  }

  /**
   * Why the browser kept a form back. Its own words are left out, because they quote the value.
   * @param {boolean} pageChanged
   */
  heldBack(pageChanged) {
    if (this.#sent || (this.#isSideButton && pageChanged)) return null;
    const focused = focusedElement();
    // A script's own check raises the event too, but does not move the focus or stop a press.
    const wasReported = !!focused && focused !== this.#focused && this.#objections.has(focused);
    const wasStopped = !!this.#press && !this.#press.defaultPrevented;
    const fields = [...this.#objections.keys()].filter(
      (field) => !pageChanged || (this.#objections.get(field) && isShown(surfaceOf(field))),
    );
    const field = fields.find((each) => each === focused) ?? fields[0];
    if (!field || !(wasReported || wasStopped)) return null;
    const { valueMissing } = /** @type {HTMLInputElement} */ (field).validity ?? {};
    return `"${labelOf(field)}" is ${valueMissing ? "required" : "not valid"}`;
  }

  /** The marked fields: all that the action marked, and others of its form. @param {Element[]} fields */
  invalidAmong(fields) {
    return fields.filter(errorMarkOn).flatMap((field) => {
      const isRedrawn =
        !this.#marks.has(field) && this.#marks.keys().some((old) => !old.isConnected);
      const isNew = this.#marks.get(field) === false || isRedrawn;
      return isNew || this.scope?.contains(field)
        ? { ...describeInvalid(field), is_new: isNew }
        : [];
    });
  }
}

/** @param {Element[]} fields Of a document that has just arrived. */
export const markedAmong = (fields) =>
  fields.filter(errorMarkOn).map((field) => ({ ...describeInvalid(field), is_new: true }));
