// Tells a calendar's days apart, which show only their number.

import { attribute, lineage, referenced } from "./dom.js";
import { linesOf, textOf } from "./text.js";

const DAY = /^([1-9]|[12]\d|3[01])$/;
const HAS_YEAR = /\b(19|20)\d\d(?!\d)/;
const DAYS = "td, [role=gridcell]";

/** @param {Element} grid */
function captionOf(grid) {
  const labels = referenced(grid, "aria-labelledby").map((each) => textOf(each));
  const own = [attribute(grid, "aria-label"), ...labels].find((text) => HAS_YEAR.test(text));
  if (own) return own;
  // Outwards, until there is a second month to confuse it with.
  for (const box of lineage(grid).take(5)) {
    if (box.querySelectorAll("table, [role=grid]").length > 1) break;
    const lines = linesOf(box, 80).slice(0, 6);
    const at = lines.findIndex((line) => HAS_YEAR.test(line));
    if (at >= 0)
      return /\p{L}/u.test(lines[at]) ? lines[at] : `${lines[at - 1] ?? ""} ${lines[at]}`;
  }
  return "";
}

/** The month that a day is in, or "" for any other control. @param {Element} control */
export function monthOf(control) {
  if (control.childElementCount > 2 || !DAY.test(control.textContent.trim())) return "";
  const [cell, grid] = [control.closest(DAYS), control.closest("table, [role=grid]")];
  const cells = [...(grid?.querySelectorAll(DAYS).values().take(60) ?? [])];
  const days = cells.filter((each) => DAY.test(each.textContent.trim()));
  const numbers = days.map((each) => Number(each.textContent));
  const runsOn = numbers.slice(1).every((day, at) => day === numbers[at] + 1 || day === 1);
  if (!cell || !grid || days.length < 28 || days.length > 42 || !runsOn) return "";
  const [at, first] = [days.indexOf(cell), numbers.indexOf(1)];
  if (at < first) return "the month before";
  return numbers.slice(first + 1, at + 1).includes(1) ? "the month after" : captionOf(grid).trim();
}
