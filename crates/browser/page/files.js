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
