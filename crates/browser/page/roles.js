// Which elements are controls, and of what kind.

import { knownRoots } from "./changes.js";
import {
  askPage,
  attribute,
  internalsOf,
  isCustom,
  isShown,
  matches,
  nearest,
  rootOf,
} from "./dom.js";

const WIDGET_ROLES = new Set([
  "button",
  "checkbox",
  "combobox",
  "link",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "option",
  "radio",
  "searchbox",
  "slider",
  "spinbutton",
  "switch",
  "tab",
  "textbox",
  "treeitem",
]);

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  hidden: "",
};

/** @type {(element: Element) => boolean} */
export const isEditor = (element) =>
  element instanceof HTMLElement &&
  element.isContentEditable &&
  (element === document.body || !element.parentElement?.isContentEditable);

/** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
export const isTextField = (element) =>
  element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement &&
    !/^(button|submit|reset|image|file|checkbox|radio|hidden)$/.test(element.type));

/** An element with one takes keys, and leaves it to a script to show them. @param {Element} element */
export const editContextOf = (element) =>
  /** @type {{editContext?: {text: string} | null}} */ (element).editContext;

/** @type {(element: Element) => boolean} */
export const takesText = (element) =>
  isTextField(element) || isEditor(element) || !!editContextOf(element);

/** @param {Element} group */
export const segmentsOf = (group) => [...group.querySelectorAll("[role=spinbutton]")];

/** One field for a date or a time, with a spin button for each part. @param {Element} element */
export function isDateGroup(element) {
  if (element.getAttribute("role") !== "group" || element.querySelector("[role=group]"))
    return false;
  const ranges = segmentsOf(element).map((each) => attribute(each, "aria-valuemax"));
  const isOfDate = (/** @type {string} */ most) => /^(12|23|28|29|30|31|59|\d{4})?$/.test(most);
  return ranges.filter(Boolean).length > 1 && ranges.length <= 7 && ranges.every(isOfDate);
}

/** A cell of a grid that takes the focus, and so may open an editor. @param {Element} element */
export const isGridCell = (element) =>
  element.getAttribute("role") === "gridcell" &&
  element.hasAttribute("tabindex") &&
  !element.querySelector(
    "a[href], button, input, select, textarea, [role]:not([role=presentation])",
  );

/** The role of a control that declares itself as one, else "". @param {Element} element */
export function roleOf(element) {
  const declared =
    attribute(element, "role").trim().split(" ")[0] || (internalsOf(element)?.role ?? "");
  if (WIDGET_ROLES.has(declared)) return declared;
  if (declared === "group" && isDateGroup(element)) return "textbox";
  if (element instanceof HTMLInputElement) return INPUT_ROLES[element.type] ?? "textbox";
  if (element instanceof HTMLSelectElement) {
    return element.multiple || element.size > 1 ? "listbox" : "combobox";
  }
  const tag = element.localName;
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "";
  if (tag === "button" || tag === "summary") return "button";
  return takesText(element) ? "textbox" : "";
}

/** @type {(element: Element) => boolean} */
export const isDisabled = (element) =>
  matches(element, ":disabled") ||
  !!nearest(element, (each) => attribute(each, "aria-disabled") === "true");

/** @type {(element: Element) => boolean} */
export const isDialog = (element) =>
  element.localName === "dialog" || attribute(element, "role").endsWith("dialog");

/** @param {Element} element @returns {boolean | undefined} */
export function checkedState(element) {
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) {
    return element.checked;
  }
  const own = internalsOf(element);
  const state =
    attribute(element, "aria-checked") || attribute(element, "aria-pressed") || own?.checked;
  if (state) return state === "true";
  return /checkbox|radio|switch/.test(attribute(element, "role") || (own?.role ?? ""))
    ? false
    : undefined;
}

/** A box that stands for others, of which only some are checked. @param {Element} element */
export const isMixed = (element) =>
  element instanceof HTMLInputElement
    ? element.type === "checkbox" && element.indeterminate
    : attribute(element, "aria-checked") === "mixed";

/** @param {Element} element @returns {HTMLLabelElement[]} */
export function labelsOf(element) {
  if ("labels" in element && element.labels instanceof NodeList)
    return [...element.labels].filter((label) => label instanceof HTMLLabelElement);
  // A custom element of a form has labels, and no list of them.
  if (!isCustom(element)) return [];
  const id = CSS.escape(attribute(element, "id"));
  const near = [
    element.closest("label"),
    ...(id ? rootOf(element).querySelectorAll(`label[for="${id}"]`) : []),
  ];
  return [...new Set(near)]
    .filter((label) => label instanceof HTMLLabelElement)
    .filter((label) => label.control === element);
}

/** A restyled checkbox, radio or file input is worked through its label. @param {Element} control */
export function labelStandsIn(control) {
  if (!(control instanceof HTMLInputElement) || !/^(checkbox|radio|file)$/.test(control.type)) {
    return false;
  }
  const { right, bottom } = control.getBoundingClientRect();
  const { clip, clipPath, pointerEvents } = getComputedStyle(control);
  const tuckedAway = right + scrollX <= 0 || bottom + scrollY <= 0 || pointerEvents === "none";
  return !isShown(control) || tuckedAway || clip !== "auto" || clipPath !== "none";
}

/**
 * A code editor draws its own text and selection, and takes keys through a speck: a textarea, or an
 * element with an edit context.
 * @type {(control: Element) => Element | undefined}
 */
export function editorAround(control) {
  if (!(control instanceof HTMLElement)) return undefined;
  if (control.localName !== "textarea" && !editContextOf(control)) return undefined;
  // An older one keeps a wide textarea in a speck of a box.
  const isBoxed =
    control.parentElement?.offsetHeight === 0 && control.parentElement.offsetWidth <= 3;
  if ((control.offsetWidth > 2 && !isBoxed) || control.ariaHidden === "true") return undefined;
  const editor = isBoxed ? control.parentElement?.parentElement : control.parentElement;
  if (!editor || editor.offsetWidth <= 2 || control.tabIndex < 0 || !control.checkVisibility())
    return undefined;
  return linesIn(editor) && editor;
}

/** Where a code editor draws its text. Its margin, with an element for each line, may come first. @param {Element} editor */
export const linesIn = (editor) =>
  [editor, ...editor.querySelectorAll("div, pre")]
    .slice(0, 400)
    .find((each) => getComputedStyle(each).cursor === "text");

/** @typedef {{host: string, revealed: string}} HoverRule Selectors, without `:hover`. */

/** @type {WeakMap<CSSStyleSheet, {count: number, rules: HoverRule[]}>} */
const hoverRulesBySheet = new WeakMap();

/** @param {CSSRuleList} rules @returns {HoverRule[]} */
function hoverRulesIn(rules) {
  return [...rules].flatMap((rule) => {
    if (!(rule instanceof CSSStyleRule)) {
      return rule instanceof CSSGroupingRule ? hoverRulesIn(rule.cssRules) : [];
    }
    if (!rule.selectorText.includes(":hover")) return [];
    const { display, visibility, maxHeight, opacity, position } = rule.style;
    const shows = (display && display !== "none") || visibility || maxHeight || opacity === "1";
    if (!shows && position !== "static") return [];
    return rule.selectorText.split(",").flatMap((selector) => {
      const [, host, rest] = selector.match(/^(.*[^\s>+~]):hover([\s>+~]+\S.*)/) ?? [];
      return host && CSS.supports(`selector(${host})`) ? { host, revealed: host + rest } : [];
    });
  });
}

function hoverRules() {
  const sheets = knownRoots().flatMap((root) => [...root.styleSheets, ...root.adoptedStyleSheets]);
  return sheets.flatMap((sheet) => {
    try {
      const count = sheet.cssRules.length;
      let known = hoverRulesBySheet.get(sheet);
      if (known?.count !== count) known = { count, rules: hoverRulesIn(sheet.cssRules) };
      hoverRulesBySheet.set(sheet, known);
      return known.rules;
    } catch {
      // A sheet from another origin cannot be read.
      return [];
    }
  });
}

/** A selector for the elements whose `:hover` reveals something, as a menu's does. */
export const hoverHosts = () => [...new Set(hoverRules().map(({ host }) => host))].join(",");

/** @param {Element} element */
const isTuckedAway = (element) =>
  !element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) ||
  element.getBoundingClientRect().right + scrollX < -1000;

/** The row or card whose `:hover` would reveal a hidden control. @param {Element} control */
export function hoverHostOf(control) {
  if (!isTuckedAway(control)) return undefined;
  let hidden = control;
  while (hidden.parentElement && isTuckedAway(hidden.parentElement)) hidden = hidden.parentElement;
  const rule = hoverRules().find(
    ({ revealed }) => CSS.supports(`selector(${revealed})`) && matches(hidden, revealed),
  );
  return (rule && hidden.parentElement?.closest(rule.host)) ?? undefined;
}

/**
 * Why an element without a role seems to react to the pointer, if it does.
 * @type {(element: Element, cursor: string, parentCursor: string, hovers: string) => "look" | "listener" | "hover" | ""}
 */
export function pointerEvidence(element, cursor, parentCursor, hovers) {
  if (element instanceof HTMLLabelElement && element.control) return "";
  if (cursor !== parentCursor && /^(pointer|grab|move)$/.test(cursor)) return "look";
  if (attribute(element, "draggable") === "true" || isGridCell(element)) return "look";
  if (askPage("pointer", element)) return "listener";
  if (attribute(element, "tabindex") === "0" && !element.hasAttribute("role")) return "hover";
  return hovers && matches(element, hovers) ? "hover" : "";
}

/** Whether a listener on this element more likely serves its items. @param {Element} element */
export function isList(element) {
  if (/^(ul|ol|table|tbody|menu)$/.test(element.localName)) return true;
  if (element.localName === "tr") return false;
  const first = element.firstElementChild;
  const last = element.lastElementChild;
  if (!first || !last || first === last || first.localName !== last.localName) return false;
  const keyed = Object.keys(/** @type {HTMLElement} */ (first).dataset ?? {})[0];
  if (keyed && keyed in /** @type {HTMLElement} */ (last).dataset) return true;
  return !!first.classList[0] && first.classList[0] === last.classList[0];
}

/** A row of days or stars, in which each is a choice of its own. @param {Element} element */
export function isPicker(element) {
  const first = element.firstElementChild;
  if (!first || element.childElementCount < 4 || element.childElementCount > 31) return false;
  const items = [...element.querySelectorAll(":scope > *")];
  const texts = items.map((item) => item.textContent.trim());
  // Some sites put each letter of a word in an element of its own.
  const isMarks = texts.every((text) => /^(\d{0,2}|[^\p{L}])$/u.test(text)) && texts.some(Boolean);
  return isMarks && items.every((item) => item.localName === first.localName);
}
