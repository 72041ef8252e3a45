// The list of steps, with their time and cost.

import { byId, make } from "./common.js";

/** @typedef {{title: string, lines: string[], error: string | null, seconds: number, cost: number | null, tokens: number}} Entry */

/** @type {Entry[]} */
export const entries = [];

/** @param {Entry[]} some */
function figures(some) {
  const sum = (/** @type {"seconds" | "tokens" | "cost"} */ name) =>
    some.reduce((total, each) => total + (each[name] ?? 0), 0);
  // A cost that is not known is left out, and never shown as zero.
  const isPriced = some.every((each) => !each.tokens || each.cost !== null);
  const tokens = sum("tokens")
    ? [
        `${sum("tokens").toLocaleString()} tokens`,
        ...(isPriced ? [`$${sum("cost").toFixed(4)}`] : []),
      ]
    : [];
  return [`${sum("seconds").toFixed(1)} s`, ...tokens].join(" · ");
}

export function clearSteps() {
  entries.length = 0;
  byId("steps").replaceChildren();
  byId("totals").textContent = "";
}

/** The list follows new steps only if its reader is at its end. @param {Entry} entry */
export function addStep(entry) {
  const panel = /** @type {HTMLElement} */ (byId("steps").parentElement);
  const isAtEnd = panel.scrollHeight - panel.scrollTop - panel.clientHeight < 5;
  const item = make("li", "");
  item.append(
    make("b", entry.title),
    make("small", figures([entry])),
    ...entry.lines.map((line) => make("code", line)),
  );
  if (entry.error) item.append(make("code", entry.error, "bad"));
  entries.push(entry);
  byId("steps").append(item);
  byId("totals").textContent = figures(entries);
  if (isAtEnd) panel.scrollTop = panel.scrollHeight;
}
