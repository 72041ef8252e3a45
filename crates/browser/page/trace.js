// What an action's element is, and what the action made the page say. Flows are made of these.

import { attribute, focusedElement, lineage, matches, nearest } from "./dom.js";
import { elementOf, lastNameOf, nodeOf } from "./identity.js";
import { columnName, hintsOf, nameOf } from "./names.js";
import { NOTICES, noticesIn } from "./notices.js";
import { checkedState, roleOf } from "./roles.js";
import { columnOfTwin, Surroundings } from "./surroundings.js";
import { clipped, linesOf, textOf, tidy } from "./text.js";

const RECORDS = "tr, li, article, [role=row], [role=listitem], [role=article]";
const CONTROLS = "a[href], button, input:not([type=hidden]), select, textarea, [role=button]";
const BOXES = "input[type=checkbox], input[type=radio], [aria-checked]";
const SUBMITS = "button:not([type]), [type=submit], input[type=image]";
const MAX_COMPARED = 2000;
const MAX_BESIDE = 12;
const MAX_COLUMNS = 30;
const MAX_CHANGED = 40;
const MAX_TEXT = 160;

/** @param {Element} element */
const quickName = (element) => lastNameOf(element) ?? nameOf(element, roleOf(element));

/** @type {(element: Element, name: string) => boolean} */
function hasNamesake(element, name) {
  const root = /** @type {ParentNode} */ (element.getRootNode());
  const others =
    root instanceof Document
      ? root.getElementsByTagName(element.localName)
      : root.querySelectorAll(CSS.escape(element.localName));
  const text = element.textContent?.trim();
  // Naming is dear, so only those with the same text are named, and not many.
  for (let index = 0, named = 0; others[index] && index < MAX_COMPARED && named < 30; index++) {
    const other = others[index];
    if (other === element || other.textContent?.trim() !== text) continue;
    named++;
    if (other.checkVisibility() && quickName(other) === name) return true;
  }
  return false;
}

/** Whether another record begins as the element's does. @param {Element} element */
function sharesFirstCell(element) {
  const record = nearest(element, (each) => matches(each, RECORDS));
  const firstCell = (/** @type {Element} */ row) =>
    [...row.children].map((cell) => cell.textContent?.trim()).find(Boolean);
  if (!record?.parentElement) return true;
  const own = firstCell(record);
  let other = record.parentElement.firstElementChild;
  for (let left = MAX_COMPARED; other && left--; other = other.nextElementSibling) {
    if (other !== record && firstCell(other) === own) return true;
  }
  return !!other;
}

/** @param {Element} element */
const columnsOf = (element) =>
  [...(element.closest("tr")?.cells ?? [])].slice(0, MAX_COLUMNS).flatMap((cell) => {
    const header = columnName(cell);
    return header ? [[header, textOf(cell, MAX_TEXT)]] : [];
  });

/** The names of the nearest other controls. @param {Element} element */
function namesBeside(element) {
  /** @type {Element[]} */
  let near = [];
  for (const outer of lineage(element).take(8)) {
    if (outer.childElementCount > 200 || near.length > MAX_BESIDE) break;
    near = [...outer.querySelectorAll(CONTROLS).values().take(200)];
  }
  const start = Math.max(0, near.indexOf(element) - MAX_BESIDE / 2);
  const others = near.slice(start, start + MAX_BESIDE + 1).filter((each) => each !== element);
  const shown = others.filter((each) => each.checkVisibility());
  return [...new Set(shown.map(quickName))].filter(Boolean);
}

/** @type {Set<Node>} */
const changed = new Set();
let watcher = /** @type {MutationObserver | undefined} */ (undefined);

/** @param {MutationRecord[]} records */
function noteChanges(records) {
  for (const { type, target, addedNodes } of records) {
    for (const node of type === "childList" && addedNodes.length ? addedNodes : [target]) {
      if (changed.size >= MAX_CHANGED) return watcher?.disconnect();
      // Any restyling is a change of attributes, so only that of a notice counts.
      const counts = type !== "attributes" || matches(/** @type {Element} */ (node), NOTICES);
      if (counts) changed.add(node);
    }
  }
}

/** @type {{key: number, before?: boolean} | undefined} */
let box;
/** @type {{press?: Event, shown?: Element[], invalid?: Element, stop: AbortController} | undefined} */
let submission;

function watchSubmission() {
  submission?.stop.abort();
  /** @type {NonNullable<typeof submission>} */
  const current = (submission = { stop: new AbortController() });
  const options = { capture: true, signal: current.stop.signal };
  // Enter in a field clicks its form's button too.
  const notePress = (/** @type {Event} */ event) => {
    const button = event.target instanceof Element && event.target.closest(SUBMITS);
    const form = button && /** @type {HTMLButtonElement} */ (button).form;
    // Of several buttons without a type, some only cancel or turn a page.
    if (!form || (!button.hasAttribute("type") && form.querySelectorAll(SUBMITS).length > 1))
      return;
    current.press = event;
    current.shown = [...form.querySelectorAll(":invalid")].filter((each) => each.checkVisibility());
  };
  const noteInvalid = (/** @type {Event} */ event) =>
    (current.invalid ??= current.shown?.find((each) => each === event.target));
  addEventListener("click", notePress, options);
  addEventListener("invalid", noteInvalid, options);
  addEventListener("submit", () => (current.press = undefined), options);
}

/** Why the browser kept a form back. Its own words are left out, because they quote the value. */
function formFault() {
  submission?.stop.abort();
  const { press, invalid } = submission ?? {};
  // A script's own check raises the event too, but does not move the focus.
  if (!press || press.defaultPrevented || !invalid || invalid !== focusedElement()) return null;
  const { valueMissing } = /** @type {HTMLInputElement} */ (invalid).validity;
  return `the form was not sent, because "${quickName(invalid)}" is ${valueMissing ? "required" : "not valid"}`;
}

/** Whether the clicked box was checked, and whether it is now. */
function boxStates() {
  try {
    return box && [!!box.before, !!checkedState(nodeOf(box.key))];
  } catch {
    return null;
  }
}

export function watchForNews() {
  box = undefined;
  watchSubmission();
  watcher?.disconnect();
  changed.clear();
  watcher = new MutationObserver(noteChanges);
  const attributeFilter = ["hidden", "style", "class"];
  watcher.observe(document, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter,
  });
}

/** @type {(key: number, watches: boolean) => object} */
export function identify(key, watches) {
  const element = elementOf(key);
  const surroundings = new Surroundings();
  const role = roleOf(element);
  const name = nameOf(element, role);
  const { context, row } = surroundings.of(element, name);
  if (watches) watchForNews();
  if (watches && matches(element, BOXES)) box = { key, before: checkedState(element) };
  return {
    role: role || (/^(img|figure|picture)$/.test(element.localName) ? "image" : "generic"),
    name,
    lines: row ?? [context],
    columns: columnsOf(element),
    in_record: !!row && !!nearest(element, (each) => matches(each, RECORDS)),
    heading: surroundings.heading(element),
    in_column: !!nearest(element, (each) => !!columnOfTwin(each)),
    landmark: surroundings.landmark(element),
    hints: hintsOf(element, role),
    // Boxes of one group share their name.
    field_name:
      attribute(element, "name") +
      (matches(element, "[type=checkbox][value], [type=radio]")
        ? `=${attribute(element, "value")}`
        : ""),
    shares_first_cell: !!row && sharesFirstCell(element),
    is_password: attribute(element, "type").toLowerCase() === "password",
    has_namesake: hasNamesake(element, name),
    xpath: surroundings.xpath(element),
    beside: namesBeside(element),
  };
}

/** The short texts that have appeared since `watchForNews`. */
export function takeNews() {
  noteChanges(watcher?.takeRecords() ?? []);
  watcher?.disconnect();
  const nodes = [...changed];
  changed.clear();
  const texts = nodes.flatMap((node) => {
    const holder = node instanceof Element ? node : node.parentElement;
    if (!holder?.checkVisibility()) return [];
    if (node !== holder) return [tidy(node.textContent ?? "")];
    return [...noticesIn(holder), ...linesOf(holder, MAX_TEXT).slice(0, 3)];
  });
  return {
    changed: nodes.length > 0,
    checked: boxStates(),
    form_fault: formFault(),
    texts: [...new Set(texts.filter(Boolean).map((text) => clipped(text, MAX_TEXT)))].slice(0, 20),
  };
}
