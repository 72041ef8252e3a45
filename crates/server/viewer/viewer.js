// Whatever comes from a page or a model is shown with `textContent`, and never as HTML.

/**
 * @typedef {{title: string, lines: string[], error: string | null, seconds: number, cost: number | null, tokens: number}} Entry
 * @typedef {{agent_id: string, session_id: string, task: string, created_at: string, success: boolean | null, answer: string | null}} Run
 * @typedef {{kind: "sessions" | "runs", id: string}} Choice
 */

const POLL_MS = 400;
const token = new URLSearchParams(location.search).get("token") ?? "";
const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const picture = /** @type {HTMLImageElement} */ (byId("picture"));
const pause = (/** @type {number} */ ms) => new Promise((resume) => setTimeout(resume, ms));

/** @type {Choice | undefined} */
let chosen;
/** @type {Entry[]} */
let entries = [];
/** @type {"running" | "paused" | null} */
let agent = null;
let isTakenOver = false;
let listed = "";

/** @type {(path: string, body?: unknown) => Promise<Response>} */
async function ask(path, body) {
  const url = `/viewer/${path}${path.includes("?") ? "&" : "?"}token=${encodeURIComponent(token)}`;
  const sent = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(url, body === undefined ? {} : sent);
  if (!response.ok) throw new Error((await response.json()).message);
  return response;
}

/** @type {(tag: string, text: string, className?: string) => HTMLElement} */
const make = (tag, textContent, className = "") =>
  Object.assign(document.createElement(tag), { textContent, className });

/** @param {Choice} choice */
function choose(choice) {
  [chosen, entries, agent] = [choice, [], null];
  takeOver(false);
  byId("steps").replaceChildren();
  byId("totals").textContent = "";
  picture.hidden = true;
}

/** @type {(choice: Choice, label: string, since: string, tone: string) => HTMLElement} */
function listItem(choice, label, since, tone) {
  const button = make("button", label, tone);
  button.append(make("small", new Date(since).toLocaleString()));
  button.ariaCurrent = String(chosen?.id === choice.id);
  button.addEventListener("click", () => choose(choice));
  const item = make("li", "");
  item.append(button);
  return item;
}

/** @param {Run} run */
const toneOf = (run) => (run.success === null ? "" : run.success ? "good" : "bad");

/** @param {Entry[]} some */
function figures(some) {
  const sum = (/** @type {"seconds" | "tokens" | "cost"} */ name) =>
    some.reduce((total, each) => total + (each[name] ?? 0), 0);
  // A cost that is not known is left out, and never shown as zero.
  const isPriced = some.every((each) => !each.tokens || each.cost !== null);
  const tokens = sum("tokens")
    ? [
        `${sum("tokens").toLocaleString()} tokens`,
        ...(isPriced ? [`$${sum("cost").toFixed(4)}`] : []),
      ]
    : [];
  return [`${sum("seconds").toFixed(1)} s`, ...tokens].join(" · ");
}

/** @param {Entry} entry */
function addStep(entry) {
  entries.push(entry);
  const item = make("li", "");
  item.append(
    make("b", entry.title),
    make("small", figures([entry])),
    ...entry.lines.map((line) => make("code", line)),
  );
  if (entry.error) item.append(make("code", entry.error, "bad"));
  byId("steps").append(item);
  item.scrollIntoView({ block: "nearest" });
  byId("totals").textContent = figures(entries);
}

/** @type {(text: string, tone: string) => void} */
const showState = (textContent, className) =>
  void Object.assign(byId("state"), { textContent, className });

async function refresh() {
  /** @type {{sessions: {session_id: string, created_at: string}[], runs: Run[]}} */
  const { sessions, runs } = await (await ask("overview")).json();
  const isOpen =
    chosen?.kind === "sessions" && sessions.some((each) => each.session_id === chosen?.id);
  const run = runs.find((each) => each.agent_id === chosen?.id || each.session_id === chosen?.id);
  if (!chosen && sessions.length) choose({ kind: "sessions", id: sessions[0].session_id });
  else if (!isOpen && chosen?.kind !== "runs" && runs.length)
    choose({ kind: "runs", id: (run ?? runs[0]).agent_id });
  // A list that is drawn anew would lose a click that has begun on it.
  if (
    listed !== (listed = JSON.stringify([sessions.map((each) => each.session_id), runs, chosen]))
  ) {
    byId("sessions").replaceChildren(
      ...sessions.map((each) =>
        listItem(
          { kind: "sessions", id: each.session_id },
          `Session ${each.session_id.slice(0, 8)}`,
          each.created_at,
          "",
        ),
      ),
    );
    byId("runs").replaceChildren(
      ...runs.map((each) =>
        listItem({ kind: "runs", id: each.agent_id }, each.task, each.created_at, toneOf(each)),
      ),
    );
  }
  Object.assign(byId("answer"), {
    hidden: !run?.answer,
    textContent: run?.answer,
    className: run && toneOf(run),
  });
  const asked = chosen;
  if (asked && (isOpen || asked.kind === "runs")) {
    const news = await (await ask(`${asked.kind}/${asked.id}?known=${entries.length}`)).json();
    if (asked !== chosen) return;
    news.entries.forEach(addStep);
    agent = news.agent ?? null;
    byId("address").textContent = news.url ?? run?.task;
  }
  if (isTakenOver) showState("You have control", "");
  else if (isOpen)
    showState(
      { running: "Running", paused: "Paused", idle: "Live" }[agent ?? "idle"],
      agent === "paused" ? "still" : "good",
    );
  else if (run)
    showState(run.success === null ? "Running" : run.success ? "Succeeded" : "Failed", toneOf(run));
  else showState(chosen ? "Closed" : "Waiting", "still");
  byId("notice").textContent = isOpen
    ? ""
    : chosen
      ? "Only an open session has a picture."
      : "Start a session, and it shows here.";
  byId("pause").textContent = agent === "paused" ? "Resume" : "Pause";
  byId("pause").hidden = !isOpen || !agent || isTakenOver;
  byId("stop").hidden = !isOpen || !agent;
  byId("take").hidden = !isOpen;
}

async function refreshPicture() {
  const asked = chosen;
  if (asked?.kind !== "sessions" || document.hidden) return;
  const image = await (await ask(`sessions/${asked.id}/picture`)).blob();
  if (asked !== chosen) return;
  URL.revokeObjectURL(picture.src);
  Object.assign(picture, { src: URL.createObjectURL(image), hidden: false });
}

/** @param {"pause" | "resume" | "stop"} command */
const steer = (command) => ask(`sessions/${chosen?.id}/steer`, command);

/** @param {boolean} wanted */
function takeOver(wanted) {
  isTakenOver = wanted;
  picture.classList.toggle("taken", wanted);
  byId("take").textContent = wanted ? "Hand back" : "Take over";
}

byId("pause").addEventListener("click", () => steer(agent === "paused" ? "resume" : "pause"));
byId("stop").addEventListener("click", () => steer("stop"));
byId("take").addEventListener("click", () => {
  takeOver(!isTakenOver);
  picture.focus();
  return steer(isTakenOver ? "pause" : "resume");
});

/** Input goes one request at a time, so that it keeps its order. @type {object[]} */
const unsent = [];
let sending = Promise.resolve();

/** @type {(event: Event, input: object) => void} */
function send(event, input) {
  if (!isTakenOver) return;
  event.preventDefault();
  if (unsent.push(input) > 1) return;
  const path = `sessions/${chosen?.id}/input`;
  sending = sending
    .then(() => ask(path, unsent.splice(0)))
    .then(
      () => {},
      () => {},
    );
}

// `naturalWidth` is 0 while the next picture loads.
let pageWidth = 0;
picture.addEventListener("load", () => (pageWidth = picture.naturalWidth));

/** @param {MouseEvent} event */
function placeOf({ offsetX, offsetY }) {
  const scale = pageWidth / picture.clientWidth;
  return { x: offsetX * scale, y: offsetY * scale };
}

picture.addEventListener("mousemove", (event) =>
  send(event, { type: "move", ...placeOf(event), pressed: event.buttons === 1 }),
);
picture.addEventListener("mousedown", (event) => {
  picture.focus();
  send(event, { type: "press", ...placeOf(event), count: Math.min(event.detail, 3) });
});
picture.addEventListener("mouseup", (event) =>
  send(event, { type: "release", ...placeOf(event), count: Math.min(event.detail, 3) }),
);
picture.addEventListener("wheel", (event) =>
  send(event, { type: "wheel", ...placeOf(event), across: event.deltaX, down: event.deltaY }),
);
picture.addEventListener("keydown", (event) => {
  const { key, shiftKey } = event;
  const isChord = (event.ctrlKey || event.metaKey) && !event.altKey;
  // A paste comes as an event of its own.
  if (/^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead)$/.test(key) || (isChord && key === "v"))
    return;
  if ([...key].length === 1 && !isChord) send(event, { type: "text", text: key });
  else
    send(event, {
      type: "key",
      key: [isChord && "Control", shiftKey && "Shift", key].filter(Boolean).join("+"),
    });
});
document.addEventListener("paste", (event) =>
  send(event, { type: "text", text: event.clipboardData?.getData("text") }),
);

/** @type {(work: () => Promise<void>, onFailure: () => void) => Promise<never>} */
async function repeat(work, onFailure) {
  for (;;)
    await work()
      .catch(onFailure)
      .then(() => pause(isTakenOver ? POLL_MS / 5 : POLL_MS));
}

repeat(refresh, () => showState("Disconnected", "bad"));
// The last picture stays while the page is loading or busy.
repeat(refreshPicture, () => {});
