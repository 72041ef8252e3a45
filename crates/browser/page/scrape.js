// Writes what is drawn as plain HTML, for conversion to Markdown.

import { attribute, childrenOf, matches, Refusal, UNDRAWN, unshadowed } from "./dom.js";
import { keyFor } from "./identity.js";
import { matchesOf } from "./selectors.js";

// Deeper structure is flattened, because the converter recurses.
const MAX_NESTING = 40;
const MAX_DEPTH = 1000;
const KEPT =
  /^(h[1-6]|p|ul|ol|li|blockquote|pre|code|em|i|strong|b|table|thead|tbody|tr|td|th|caption|br|hr)$/;
const SILENT = /^(svg|canvas|video|audio|select|datalist|textarea|input)$/;
const CHROME =
  "nav, aside, body > header, body > footer, [role=navigation], [role=banner], [role=contentinfo]";

/** @typedef {{selector: string | null, links: boolean, images: boolean, only_main_content: boolean, ignored_tags: string[]}} ScrapeOptions */

/** @param {string} text */
export const escaped = (text) =>
  text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Pieces of HTML, with the key of each embedded frame in its place. @param {ScrapeOptions} options */
export function scrape({
  selector,
  links,
  images,
  only_main_content: onlyMain,
  ignored_tags: ignoredTags,
}) {
  const ignored = new Set(ignoredTags.map((tag) => tag.toLowerCase()));
  /** @type {(string | number)[]} */
  const pieces = [];
  let html = "";

  /** @type {(element: Element, nesting: number, depth: number) => void} */
  const write = (element, nesting, depth) => {
    const tag = element.localName;
    if (UNDRAWN.has(tag) || SILENT.test(tag) || ignored.has(tag)) return;
    if (depth > MAX_DEPTH)
      throw new Refusal(
        "action_failed",
        `it is nested over ${MAX_DEPTH} elements deep; scrape a part of it`,
      );
    if (onlyMain && matches(element, CHROME)) return;
    const { display, visibility } = getComputedStyle(element);
    if (display === "none" || visibility !== "visible") return;
    if (tag === "iframe" || tag === "frame") {
      pieces.push(html, keyFor(element));
      html = "";
    } else if (element instanceof HTMLImageElement) {
      if (images && !element.src.startsWith("data:"))
        html += `<img src="${escaped(element.src)}" alt="${escaped(element.alt)}">`;
    } else {
      const href =
        links && element instanceof HTMLAnchorElement && !/^(javascript:|$)/.test(element.href)
          ? element.href
          : "";
      const inline = /^(inline|contents)/.test(display);
      const isWrapper = element.childElementCount === 1 && element.childNodes.length === 1;
      const name =
        nesting > MAX_NESTING
          ? ""
          : href
            ? "a"
            : KEPT.test(tag)
              ? tag
              : inline || isWrapper
                ? ""
                : "div";
      const start =
        tag === "ol" && element.hasAttribute("start")
          ? ` start="${escaped(attribute(element, "start"))}"`
          : "";
      const gap = /^(inline|contents)$/.test(display) || name ? "" : " ";
      html += name ? `<${name}${href ? ` href="${escaped(href)}"` : start}>` : gap;
      for (const node of childrenOf(element)) {
        if (node instanceof Text) html += escaped(node.data);
        else if (node instanceof Element) write(node, nesting + (name ? 1 : 0), depth + 1);
      }
      html += name && !/^[bh]r$/.test(name) ? `</${name}>` : gap;
    }
  };

  const main = onlyMain ? document.querySelector("main, [role=main]") : null;
  const tops = selector ? matchesOf(selector) : [main ?? document.body ?? document.documentElement];
  if (!tops.length)
    throw new Refusal(
      "element_not_found",
      "the selector matches nothing; check it against the page",
    );
  const chosen = new Set(tops);
  for (const top of tops) {
    let outer = top.parentElement;
    while (outer && !chosen.has(outer)) outer = unshadowed(outer, "parentElement");
    if (outer) continue;
    html += "<div>";
    write(top, 0, 0);
    html += "</div>";
  }
  return [...pieces, html];
}
