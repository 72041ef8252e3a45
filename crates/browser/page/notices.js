// What a page says of how things went. This file also runs by itself, in a document that is new.

export const NOTICES = `[role=alert], [role=status], [aria-live], [class*=success], [class*=error],
  [class*=alert], [class*=flash], [class*=toast], h1`;

/** @param {ParentNode} box */
export function noticesIn(box) {
  const first = [...box.querySelectorAll(NOTICES)].slice(0, 10);
  const texts = first.map((each) =>
    each instanceof HTMLElement && each.checkVisibility() ? each.innerText : "",
  );
  return texts
    .map((text) => text.slice(0, 160).toWellFormed().replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

/** With its status, and all of its text if it is as short as a bare receipt. */
export function noticesOfDocument() {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  const status = load?.responseStatus >= 400 ? [`Error: HTTP ${load.responseStatus}`] : [];
  const text = document.body?.querySelectorAll("*").length < 30 ? document.body.innerText : "";
  const lines = text.length < 300 ? text.toWellFormed().split("\n").filter(Boolean) : [];
  return [...noticesIn(document), ...status, ...lines];
}
