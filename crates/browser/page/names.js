// What a control is called: its accessible name, else what a sighted person would call it.

import {
  attribute,
  isShown,
  lineage,
  matches,
  parentOf,
  referenced,
  rootOf,
  shadowOf,
} from "./dom.js";
import { editorAround, isEditor, labelsOf, takesText } from "./roles.js";
import { clipped, textOf, tidy } from "./text.js";

const MAX_NAME = 200;
const FIELDS = "input:not([type=hidden]), select, textarea, [contenteditable]";
const FIELD_ROLES = /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/;
const TAB_CLASS = /(^|[\s_-])tab(?![\s_-](pane|content))($|[\s_-])/;
const ICON_CLASS =
  /(?:^|\s)(?:fa|bi|mdi|ti|ri|lucide|glyphicon|octicon|(?:\w+-)?icon)[-_]+([\w-]+)/g;
const ICON_STYLE = /^(solid|regular|light|fw|lg|sm|xs|\dx|only|button|left|right|small|large)$/;

/** @type {(role: string) => boolean} */
export const isFieldRole = (role) => FIELD_ROLES.test(role);

/** @param {string} identifier `cartIcon` and `cart-icon` both give "cart icon". */
const spelledOut = (identifier) =>
  tidy(identifier.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[^\p{L}]+/gu, " ")).toLowerCase();

/** @type {(element: Element, named?: Element) => string} */
function contentName(element, named) {
  const isPlain =
    element.firstChild instanceof Text &&
    element.firstChild === element.lastChild &&
    !shadowOf(element);
  if (isPlain) return clipped(tidy(element.firstChild.data), MAX_NAME);
  const isRow = matches(element, "tr, [role=row]");
  const isTreeItem = element.getAttribute("role") === "treeitem";
  return textOf(element, MAX_NAME, (each) => {
    // Named by its buttons, a row would be clicked in their place.
    if (isRow && matches(each, "button, [role=button]")) return "";
    if (isTreeItem && matches(each, "[role=group], [role=img]")) return "";
    if (each === named || attribute(each, "aria-hidden") === "true") return "";
    const label = attribute(each, "aria-label");
    return label ? ` ${label} ` : undefined;
  });
}

/** @param {Element} element */
function authoredName(element) {
  const labels = referenced(element, "aria-labelledby");
  const byReference = labels.map((each) => attribute(each, "aria-label") || contentName(each));
  return tidy(byReference.join(" ")) || tidy(attribute(element, "aria-label"));
}

/** @param {Element} element */
function buttonValue(element) {
  if (!(element instanceof HTMLInputElement)) return "";
  if (element.type === "image") return element.alt;
  if (!/^(button|submit|reset)$/.test(element.type)) return "";
  return element.value || { submit: "Submit", reset: "Reset" }[element.type] || "";
}

/** @param {Element} element Text that CSS draws, such as a close button's cross. */
function generatedText(element) {
  const parts = ["::before", "::after"].map((side) => getComputedStyle(element, side).content);
  return tidy(parts.map((content) => content.match(/^"(.*)"$/)?.[1] ?? "").join(" "));
}

/** The text just before a field, or just after a checkbox. @type {(field: Element, after: boolean) => string} */
export function adjacentText(field, after) {
  /** @type {Element | null} */
  let at = field;
  for (let level = 0; at && level < 4; level++, at = parentOf(at)) {
    if (level > 0 && at.querySelectorAll(FIELDS).length > 1) break;
    /** @type {Node | null} */
    let node = at;
    for (let left = 6; left-- && (node = after ? node.nextSibling : node.previousSibling);) {
      let text = node instanceof Text ? tidy(node.data) : "";
      if (node instanceof Element) {
        const stops = `${FIELDS}, button, a[href], label[for]`;
        const loose = node instanceof HTMLLabelElement && !node.control;
        if (!loose && (matches(node, stops) || node.querySelector(stops))) return "";
        if (matches(node, "table, ul, ol")) return "";
        if (node.checkVisibility()) text = textOf(node, 81);
      }
      if (/[\p{L}\p{N}]/u.test(text)) return text.length > 80 ? "" : text;
    }
  }
  return "";
}

/** @param {Element} element What its icon's classes, sprite or file say it shows. */
function iconWords(element) {
  if (!element.firstElementChild && !element.className && element.localName !== "img") return "";
  const parts = [element, ...element.querySelectorAll("i, span, svg, use, img")].slice(0, 6);
  const shown = parts.filter(
    (part) => part === element || getComputedStyle(part).display !== "none",
  );
  const words = shown.flatMap((part) => [
    ...[...attribute(part, "class").matchAll(ICON_CLASS)].map((match) => match[1]),
    attribute(part, "data-icon"),
    part.localName === "use"
      ? (part.getAttribute("href") ?? attribute(part, "xlink:href")).split("#")[1]
      : "",
    attribute(part, "src").match(/([\w-]+)\.\w+$/)?.[1],
  ]);
  const telling = words.filter((word) => word && !ICON_STYLE.test(word));
  return spelledOut([...new Set(telling)].join(" "));
}

/** A web component's inner field is named by what names its host. @param {Element} element */
function hostName(element) {
  const root = rootOf(element);
  if (!(root instanceof ShadowRoot) || root.querySelectorAll(`${FIELDS}, button`).length > 1)
    return "";
  const labels = labelsOf(root.host).map((label) => contentName(label, root.host));
  return authoredName(root.host) || labels.join(" ") || attribute(root.host, "label");
}

/**
 * A list or an editor that a script draws beside a hidden field has that one's label.
 * @type {(widget: Element, replaced: string, levels: number) => string}
 */
function replacedFieldName(widget, replaced, levels) {
  const field = lineage(widget)
    .take(levels)
    .map((each) => each.previousElementSibling)
    .find((each) => each && matches(each, replaced));
  if (!field || isShown(field)) return "";
  // A hidden input has no `labels`.
  const named = field.id
    ? rootOf(field).querySelectorAll(`label[for="${CSS.escape(field.id)}"]`)
    : [];
  const labels = named.length ? [...named] : labelsOf(field);
  return authoredName(field) || labels.map((label) => contentName(label, field)).join(" ");
}

/** A widget's inner field is often out of its label's reach, so a label for nothing stands above it. @param {Element | null | undefined} widget */
function looseLabelAbove(widget) {
  for (const each of widget ? lineage(widget).take(8) : []) {
    const before = each.previousElementSibling;
    if (before?.querySelector("input:not([type=hidden]), select, textarea")) break;
    const label = before?.localName === "label" ? before : before?.querySelector("label");
    if (label instanceof HTMLLabelElement) return label.control ? "" : contentName(label);
    if (before && matches(before, FIELDS)) break;
  }
  return "";
}

/** A grid may draw only some of its columns, and then numbers them. @param {Element} cell */
function columnNameInGrid(cell) {
  const grid = cell.closest("[role=grid], [role=treegrid], [role=table]");
  const [index, row] = [cell.getAttribute("aria-colindex"), cell.parentElement];
  const headers = [...(grid?.querySelectorAll("[role=columnheader]") ?? [])];
  const header = index
    ? headers.findLast((each) => each.getAttribute("aria-colindex") === index)
    : row?.childElementCount === headers.length && headers[[...row.children].indexOf(cell)];
  return header
    ? textOf(header, MAX_NAME, (each) => (matches(each, "button") ? "" : undefined))
    : "";
}

/** The header over a cell. @param {Element | null} cell */
export function columnName(cell) {
  if (!(cell instanceof HTMLTableCellElement)) return cell ? columnNameInGrid(cell) : "";
  const [row, rows] = [cell.parentElement, cell.closest("table")?.rows];
  const header = [rows?.[0], rows?.[1]].find((each) => each?.querySelector(":scope > th + th"));
  if (!header || header === row || header.childElementCount !== row?.childElementCount) return "";
  return textOf(header.children[cell.cellIndex], MAX_NAME);
}

/** Where a row has several fields, the text before one names the row. @param {Element} field */
function nameInGrid(field) {
  const cell = field.closest("td");
  const isInGrid =
    cell && !cell.textContent?.trim() && cell.nextElementSibling?.querySelector(FIELDS);
  return isInGrid ? columnName(cell) : "";
}

/** @type {(element: Element, role: string) => string} */
export function nameOf(element, role) {
  const isField = isFieldRole(role);
  const isToggle = /^(checkbox|radio|switch)$/.test(role);
  // A select-only combobox shows its value, which names it only as a last resort.
  const showsChoice = role === "combobox" && !takesText(element) && element.localName !== "select";
  const name =
    (showsChoice ? replacedFieldName(element, "select", 3) : "") ||
    looseLabelAbove(editorAround(element)) ||
    authoredName(element) ||
    labelsOf(element)
      .map((label) => contentName(label, element))
      .join(" ") ||
    buttonValue(element) ||
    attribute(element, "alt") ||
    (isField ? "" : contentName(element)) ||
    (isEditor(element) || editorAround(element)
      ? replacedFieldName(element, "textarea, input[type=hidden]", 10)
      : "") ||
    hostName(element) ||
    attribute(element, "title") ||
    (element instanceof SVGElement && element.querySelector(":scope > title")?.textContent) ||
    labelsOf(element)[0]?.title ||
    placeholderOf(element) ||
    (isOneOfLists(element) ? promptOf(element) : "") ||
    (role === "combobox" && takesText(element) ? looseLabelAbove(element) : "") ||
    (isField || isToggle ? nameInGrid(element) : "") ||
    (isField || isToggle || element.localName === "input" ? adjacentText(element, isToggle) : "") ||
    (isToggle ? adjacentText(element, false) : "") ||
    (isField || isToggle ? columnName(element.closest("td")) : "") ||
    promptOf(element) ||
    (isField && !showsChoice ? "" : textOf(element, MAX_NAME) || generatedText(element)) ||
    element.querySelector("[title]")?.getAttribute("title") ||
    iconWords(element) ||
    spelledOut(attribute(element, "name") || attribute(element, "id")) ||
    (isField && frameElement ? attribute(frameElement, "title") : "");
  return clipped(tidy(name), MAX_NAME);
}

/** @type {(element: Element) => string} */
export const placeholderOf = (element) =>
  attribute(element, "placeholder") ||
  attribute(element, "aria-placeholder") ||
  attribute(element, "data-placeholder");

/** A list's first option names it, if that stands for no choice. @param {Element} element */
function promptOf(element) {
  const first = element instanceof HTMLSelectElement ? element.options[0] : undefined;
  const words = first?.value === "" ? spelledOut(first.label) : "";
  return /^((please|select|choose|pick|an?|one|option|none|all|any)( |$))*$/.test(words)
    ? ""
    : (first?.label ?? "");
}

/** One of several lists under one label, as a day is beside a month. @param {Element} element */
const isOneOfLists = (element) => element.nextElementSibling?.localName === "select";

/** The button right after a field says what the field is for, as "Search" does. @param {Element} field */
function buttonAfter(field) {
  const next = field.nextElementSibling ?? parentOf(field)?.nextElementSibling;
  if (!next || !matches(next, "button, input[type=submit]")) return "";
  return (buttonValue(next) || textOf(next, 40)).match(/^(search|find|filter)\b/i)?.[0] ?? "";
}

/** What a person sees on it, where that is not its name. @type {(element: Element, role: string, name: string) => string[]} */
export function aliasesOf(element, role, name) {
  const isRenamed = element.hasAttribute("aria-label") && !isFieldRole(role);
  const texts = [
    placeholderOf(element),
    attribute(element, "title"),
    isRenamed ? textOf(element, 60) : "",
    isFieldRole(role) && !labelsOf(element).length ? adjacentText(element, false) : "",
  ];
  return texts.map(tidy).filter((text) => text && text !== name && text.length <= 60);
}

/** Other words that tell what a control is for. @type {(element: Element, role: string) => string} */
export function hintsOf(element, role) {
  const type = attribute(element, "type");
  const linkEnd = attribute(element, "href").match(/([\w-]+)(?:\.\w+)?\/?(?:\?.*)?$/)?.[1];
  const identifiers = ["id", "name", "autocomplete"].map((name) => attribute(element, name));
  // A field with nothing else to go by may have a class such as "title".
  const isUnnamed = isFieldRole(role) && !identifiers.some(Boolean) && !labelsOf(element).length;
  if (isUnnamed && !placeholderOf(element))
    identifiers.push(attribute(element, "class").slice(0, 60));
  const words = [
    placeholderOf(element),
    attribute(element, "title"),
    isFieldRole(role) ? `${adjacentText(element, false)} ${buttonAfter(element)}` : "",
    element.hasAttribute("aria-label") && !isFieldRole(role) ? textOf(element, 40) : "",
    iconWords(element),
    [element, parentOf(element)].some((each) => each && TAB_CLASS.test(attribute(each, "class")))
      ? "tab"
      : "",
    spelledOut([...identifiers, linkEnd, /^(text|button)$/.test(type) ? "" : type].join(" ")),
  ];
  return clipped(tidy([...new Set(words)].join(" ")), MAX_NAME);
}

/** For messages: `<div#banner> "We use cookies"`. @param {Element} element */
export function sketch(element) {
  const id = attribute(element, "id");
  const mark = id ? `#${id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  const text = attribute(element, "aria-label") || textOf(element, 60);
  return `<${element.localName}${clipped(mark, 40)}>${text ? ` "${text}"` : ""}`;
}
