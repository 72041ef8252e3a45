// What an action's element is, and what tells it from its namesakes. Flows are made of this.

import { attribute, framePath, lineage, matches, nearest } from "./dom.js";
import { elementOf, lastNameOf } from "./identity.js";
import { columnName, hintsOf, nameOf } from "./names.js";
import { FIELDS } from "./notices.js";
import { roleOf } from "./roles.js";
import { SUBMITS } from "./submission.js";
import { ROWS, columnOfTwin, Surroundings } from "./surroundings.js";
import { linesOf, textOf } from "./text.js";

const CONTROLS = "a[href], button, input:not([type=hidden]), select, textarea, [role=button]";
const SEARCH_NAMES = /^(q|s|query|search\w*|keywords?|term|filter)$/i;
const MAX_COMPARED = 2000;
const MAX_BESIDE = 12;
const MAX_COLUMNS = 30;
const MAX_TWINS = 20;
const MAX_TEXT = 160;

/** @param {Element} element */
const quickName = (element) => lastNameOf(element) ?? nameOf(element, roleOf(element));

/**
 * Where a link or a submit button leads. Two with the same are one control.
 * @type {(element: Element, surroundings: Surroundings) => string}
 */
export function destinationOf(element, surroundings) {
  if (element instanceof HTMLAnchorElement) {
    // With data of its own or no real address, it is a script that decides.
    const isScripted = /^(#|javascript:|$)/.test(attribute(element, "href"));
    return isScripted ? "" : element.href + JSON.stringify(element.dataset);
  }
  const form = matches(element, SUBMITS) && /** @type {HTMLButtonElement} */ (element).form;
  if (!form || element.hasAttribute("onclick") || element.closest(ROWS)) return "";
  const own = ["name", "value", "formaction"].map((name) => attribute(element, name));
  return [surroundings.xpath(form), ...own].join(" ");
}

/** @type {(element: Element, name: string, surroundings: Surroundings) => boolean} */
function hasNamesake(element, name, surroundings) {
  const root = /** @type {ParentNode} */ (element.getRootNode());
  const others =
    root instanceof Document
      ? root.getElementsByTagName(element.localName)
      : root.querySelectorAll(CSS.escape(element.localName));
  const text = element.textContent?.trim();
  const destination = destinationOf(element, surroundings);
  // Naming is dear, so only those with the same text are named, and not many.
  for (let index = 0, named = 0; others[index] && index < MAX_COMPARED && named < 30; index++) {
    const other = others[index];
    if (other === element || other.textContent?.trim() !== text) continue;
    named++;
    if (destination && destinationOf(other, surroundings) === destination) continue;
    // One that shows only on hover is hidden now, in a row that is not.
    if ((other.closest(ROWS) ?? other).checkVisibility() && quickName(other) === name) return true;
  }
  return false;
}

/** The cells of the other records that begin as this one does. @param {Element | null} record */
function twinsOf(record) {
  const firstCell = (/** @type {Element} */ row) =>
    [...row.children].map((cell) => cell.textContent?.trim()).find(Boolean);
  if (!record?.parentElement || record.parentElement.childElementCount > MAX_COMPARED) return null;
  const own = firstCell(record);
  const twins = [...record.parentElement.children].filter(
    (other) => other !== record && firstCell(other) === own,
  );
  return twins.length > MAX_TWINS ? null : twins.map((twin) => linesOf(twin, 2 * MAX_TEXT));
}

/** @param {Element} field */
const isForSearching = (field) =>
  matches(field, "[type=search], [role=searchbox], :is(search, [role=search]) *") ||
  SEARCH_NAMES.test(attribute(field, "name"));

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
  // A link in another record is named for that record's data, which a flow must not keep.
  const isOfAnother = (/** @type {Element} */ each) =>
    each.localName === "a" && each.closest("tr, [role=row], article")?.contains(element) === false;
  const shown = others.filter((each) => each.checkVisibility() && !isOfAnother(each));
  return [...new Set(shown.map(quickName))].filter(Boolean);
}

/** @param {number} key */
export function identify(key) {
  const element = elementOf(key);
  const surroundings = new Surroundings();
  const role = roleOf(element);
  const name = nameOf(element, role);
  const { context, row } = surroundings.of(element, name);
  const record = row ? nearest(element, (each) => matches(each, ROWS)) : null;
  return {
    role: role || (/^(img|figure|picture)$/.test(element.localName) ? "image" : "generic"),
    name,
    lines: row ?? [context],
    columns: columnsOf(element),
    in_row: !!row,
    in_record: !!record,
    in_form:
      !!row && ((record ?? element.closest("form"))?.querySelectorAll(FIELDS).length ?? 0) > 1,
    destination: destinationOf(element, surroundings),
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
    twins: twinsOf(record),
    is_password: attribute(element, "type").toLowerCase() === "password",
    is_current_password: attribute(element, "autocomplete").includes("current-password"),
    is_search: isForSearching(element),
    has_namesake: hasNamesake(element, name, surroundings),
    xpath: surroundings.xpath(element),
    beside: namesBeside(element),
    frame: framePath(),
  };
}
