// Readies a field for typing, and reads back what it took.

import { bringIntoView, requireEnabled } from "./aim.js";
import { attachedSince, changeCount } from "./changes.js";
import { modalDialog, veilOver } from "./cover.js";
import {
  askPage,
  attribute,
  descendants,
  encloses,
  focusedElement,
  isHeardFrom,
  isShown,
  lineage,
  matches,
  nextFrame,
  NotYet,
  Refusal,
} from "./dom.js";
import { noteEntry } from "./entries.js";
import { purposeOf } from "./forms.js";
import { elementAt, pointIn, viewportBox, within } from "./geometry.js";
import { elementOf, keyFor, nodeOf } from "./identity.js";
import { nameOf, sketch } from "./names.js";
import {
  checkedState,
  editContextOf,
  editorAround,
  isDateGroup,
  isEditor,
  isMixed,
  isTextField,
  linesIn,
  roleOf,
  takesText,
} from "./roles.js";
import { dateGroupAround } from "./segments.js";
import { linesOf, textOf, tidy } from "./text.js";

const PICKED_TYPES = /^(date|time|datetime-local|month|week|color|range)$/;
const MAX_BOXES = 12;

/** The placeholder to show for each field that a secret was typed into. @type {WeakMap<Element, string>} */
export const secretFields = new WeakMap();

/** @param {Element} element @returns {string | undefined} */
export function valueOf(element) {
  if (element instanceof HTMLSelectElement) {
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(", ");
  }
  if (element instanceof HTMLInputElement && element.type === "file") {
    return [...(element.files ?? [])].map((file) => file.name).join(", ");
  }
  if (isTextField(element)) return element.value;
  if (editContextOf(element)) return drawnCode(element) ?? editContextOf(element)?.text;
  if (isEditor(element)) return editorText(/** @type {HTMLElement} */ (element));
  if (isDateGroup(element)) return linesOf(element, 80).join("");
  const spoken = attribute(element, "aria-valuetext") || attribute(element, "aria-valuenow");
  return spoken || (roleOf(element) === "combobox" ? textOf(element, 80) : undefined);
}

/** A code editor keeps only the caret's line in its edit context. @param {Element} speck */
function drawnCode(speck) {
  const editor = editorAround(speck);
  const area = editor && linesIn(editor);
  if (!area?.childElementCount) return area?.textContent;
  return [...area.children]
    .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
    .map((line) => line.textContent.replaceAll("\u00a0", " "))
    .join("\n");
}

/** @param {HTMLElement} editor */
function editorText(editor) {
  const placeholder = editor.querySelector(
    "[contenteditable=false][class*=placeholder i], [data-slate-placeholder]",
  );
  return placeholder
    ? ""
    : editor.innerText
        .replace(/[\u200b\ufeff]/g, "")
        .replaceAll("\u00a0", " ")
        .trim();
}

/**
 * The element itself, the control of a label, or the one such control within a wrapper.
 * @type {(element: Element, wanted: (each: Element) => boolean) => Element | undefined}
 */
export function controlIn(element, wanted) {
  const own = [element, element instanceof HTMLLabelElement && element.control].find(
    (each) => each && wanted(each),
  );
  if (own) return own;
  const inner = descendants(element).filter(wanted);
  const shown = inner.length > 1 ? inner.filter(isShown) : inner;
  return shown.length === 1 ? shown[0] : undefined;
}

/** Keys reach a field under a menu or a bar, but not one that a person could not get to. @param {Element} field */
export function requireUsable(field) {
  requireEnabled(field);
  if (!field.checkVisibility({ visibilityProperty: true }))
    throw new NotYet("action_failed", "it is hidden");
  if (!within(field.getBoundingClientRect(), viewportBox())) bringIntoView(field);
  const centre = pointIn(field.getBoundingClientRect());
  if (encloses(field, elementAt(centre))) return;
  const dialog = modalDialog();
  const veil = dialog && !encloses(dialog, field) ? dialog : veilOver(field, centre);
  if (veil) throw new NotYet("element_covered", `it is covered by ${sketch(veil)}`);
}

/** The boxes that a code is split over, from this field on. @type {(field: Element, length: number) => Element[]} */
function boxesFor(field, length) {
  const group = lineage(field)
    .drop(1)
    .take(3)
    .find((each) => each.querySelectorAll("input").length > 1);
  const all = [...(group?.querySelectorAll("input") ?? [])].filter(isShown);
  const boxes = all.slice(all.findIndex((each) => each === field));
  if (boxes[0] !== field || all.length > MAX_BOXES || !all.every(isTextField) || length < 2)
    return [field];
  const rooms = boxes.map((box) => box.maxLength);
  const names = new Set(
    all.slice(all.length < 4 ? 0 : 1).map((box) => nameOf(box, "textbox").replace(/\d/g, "")),
  );
  const alike = names.size === 1;
  const restEmpty = boxes.slice(1).every((box) => !box.value);
  const fillsAll = rooms.reduce((sum, room) => sum + room) === length;
  // Narrow fields side by side may as well be a day and a month, which must not be run together.
  const limited =
    rooms.every((room) => room > 0 && room <= 4) &&
    length > rooms[0] &&
    (alike || rooms.every((room) => room === 1) || (fillsAll && restEmpty));
  const unlimited =
    alike &&
    length >= 4 &&
    length === boxes.length &&
    boxes.every((box) => box.offsetWidth <= 64 && box.value.length < 2) &&
    /code|digit|otp|pin|character|^$/i.test(nameOf(field, "textbox"));
  return limited || unlimited ? boxes : [field];
}

/** @param {Element} field */
const limitOf = (field) => (isTextField(field) && field.type !== "number" ? field.maxLength : -1);

/** @param {Element} field */
function kindOf(field) {
  if (field instanceof HTMLSelectElement) return "list";
  if (!takesText(field)) return "slider";
  if (
    field.matches(
      "[role=combobox][readonly][aria-controls]:not([aria-haspopup=dialog], [aria-haspopup=grid])",
    )
  )
    return "list";
  return field instanceof HTMLInputElement && PICKED_TYPES.test(field.type) ? field.type : "text";
}

/** All that decides how a field is filled, and whether a secret may go into it. @type {(key: number, kind: string, field: Element) => object} */
const fieldFacts = (key, kind, field) => ({
  key,
  kind,
  origin,
  input_type: field instanceof HTMLInputElement ? field.type : "",
  purpose: purposeOf(field),
  placeholder: attribute(field, "placeholder"),
});

/** The field that a key names or wraps. @param {number} key @param {boolean} asList */
export function inspectField(key, asList) {
  const element = elementOf(key);
  const group = !asList && dateGroupAround(element);
  if (group) return fieldFacts(group === element ? key : keyFor(group), "segments", group);
  const fillable = (/** @type {Element} */ each) =>
    takesText(each) ||
    each instanceof HTMLSelectElement ||
    /slider|spinbutton/.test(attribute(each, "role"));
  // A field with a `<datalist>` is set by typing.
  const field = asList && !element.hasAttribute("list") ? undefined : controlIn(element, fillable);
  if (field) return fieldFacts(field === element ? key : keyFor(field), kindOf(field), field);
  const role = roleOf(element);
  if (asList || role === "combobox") return fieldFacts(key, "list", element);
  if (!role && element.closest("[role=gridcell]")) return fieldFacts(key, "cell", element);
  // A plain element may turn into a field when clicked. A control would do something else.
  if (!role) return fieldFacts(key, "opener", element);
  throw new Refusal(
    "action_failed",
    `it is a ${role}, not a field; fill an element whose id starts with I`,
  );
}

/** The key of the field that has just got the focus, as in editing a cell in place. */
export function focusedField() {
  const field = focusedElement();
  const isField = field && (takesText(field) || field instanceof HTMLSelectElement);
  return isField ? inspectField(keyFor(field), false) : null;
}

/** What a cell shows, or null while it is being edited or is no longer there. @param {number} key */
export function cellText(key) {
  const cell = nodeOf(key);
  return descendants(cell).some(takesText) ? null : textOf(cell, 2000);
}

/** Where a tag input or an editor shows the text that it takes out of its field. @param {Element} field */
export const textAround = (field) => textOf([...lineage(field).take(3)].at(-1) ?? field, 2000);

/** The element that has taken a redrawn field's place, if any. @type {(field: Element, key: number) => Element | null} */
export function successorOf(field, key) {
  if (field.isConnected) return field;
  try {
    return nodeOf(key);
  } catch {
    const [named, ...others] = document.getElementsByName(attribute(field, "name"));
    return (
      document.getElementById(attribute(field, "id")) ?? (others.length ? null : (named ?? null))
    );
  }
}

/** @type {{key: number, boxes: Element[], before: string, aroundBefore: string} | undefined} */
let typing;

/** What the field held before the first try at filling it. @type {{values: string[], nodes: Node[]} | undefined} */
let original;

/** Puts back what a failed fill has typed over. Says whether the field holds that again. */
export async function restoreField() {
  if (!typing || !original || editContextOf(typing.boxes[0])) return false;
  const [{ boxes }, { values, nodes }] = [typing, original];
  const isRestored = () => boxes.every((box, at) => (valueOf(box) ?? "") === values[at]);
  if (isRestored()) return true;
  boxes.forEach((box, at) => {
    if (isTextField(box)) box.value = values[at];
    else box.replaceChildren(...nodes);
    box.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  });
  await nextFrame();
  return isRestored();
}

/** @param {Element} field @returns {Element} The field that has the focus now. */
export function focusField(field) {
  const time = changeCount();
  if (field instanceof HTMLElement) field.focus({ preventScroll: true });
  const focused = focusedElement();
  if (focused === field) return field;
  // Some search boxes hand the focus to a field in an overlay, which they make or uncover.
  const hasGivenWay = () =>
    !isShown(field) || veilOver(field, pointIn(field.getBoundingClientRect()));
  if (focused && takesText(focused) && (attachedSince(focused, time) || hasGivenWay()))
    return focused;
  throw new NotYet(
    "action_failed",
    `the page keeps the focus on ${focused ? sketch(focused) : "nothing"}`,
  );
}

/**
 * Focuses a field, with all its text selected or the caret at its end.
 * @type {(key: number, options: {replace: boolean, length: number, shown_as: string | null, confined: boolean, again: boolean}) => object}
 */
export function beginTyping(key, { replace, length, shown_as: shownAs, confined, again }) {
  const target = elementOf(key);
  requireUsable(target);
  const field = focusField(target);
  if (confined && field !== target)
    throw new NotYet("action_failed", "the page moves the focus to another field");
  if (isTextField(field) && field.readOnly) {
    throw new Refusal(
      "element_disabled",
      "it is read-only; choose from what it has opened, or opens on a click",
    );
  }
  const before = valueOf(field) ?? "";
  if (isTextField(field)) field.select();
  else getSelection()?.selectAllChildren(field);
  if (!replace) getSelection()?.modify("move", "forward", "documentboundary");
  const boxes = boxesFor(field, length);
  const split = boxes.length > 1;
  typing = { key, boxes, before: replace ? "" : before, aroundBefore: textAround(field) };
  if (!again) {
    const nodes = isEditor(field) ? [...field.childNodes].map((node) => node.cloneNode(true)) : [];
    original = { values: boxes.map((box) => valueOf(box) ?? ""), nodes };
  }
  for (const box of typing.boxes) {
    if (shownAs) secretFields.set(box, shownAs);
    else if (replace) secretFields.delete(box);
  }
  return {
    empty: !before,
    limit: limitOf(field),
    split,
    editor: isEditor(field),
    keeps_selection: !!(editorAround(field) ?? editContextOf(field)),
    multiline: !(field instanceof HTMLInputElement),
    hears_keys: isHeardFrom("keys", field),
  };
}

/** @param {NonNullable<typeof typing>} current */
function followRedraw(current) {
  const field = successorOf(current.boxes[0], current.key);
  if (!field || field === current.boxes[0] || !isTextField(field)) return;
  const shownAs = secretFields.get(current.boxes[0]);
  if (shownAs) secretFields.set(field, shownAs);
  current.boxes = [field];
  field.focus();
  getSelection()?.modify("move", "forward", "documentboundary");
}

/** Moves on to the box for the character at `offset`, for pages that leave that to the person. @param {number} offset */
export function focusBox(offset) {
  if (typing?.boxes.length === 1) return followRedraw(typing);
  let left = offset;
  const box = typing?.boxes.find(
    (each) => (left -= Math.max(1, /** @type {HTMLInputElement} */ (each).maxLength)) < 0,
  );
  if (!(box instanceof HTMLInputElement) || !box.isConnected) return;
  box.focus();
  if (left + Math.max(1, box.maxLength) === 0) box.select();
}

/**
 * Inserts text within this document. Keys go to whichever frame has the focus when they arrive,
 * and another site's frame can take it at any moment.
 * @param {string} text
 */
export function insertHere(text) {
  if (!typing?.boxes.some((box) => box === focusedElement())) {
    throw new Refusal("action_failed", "the page took the focus away from it");
  }
  document.execCommand("insertText", false, text);
}

/**
 * A quantity that is emptied may come back as its least value, which is then typed over. Returns
 * how much is left in a field that does not let its text be selected.
 */
export function selectLeftover() {
  const field = typing?.boxes[0];
  if (!field || !isTextField(field)) return 0;
  const old = original?.values[0] ?? "";
  if (old.length > 2 && field.value === old.slice(0, -1)) return field.value.length;
  if (/^\d+$/.test(field.value)) field.select();
  return 0;
}

/** What the field holds, or null if the page has handed the typing on to another. */
export function typedValue() {
  if (!typing) return null;
  if (typing.boxes.length === 1) followRedraw(typing);
  const gone = !typing.boxes.every((each) => each.isConnected && each.checkVisibility());
  const focused = focusedElement();
  if (gone && focused && takesText(focused) && !typing.boxes.includes(focused)) return null;
  const [field] = typing.boxes;
  noteEntry(typing.key, field);
  askPage("typed");
  let value = typing.boxes.map(valueOf).join("");
  // An inline completion is selected text after the caret.
  const caret = isTextField(field) && field.selectionEnd === value.length && field.selectionStart;
  const completed = !!caret && caret < value.length && typing.boxes.length === 1;
  if (completed) value = value.slice(0, caret);
  // A terminal empties its field at each key, and so leaves the last character in it.
  const around = value.length > 1 ? null : [typing.aroundBefore, textAround(field)];
  return {
    value,
    around,
    before: typing.before,
    gone,
    completed,
    split: typing.boxes.length > 1,
    around_now: textAround(field),
    limit: limitOf(field),
  };
}

/** @param {Element} field */
export function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Sets an input that has a picker. A slider is left one step away, and the key that finishes the
 * move is returned, so that the page hears a trusted change.
 * @type {(key: number, value: string, byKey: boolean) => {value: string, key?: string}}
 */
export function setPicked(key, value, byKey) {
  const field = /** @type {HTMLInputElement} */ (elementOf(key));
  requireUsable(field);
  if (field.readOnly) throw new Refusal("element_disabled", "it is read-only");
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = value;
  const taken = trial.value;
  const same =
    field.type === "range"
      ? +taken === +value
      : field.type === "color"
        ? taken === value.toLowerCase()
        : !value || !!taken;
  if (!same || trial.validity.rangeOverflow || trial.validity.rangeUnderflow) {
    const bounds = ["min", "max", "step"].flatMap((name) =>
      field.hasAttribute(name) ? `${name} ${attribute(field, name)}` : [],
    );
    throw new Refusal(
      "action_failed",
      `this ${field.type} field does not take that value${bounds.length ? ` (${bounds.join(", ")})` : ""}`,
    );
  }
  field.focus();
  stage(field, key);
  if (field.value === taken) return { value: taken };
  if (byKey && field.type === "range" && field.step !== "any") {
    trial.stepDown();
    const fromBelow = trial.value !== taken;
    if (!fromBelow) trial.stepUp();
    field.value = trial.value;
    return { value: taken, key: fromBelow ? "ArrowUp" : "ArrowDown" };
  }
  field.value = taken;
  announceChange(field);
  return { value: taken };
}

/** @type {{field: Element, key: number, heard: boolean} | undefined} */
let staged;

/** Notes the field whose value is about to be set. @type {(field: Element, key: number) => void} */
export function stage(field, key) {
  const current = { field, key, heard: false };
  staged = current;
  field.addEventListener("change", () => (current.heard = true), { once: true });
}

export function stagedValue() {
  const field = staged && successorOf(staged.field, staged.key);
  return field && valueOf(field);
}

export const heardChange = () => !!staged?.heard;

/** The checkbox, radio or switch that a key names or wraps. @type {(key: number, acted: boolean) => object} */
export function inspectToggle(key, acted) {
  const element = acted ? nodeOf(key) : elementOf(key);
  const toggle = controlIn(element, (each) => checkedState(each) !== undefined);
  if (!toggle) throw new Refusal("action_failed", "it has no checked state; click it instead");
  const clicked = toggle !== element && isShown(toggle) ? keyFor(toggle) : key;
  return {
    key: clicked,
    checked: isMixed(toggle) ? null : checkedState(toggle),
    radio: roleOf(toggle) === "radio",
  };
}

/** Whether a section, menu or tree's item is open, and the key of its arrow if it has one. @type {(key: number, acted: boolean) => object} */
export function inspectExpandable(key, acted) {
  const element = acted ? nodeOf(key) : elementOf(key);
  const owner =
    element.closest("summary, [aria-expanded]") ??
    element.querySelector("summary, [aria-expanded]");
  if (!owner)
    throw new Refusal("action_failed", "it does not expand or collapse; click it instead");
  const isItem = matches(owner, "[role=treeitem], [role=row]");
  const looksLikeArrow = (/** @type {Element} */ each) =>
    isShown(each) &&
    each.closest("[aria-expanded]") === owner &&
    each.getBoundingClientRect().width <= 48 &&
    !/[\p{L}\p{N}]/u.test(each.textContent) &&
    !each.querySelector("input") &&
    checkedState(each) === undefined &&
    (each.localName === "button" || getComputedStyle(each).cursor === "pointer");
  const arrow = isItem ? descendants(owner).find(looksLikeArrow) : undefined;
  if (isItem && !arrow && owner instanceof HTMLElement) owner.focus();
  return {
    key: arrow ? keyFor(arrow) : owner === element ? key : keyFor(owner),
    expanded:
      owner.localName === "summary"
        ? !!owner.closest("details")?.open
        : owner.ariaExpanded === "true",
    by_key: isItem && !arrow && focusedElement() === owner,
  };
}
