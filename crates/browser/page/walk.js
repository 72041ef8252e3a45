// Reads what is in view, in reading order, at a cost that follows the viewport.
//
// A box outside the view is skipped with all below it, unless its content overflows into view or
// it holds a lifted element (see changes.js). Long lists of children are searched, not scanned.

import { liftedElements, watchRoot } from "./changes.js";
import { childrenOf, isShown, matches, parentOf, shadowOf, UNDRAWN } from "./dom.js";
import { areaOf, drawnBoxes, intersection, overlaps, viewportBox, within } from "./geometry.js";
import {
  editorAround,
  hoverHostOf,
  hoverHosts,
  isEditor,
  isList,
  isPicker,
  labelStandsIn,
  pointerEvidence,
  roleOf,
} from "./roles.js";
import { canScroll, pageScroller } from "./scroll.js";
import { suspectHost } from "./shadows.js";

/** @import {Box} from "./geometry.js" */

const MAX_DEPTH = 600;
const TOO_DEEP = " (nested too deeply to be read) ";
const LONG_LIST = 48;
// A sidebar or a float that runs beside a long list is among its first or last few siblings.
const ENDS = 4;
const SAMPLES = 12;
const LONG_TEXT = 1000;
const ROWS = "tr, li, article, [role=row], [role=listitem]";
const ROW_CONTROLS = "a[href], button, [role=button], input[type=submit], input[type=button]";
const MAX_ROW_CONTROLS = 8;
const OPAQUE = /^(input|select|textarea|img|canvas|video|audio)$/;

/**
 * @typedef {{seen: Box, reach: Box}} Clip `reach` adds what scrolling by the margin would show.
 * @typedef {-1 | 0 | 1} Zone Above, in or below the view.
 * @typedef {{text: string, zone: Zone, label?: Element}} TextPart
 * @typedef {{frame: HTMLElement, clip: Clip, zone: Zone}} FramePart
 * @typedef {object} ControlPart
 * @property {Element} control
 * @property {Element} surface What is drawn for it: itself, or its label.
 * @property {string} role
 * @property {Box} box
 * @property {Zone} zone
 * @property {number} end The index of the first part after its content.
 * @property {boolean} dropped
 * @property {boolean} [aside] It is in a row in view, but off to the side or shown only on hover.
 * @typedef {TextPart | FramePart | ControlPart} Part
 *
 * @typedef {object} Scope What an element inherits from its ancestors.
 * @property {Clip} clip
 * @property {Clip} absoluteClip
 * @property {string} cursor
 * @property {boolean} faded Under `opacity: 0`.
 * @property {boolean} inControl
 * @property {boolean} delegated An item of a list that has the listener.
 * @property {boolean} inert
 * @property {Element} [label]
 * @property {number} depth
 */

/** @type {(box: Box, clip: Clip) => Zone} */
const zoneOf = (box, { seen }) => (overlaps(box, seen) ? 0 : box.top < seen.top ? -1 : 1);

/** @type {(box: Box, across: number, down: number) => Box} */
const grown = ({ left, top, right, bottom }, across, down) => ({
  left: left - across,
  right: right + across,
  top: top - down,
  bottom: bottom + down,
});

/** @type {(element: Element, box: DOMRect) => Box} */
const withOverflow = (element, { left, top, right, bottom }) => ({
  left,
  top,
  right: Math.max(right, left + element.scrollWidth),
  bottom: Math.max(bottom, top + element.scrollHeight),
});

/** For an element with no area of its own. @type {(element: Element, box: DOMRect) => Box} */
const standInBox = (element, box) =>
  ((element.localName === "label" || roleOf(element)) && drawnBoxes(element)[0]) ||
  withOverflow(element, box);

/**
 * Narrows a long list to the children that can be in view, while samples show it runs downwards.
 * @type {(children: HTMLCollection, reach: Box) => [number, number]}
 */
function stretchInView(children, reach) {
  let [first, last] = [0, children.length - 1];
  while (last - first > LONG_LIST) {
    const samples = Array.from({ length: SAMPLES + 1 }, (_, step) => {
      const index = first + Math.round(((last - first) * step) / SAMPLES);
      return { index, box: children[index].getBoundingClientRect() };
    }).filter(({ box }) => box.height > 0);
    if (samples.some(({ box }, at) => at > 0 && box.top < samples[at - 1].box.top)) break;
    // One sample more on each side allows for taller neighbours in a grid's row.
    const from =
      samples[samples.findLastIndex(({ box }) => box.bottom < reach.top) - 1]?.index ?? first;
    const below = samples.findIndex(({ box }) => box.top > reach.bottom);
    const to = (below < 0 ? undefined : samples[below + 1]?.index) ?? last;
    if (from >= to || (from === first && to === last)) break;
    [first, last] = [from, to];
  }
  return [first, last];
}

/** @typedef {{readable: boolean, whole: boolean, keepsLines: boolean}} TextStyle `whole` is all in view. */

/** @type {(style: CSSStyleDeclaration, display: string, boxInView: boolean) => TextStyle} */
const textStyleOf = (style, display, boxInView) => ({
  readable: style.fontSize !== "0px",
  whole: boxInView && (display === "inline" || style.textIndent === "0px"),
  keepsLines: style.whiteSpaceCollapse !== "collapse",
});

export class Walk {
  /** @type {Part[]} */
  parts = [];
  /** Positioned boxes in view: only these can cover a control. @type {{layer: Element, box: Box}[]} */
  layers = [];
  /** Whether a wider margin would have read more. */
  more = false;
  /** Whether the page, or an area in view, can scroll. */
  scrolls = { up: canScroll(pageScroller(), -1), down: canScroll(pageScroller(), 1) };
  #range = document.createRange();
  #hovers;
  #margin;
  #frameClip;
  /** The children that lead to a lifted element in view. @type {Map<Element, Set<Element>>} */
  #leads = new Map();

  /** @param {Clip | null} clip The part of this frame that its parent shows. @param {number} margin */
  constructor(clip, margin) {
    const view = viewportBox();
    const seen = clip ? intersection(clip.seen, view) : view;
    this.#margin = margin;
    this.#frameClip = { seen, reach: grown(margin ? view : seen, 0, margin) };
    for (const element of liftedElements()) this.#leadTo(element);
    this.#hovers = hoverHosts();
    const flags = { faded: false, inControl: false, delegated: false, inert: false };
    const scope = {
      clip: this.#frameClip,
      absoluteClip: this.#frameClip,
      cursor: "auto",
      depth: 0,
      ...flags,
    };
    if (document.documentElement) this.#element(document.documentElement, scope, true);
  }

  /** @param {Element} element */
  #leadTo(element) {
    if (!overlaps(withOverflow(element, element.getBoundingClientRect()), this.#frameClip.reach))
      return;
    for (let child = element, parent; (parent = parentOf(child)); child = parent) {
      const known = this.#leads.get(parent);
      this.#leads.set(parent, (known ?? new Set()).add(child));
      if (known) break;
    }
  }

  /** @param {Element} element @param {Scope} outer @param {boolean} wanted Visited wherever it lies. */
  #element(element, outer, wanted) {
    const tag = element.localName;
    if (UNDRAWN.has(tag) || tag === "area") return;
    if (outer.depth > MAX_DEPTH) return void this.parts.push({ text: TOO_DEEP, zone: 0 });
    if (tag === "br") return this.#separate("\n");
    const box = (editorAround(element) ?? element).getBoundingClientRect();
    const boxless = !box.width && (!box.height || tag === "label");
    if (!wanted && !boxless && !overlaps(box, outer.clip.reach) && tag !== "body") {
      if (!overlaps(withOverflow(element, box), outer.clip.reach))
        return this.#skip(box, outer.clip);
    }
    const style = getComputedStyle(element);
    const { display, position } = style;
    if (display === "none") return;
    let clip = position === "absolute" ? outer.absoluteClip : outer.clip;
    if (
      position === "fixed" ||
      (position === "absolute" && matches(element, ":modal, :popover-open"))
    ) {
      clip = this.#frameClip;
    }
    if (position === "absolute" && style.clip !== "auto" && !/[2-9]|1\d/.test(style.clip)) return;
    const inner =
      display === "inline" || display === "contents"
        ? clip
        : this.#clipInside(element, style, box, clip);
    const visible = style.visibility === "visible";
    /** @type {Scope} */
    const scope = {
      inControl: outer.inControl,
      clip: inner,
      absoluteClip:
        position !== "static" || (inner !== outer.absoluteClip && style.transform !== "none")
          ? inner
          : outer.absoluteClip,
      cursor: style.cursor,
      faded: outer.faded || style.opacity === "0",
      inert: outer.inert || element.hasAttribute("inert"),
      delegated: outer.delegated && /^t(body|head)$/.test(tag),
      label: tag === "label" ? element : outer.label,
      depth: outer.depth + 1,
    };
    const drawnBox = box.width > 1 && box.height > 1 ? box : standInBox(element, box);
    const drawn = visible && overlaps(drawnBox, clip.reach);
    const zone = zoneOf(drawnBox, clip);
    if (zone === 0) suspectHost(element, box);
    if (drawn && zone === 0 && position !== "static" && position !== "relative") {
      this.layers.push({ layer: element, box });
    }

    const gap =
      display === "table-cell"
        ? "\t"
        : /^(inline|contents|ruby)$/.test(display)
          ? ""
          : display.startsWith("inline")
            ? " "
            : "\n";
    this.#separate(gap);
    const start = this.parts.length;
    const shownBox = intersection(drawnBox, zone ? clip.reach : clip.seen);
    const offer =
      drawn && !scope.inert ? this.#offer(element, style, shownBox, zone, outer, scope) : null;
    if (/^(iframe|frame|object|embed)$/.test(tag)) {
      const frame = /** @type {HTMLElement} */ (element);
      if (drawn && !scope.inert) this.parts.push({ frame, clip, zone });
    } else if (tag === "img") {
      if (drawn && !scope.inert) this.#offerRegions(element, clip);
      const alt = element.getAttribute("alt");
      if (alt && drawn && !scope.faded)
        this.parts.push({ text: ` ${alt} `, zone, label: scope.label });
    } else if (
      !OPAQUE.test(tag) &&
      style.contentVisibility !== "hidden" &&
      !(offer && isEditor(element))
    ) {
      const leads = this.#leads.get(element);
      /** @type {TextStyle | undefined} */
      let textStyle;
      for (const node of this.#children(element, inner.reach)) {
        if (node instanceof Element) this.#element(node, scope, !!leads?.has(node));
        else if (visible && !scope.faded && node instanceof Text) {
          textStyle ??= textStyleOf(
            style,
            display,
            drawn && inner === clip && within(box, inner.seen),
          );
          if (textStyle.readable) this.#text(node, scope, textStyle.whole, textStyle.keepsLines);
        }
      }
    }
    if (drawn && !scope.inert) this.#offerAside(element, box, clip, zone, start);
    if (offer) offer.end = this.parts.length;
    this.#separate(gap);
  }

  /** @param {Box} box @param {Clip} clip */
  #skip(box, { reach }) {
    this.more ||= areaOf(reach) > 0 && (box.top >= reach.bottom - 1 || box.bottom <= reach.top + 1);
  }

  /** @type {(element: Element, style: CSSStyleDeclaration, box: DOMRect, clip: Clip) => Clip} */
  #clipInside(element, style, box, clip) {
    if (style.overflow === "visible") return clip;
    if (!box.height && element.firstElementChild && editorAround(element.firstElementChild))
      return clip;
    // The root's overflow belongs to the viewport, and so does the body's unless the root has one.
    const root = document.documentElement;
    if (
      element === root ||
      (element === document.body && getComputedStyle(root).overflow === "visible")
    ) {
      return clip;
    }
    const [left, right] =
      style.overflowX === "visible" ? [-Infinity, Infinity] : [box.left, box.right];
    const [top, bottom] =
      style.overflowY === "visible" ? [-Infinity, Infinity] : [box.top, box.bottom];
    const edges = { left, top, right, bottom };
    const reach = intersection(clip.reach, edges);
    const scrolls = /auto|scroll/.test(style.overflowY) && areaOf(reach) > 1;
    if (overlaps(edges, clip.seen)) {
      this.scrolls.up ||= canScroll(element, -1);
      this.scrolls.down ||= canScroll(element, 1);
    }
    const sideways = /auto|scroll/.test(style.overflowX) && areaOf(reach) > 1 ? this.#margin : 0;
    return {
      seen: intersection(clip.seen, edges),
      reach: grown(reach, sideways, scrolls ? this.#margin : 0),
    };
  }

  /** @type {(element: Element, style: CSSStyleDeclaration, box: Box, zone: Zone, outer: Scope, scope: Scope) => ControlPart | null} */
  #offer(element, style, box, zone, outer, scope) {
    const labelled = element instanceof HTMLLabelElement ? element.control : null;
    const control = labelled && labelStandsIn(labelled) ? labelled : element;
    const role = roleOf(control);
    if (scope.faded && style.pointerEvents === "none") return null;
    // Custom lists keep an unseen field for the browser's validation.
    if (scope.faded && role === "textbox" && element.ariaHidden === "true") return null;
    // A code editor keeps an idle one beside its edit context.
    if (element.localName === "textarea" && element.matches("[readonly][aria-hidden=true]"))
      return null;
    if (control === element && element instanceof HTMLInputElement) {
      if (labelStandsIn(element) && element.labels?.length) return null;
    }
    if (!role) {
      if (outer.inControl || element === document.body || element === document.documentElement)
        return null;
      const evidence = pointerEvidence(element, scope.cursor, outer.cursor, this.#hovers);
      const servesItems =
        evidence === "listener" ||
        (evidence === "look" && /^(table|tbody|ul|ol)$/.test(element.localName));
      if ((servesItems && isList(element)) || ((evidence || outer.delegated) && isPicker(element)))
        scope.delegated = true;
      if (scope.delegated || !(evidence || outer.delegated) || style.pointerEvents === "none")
        return null;
      if (
        areaOf(box) > (innerWidth * innerHeight) / 2 &&
        evidence !== "look" &&
        !OPAQUE.test(element.localName)
      ) {
        return null;
      }
    }
    // A tree's item holds its subtree, and a closed combobox may hold its list.
    scope.inControl = !!role && role !== "treeitem" && role !== "combobox";
    const surface = editorAround(element) ?? element;
    const part = { control, surface, role, box, zone, end: 0, dropped: false };
    this.parts.push(part);
    return part;
  }

  /**
   * The buttons of a row that are out of sight. Left out, the row itself would be taken for them.
   * @type {(row: Element, box: DOMRect, clip: Clip, zone: Zone, start: number) => void}
   */
  #offerAside(row, box, clip, zone, start) {
    const overhangs = box.right > clip.seen.right + 1 || box.left < clip.seen.left - 1;
    if (
      (!overhangs && !this.#hovers) ||
      !matches(row, ROWS) ||
      row.closest("nav, [role=menu], [role=menubar]")
    )
      return;
    const controls = [
      ...row
        .querySelectorAll(ROW_CONTROLS)
        .values()
        .take(4 * MAX_ROW_CONTROLS),
    ];
    const offered = new Set(
      this.parts.slice(start).map((part) => "control" in part && part.control),
    );
    const isBeside = (/** @type {Element} */ control) => {
      const { left, right } = control.getBoundingClientRect();
      return (
        overhangs &&
        isShown(control) &&
        (left >= clip.seen.right - 1 || right <= clip.seen.left + 1)
      );
    };
    const aside = controls.filter(
      (each) =>
        !offered.has(each) && each.closest(ROWS) === row && (isBeside(each) || hoverHostOf(each)),
    );
    for (const control of aside.slice(0, MAX_ROW_CONTROLS)) {
      const [role, end] = [roleOf(control), this.parts.length + 1];
      this.parts.push({
        control,
        surface: control,
        role,
        box,
        zone,
        end,
        dropped: false,
        aside: true,
      });
    }
  }

  /** The links of an image map. @type {(image: Element, clip: Clip) => void} */
  #offerRegions(image, clip) {
    const name = image.getAttribute("usemap")?.slice(1);
    for (const area of name
      ? document.querySelectorAll(`map[name="${CSS.escape(name)}"] area[href]`)
      : []) {
      const [box] = drawnBoxes(area);
      if (!box || !overlaps(box, clip.reach)) continue;
      const end = this.parts.length + 1;
      this.parts.push({
        control: area,
        surface: area,
        role: "link",
        box,
        zone: zoneOf(box, clip),
        end,
        dropped: false,
      });
    }
  }

  /** @type {(element: Element, reach: Box) => Iterable<Node>} */
  #children(element, reach) {
    const shadow = shadowOf(element);
    if (shadow) watchRoot(shadow);
    if (element instanceof HTMLDetailsElement && !element.open)
      return element.querySelectorAll(":scope > summary");
    const parent = shadow ?? element;
    if (!parent.firstElementChild || element instanceof HTMLSlotElement) return childrenOf(element);
    const { children } = parent;
    if (!(children instanceof HTMLCollection) || children.length <= LONG_LIST)
      return childrenOf(element);
    const [first, last] = stretchInView(children, reach);
    const from = first ? children[first] : parent.firstChild;
    const stop = children[last + 1] ?? null;
    /** @type {Node[]} */
    const nodes = [];
    for (let node = from; node && node !== stop; node = node.nextSibling) nodes.push(node);
    const ends = Array.from(
      { length: 2 * ENDS },
      (_, at) => children[at < ENDS ? at : children.length - 2 * ENDS + at],
    );
    const strays = [
      ...new Set([...ends, ...(this.#leads.get(element) ?? [])]).difference(new Set(nodes)),
    ];
    const leading = strays.filter(
      (stray) => stray.compareDocumentPosition(nodes[0]) & Node.DOCUMENT_POSITION_FOLLOWING,
    );
    return [...leading, ...nodes, ...strays.filter((stray) => !leading.includes(stray))];
  }

  /** @type {(node: Text, scope: Scope, whole: boolean, keepsLines: boolean) => void} */
  #text(node, { clip, label }, whole, keepsLines) {
    let text = node.data;
    if (!text.trim()) return this.#separate(keepsLines && text.includes("\n") ? "\n" : " ");
    /** @type {Zone} */
    let zone = 0;
    if (!whole) {
      this.#range.selectNodeContents(node);
      const box = this.#range.getBoundingClientRect();
      if (!overlaps(box, clip.reach)) return this.#skip(box, clip);
      zone = zoneOf(box, clip);
      if (text.length > LONG_TEXT && !within(box, clip.reach)) {
        const start = this.#offsetWhere(node, (line) => line.bottom > clip.reach.top);
        const end = this.#offsetWhere(node, (line) => line.top >= clip.reach.bottom);
        this.more = true;
        text = `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
      }
    }
    this.parts.push({ text: text.replace(keepsLines ? /[^\S\n]+/g : /\s+/g, " "), zone, label });
  }

  /** The first offset whose line is `reached`. @type {(node: Text, reached: (line: Box) => boolean) => number} */
  #offsetWhere(node, reached) {
    let [low, high] = [0, node.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      this.#range.setStart(node, middle);
      this.#range.setEnd(node, Math.min(middle + 40, node.length));
      const line = this.#range.getClientRects()[0];
      if (line && reached(line)) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** @param {string} gap */
  #separate(gap) {
    if (gap) this.parts.push({ text: gap, zone: 0 });
  }
}
