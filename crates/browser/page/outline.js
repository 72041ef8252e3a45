// The parts of the whole page that a test can speak of: its controls, tables, headings and regions.

import { surfaceOf } from "./aim.js";
import {
  attribute,
  descendants,
  focusedElement,
  isShown,
  lineage,
  matches,
  nearest,
  referenced,
} from "./dom.js";
import { valueOf } from "./fields.js";
import { aliasesOf, nameOf } from "./names.js";
import { FIELDS, isStyledAsError, NOTICES } from "./notices.js";
import { checkedState, isDisabled, labelsOf, roleOf } from "./roles.js";
import { errorMarkOn } from "./submission.js";
import { headerOf, rowsOf, TABLES, titleOver } from "./tables.js";
import { linesOf, textOf } from "./text.js";
import { cellOf, labelOfButton } from "./values.js";

const HEADINGS =
  "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption, .card-title, .card-header, .panel-title, .modal-title";
const REGIONS = {
  dialog: "dialog, [role=dialog], [role=alertdialog], .modal",
  navigation: "nav, [role=navigation], .navbar",
  header: "header, [role=banner], .navbar",
  footer: "footer, [role=contentinfo]",
  sidebar: "aside, [role=complementary], .sidebar, #sidebar",
  breadcrumb: "[class*=breadcrumb], [aria-label*=breadcrumb i]",
  menu: "[role=menu], .dropdown-menu, nav, .navbar",
  form: "form",
  table: TABLES,
};
const MAX_ELEMENTS = 100_000;
const MAX_REGIONS = 200;
const MAX_CHARS = 100_000;

/** It has a place in the page, and still nobody sees it. @param {Element} element */
function isUnseen(element) {
  const { opacity, overflow } = getComputedStyle(element);
  return (
    opacity === "0" ||
    (/hidden|clip/.test(overflow) &&
      element.clientHeight * element.clientWidth <= 1 &&
      !matches(element, "html, body"))
  );
}

/** @type {(element: Element, limit?: number) => string[]} */
const seenIn = (element, limit = MAX_CHARS) =>
  linesOf(element, limit, (each) => (isUnseen(each) ? "" : labelOfButton(each)));

/** @param {Element} row */
const cellsOf = (row) => [...row.children].filter((cell) => cell.checkVisibility());
/** @param {Element} cell */
const textIn = (cell) => cellOf(cell, false).text || cellOf(cell, true).text;

/** A list that a widget stands in for is hidden, and still has the value. @param {Element} control */
const isOnShow = (control) =>
  isShown(surfaceOf(control)) ||
  (control.localName === "select" && labelsOf(control).some(isShown));

/** The text around a field, up to where another field begins. @param {Element} field */
function notesOf(field) {
  // A widget that stands in for a field has inputs of its own, with no name.
  const name = attribute(field, "name");
  const isAnother = (/** @type {Element} */ each) =>
    each !== field && (!name || ![name, ""].includes(attribute(each, "name")));
  const own = lineage(field)
    .drop(1)
    .take(4)
    .filter(
      (box) =>
        !matches(box, "form, body, html") &&
        !box.querySelector("form") &&
        ![...box.querySelectorAll(FIELDS)].some(isAnother),
    );
  const tied = ["aria-errormessage", "aria-describedby"].flatMap((name) => referenced(field, name));
  const boxes = [...[...own].slice(-1), ...tied].filter((box) => box.checkVisibility());
  const ofTheBrowser = matches(field, ":user-invalid")
    ? [/** @type {HTMLInputElement} */ (field).validationMessage]
    : [];
  const marked = boxes
    .flatMap((box) => [box, ...box.querySelectorAll("*")])
    .filter((it) => isStyledAsError(it) && isShown(it));
  return {
    notes: [
      ...boxes.map((box) => textOf(box, 2000).replace(nameOf(field, roleOf(field)), "")),
      ...ofTheBrowser,
    ],
    is_invalid:
      !!errorMarkOn(field) ||
      ofTheBrowser.length > 0 ||
      marked.some((it) => /\p{L}/u.test(textOf(it)) && !it.closest("label")),
  };
}

/** @type {(table: Element, headings: Element[]) => string} */
function nameOfTable(table, headings) {
  const above = headings.findLast(
    (it) => it.compareDocumentPosition(table) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const titles = [table.querySelector("caption"), above].map((it) => (it ? textOf(it) : ""));
  return [attribute(table, "aria-label"), ...titles].join(" ");
}

/** @type {(control: Element, headings: Element[]) => object} */
function describe(control, headings) {
  const table = control.closest(TABLES);
  const role = roleOf(control);
  const name = nameOf(control, role);
  const [value, checked] = [valueOf(control), checkedState(control)];
  const isField = value !== undefined || checked !== undefined;
  const isPassword = matches(control, "[type=password]");
  const row = nearest(control, (each) => matches(each, "tr, [role=row], li, article"));
  const states = {
    checked,
    disabled: isDisabled(control) || matches(control, "a.disabled, .disabled > a"),
    required: matches(control, "[required], [aria-required=true]"),
    readonly: matches(control, "[readonly], [aria-readonly=true]"),
    focused: control === focusedElement(),
    selected:
      checked ??
      matches(
        control,
        "[aria-selected=true], [aria-current]:not([aria-current=false]), .active, .active > a",
      ),
    expanded: control.hasAttribute("aria-expanded") ? control.ariaExpanded === "true" : undefined,
  };
  return {
    role,
    names: [name, ...aliasesOf(control, role, name)],
    value: isPassword ? "*".repeat(Math.min(value?.length ?? 0, 1)) : value,
    is_password: isPassword,
    is_native: matches(control, "input, select, textarea"),
    options:
      control instanceof HTMLSelectElement
        ? [...control.options].map((it) => [it.label, it.selected])
        : [],
    states,
    table: table && nameOfTable(table, headings),
    row: row
      ? matches(row, "li, article")
        ? linesOf(row, 2000)
        : cellsOf(row).map((it) => textOf(it))
      : [],
    regions: Object.entries(REGIONS)
      .filter(([, selector]) => nearest(control, (it) => matches(it, selector)))
      .map(([kind]) => kind),
    ...(isField ? notesOf(control) : {}),
  };
}

/** @type {(table: Element, headings: Element[]) => object[]} */
function readTable(table, headings) {
  const header = headerOf(table) ?? table.querySelector(":scope > thead > tr") ?? undefined;
  const rows = [...rowsOf(table)].filter(
    (row) => row !== header && !row.closest("thead, tfoot") && row.checkVisibility(),
  );
  // A row of one wide cell says that the table is empty, or heads a group.
  const records = rows
    .map(cellsOf)
    .filter((cells) => cells.length > 1 || (header ? cellsOf(header).length : 1) === cells.length);
  const columns = (records[0] ?? (header ? cellsOf(header) : [])).map(
    (cell) => titleOver(cell, header) || (records[0] ? "" : textOf(cell)),
  );
  // One that only lays out others is none.
  if (!header && table.querySelector(TABLES)) return [];
  return [
    {
      name: nameOfTable(table, headings),
      columns: header ? columns : [],
      rows: records.map((cells) => cells.map(textIn)),
    },
  ];
}

/** The smallest box that has more than the heading. @param {Element} heading */
function sectionOf(heading) {
  const title = textOf(heading);
  const box = lineage(heading).find(
    (each) =>
      linesOf(each, 1000).length > linesOf(heading, 1000).length && !matches(each, HEADINGS),
  );
  const lines = seenIn(box ?? heading);
  // In flat markup, it ends where the next heading of its rank begins.
  const peers = [...(box?.querySelectorAll(heading.localName) ?? [])].filter((it) =>
    matches(it, HEADINGS),
  );
  const next = peers[peers.indexOf(heading) + 1];
  const start = peers.length > 1 ? Math.max(0, lines.indexOf(title)) : 0;
  const end = next ? lines.indexOf(textOf(next), start + 1) : -1;
  return { kind: "section", name: title, lines: lines.slice(start, end < 0 ? undefined : end) };
}

export function outline() {
  const everything = descendants(document);
  const all = everything.slice(0, MAX_ELEMENTS);
  const shown = (/** @type {string} */ selector) =>
    all.filter((each) => matches(each, selector) && isShown(each));
  const headings = shown(HEADINGS);
  const regions = Object.entries(REGIONS).flatMap(([kind, selector]) =>
    shown(selector)
      .slice(0, MAX_REGIONS)
      .map((it) => ({ kind, name: "", lines: seenIn(it) })),
  );
  const notices = all
    .filter(
      (it) =>
        (matches(it, NOTICES) || isStyledAsError(it)) && isShown(it) && !nearest(it, isUnseen),
    )
    .filter((it) => !it.querySelector(FIELDS) && !it.closest("a, button") && textOf(it))
    .slice(0, MAX_REGIONS);
  const toneOf = (/** @type {Element} */ notice) =>
    isStyledAsError(notice)
      ? "error"
      : matches(notice, "[class*=success i]")
        ? "success"
        : "message";
  return {
    title: document.title,
    lines: seenIn(document.body ?? document.documentElement, 2_000_000),
    headings: headings.map((it) => textOf(it, 1000)),
    controls: all
      .filter((each) => roleOf(each) && isOnShow(each))
      .map((each) => describe(each, headings)),
    tables: shown(TABLES).flatMap((table) => readTable(table, headings)),
    regions: [
      ...regions,
      ...headings.slice(0, MAX_REGIONS).map(sectionOf),
      ...notices.map((it) => ({
        kind: toneOf(it),
        name: "",
        lines: linesOf(it, 2000),
      })),
    ],
    is_cut: everything.length > MAX_ELEMENTS,
  };
}
