// Where a file can be given to the page.

import { matches } from "./dom.js";
import { requireEnabled } from "./aim.js";
import { controlIn } from "./fields.js";
import { elementOf, keyFor } from "./identity.js";

/** The file input that a key names or wraps, if any. @param {number} key */
export function inspectUpload(key) {
  const isFileInput = (/** @type {Element} */ each) => matches(each, "input[type=file]");
  const input = controlIn(elementOf(key), isFileInput);
  if (!(input instanceof HTMLInputElement)) return null;
  requireEnabled(input);
  return { key: keyFor(input), multiple: input.multiple };
}

/** @type {Event | undefined} */
let lastDragOver;

export function watchDrag() {
  lastDragOver = undefined;
  addEventListener("dragover", (event) => (lastDragOver = event), {
    capture: true,
    signal: AbortSignal.timeout(30_000),
  });
}

/** A drop zone declares itself by cancelling `dragover`, and a text field need not. */
export function acceptsDrop() {
  const target = lastDragOver?.target;
  return (
    !!lastDragOver?.defaultPrevented ||
    (target instanceof HTMLElement && matches(target, ":read-write"))
  );
}

/** @type {HTMLInputElement | undefined} */
let probe;

/** An input that the page cannot see, on which to try files first. */
export const makeProbe = () =>
  (probe = Object.assign(document.createElement("input"), { type: "file", multiple: true }));

/** The size of each of its files, or -1 if the browser cannot read that. */
export function probedSizes() {
  const sizeOf = (/** @type {File} */ file) =>
    (file.size ? file.slice(0, 1) : file).arrayBuffer().then(
      () => file.size,
      () => -1,
    );
  return Promise.all(Array.from(probe?.files ?? [], sizeOf));
}
