// The person's mouse and keyboard during a take-over, and what a picture of the page cannot show.

import { ask, byId, complain, drawButtons, make, report } from "./common.js";

/** @typedef {{tabs: string[], current: number, question: [string, string] | null, wants_a_file: boolean}} Standing */

export const picture = /** @type {HTMLImageElement} */ (byId("picture"));
const keys = /** @type {HTMLTextAreaElement} */ (byId("keys"));
const address = /** @type {HTMLInputElement} */ (byId("address"));
const [options, question] = [byId("options"), byId("question")];
const reply = /** @type {HTMLInputElement} */ (question.querySelector("input"));

/** The session that this window has control of. @type {string | undefined} */
let held;
/** Input goes one request at a time, so that it keeps its order. @type {object[]} */
const unsent = [];
let sending = Promise.resolve();

export const hasControl = () => held !== undefined;

/** Ends when all input has arrived. */
export const sent = () => sending;

/** @type {(session: string | undefined, standing?: Standing) => void} */
export function drawControls(session, standing) {
  held = session;
  picture.classList.toggle("taken", hasControl());
  keys.hidden = byId("back").hidden = address.readOnly = !held;
  options.hidden ||= !held;
  byId("toolbar").hidden = !standing;
  if (document.activeElement !== address) address.value = standing?.tabs[standing.current] ?? "";
  const tabs = standing && standing.tabs.length > 1 ? standing.tabs : [];
  drawButtons(
    "tabs",
    tabs.map((url, tab_index) => ({
      key: String(tab_index),
      label: url.replace(/^https?:\/\//, ""),
      isCurrent: tab_index === standing?.current,
      press: () =>
        held
          ? send({ action: { type: "switch_tab", tab_index } })
          : complain("Take over to switch tabs."),
    })),
  );
  const [kind, text = ""] = (held && standing?.question) || [];
  const isNew = kind && question.hidden;
  question.hidden = !kind;
  reply.hidden = kind !== "prompt";
  question.children[0].textContent =
    kind === "beforeunload" ? "Leave this page?" : `The page says: ${text}`;
  if (isNew)
    /** @type {HTMLElement} */ (question.querySelector("input:not([hidden]), button")).focus();
}

/** @param {object} input */
function send(input) {
  if (!held || unsent.push(input) > 1) return;
  const path = `sessions/${held}/input`;
  sending = sending
    .then(async () => {
      for (const feedback of await (await ask(path, unsent.splice(0))).json()) {
        if (feedback.options) offer(feedback.options);
        if (feedback.copied) await navigator.clipboard.writeText(feedback.copied);
      }
    })
    .catch((error) => report("That did not reach the page", error));
}

/** @param {[string, boolean][]} labels */
function offer(labels) {
  options.replaceChildren(
    ...labels.map(([label, disabled], index) =>
      Object.assign(make("button", label || "\u00a0"), {
        disabled,
        onclick() {
          send({ type: "choose", index });
          closeOptions();
        },
      }),
    ),
  );
  options.hidden = false;
  /** @type {HTMLElement | null} */ (options.querySelector(":enabled"))?.focus();
}

function closeOptions() {
  options.hidden = true;
  keys.focus({ preventScroll: true });
}

// `naturalWidth` is 0 while the next picture loads.
let pageWidth = 0;
picture.addEventListener("load", () => (pageWidth = picture.naturalWidth));

/** @type {(name: "mousemove" | "mousedown" | "mouseup" | "wheel", more: (event: any) => object) => void} */
function forward(name, more) {
  picture.addEventListener(name, (event) => {
    if (!held) return;
    event.preventDefault();
    const { offsetX, offsetY, button, buttons, detail } = event;
    const scale = pageWidth / picture.clientWidth;
    send({
      x: offsetX * scale,
      y: offsetY * scale,
      button,
      buttons,
      count: Math.min(detail, 3),
      ...more(event),
    });
  });
}

forward("mousemove", () => ({ type: "move" }));
forward("mouseup", () => ({ type: "release" }));
forward("wheel", ({ deltaX, deltaY }) => ({ type: "wheel", across: deltaX, down: deltaY }));
forward("mousedown", ({ offsetX, offsetY }) => {
  closeOptions();
  complain("");
  // An input method shows its window at the field that has the focus.
  const left = Math.min(picture.offsetLeft + offsetX, byId("stage").clientWidth / 2);
  for (const { style } of [options, keys])
    Object.assign(style, { left: `${left}px`, top: `${offsetY}px` });
  return { type: "press" };
});
picture.addEventListener("contextmenu", (event) => held && event.preventDefault());
options.addEventListener("keydown", ({ key }) => key === "Escape" && closeOptions());

keys.addEventListener("keydown", (event) => {
  const { key, shiftKey } = event;
  const isChord = (event.ctrlKey || event.metaKey) && !event.altKey;
  const pastes = (isChord && key.toLowerCase() === "v") || (shiftKey && key === "Insert");
  const isText = [...key].length === 1 && !isChord;
  const isNoKey = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/.test(
    key,
  );
  // Text of any kind comes as input to the field.
  if (pastes || isText || isNoKey || event.isComposing) return;
  event.preventDefault();
  if (key === "F2") return byId("take").focus();
  if (event.altKey && key === "ArrowLeft") return send({ action: { type: "go_back" } });
  if (isChord && /^(c|x|Insert)$/.test(key)) send({ type: "copy" });
  send({
    type: "key",
    key: [isChord && "Control", shiftKey && "Shift", key].filter(Boolean).join("+"),
  });
});
for (const type of ["input", "compositionend"])
  keys.addEventListener(type, (event) => {
    if (/** @type {InputEvent} */ (event).isComposing || !keys.value) return;
    send({ type: "text", text: keys.value });
    keys.value = "";
  });

byId("back").addEventListener("click", () => send({ action: { type: "go_back" } }));
byId("toolbar").addEventListener("submit", (event) => {
  event.preventDefault();
  send({ action: { type: "goto", url: address.value } });
  closeOptions();
});
question.addEventListener("submit", (event) => {
  event.preventDefault();
  const answer = { accepts: event.submitter?.getAttribute("name") !== "no", text: reply.value };
  // Past the queue, in which input may be waiting for the page.
  ask(`sessions/${held}/input`, [answer]).catch((error) =>
    report("That did not reach the page", error),
  );
  reply.value = "";
  closeOptions();
});
