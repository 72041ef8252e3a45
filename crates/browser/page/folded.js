// The controls inside closed menus, tabs and sections, each with the control that would show it.

import { attribute, encloses, lineage, matches, referenced, rootOf } from "./dom.js";
import { hoverHostOf, isDialog, labelStandsIn, roleOf } from "./roles.js";
import { SUBMITS } from "./submission.js";

const CONTROLS = "a[href], button, input, select, textarea, summary, [role]";
const MAX_EXAMINED = 3000;
const MAX_FOLDED = 400;
const TOGGLES = `[aria-haspopup]:not([aria-haspopup=false], [aria-haspopup=dialog]),
  [aria-expanded=false], [role=tab], summary,
  :is([data-toggle], [data-bs-toggle]):not([data-toggle=modal], [data-bs-toggle=modal],
    [data-toggle=tooltip], [data-bs-toggle=tooltip], [data-toggle^=button], [data-bs-toggle=button])`;
const REFERENCES = ["href", "data-target", "data-bs-target"];

/** Whether a click on it only shows more of this page. @param {Element} control */
export function unfolds(control) {
  const submits = matches(control, SUBMITS) && /** @type {HTMLButtonElement} */ (control).form;
  const isScripted = matches(control, "[data-toggle], [data-bs-toggle], [aria-haspopup]");
  const leaves = !isScripted && !/^(#|javascript:|$)/.test(attribute(control, "href"));
  return matches(control, TOGGLES) && !leaves && !(submits && !isScripted);
}

/** @param {Element} element */
const isDrawn = (element) =>
  element.checkVisibility({ visibilityProperty: true }) ||
  getComputedStyle(element).display === "contents";

/** @type {(panel: Element, offered: Element[]) => number} */
function openerOf(panel, offered) {
  const around = lineage(panel).take(3).toArray();
  const ids = around.slice(0, 2).flatMap((each) => attribute(each, "id") || []);
  const labels = referenced(panel, "aria-labelledby");
  const namesIt = (/** @type {Element} */ control) =>
    rootOf(control) === rootOf(panel) &&
    ids.some(
      (id, level) =>
        (unfolds(control) && attribute(control, "aria-controls").split(" ").includes(id)) ||
        (!level && REFERENCES.some((name) => attribute(control, name) === `#${id}`)),
    );
  const declared = offered.findIndex(
    (control) => namesIt(control) || (labels.includes(control) && unfolds(control)),
  );
  if (declared >= 0) return declared;
  const details = panel.parentElement?.closest("details:not([open])");
  const before = details?.querySelector("summary") ?? panel.previousElementSibling;
  const beside = offered.filter((each) => before && encloses(before, each) && unfolds(each));
  return beside.length === 1 ? offered.indexOf(beside[0]) : -1;
}

/**
 * `opener` is an index into `offered`. What a dialog holds is left out: it answers another step.
 * @type {(offered: Element[]) => {control: Element, role: string, opener: number, hovers: boolean}[]}
 */
export function foldedControls(offered) {
  /** @type {Map<Element, {opener: number, hovers: boolean}>} */
  const panels = new Map();
  const known = new Set(offered);
  const all = document.querySelectorAll(CONTROLS).values().take(MAX_EXAMINED);
  const folded = all.flatMap((control) => {
    const role = known.has(control) ? "" : roleOf(control);
    const surface = (role && labelStandsIn(control) && control.parentElement) || control;
    if (!role || isDrawn(surface)) return [];
    const hidden = lineage(surface)
      .toArray()
      .filter((each) => !isDrawn(each));
    const panel = hidden.at(-1);
    if (!panel || hidden.some((each) => isDialog(each) || matches(each, ".modal"))) return [];
    if (!panels.has(panel)) {
      const opener = openerOf(panel, offered);
      const host = opener < 0 ? hoverHostOf(control) : undefined;
      const onHost = offered.findIndex((each) => host && encloses(host, each));
      panels.set(panel, { opener: host ? onHost : opener, hovers: !!host });
    }
    const { opener = -1, hovers = false } = panels.get(panel) ?? {};
    return opener < 0 ? [] : [{ control, role, opener, hovers }];
  });
  return [...folded.take(MAX_FOLDED)];
}
