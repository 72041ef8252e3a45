// Finds an option by its label, in a `<select>` or in a list that a script draws.

import { requireEnabled } from "./aim.js";
import {
  attribute,
  descendants,
  focusedElement,
  isShown,
  lineage,
  matches,
  nearest,
  NotYet,
  parentOf,
  referenced,
  Refusal,
} from "./dom.js";
import { announceChange, controlIn, requireUsable, stage, valueOf } from "./fields.js";
import { elementOf, keyFor, nodeOf } from "./identity.js";
import { isTextField, takesText } from "./roles.js";
import { canScroll } from "./scroll.js";
import { folded, textOf, tidy } from "./text.js";

const OPTIONS = "[role=option], [role^=menuitem], [role=treeitem]";
const LISTED = 12;

/** @typedef {{value: string, whole: boolean}} Wanted */

/**
 * The item with that label or value. Unless it must be `whole`, the start of a label serves if only
 * one item has it.
 * @template T
 * @param {T[]} items
 * @param {Wanted} choice
 * @param {(item: T) => string[]} spellings Its label, then its value.
 */
function bestMatch(items, { value: wanted, whole }, spellings) {
  const spelled = items.map((item) => ({ item, texts: spellings(item) }));
  const loose = folded(wanted);
  // "Not available" holds "available", so only the start of a label or its bracketed code will do.
  const begins = (/** @type {string} */ label) =>
    (label.startsWith(loose) && /^[\s,:(]/.test(label.slice(loose.length))) ||
    label.includes(`(${loose})`);
  const partial = spelled.filter(({ texts }) => loose && !whole && begins(folded(texts[0])));
  const labelled = spelled.filter(({ texts }) => texts[0] === tidy(wanted));
  const fitting =
    [
      labelled.filter(({ texts }) => texts[1] === wanted),
      labelled,
      spelled.filter(({ texts }) => texts[1] === wanted),
      spelled.filter(({ texts }) => texts.some((text) => folded(text) === loose)),
    ].find((found) => found.length) ?? (partial.length === 1 ? partial : []);
  // A list often has its popular options twice, with one value.
  const values = [...new Set(fitting.map(({ texts }) => texts[1]))];
  if (values.length > 1)
    throw new Refusal(
      "action_failed",
      `several of its options are called "${wanted}"; give the value of one: ${quoted(values)}`,
    );
  return fitting[0]?.item;
}

/** @param {string[]} texts */
function quoted(texts) {
  const shown = texts.slice(0, LISTED).map((text) => `"${text}"`);
  return shown.join(", ") + (texts.length > LISTED ? ", …" : "");
}

/** @param {string[]} labels */
const listing = (labels) => (labels.length ? `it has ${quoted(labels)}` : "it shows no options");

/** Leaves out a hidden or disabled option if another has its label. @param {HTMLOptionElement[]} options */
function withoutDormantTwins(options) {
  const isDormant = (/** @type {HTMLOptionElement} */ option) =>
    matches(option, ":disabled") ||
    [option, option.closest("optgroup")].some(
      (each) => each && (each.hidden || getComputedStyle(each).display === "none"),
    );
  return [...Map.groupBy(options, (each) => each.label).values()].flatMap((twins) => {
    const live = twins.length > 1 ? twins.filter((each) => !isDormant(each)) : twins;
    return live.length ? live : twins;
  });
}

/**
 * Chooses in a `<select>`, or returns null for any other element. With `byKey` the choice is left
 * on a neighbour, and the key that finishes it is returned, so that the page hears a trusted change.
 * @type {(key: number, choice: Wanted, byKey: boolean, adds?: boolean) => {value?: string, key?: string} | null}
 */
export function selectOption(key, choice, byKey, adds = false) {
  const wanted = choice.value;
  const element = elementOf(key);
  const select = controlIn(element, (each) => each instanceof HTMLSelectElement);
  if (!(select instanceof HTMLSelectElement) || (select !== element && !isShown(select)))
    return null;
  if (isShown(select)) requireUsable(select);
  else requireEnabled(select);
  const options = [...select.options];
  const option = bestMatch(withoutDormantTwins(options), choice, (each) => [
    tidy(each.label),
    each.value,
  ]);
  if (!option) {
    // A list that depends on another is often empty until a request returns.
    const Failure = options.length > 1 ? Refusal : NotYet;
    throw new Failure(
      "action_failed",
      `it has no option "${wanted}"; ${listing(options.map((each) => tidy(each.label)))}`,
    );
  }
  if (matches(option, ":disabled"))
    throw new Refusal("element_disabled", `its option "${wanted}" is disabled`);
  const value = tidy(option.label);
  select.focus({ preventScroll: true });
  stage(select, key);
  if (adds && select.multiple) {
    option.selected = true;
    const all = valueOf(select);
    announceChange(select);
    return { value: all };
  }
  if (option.selected && select.selectedOptions.length === 1) return { value };
  const neighbour = options[option.index - 1] ?? options[option.index + 1];
  if (byKey && neighbour && !select.multiple && matches(select, ":focus")) {
    select.selectedIndex = neighbour.index;
    return { value, key: neighbour.index < option.index ? "ArrowDown" : "ArrowUp" };
  }
  select.selectedIndex = option.index;
  announceChange(select);
  return { value };
}

/** @type {typeof selectOption} */
export const addOption = (key, choice, byKey) => selectOption(key, choice, byKey, true);

/** What was drawn before the list was opened, and so is no option of it. @type {WeakSet<Element>} */
let drawnBefore = new WeakSet();
/** @type {string | undefined} */
let valueBefore;
let faceBefore = "";

/** @param {Element} control */
const faceOf = (control) => valueOf(control) ?? textOf(control, 80);

const drawnElements = () =>
  descendants(document).filter((each) => each.checkVisibility({ visibilityProperty: true }));

/** A list of no size is for screen readers, and stands beside the one that is drawn. @param {Element} option */
function isDrawn(option) {
  const list = option.closest("[role=listbox]");
  const isClipped = !!list && !list.clientHeight && getComputedStyle(list).overflow === "hidden";
  return isShown(option) && !(isClipped && !list.clientWidth);
}

/** @param {Element} control */
function ownOptions(control) {
  const lists = [
    control,
    ...referenced(control, "aria-controls"),
    ...referenced(control, "aria-owns"),
  ];
  return lists.flatMap(descendants).filter((each) => matches(each, OPTIONS) && isDrawn(each));
}

/** Notes what is drawn now. Returns whether the list is open already. @param {number} key */
export function beforeOpening(key) {
  const control = elementOf(key);
  valueBefore = takesText(control) ? undefined : valueOf(control);
  faceBefore = faceOf(control);
  const open = attribute(control, "aria-expanded") === "true" || ownOptions(control).length > 0;
  const popups = open
    ? referenced(control, "aria-controls")
        .filter((list) => !isDrawn(list))
        .map(parentOf)
    : [];
  const isOnOffer = (/** @type {Element} */ each) =>
    open && (matches(each, OPTIONS) || popups.some((popup) => popup?.contains(each)));
  drawnBefore = new WeakSet(drawnElements().filter((each) => !isOnOffer(each)));
  return open;
}

/** @param {Element} control */
function optionsOnOffer(control) {
  const own = ownOptions(control);
  if (own.length) return own;
  const fresh = drawnElements().filter(
    (each) => !drawnBefore.has(each) && (!matches(each, OPTIONS) || isDrawn(each)),
  );
  const declared = fresh.filter((each) => matches(each, OPTIONS));
  if (declared.length) return declared;
  const hasText = (/** @type {Element} */ each) =>
    [...each.childNodes].some((node) => node instanceof Text && node.data.trim());
  // A suggestion marks the typed letters with inline elements, so each option is a whole line.
  const isLine = (/** @type {Element} */ each) =>
    getComputedStyle(each).display !== "inline" || each.localName === "a";
  const lines = fresh
    .filter(hasText)
    .map(
      (each) =>
        nearest(each, (outer) => isLine(outer) || drawnBefore.has(parentOf(outer) ?? outer)) ??
        each,
    );
  return [...new Set(lines)];
}

/**
 * The key of the open list's option with that label. Failing that, it scrolls the list on,
 * because a long one draws only the options in view.
 * @type {(key: number, wanted: Wanted, fromTop: boolean) => object}
 */
export function findOption(key, wanted, fromTop) {
  const control = nodeOf(key);
  const options = optionsOnOffer(control);
  const label = (/** @type {Element} */ each) => textOf(each) || attribute(each, "aria-label");
  const list = nearest(
    options[0] ?? null,
    (each) => each !== document.documentElement && (canScroll(each, 1) || canScroll(each, -1)),
  );
  const hidesMore = !!list && (fromTop ? list.scrollTop > 0 : canScroll(list, 1));
  const option = bestMatch(options, wanted, (each) => [
    label(each),
    attribute(each, "data-value") || attribute(each, "value"),
  ]);
  // A part of a label is good enough only once the whole list has been seen.
  if (option && (folded(label(option)) === folded(wanted.value) || !(list && canScroll(list, 1)))) {
    // A button or an input that showed one of its options should come to show the new one.
    if (options.some((each) => each !== option && label(each) === faceBefore))
      valueBefore = faceBefore;
    // Another click would take it off a list of several choices. A single list marks where the keys are, too.
    const several =
      !!nearest(option, (each) => each.ariaMultiSelectable === "true") ||
      option.ariaChecked === "true";
    const chosen =
      isChosen(option) && (several || (!takesText(control) && displays(control, label(option))));
    return { found: { key: keyFor(option), label: label(option), chosen } };
  }
  if (list)
    list.scrollTo({
      top: fromTop && hidesMore ? 0 : list.scrollTop + list.clientHeight * 0.8,
      behavior: "instant",
    });
  return {
    scrolled: hidesMore || (fromTop && !!list),
    searchable: !!searchFieldOf(key),
    seen: listing(options.map(label)),
  };
}

/** The key of the field that narrows an open list: its own, or one that opened with it. @param {number} key */
export function searchFieldOf(key) {
  const editable = (/** @type {Element} */ each) => isTextField(each) && !each.readOnly;
  const focused = focusedElement();
  const field =
    focused && editable(focused) && !drawnBefore.has(focused)
      ? focused
      : controlIn(nodeOf(key), editable);
  return field && keyFor(field);
}

/** @param {Element} option */
const isChosen = (option) => option.ariaSelected === "true" || option.ariaChecked === "true";

/** @type {(control: Element, label: string) => boolean} */
function displays(control, label) {
  const shownBy = (/** @type {Element} */ each) =>
    `${valueOf(each) ?? ""} ${textOf(each, 300, (inner) => (matches(inner, OPTIONS) ? "" : undefined))}`;
  // "AGPL-3.0" does not show "GPL-3.0".
  const hasLabel = (/** @type {string} */ text) =>
    text
      .split(folded(label))
      .some(
        (before, at, all) =>
          at + 1 < all.length && !/[a-z\d]$/.test(before) && !/^[a-z\d]/.test(all[at + 1]),
      );
  return lineage(control)
    .take(4)
    .some((each) => hasLabel(folded(shownBy(each))));
}

/** @param {number} optionKey */
function isPassedOver(optionKey) {
  try {
    const option = nodeOf(optionKey);
    return isShown(option) && option.ariaSelected === "false";
  } catch {
    return false;
  }
}

/** Whether the widget took the choice. @type {(key: number, optionKey: number, label: string) => boolean} */
export function showsChoice(key, optionKey, label) {
  const control = nodeOf(key);
  // A searchable list that is still open shows the label only because it was typed there.
  const isOpenSearch = takesText(control) && control.ariaExpanded === "true";
  if (displays(control, label) && !(isOpenSearch && isPassedOver(optionKey))) return true;
  // A combobox shows its value, perhaps shortened. A menu shows none, and only closes.
  const unmoved = !!valueBefore && faceOf(control) === valueBefore;
  try {
    const option = nodeOf(optionKey);
    return isChosen(option) || (!isShown(option) && !unmoved);
  } catch {
    // The list has closed and taken its options away.
    return !unmoved;
  }
}
