// Waits for what an action started in this document.

import { lowerGuard } from "./aim.js";
import { changeCount, knownRoots } from "./changes.js";
import { askPage, matches, nextFrame } from "./dom.js";
import { purposeOfPress } from "./entries.js";
import { nodeOf } from "./identity.js";
import { SUBMITS } from "./submission.js";

const LONGEST_ANIMATION_MS = 1500;
// Images and fonts hold up `load` but seldom change what can be done, so they get only this long.
const LOAD_GRACE_MS = 1000;
// A ticker changes the document in every frame, so changes alone hold the wait only briefly.
const MAX_CHANGED_FRAMES = 3;
// A smooth scroll takes nearly this many frames to move its first pixel.
const STILL_FRAMES = 5;
const PAINT_ONLY =
  /color|shadow|outline|background|fill|stroke|filter|decoration|^(offset|computedOffset|easing|composite)$/i;

/** @type {WeakSet<Animation>} */
let earlierAnimations = new WeakSet();
let changesSeen = 0;
let acted = false;
let downloadAsked = false;
let followedAnchor = false;
let stillFrames = 0;

globalThis.navigation?.addEventListener("navigate", (event) => {
  // A link with `download` starts no navigation that the protocol would report.
  downloadAsked ||= event.downloadRequest !== null;
  const { url, sameDocument } = event.destination;
  followedAnchor ||= sameDocument && url.includes("#");
});

const noteScroll = () => (stillFrames = 0);

function mayBeScrolling() {
  if (!acted || !(followedAnchor || askPage("scrolled"))) return false;
  for (const root of knownRoots()) root.addEventListener("scroll", noteScroll, true);
  return stillFrames++ < STILL_FRAMES;
}

const animations = () => knownRoots().flatMap((root) => root.getAnimations());

/** Whatever the page starts from now on is the action's doing. */
export function beginAction() {
  askPage("begin");
  acted = true;
  downloadAsked = followedAnchor = false;
  stillFrames = 0;
  earlierAnimations = new WeakSet(animations());
  changesSeen = changeCount();
}

/** @param {Animation} animation */
function isUnderway(animation) {
  const { effect, playState, timeline } = animation;
  if (earlierAnimations.has(animation) || playState !== "running" || timeline !== document.timeline)
    return false;
  if (
    !(effect instanceof KeyframeEffect) ||
    Number(effect.getComputedTiming().endTime) > LONGEST_ANIMATION_MS
  )
    return false;
  return effect
    .getKeyframes()
    .some((frame) => Object.keys(frame).some((property) => !PAINT_ONLY.test(property)));
}

function isLoading() {
  if (acted || document.readyState === "complete") return false;
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  const parsed = timing?.domContentLoadedEventEnd;
  return !parsed || performance.now() - parsed < LOAD_GRACE_MS;
}

/** A page may keep a part of itself hidden until a picture in it has arrived. */
const awaitsPicture = () =>
  [...document.images].some(
    (image) =>
      !image.complete &&
      image.loading !== "lazy" &&
      !image.checkVisibility() &&
      askPage("load", image),
  );

/** A holding page has a short refresh, or nothing to use and a timer that is about to end. */
function isAboutToMoveOn() {
  if (acted || window !== top) return false;
  const refresh = document.head
    ?.querySelector("meta[http-equiv=refresh i]")
    ?.getAttribute("content");
  if (/^\s*[0-2]\s*[;,]\s*\S/.test(refresh ?? "")) return true;
  return (
    askPage("due") && !document.querySelector("a[href], button, input, select, textarea, iframe")
  );
}

/** Observers, a resized frame and a scroll's listeners react to a change only after the next frame. */
const heedsLayout = () =>
  askPage("layout") || askPage("scrolled") || window.length > 0 || window !== top;

/** Lets the tasks that are already queued run. */
const nextTask = () => new Promise((resolve) => setTimeout(resolve));

/** Returns whether the page asked for a download. @param {number} milliseconds The longest wait. */
export async function settle(milliseconds) {
  lowerGuard();
  const start = performance.now();
  const end = start + milliseconds;
  let changedFrames = 0;
  await nextTask();
  while (performance.now() < end) {
    const changed = changesSeen !== (changesSeen = changeCount());
    if (isLoading()) await new Promise((resolve) => setTimeout(resolve, 4));
    else if (askPage("busy") || animations().some(isUnderway) || isAboutToMoveOn())
      await nextFrame();
    else if (performance.now() < start + LONGEST_ANIMATION_MS && mayBeScrolling())
      await nextFrame();
    else if (!acted && performance.now() < start + LOAD_GRACE_MS && awaitsPicture())
      await nextFrame();
    else if (acted && changed && heedsLayout() && changedFrames++ < MAX_CHANGED_FRAMES)
      await nextFrame();
    else break;
    await nextTask();
  }
  return downloadAsked;
}

/**
 * Waits for the timers that typing has set, since an editor often saves a moment after the last key.
 * A page that asks before it is left may be left by any button. Says whether it waited.
 * @type {(key: number | null, milliseconds: number) => Promise<boolean>}
 */
export async function awaitSaving(key, milliseconds) {
  if (!askPage("saving")) return false;
  const control = key === null ? null : nodeOf(key);
  const purpose = control ? purposeOfPress(control) : "leave";
  const submits = !!control && matches(control, SUBMITS) && !!control.closest("form");
  const mayLeave = purpose !== "pass" && purpose !== "edit" && !submits && askPage("unload");
  if (purpose !== "leave" && !mayLeave) return false;
  const end = performance.now() + milliseconds;
  while (askPage("saving") && performance.now() < end) await nextFrame();
  return true;
}

/** Whether the action has a slow timer running. What that sends is from now on the action's own. */
export const maySendLater = () => askPage("typed") && askPage("saving");
