// Turns a walk into this frame's part of an observation.

import { dresses, modalDialog, reaches, spansView, spotsIn, veilOver } from "./cover.js";
import { destinationOf } from "./describe.js";
import { attribute, encloses, focusedElement, matches, referenced } from "./dom.js";
import { secretFields, valueOf } from "./fields.js";
import { foldedControls, unfolds } from "./folded.js";
import {
  elementAt,
  frameMatrix,
  intersection,
  overlaps,
  transformed,
  viewportBox,
} from "./geometry.js";
import { keyFor, keysFor, sight } from "./identity.js";
import { aliasesOf, hintsOf, isFieldRole, placeholderOf } from "./names.js";
import { checkedState, isDateGroup, isDisabled, isGridCell, isMixed, takesText } from "./roles.js";
import { hasSuspects, suspectOverlays } from "./shadows.js";
import { SUBMITS } from "./submission.js";
import { Surroundings } from "./surroundings.js";
import { readTables } from "./tables.js";
import { clipped, tidy } from "./text.js";
import { Walk } from "./walk.js";

/** @import {Clip, ControlPart, FramePart, Part, TextPart} from "./walk.js" */
/** @import {Sighting} from "./identity.js" */

const MAX_OPTIONS = 2000;
const MAX_VALUE = 2000;

/** @param {Part} part @returns {part is ControlPart} */
const isControl = (part) => "control" in part && !part.dropped;
/** @param {Part} part @returns {part is TextPart} */
const isWords = (part) => "text" in part && !!part.text.trim();
/** @param {string} text */
const squeezed = (text) => tidy(text).replaceAll(" ", "");

/** Drops elements without a role that only wrap or label another control. @param {Part[]} parts */
function dropWrappers(parts) {
  const controls = parts.filter(isControl);
  const labels = new Set(
    controls.flatMap((part) =>
      isFieldRole(part.role) ? referenced(part.control, "aria-labelledby") : [],
    ),
  );
  for (const part of controls) part.dropped = !part.role && labels.has(part.control);
  for (let index = parts.length - 1; index >= 0; index--) {
    const part = parts[index];
    if (!isControl(part) || (part.role && part.role !== "combobox")) continue;
    const content = parts.slice(index + 1, part.end);
    const inner = content.filter(isControl);
    if (part.role) {
      part.dropped = !takesText(part.control) && inner.some((each) => takesText(each.control));
      continue;
    }
    const hasOwnText = content.some(
      (each, offset) =>
        isWords(each) && !inner.some((other) => isInside(index + 1 + offset, other, parts)),
    );
    const holdsFields = inner.some((each) => isFieldRole(each.role));
    // A calendar's cell has the full date as its label, and holds a box with the bare day.
    const namesIt = inner.length === 1 && !inner[0].role && !hasOwnText && !!part.control.ariaLabel;
    if (namesIt) inner[0].dropped = true;
    else part.dropped = inner.length > 0 && (!hasOwnText || holdsFields || inner.length > 6);
  }
}

/** @type {(index: number, control: ControlPart, parts: Part[]) => boolean} */
const isInside = (index, control, parts) =>
  index < control.end && parts.lastIndexOf(control, index) >= 0;

/**
 * Drops the controls behind a modal dialog, and returns those that something else covers.
 * @type {(controls: ControlPart[], walk: Walk) => {covered: Set<ControlPart>, modal: boolean}}
 */
function findCovered(controls, walk) {
  const dialog = walk.layers.length ? modalDialog() : undefined;
  const covered = new Set();
  let modal = !!dialog;
  let veiled = false;
  let mayBeVeiled;
  for (const part of controls) {
    const { control, surface, box, zone } = part;
    if (dialog && !encloses(dialog, surface)) part.dropped = true;
    if (part.dropped || zone) continue;
    if (!walk.layers.some((each) => overlaps(each.box, box) && !encloses(each.layer, surface)))
      continue;
    const spots = spotsIn(part.aside ? intersection(box, viewportBox()) : box).slice(0, 5);
    const open = spots.some((spot) => {
      const hit = elementAt(spot);
      return (
        !hit ||
        encloses(surface, hit) ||
        encloses(hit, surface) ||
        reaches(hit, control) ||
        dresses(hit, control)
      );
    });
    if (open || (part.aside && !veilOver(surface, spots[0]))) continue;
    if (
      (mayBeVeiled ??= walk.layers.some(({ layer }) => spansView(layer))) &&
      veilOver(surface, spots[0])
    )
      part.dropped = modal = veiled = true;
    else covered.add(part);
  }
  // What is out of view cannot be hit-tested, but is behind the same backdrop.
  for (const part of veiled ? controls : []) {
    if (part.zone && !walk.layers.some(({ layer }) => encloses(layer, part.surface)))
      part.dropped = true;
  }
  return { covered, modal };
}

/** @type {(element: Element, name: string) => boolean | undefined} */
const ariaState = (element, name) =>
  element.hasAttribute(name) ? attribute(element, name) === "true" : undefined;

/** What a person could see change in a control. @param {Element} element */
export function stateOf(element) {
  const value = valueOf(element);
  const details = element.localName === "summary" ? element.closest("details") : null;
  const isPassword = element instanceof HTMLInputElement && element.type === "password";
  return {
    value:
      value &&
      (isPassword ? "•".repeat(8) : (secretFields.get(element) ?? clipped(value, MAX_VALUE))),
    checked: checkedState(element),
    expanded: details?.open ?? ariaState(element, "aria-expanded"),
    selected: ariaState(element, "aria-selected"),
    disabled: isDisabled(element),
  };
}

/** @param {HTMLSelectElement} select */
const optionsOf = (select) =>
  [...select.options].slice(0, MAX_OPTIONS).map((option) => ({
    label: tidy(option.label),
    value: option.value,
    selected: option.selected,
    disabled: matches(option, ":disabled"),
  }));

/** A calendar's days are cells too, but only for the pointer. @param {Element} element */
const isEditableCell = (element) =>
  isGridCell(element) &&
  !element.closest("[aria-readonly=true]") &&
  getComputedStyle(element).cursor !== "pointer";

/** Stands for a text that is only compared with others, and that may be long. @param {string} text */
function digestOf(text) {
  let digest = 0;
  for (let at = 0; at < text.length; at++)
    digest = (Math.imul(digest, 16777619) ^ text.charCodeAt(at)) >>> 0;
  return digest || undefined;
}

/**
 * What is false or empty is left out, because the protocol is slow to carry text.
 * @type {(seen: Sighting, part: ControlPart, surroundings: Surroundings) => Record<string, unknown>}
 */
function described({ element, role, name, heading, row, rowPath }, { box, zone }, surroundings) {
  const { form } = /** @type {HTMLInputElement} */ (element);
  const aliases = aliasesOf(element, role, name);
  const isInForm = form instanceof HTMLFormElement;
  const input = element instanceof HTMLInputElement ? element : undefined;
  const tag = element.localName;
  const adjustable =
    takesText(element) ||
    /slider|spinbutton/.test(role) ||
    isDateGroup(element) ||
    isEditableCell(element);
  const { value, checked, expanded, selected, disabled } = stateOf(element);
  return {
    role: role || (/^(img|figure|picture)$/.test(tag) ? "image" : "generic"),
    name,
    tag,
    xpath: surroundings.xpath(element),
    value,
    checked,
    expanded,
    selected,
    disabled: disabled || undefined,
    options: element instanceof HTMLSelectElement ? optionsOf(element) : undefined,
    traits: {
      hints: hintsOf(element, role) || undefined,
      aliases: aliases.length ? aliases : undefined,
      is_named_inside: (isFieldRole(role) && name === tidy(placeholderOf(element))) || undefined,
      heading: heading || undefined,
      landmark: surroundings.landmark(element) || undefined,
      input_type: input?.type,
      editable: (adjustable && !input?.readOnly) || undefined,
      multiline: (takesText(element) && !input) || undefined,
      mixed: isMixed(element) || undefined,
      in_row: !!row || undefined,
      in_dialog: surroundings.inDialog(element) || undefined,
      zone: zone || undefined,
      bounds: [box.left, box.top, box.right, box.bottom].map((edge) => Math.round(edge) || 0),
      row_key: rowPath && digestOf(location.href + rowPath),
      column: surroundings.column(element) || undefined,
      form: isInForm ? digestOf(location.href + surroundings.xpath(form)) : undefined,
      submits: (isInForm && matches(element, SUBMITS)) || undefined,
      destination: digestOf(destinationOf(element, surroundings)),
      unfolds: (!expanded && !selected && unfolds(element)) || undefined,
    },
  };
}

/**
 * Blanks text that only repeats a control's name. Returns whether the name is still to be shown.
 * @type {(parts: Part[], index: number, name: string, labelled: TextPart[]) => boolean}
 */
function absorbName(parts, index, name, labelled) {
  const { end, control, surface } = /** @type {ControlPart} */ (parts[index]);
  const content = parts.slice(index + 1, end);
  const words = content.filter(isWords);
  if (content.length === 1 && words[0]?.text === name && !labelled.length) {
    words[0].text = "";
    return true;
  }
  const [wanted, shown] = [squeezed(name), squeezed(words.map((part) => part.text).join(""))];
  if (content.some(isControl) || !wanted.includes(shown)) {
    return !shown.startsWith(wanted.slice(0, 20).replace("…", ""));
  }
  for (const part of content) if ("text" in part) part.text = "";
  const beside = [
    parts.slice(Math.max(0, index - 8), index).findLast(isWords),
    parts.slice(end, end + 8).find(isWords),
  ];
  const repeats = (/** @type {TextPart | undefined} */ part) =>
    part && squeezed(part.text) === wanted;
  const label =
    !shown && control === surface && !labelled.length ? beside.find(repeats) : undefined;
  for (const part of label ? [label] : labelled)
    if (wanted.includes(squeezed(part.text))) part.text = "";
  return true;
}

/** @param {FramePart} part */
function embedded({ frame, clip, zone }) {
  const seen = transformed(clip.seen, frameMatrix(frame).inverse());
  return { frame: keyFor(frame), clip: { seen, reach: seen }, zone };
}

/**
 * `pieces` holds text, the place of each of `elements`, embedded frames and changes of zone.
 * @param {Clip | null} clip
 * @param {number} margin How far above and below the view to read.
 * @param {boolean} inDetail Adds the tables, and the controls that a menu, tab or section hides.
 */
export function observe(clip, margin, inDetail) {
  const walk = new Walk(clip, margin);
  const { parts } = walk;
  suspectOverlays();
  dropWrappers(parts);
  const frames = parts.flatMap((part) => ("frame" in part ? [part] : []));
  const panes = frames.map(({ frame, zone }) => {
    const box = frame.getBoundingClientRect();
    return { control: frame, surface: frame, role: "", box, zone, end: 0, dropped: false };
  });
  const { covered, modal } = findCovered([...parts.filter(isControl), ...panes], walk);
  // A control with two labels is offered once.
  const offered = new Set();
  for (const part of parts.filter(isControl)) {
    part.dropped = offered.has(part.control);
    offered.add(part.control);
  }

  const controls = parts.filter(isControl);
  const surroundings = new Surroundings();
  const sightings = controls.map((part) => sight(part.control, surroundings, part.role));
  const keys = keysFor(sightings);
  const labelled = Map.groupBy(parts.filter(isWords), ({ label }) =>
    label instanceof HTMLLabelElement ? label.control : null,
  );
  const focused = focusedElement();
  /** Neighbours share their context and their row, so each is sent once. @type {Map<string, number>} */
  const contexts = new Map();
  const shared = (/** @type {string} */ text) =>
    contexts.get(text) ?? contexts.set(text, contexts.size).size - 1;
  const placed = (/** @type {Sighting} */ { element, context, row }) => {
    const title = row && surroundings.card(element);
    const lines = title && !row.includes(title) ? [title, ...row] : (row ?? []);
    return { context: shared(context), row: shared(lines.join("\n")) };
  };
  /** @type {object[]} */
  const elements = [];
  const named = parts.map((part, index) => {
    if (!isControl(part)) return undefined;
    const at = elements.length;
    const element = described(sightings[at], part, surroundings);
    if (covered.has(part)) element.covered = true;
    if (part.control === focused) element.focused = true;
    elements.push({ key: keys[at], ...placed(sightings[at]), element });
    return {
      named: absorbName(
        parts,
        index,
        sightings[at].name,
        labelled.get(/** @type {HTMLElement} */ (part.control)) ?? [],
      ),
    };
  });

  const hidden = inDetail ? foldedControls(controls.map((part) => part.control)) : [];
  const folded = hidden.map(({ control, role, opener, hovers }) => {
    const seen = sight(control, surroundings, role);
    const element = described(seen, controls[opener], surroundings);
    return { opener, hovers, ...placed(seen), element };
  });

  /** @type {(string | object)[]} */
  const pieces = [];
  let zone = 0;
  parts.forEach((part, index) => {
    const framed =
      "frame" in part && !panes[frames.indexOf(part)].dropped ? embedded(part) : undefined;
    const piece = "text" in part ? part.text : (named[index] ?? framed);
    if (!piece) return;
    if (part.zone !== zone && (!("text" in part) || isWords(part)))
      pieces.push({ zone: (zone = part.zone) });
    if (typeof piece === "string" && typeof pieces.at(-1) === "string")
      pieces[pieces.length - 1] += piece;
    else pieces.push(piece);
  });

  const page = document.scrollingElement ?? document.documentElement;
  const size = { total_width: page?.scrollWidth ?? 0, total_height: page?.scrollHeight ?? 0 };
  return {
    url: location.href,
    title: clipped(tidy(`${document.title}`), 300),
    viewport: {
      width: innerWidth,
      height: innerHeight,
      scroll_x: scrollX,
      scroll_y: scrollY,
      ...size,
    },
    pieces,
    elements,
    folded,
    tables: inDetail ? readTables() : [],
    contexts: [...contexts.keys()],
    modal,
    more: walk.more,
    scrolls: walk.scrolls,
    suspects: hasSuspects(),
  };
}
