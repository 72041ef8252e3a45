// Finds elements by selector. `docs/actions.md` lists the forms.

import { knownRoots, liftedElements } from "./changes.js";
import {
  attribute,
  descendants,
  encloses,
  framePath,
  isShown,
  matches,
  parentOf,
  Refusal,
  UNDRAWN,
} from "./dom.js";
import { keyFor } from "./identity.js";
import { nameOf, sketch } from "./names.js";
import { roleOf } from "./roles.js";
import { folded, textOf, tidy } from "./text.js";

// Chromium itself crashes on a selector that nests tens of thousands of times.
const MAX_SELECTOR_CHARS = 5000;

/** @typedef {Element | Document} SearchScope */

/** @param {string} text */
const unquoted = (text) => text.match(/^(["'])(.*)\1$/s)?.[2].replace(/\\(.)/g, "$1");

/** @type {(scope: SearchScope, selector: string) => Element[]} */
function byCss(scope, selector) {
  const [, css = selector, text] = selector.match(/^(.*):has-text\((.*)\)$/s) ?? [];
  const roots = knownRoots().filter(
    (root) =>
      root instanceof ShadowRoot && (scope instanceof Document || encloses(scope, root.host)),
  );
  const found = [scope, ...roots].flatMap((root) => [...root.querySelectorAll(css || "*")]);
  const wanted = text && folded(unquoted(text) ?? text);
  return wanted ? found.filter((each) => folded(textOf(each, 5000)).includes(wanted)) : found;
}

/** @type {(scope: SearchScope, path: string) => Element[]} */
function byXpath(scope, path) {
  const relative = scope instanceof Element && path.startsWith("/") ? `.${path}` : path;
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: result.snapshotLength }, (_, index) =>
    result.snapshotItem(index),
  ).filter((node) => node instanceof Element);
}

/** @type {(scope: SearchScope, text: string) => Element[]} */
function byText(scope, text) {
  const exact = unquoted(text);
  const wanted = folded(exact ?? text);
  const shown = (/** @type {Element} */ each) =>
    matches(each, "input[type=submit], input[type=button]")
      ? attribute(each, "value")
      : textOf(each, wanted.length + 500);
  const matching = descendants(scope instanceof Document ? (scope.body ?? scope) : scope).filter(
    (each) => !UNDRAWN.has(each.localName) && folded(shown(each)).includes(wanted),
  );
  const outer = new Set(matching.map(parentOf));
  const innermost = matching.filter((each) => !outer.has(each));
  if (exact !== undefined) return innermost.filter((each) => shown(each) === tidy(exact));
  const whole = innermost.filter((each) => folded(shown(each)) === wanted && isShown(each));
  return whole.length ? whole : innermost;
}

/** @type {(scope: SearchScope, query: string) => Element[]} */
function byRole(scope, query) {
  const [, role, name] = query.match(/^(\w+)(?:\[name=(.*?)[is]?\])?$/s) ?? [];
  if (!role) throw new SyntaxError('write it as role=button[name="Save"]');
  const ownRole = (/** @type {Element} */ each) =>
    roleOf(each) ||
    attribute(each, "role") ||
    (/^h\d$/.test(each.localName) ? "heading" : each.localName);
  const found = descendants(scope).filter((each) => ownRole(each) === role);
  if (name === undefined) return found;
  const wanted = folded(unquoted(name) ?? name);
  const exact = found.filter((each) => folded(nameOf(each, role)) === wanted);
  return exact.length ? exact : found.filter((each) => folded(nameOf(each, role)).includes(wanted));
}

/** Controls by their whole name, whatever their role. @type {(scope: SearchScope, text: string) => Element[]} */
function byLabel(scope, text) {
  const bare = (/** @type {string} */ name) => folded(name).replace(/^[\s*:]+|[\s*:]+$/g, "");
  const wanted = bare(unquoted(text) ?? text);
  const isNamed = (/** @type {Element} */ each) =>
    roleOf(each) || matches(each, "[aria-label], img, h1, h2, h3");
  return descendants(scope).filter(
    (each) => isNamed(each) && bare(nameOf(each, roleOf(each))) === wanted,
  );
}

/** @type {(scopes: SearchScope[], part: string) => SearchScope[]} */
function narrow(scopes, part) {
  const [, engine, rest = part] =
    part.match(/^(css=|xpath=|text=|role=|label=|frame=|visible=|nth=|~)(.*)$/s) ?? [];
  if (engine === "nth=") {
    if (!/^\s*-?\d+$/.test(rest))
      throw new SyntaxError("nth takes a whole number, and -1 is the last");
    return [scopes.at(Number(rest)) ?? []].flat();
  }
  if (engine === "visible=")
    return scopes.filter((each) => each instanceof Element && isShown(each) === (rest === "true"));
  if (engine === "frame=") return framePath().join("/") === rest ? scopes : [];
  const engines = {
    "css=": byCss,
    "xpath=": byXpath,
    "text=": byText,
    "~": byText,
    "role=": byRole,
    "label=": byLabel,
  };
  const find = engine
    ? engines[/** @type {keyof typeof engines} */ (engine)]
    : /^\(*\.?\//.test(part)
      ? byXpath
      : byCss;
  return [...new Set(scopes.flatMap((scope) => find(scope, rest)))];
}

/** @param {string} selector */
export function matchesOf(selector) {
  if (selector.length > MAX_SELECTOR_CHARS)
    throw new Refusal(
      "invalid_argument",
      `the selector is too long; give up to ${MAX_SELECTOR_CHARS} characters`,
    );
  liftedElements();
  const parts = selector.match(/(?:"(?:\\.|[^"\\])*"|(?!>>)(?<!>(?=>)).)+/gs) ?? [];
  try {
    return parts
      .map((part) => part.trim())
      .reduce(narrow, [document])
      .filter((each) => each instanceof Element);
  } catch (error) {
    const cause = error instanceof SyntaxError ? `: ${error.message}` : "";
    throw new Refusal("invalid_argument", `the selector is not valid${cause}`);
  }
}

/** How many elements match, visible ones outranking hidden ones. @param {string} selector */
export function locate(selector) {
  const all = matchesOf(selector);
  const shown = all.filter(isShown);
  const best = shown.length ? shown : all;
  const examples = best.slice(0, 3).map(sketch);
  return { count: best.length, shown: shown.length > 0, key: best[0] && keyFor(best[0]), examples };
}

/** The keys of all frames that are drawn. */
export function frameKeys() {
  liftedElements();
  return byCss(document, "iframe, frame").filter(isShown).map(keyFor);
}
