// Tells what a person does in this document. It only listens, so the page behaves as ever.
//
// A deed that has the `serial` of an earlier one takes the place of that and of all since. So keys
// join into one fill, and a list's opening, its search and its option into one choice.

import { drawBar, isOfTheBar } from "./bar.js";
import { dresses } from "./cover.js";
import { identify } from "./describe.js";
import {
  closedRoots,
  focusedElement,
  isShown,
  lineage,
  matches,
  nearest,
  referenced,
} from "./dom.js";
import { watchEffect } from "./effect.js";
import { noteEntry } from "./entries.js";
import { valueOf } from "./fields.js";
import { keyFor } from "./identity.js";
import { isEditor, labelStandsIn, pointerEvidence, roleOf, takesText } from "./roles.js";
import { beginAction } from "./settle.js";
import { pointedAt } from "./pointing.js";
import { textOf } from "./text.js";

/** @typedef {"off" | "recording" | "paused" | "expect" | "remember"} Mode */
/** @typedef {{node: Element, key: number, serial: string, element: ReturnType<typeof identify>}} Subject */

const BOXES = "input[type=checkbox], input[type=radio]";
const OPTIONS = "[role=option], [role=combobox][aria-expanded=true] ~ * li";
const HIGHLIGHTED =
  "[role=option]:is([class*=highlight], [class*=focus], .active), [class*=highlight] > [role=option]";
const SECRETS =
  "[type=password], [autocomplete*=password], [autocomplete=one-time-code], [autocomplete=cc-number], [autocomplete=cc-csc]";
const SECRET_NAMES =
  /\b(pass(word|code|phrase)|pin|otp|2fa|cv[vc]2?|card ?(number|no)|(security|verification|authentication|one.time) code)\b/i;
const MIN_DRAG_PIXELS = 12;

const documentName = Math.random().toString(36).slice(2);
/** @type {Mode | undefined} */
let mode;
let count = 0;
/** Of the latest deed, with its kind. @type {Subject & {kind: string} | undefined} */
let latest;
/** What was clicked or typed in while no list was open. @type {Subject | undefined} */
let opener;
/** @type {{subject: Subject, x: number, y: number} | undefined} */
let press;
/** Its calendar or picker may be open. @type {Subject | undefined} */
let clickedField;
let enteredAt = -Infinity;
/** A button may turn one into a plain field. @type {WeakSet<Element>} */
const secretFields = new WeakSet();
/** @type {WeakMap<Element, string[]>} */
const chosen = new WeakMap();
/** @type {Set<number>} */
const typedKeys = new Set();
/** The page may empty its input at once. @type {File[]} */
let files = [];

/** @param {object} message */
const tell = (message) => globalThis.webtillerHears?.(JSON.stringify(message));
const isPointing = () => mode === "expect" || mode === "remember";
const shownOptions = () => [...document.querySelectorAll(OPTIONS)].some(isShown);
const newSerial = () => `${documentName}.${++count}`;

/** @param {string} serial */
export const hasHeard = (serial) => serial.startsWith(`${documentName}.`);
/** @param {number} index */
export const heardFile = (index) => files[index];

/** @param {Element} node @returns {Subject} */
function subjectOf(node) {
  const key = keyFor(node);
  return { node, key, serial: newSerial(), element: identify(key) };
}

/** It runs before the page's own listeners. @type {(kind: string, subject: Subject, more?: object) => void} */
function report(kind, subject, more = {}) {
  latest = { ...subject, kind };
  const { serial, element, key, node } = subject;
  const isWatched = kind !== "fill" || "enter" in more;
  if (isWatched) beginAction();
  const before = isWatched
    ? watchEffect(node.isConnected ? key : null, [...typedKeys], true)
    : null;
  tell({ deed: { kind, serial, element, before, ...more } });
}

/** Through closed shadow roots too, once those are known. @param {Event} event */
function targetOf(event) {
  let [target] = event.composedPath().filter((each) => each instanceof Element);
  for (let root; target && (root = closedRoots.get(target));) {
    const isPlaced = event instanceof MouseEvent && event.detail + event.buttons > 0;
    const inner = isPlaced
      ? root.elementFromPoint(event.clientX, event.clientY)
      : root.activeElement;
    if (!inner || inner.getRootNode() !== root) break;
    target = inner;
  }
  return target;
}

/** @param {Element} element */
function reactsToThePointer(element) {
  const cursorOf = (/** @type {Element | null} */ each) =>
    each ? getComputedStyle(each).cursor : "";
  return pointerEvidence(element, cursorOf(element), cursorOf(element.parentElement), "");
}

/** @type {(option: Element) => boolean} Whether it was taken as a choice. */
function pick(option) {
  if (!opener || (opener.node.contains(option) && !matches(opener.node, "[role=combobox]")))
    return false;
  report("choose", opener, { value: textOf(option, 2000) });
  // A list that takes several may stay open.
  opener = { ...opener, serial: newSerial() };
  return true;
}

/** A click in a calendar is a fill of the field that it writes to. @param {Element} clicked */
function watchPicker(clicked) {
  const [field, number] = [clickedField, count];
  const isAPopUp = (/** @type {Element} */ each) =>
    /absolute|fixed/.test(getComputedStyle(each).position) && !each.contains(field?.node ?? each);
  if (!field || !nearest(clicked, isAPopUp)) return void (clickedField = undefined);
  const before = valueOf(field.node);
  const check = () => {
    const value = valueOf(field.node);
    if (mode === "recording" && count === number && value && value !== before)
      report("fill", field, { value });
  };
  addEventListener("click", () => setTimeout(check, 30), { capture: true, once: true });
}

/** The list or the box of which the element is only the drawing. @param {Element} target */
const fieldDrawnBy = (target) =>
  lineage(target)
    .take(4)
    .map((each) => each.querySelector(`input[role=combobox], ${BOXES}`))
    .find((field) => field && dresses(target, field)) ?? undefined;

/** A script ticks it, so it does not tell of itself. @type {(box: HTMLInputElement, serial: string) => void} */
function watchBox(box, serial) {
  const before = box.checked;
  const check = () => {
    if (latest?.serial === serial && box.checked !== before)
      report("check", { ...subjectOf(box), serial }, { on: box.checked });
  };
  addEventListener("click", () => setTimeout(check, 30), { capture: true, once: true });
}

/** @type {(target: Element, event: MouseEvent) => void} */
function clickOn(target, event) {
  const option = nearest(target, (each) => matches(each, OPTIONS));
  if (option && pick(option)) return;
  const control = nearest(target, (each) => roleOf(each) || matches(each, "label, option"));
  // These tell of themselves, when their value changes.
  if (
    control &&
    matches(
      control,
      `label[for], label:has(input, select), option, select, ${BOXES}, [type=file], [type=range]`,
    )
  )
    return;
  const node = control ?? lineage(target).take(5).find(reactsToThePointer) ?? target;
  if (!control && (matches(node, "html, body") || textOf(node, 300).length > 200)) return;
  const subject = subjectOf(node);
  if (takesText(node)) clickedField = subject;
  else watchPicker(node);
  const field = control ? undefined : fieldDrawnBy(target);
  const isABox = field instanceof HTMLInputElement && matches(field, BOXES);
  if (isABox) watchBox(field, subject.serial);
  if (!shownOptions())
    opener = field && !isABox ? { ...subjectOf(field), serial: subject.serial } : subject;
  if (event.button === 2) return report("right_click", subject, { tentative: true });
  press = { subject, x: event.clientX, y: event.clientY };
  report("click", subject, {
    tentative: control ? !roleOf(control) || takesText(control) : !reactsToThePointer(node),
  });
}

/** @type {(field: Element, more?: object) => void} */
function fill(field, more) {
  const goesOn = latest?.node === field && /^(fill|click)$/.test(latest.kind);
  const subject = goesOn && latest ? latest : subjectOf(field);
  const { name, field_name: ownName } = subject.element;
  const isSecret =
    secretFields.has(field) ||
    matches(field, SECRETS) ||
    SECRET_NAMES.test(`${name} ${ownName.replaceAll("_", " ")}`);
  if (isSecret) secretFields.add(field);
  subject.element.is_password = isSecret;
  if (!shownOptions()) opener = subject;
  noteEntry(subject.key, field);
  typedKeys.add(subject.key);
  report("fill", subject, { value: isSecret ? "" : (valueOf(field) ?? ""), ...more });
}

/** @param {HTMLSelectElement} list */
export function chooseIn(list) {
  if (mode !== "recording") return;
  const [earlier = [], labels] = [
    chosen.get(list),
    [...list.selectedOptions].map((it) => it.label),
  ];
  chosen.set(list, labels);
  const subject = latest?.node === list ? latest : subjectOf(list);
  const adds = list.multiple && earlier.length > 0 && earlier.every((it) => labels.includes(it));
  labels
    .filter((it) => !adds || !earlier.includes(it))
    .forEach((value, at) => {
      const isFurther = adds || at > 0;
      report("choose", isFurther ? { ...subject, serial: newSerial() } : subject, {
        value,
        adds: isFurther,
      });
    });
}

/** @type {(target: Element, event: MouseEvent) => void} */
function dropOn(target, { clientX, clientY }) {
  const start = press;
  press = undefined;
  if (!start || Math.hypot(clientX - start.x, clientY - start.y) < MIN_DRAG_PIXELS) return;
  // Text that is being selected is no drag.
  if (takesText(start.subject.node) || getSelection()?.toString()) return;
  const under = document
    .elementsFromPoint(clientX, clientY)
    .find((it) => !start.subject.node.contains(it));
  if (start.subject.node.contains(target) && !under?.closest("[draggable], li")) return;
  const onto =
    nearest(under ?? target, (each) => roleOf(each) || reactsToThePointer(each)) ?? under ?? target;
  report("drag", start.subject, { onto: identify(keyFor(onto)) });
}

/** @type {Record<string, (target: Element, event: any) => void>} */
const LISTENERS = {
  pointerdown: clickOn,
  pointerup: dropOn,
  drop: dropOn,
  dblclick(target) {
    // The two clicks have been told already.
    if (latest?.kind !== "click" || takesText(latest.node) || !latest.node.contains(target)) return;
    if (matches(latest.node, "a[href], button")) return;
    report(
      "double_click",
      { ...latest, serial: `${documentName}.${count - 1}` },
      { tentative: true },
    );
  },
  click(target, event) {
    if (target instanceof HTMLInputElement && matches(target, BOXES))
      return report("check", subjectOf(target), { on: target.checked });
    // Enter in a field clicks the form's button.
    if (event.detail === 0 && event.timeStamp - enteredAt > 100) clickOn(target, event);
  },
  input(target) {
    const field = nearest(target, isEditor) ?? target;
    if (field instanceof HTMLSelectElement) chooseIn(field);
    else if (field instanceof HTMLInputElement && field.type === "file") {
      files = [...(field.files ?? [])];
      const isOpenedByAButton = labelStandsIn(field) && latest?.kind === "click";
      report("upload", isOpenedByAButton && latest ? latest : subjectOf(field), {
        count: files.length,
      });
    } else if (takesText(field) || matches(field, "[type=range]")) fill(field);
  },
  keydown(target, event) {
    if (event.key === "Escape")
      return report("key", subjectOf(target), { key: "Escape", tentative: true });
    if (event.key !== "Enter" || event.isComposing) return;
    const option =
      referenced(target, "aria-activedescendant")[0] ??
      [...document.querySelectorAll(HIGHLIGHTED)].find(isShown);
    const isPicked = option && isShown(option) && pick(option);
    const isALine = takesText(target) && !matches(target, "textarea") && !isEditor(target);
    if (isPicked || isALine) enteredAt = event.timeStamp;
    if (isPicked) return;
    if (isALine && latest?.node === target && latest.kind === "fill") fill(target, { enter: true });
    else if (isALine || (takesText(target) && event.ctrlKey))
      report("key", subjectOf(target), { key: event.ctrlKey ? "Control+Enter" : "Enter" });
    // The next text in this field is another step.
    if (isALine) latest = undefined;
  },
};

/** @param {Element | null} target */
function point(target) {
  if (target && mode)
    tell({ deed: { kind: mode, serial: newSerial(), ...pointedAt(target, secretFields) } });
}

/** While the person points, the page hears nothing. @param {Event} event */
function hearPointing(event) {
  const key = event instanceof KeyboardEvent ? event.key : "";
  if (key && key !== "Enter" && key !== "Escape") return;
  event.stopImmediatePropagation();
  // Text may be selected, to point at a part of a line.
  if (!/^(pointer|mouse)/.test(event.type)) event.preventDefault();
  if (key === "Escape") tell({ mode: "recording" });
  else if (key) point(focusedElement());
  else if (event.type === "click") point(targetOf(event));
}

/** @param {Event} event */
function hear(event) {
  if (!event.isTrusted || isOfTheBar(event)) return;
  if (isPointing()) return hearPointing(event);
  if (mode !== "recording") return;
  for (const field of document.querySelectorAll(SECRETS)) secretFields.add(field);
  const target = targetOf(event);
  if (target) LISTENERS[event.type]?.(target, event);
}

/** @type {(wanted: Mode, hasBar: boolean, notice: string) => void} */
export function setMode(wanted, hasBar, notice) {
  mode = wanted;
  if (window === top) drawBar(hasBar ? wanted : "off", notice, tell);
}

/** The session answers with the mode. */
export function startRecording() {
  if (!mode)
    for (const type of [...Object.keys(LISTENERS), "mousedown", "mouseup"])
      addEventListener(type, hear, true);
  mode ??= "off";
  tell({ hello: true });
}
