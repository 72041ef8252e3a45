// What the Rust side may call in each frame's isolated world.

import { aim, aimThrough, cancelPress, centreOf, checkPress, isInView, lowerGuard } from "./aim.js";
import {
  beforeOpening,
  findOption,
  searchFieldOf,
  addOption,
  selectOption,
  showsChoice,
} from "./choices.js";
import { coverTexts, inspectFocus, listTexts, noteRestless, uncoverTexts } from "./conceal.js";
import { identify } from "./describe.js";
import { focusedElement, nextFrame, NotYet, Refusal } from "./dom.js";
import { readEffect, watchEffect } from "./effect.js";
import { guardSubmit, readEntries, releaseSubmit } from "./entries.js";
import {
  beginTyping,
  cellText,
  inspectExpandable,
  restoreField,
  focusBox,
  focusedField,
  heardChange,
  insertHere,
  inspectField,
  inspectToggle,
  selectLeftover,
  setPicked,
  stagedValue,
  typedValue,
} from "./fields.js";
import { acceptsDrop, inspectUpload, makeProbe, probedSizes, watchDrag } from "./files.js";
import { formFields } from "./forms.js";
import { elementOf, nodeOf, touch } from "./identity.js";
import { findRows, readList, surveyLists, wayBack, wayOn } from "./lists.js";
import { drawMarks, eraseMarks } from "./marks.js";
import { attributesOf, listMatches, markupOf, selectorFor, tableRows } from "./markup.js";
import { nameOf } from "./names.js";
import { observe, stateOf } from "./observe.js";
import { chooseOpened, openOptions, selectedText } from "./person.js";
import { outline } from "./outline.js";
import { hasHeard, heardFile, setMode, startRecording } from "./recorder.js";
import { roleOf } from "./roles.js";
import { scrape } from "./scrape.js";
import {
  findScroller,
  heededWheel,
  isFrame,
  reveal,
  scrollArea,
  scrollerFor,
  scrollSideways,
  wheelSpot,
} from "./scroll.js";
import { frameKeys, locate } from "./selectors.js";
import { focusSegment, readSegments } from "./segments.js";
import { awaitSaving, beginAction, maySendLater, settle } from "./settle.js";
import { readStorage, writeStorage } from "./storage.js";
import { inspectSlider } from "./sliders.js";
import { adoptRoot, suspectAll, takeSuspects } from "./shadows.js";
import { readText } from "./values.js";

/** An element as it is now, to compare with how it was observed. @param {number} key */
function glance(key) {
  const element = elementOf(key);
  return { name: nameOf(element, roleOf(element)), ...stateOf(element) };
}

/** @param {number} key */
function focus(key) {
  const element = nodeOf(key);
  // A widget that has moved the focus on, as code boxes do, knows better where keys should go.
  if (element instanceof HTMLElement && focusedElement() === document.body) element.focus();
}

/** The document keeps a policy after its element has gone. @param {string} policy */
function restrict(policy) {
  const meta = Object.assign(document.createElement("meta"), {
    httpEquiv: "Content-Security-Policy",
    content: policy,
  });
  const head = document.head ?? document.createElement("head");
  const isNew = !head.isConnected;
  if (isNew) document.documentElement?.append(head);
  head.append(meta);
  (isNew ? head : meta).remove();
}

/** @type {Record<string, (...values: any[]) => unknown>} */
const CALLS = {
  acceptsDrop,
  addOption,
  aim,
  aimThrough,
  attributesOf,
  awaitSaving,
  maySendLater,
  beforeOpening,
  beginAction,
  beginTyping,
  cancelPress,
  cellText,
  centreOf,
  checkPress,
  chooseOpened,
  coverTexts,
  drawMarks,
  eraseMarks,
  findOption,
  findRows,
  findScroller,
  focus,
  focusBox,
  focusedField,
  focusSegment,
  formFields,
  frameKeys,
  glance,
  guardSubmit,
  hasHeard,
  heardChange,
  heededWheel,
  identify,
  insertHere,
  inspectExpandable,
  inspectField,
  inspectSlider,
  inspectToggle,
  inspectUpload,
  isFrame,
  isInView,
  listMatches,
  listTexts,
  locate,
  markupOf,
  nextFrame,
  observe,
  openOptions,
  outline,
  readEffect,
  readEntries,
  readList,
  readSegments,
  readText,
  releaseSubmit,
  restoreField,
  reveal,
  scrape,
  scrollArea,
  scrollerFor,
  scrollSideways,
  searchFieldOf,
  selectedText,
  selectLeftover,
  selectOption,
  selectorFor,
  setMode,
  setPicked,
  settle,
  showsChoice,
  stagedValue,
  startRecording,
  surveyLists,
  suspectAll,
  tableRows,
  touch,
  typedValue,
  uncoverTexts,
  inspectFocus,
  noteRestless,
  probedSizes,
  readStorage,
  restrict,
  writeStorage,
  watchDrag,
  watchEffect,
  wayBack,
  wayOn,
  wheelSpot,
  origin: () => (location.protocol === "file:" ? "file://" : origin),
  lowerGuard: () => void lowerGuard(),
};

/** A lone surrogate is not valid in the JSON that the Rust side reads. @param {string} json */
const wellFormed = (json) =>
  json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) =>
    escape.length > 2 ? "\ufffd" : escape,
  );

export const engine = {
  /** One JSON string crosses the protocol much faster than an object. @param {string} name @param {unknown[]} values */
  async call(name, values) {
    try {
      return wellFormed(JSON.stringify({ ok: (await CALLS[name](...values)) ?? null }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const refusal = {
        kind: error.kind,
        message: error.message,
        retryable: error instanceof NotYet,
      };
      return wellFormed(JSON.stringify({ refused: refusal }));
    }
  },
  // These take or return nodes, which JSON cannot carry.
  adoptRoot,
  heardFile,
  makeProbe,
  nodeOf,
  takeSuspects,
};
