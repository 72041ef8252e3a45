// Shows the session or the run that the address names after its #. All state is the server's.

import { Refusal, ask, byId, complain, drawButtons, report, show, windowName } from "./common.js";
import { drawControls, hasControl, picture, sent } from "./hands.js";
import { addStep, clearSteps, entries } from "./steps.js";

/**
 * @typedef {{agent_id: string, session_id: string, task: string, created_at: string, state: string, answer: string | null}} Run
 * @typedef {{session_id: string, created_at: string}} Session
 * @typedef {{id: string, agent: string | null, holder: string | null, standing: import("./hands.js").Standing}} Live
 */

const POLL_MS = 400;
const MAX_RUNS = 100;
/** @type {Record<string, string>} */
const TONES = {
  Succeeded: "good",
  Failed: "bad",
  Interrupted: "bad",
  Running: "",
  "You have control": "",
};
const toneOf = (/** @type {string} */ state) => TONES[state] ?? "still";

/** The open session that is shown. @type {Live | undefined} */
let live;
let shown = "";

/** @type {(sessions: Session[], runs: Run[]) => void} */
function drawLists(sessions, runs) {
  /** @type {(key: string, label: string, state: string, since: string) => Parameters<typeof drawButtons>[1][0]} */
  const item = (key, label, state, since) => ({
    key,
    label,
    detail: `${state} · ${new Date(since).toLocaleString()}`,
    tone: toneOf(state),
    isCurrent: location.hash === key,
    press: () => (location.hash = key),
  });
  drawButtons(
    "sessions",
    sessions.map(({ session_id: id, created_at }) => {
      const run = runs.find((each) => each.session_id === id);
      return item(
        `#sessions/${id}`,
        run?.task ?? `Session ${id.slice(0, 8)}`,
        run?.state ?? "Open",
        created_at,
      );
    }),
  );
  drawButtons(
    "runs",
    runs.map((run) => item(`#runs/${run.agent_id}`, run.task, run.state, run.created_at)),
  );
  byId("older").hidden = runs.length < MAX_RUNS;
}

async function refresh() {
  /** @type {{sessions: Session[], runs: Run[]}} */
  const { sessions, runs } = await (await ask("overview")).json();
  const isOpen = (/** @type {string | undefined} */ id) =>
    sessions.some((it) => it.session_id === id);
  const newestOf = (/** @type {string | undefined} */ id) =>
    runs.find((it) => it.session_id === id);
  let [, kind, id] = /^#(sessions|runs)\/([\w-]+)$/.exec(location.hash) ?? [];
  if (!kind && sessions.length) [kind, id] = ["sessions", sessions[0].session_id];
  const past = kind ? kind === "sessions" && !isOpen(id) && newestOf(id) : runs[0];
  if (past) [kind, id] = ["runs", past.agent_id];
  if (kind && location.hash !== `#${kind}/${id}`) history.replaceState(null, "", `#${kind}/${id}`);
  const asked = location.hash;
  if (shown !== (shown = asked)) {
    clearSteps();
    [live, picture.hidden] = [undefined, true];
  }
  drawLists(sessions, runs);

  const known = entries.length;
  const ofRun = kind === "runs" && (await (await ask(`runs/${id}?known=${known}`)).json());
  /** @type {Run | undefined} */
  const run = ofRun ? ofRun.run : newestOf(id);
  const session = ofRun ? newestOf(run?.session_id)?.agent_id === id && ofRun.run.session_id : id;
  const skipped = ofRun ? Number.MAX_SAFE_INTEGER : known;
  const news =
    isOpen(session) && (await (await ask(`sessions/${session}?known=${skipped}`)).json());
  if (asked !== location.hash) return;
  // A long session forgets its oldest steps.
  if (!ofRun && news.total < known) clearSteps();
  else (ofRun || news).entries?.forEach(addStep);
  live = news ? { id: session, ...news } : undefined;
  draw(run, Boolean(kind));
}

/** @type {(run: Run | undefined, isChosen: boolean) => void} */
function draw(run, isChosen) {
  const [had, has] = [hasControl(), live?.holder === windowName];
  if (had && !has && live && !isSteering)
    complain("You no longer have control: another window or the program has gone on.");
  drawControls(has ? live?.id : undefined, live?.standing);
  const idle = live ? "Open" : isChosen ? "Closed" : "Waiting";
  const ofWork = run?.state ?? live?.agent ?? idle;
  showState(has ? "You have control" : live?.holder ? "Another window has control" : ofWork);
  show("task", run?.task ?? "");
  Object.assign(byId("answer"), { hidden: !run?.answer, className: toneOf(ofWork) });
  show("answer", run?.answer ?? "");
  picture.hidden ||= !live;
  show("notice", notice(has, isChosen));
  show("pause", live?.agent === "Paused" ? "Resume" : "Pause");
  show("take", has ? "Hand back" : "Take over");
  const buttons = { pause: live?.agent && !has, stop: live?.agent, take: live };
  for (const [id, isOffered] of Object.entries(buttons)) {
    if (!isOffered && document.activeElement === byId(id)) byId("state").focus();
    byId(id).hidden = !isOffered;
  }
}

/** @type {(has: boolean, isChosen: boolean) => string} */
function notice(has, isChosen) {
  if (!live)
    return isChosen ? "Only an open session has a picture." : "Start a session, and it shows here.";
  if (has && live.standing.wants_a_file)
    return "The page asks for a file, which the viewer cannot give. Have the program upload it.";
  return has ? "Your keys go to the page. F2 leads back to Hand back." : "";
}

/** @type {(text: string, tone?: string) => void} */
function showState(text, tone = toneOf(text)) {
  show("state", text);
  byId("state").className = tone;
}

/** @param {unknown} error */
function showFailure(error) {
  const status = error instanceof Refusal ? error.status : 0;
  if (status === 401) {
    live = undefined;
    draw(undefined, true);
    show(
      "notice",
      "This address is wrong, or has expired. Get a new one from the server, from viewer() or from `webtiller view`.",
    );
  }
  showState({ 401: "No access", 404: "Not found" }[status] ?? "Disconnected", "bad");
}

/** One at a time, or two would add the same steps. */
let refreshing = Promise.resolve();
const update = () => (refreshing = refreshing.then(refresh).catch(showFailure));
let isSteering = false;

/** @param {"pause" | "resume" | "stop" | "take"} command */
async function steer(command) {
  isSteering = true;
  complain("");
  await sent();
  await ask(`sessions/${live?.id}/steer`, command).catch((error) =>
    report(`The ${command === "take" ? "take-over" : command} did not happen`, error),
  );
  await update();
  isSteering = false;
  if (command === "take") byId("keys").focus({ preventScroll: true });
}

byId("pause").addEventListener("click", () => steer(live?.agent === "Paused" ? "resume" : "pause"));
byId("stop").addEventListener("click", () => steer("stop"));
byId("take").addEventListener("click", () => steer(hasControl() ? "resume" : "take"));
addEventListener("hashchange", () => {
  drawControls(undefined);
  update();
});

async function refreshPicture() {
  const asked = shown;
  if (!live || live.standing.question || document.hidden) return;
  const image = await (await ask(`sessions/${live.id}/picture`)).blob();
  if (asked !== shown || !live) return;
  URL.revokeObjectURL(picture.src);
  Object.assign(picture, { src: URL.createObjectURL(image), hidden: false });
}

/** @param {() => Promise<void>} work */
async function repeat(work) {
  for (;;) {
    await work();
    await new Promise((resume) => setTimeout(resume, hasControl() ? POLL_MS / 5 : POLL_MS));
  }
}

repeat(update);
// The last picture stays while the page is loading or busy.
repeat(() => refreshPicture().catch(() => {}));
