// Shows a control as a line of HTML, for deciders that prefer that to its name.

import { nodeOf } from "./identity.js";
import { escaped } from "./scrape.js";
import { clipped, textOf } from "./text.js";

// Not `value`: a field's may be a password.
const SHOWN = ["type", "name", "id", "role", "href", "placeholder", "aria-label", "title", "alt"];

/** @param {number} key */
export function markupOf(key) {
  const element = nodeOf(key);
  const tag = element.localName;
  const attributes = SHOWN.filter((name) => element.hasAttribute(name)).map(
    (name) => ` ${name}="${escaped(clipped(element.getAttribute(name) ?? "", 100))}"`,
  );
  const text = /^(input|select|textarea)$/.test(tag) ? "" : textOf(element, 100);
  return `<${tag}${attributes.join("")}>${text && `${escaped(text)}</${tag}>`}`;
}
