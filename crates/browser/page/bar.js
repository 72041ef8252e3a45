// The recorder's bar. It is in a closed root and heeds only real input, so the site cannot drive it.

const STYLE = `
  :host { all: initial !important; position: fixed !important; inset: auto auto 8px 50% !important; translate: -50% !important; z-index: 2147483647 !important }
  :host(.moved) { inset: 8px auto auto 50% !important }
  div { display: flex; gap: 6px; align-items: center; padding: 6px 10px; border-radius: 8px; background: #1c2026; color: #fff; font: 13px system-ui; box-shadow: 0 2px 10px #0006 }
  button { padding: 4px 10px; border: 1px solid #6b7480; border-radius: 6px; background: none; color: inherit; font: inherit; white-space: nowrap; cursor: pointer }
  button:hover, [aria-pressed=true] { background: #0b6bcb }
  :focus-visible { outline: 2px solid #fff }`;
/** @type {Record<string, string>} */
const STATES = {
  recording: "Recording (F2)",
  paused: "Paused",
  expect: "Click or select what must be there",
  remember: "Click or select the value to keep",
};
const BUTTONS = {
  paused: "Pause",
  expect: "Expect",
  remember: "Remember",
  move: "Move",
  off: "Finish",
};

/** @type {HTMLElement | undefined} */
let host;
/** @type {ShadowRoot} */
let root;
let shown = "off";

/** @param {Element} element */
export const isTheBar = (element) => element === host;
/** @param {Event} event */
export const isOfTheBar = (event) => event.target === host;

/** A modal dialog makes all else inert, and a page may draw its document anew. */
function keepInSight() {
  const parent = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement;
  if (shown === "off") return host?.remove();
  if (!host || !parent || (host.parentElement === parent && host.matches(":popover-open"))) return;
  host.popover = "manual";
  parent.append(host);
  host.showPopover();
}

/** @param {(message: object) => void} tell */
function build(tell) {
  const own = (host = document.createElement("div"));
  root = own.attachShadow({ mode: "closed" });
  root.adoptedStyleSheets = [new CSSStyleSheet()];
  root.adoptedStyleSheets[0].replaceSync(STYLE);
  const bar = Object.assign(document.createElement("div"), {
    role: "toolbar",
    ariaLabel: "Recorder",
  });
  root.appendChild(bar).append(Object.assign(document.createElement("span"), { role: "status" }));
  /** @type {Element | null} */
  let focused = null;
  for (const [name, textContent] of Object.entries(BUTTONS))
    bar
      .appendChild(Object.assign(document.createElement("button"), { name, textContent }))
      .addEventListener("click", (event) => {
        if (!event.isTrusted) return;
        if (name === "move") return void own.classList.toggle("moved");
        tell({ mode: name === shown ? "recording" : name });
        if (focused instanceof HTMLElement) focused.focus();
        if (root.activeElement instanceof HTMLElement) root.activeElement.blur();
        focused = null;
      });
  // The page keeps its focus, its selection and its open menus.
  own.addEventListener("mousedown", (event) => event.preventDefault());
  for (const type of ["pointerdown", "mousedown", "mouseup", "click", "keydown", "keyup"])
    own.addEventListener(type, (event) => event.stopPropagation());
  addEventListener(
    "keydown",
    (event) => {
      if (!event.isTrusted || event.key !== "F2" || shown === "off") return;
      focused = document.activeElement;
      root.querySelector("button")?.focus();
    },
    true,
  );
  setInterval(keepInSight, 200);
}

/** @type {(mode: string, notice: string, tell: (message: object) => void) => void} */
export function drawBar(mode, notice, tell) {
  shown = mode;
  if (!host && mode !== "off") build(tell);
  if (!host) return;
  /** @type {Element} */ (root.querySelector("span")).textContent = notice || STATES[mode];
  for (const button of [...root.querySelectorAll("button")].slice(0, 3))
    button.ariaPressed = String(button.name === mode);
  keepInSight();
}
