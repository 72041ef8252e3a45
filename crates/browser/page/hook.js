// The only script that runs in the page's own world, before the page's first.
//
// It answers what an isolated world cannot see: whether timers and requests that an action caused
// are still pending, whether it made a script scroll, which events an element listens for, and
// what a custom element keeps in its internals. Questions arrive as cancelable events on
// `performance`, which both worlds share, and `preventDefault` means yes. It defines no global, and
// holds on to each built-in that it needs, because pages replace them.
(() => {
  const ACTION_TIMER_MS = 1000;
  const LOAD_TIMER_MS = 500;
  // A timer that keeps setting itself again is polling, and stops counting after this long.
  const CHAIN_MS = 1200;
  // A longer timer that typing has set is no longer taken for a delayed save.
  const SAVE_TIMER_MS = 5000;
  // A short interval is often an animation that will clear itself.
  const ANIMATION_INTERVAL_MS = 50;
  const SOCKET_REPLY_MS = 500;
  const WORKER_REPLY_MS = 2500;
  // A stream that is silent for this long is waiting for news, and not answering the action.
  const STREAM_PAUSE_MS = 1000;
  // Promise chains cannot be followed, so a task's cause lasts for this many microtasks.
  const CAUSE_HOPS = 32;

  const { apply, construct, ownKeys, getOwnPropertyDescriptor } = Reflect;
  const { Proxy, CustomEvent, EventSource, WebSocket, Worker, performance } = window;
  const { setTimeout, queueMicrotask } = window;
  const listenersOf = typeof getEventListeners === "function" ? getEventListeners : null;
  /** @type {(method: any) => (self: any, ...args: any[]) => any} */
  const detach =
    (method) =>
    (self, ...args) =>
      apply(method, self, args);
  /** @type {(owner: object, name: string) => (self: any) => any} */
  const getter = (owner, name) => detach(getOwnPropertyDescriptor(owner, name)?.get);
  const now = performance.now.bind(performance);
  const then = detach(Promise.prototype.then);
  const listen = detach(EventTarget.prototype.addEventListener);
  const dispatch = detach(EventTarget.prototype.dispatchEvent);
  const [recall, remember] = [detach(WeakMap.prototype.get), detach(WeakMap.prototype.set)];
  const sayYes = detach(Event.prototype.preventDefault);
  const startsWith = detach(String.prototype.startsWith);
  const subjectOf = getter(FocusEvent.prototype, "relatedTarget");
  const currentEvent = getter(window, "event");

  /**
   * `since` is when its chain of timers began. `aside` is set where it only began as a field was left.
   * @typedef {{action: number, since: number, aside?: boolean}} Cause
   */
  /** @type {Cause} */
  const BACKGROUND = { action: -1, since: 0 };
  // Action 0 is the page's load.
  let action = 0;
  let pending = 0;
  let hopsLeft = 0;
  // When the last of the timers is due that the load set and that are too long to be counted.
  let loadTimersDue = 0;
  /** @type {Cause | null} */
  let running = null;

  /** The cause of the last message to each worker. @type {WeakMap<Worker, Cause>} */
  const workerCauses = new WeakMap();

  /** @returns {Cause} */
  function causeNow() {
    if (running) return running;
    const event = currentEvent(window);
    const source = event?.target;
    if (source instanceof Worker) return recall(workerCauses, source) ?? BACKGROUND;
    const streamed = source instanceof EventSource || source instanceof WebSocket;
    const aside =
      event?.type === "blur" ||
      event?.type === "focusout" ||
      (event?.type === "change" && typeof source?.selectionStart === "number");
    return streamed ? BACKGROUND : { action, since: now(), aside };
  }

  function fade() {
    if (--hopsLeft > 0) queueMicrotask(fade);
    else running = null;
  }

  /** @param {Cause} cause */
  function resume(cause) {
    running = cause;
    if (hopsLeft === 0) queueMicrotask(fade);
    hopsLeft = CAUSE_HOPS;
  }

  /** Counts work, if the current action caused it, and returns what ends it. @param {Cause} cause */
  function begin(cause) {
    let open = cause.action === action;
    if (open) pending++;
    return () => {
      if (open && cause.action === action) pending--;
      open = false;
    };
  }

  /**
   * A proxy keeps the function's name, length and native look.
   * @type {(owner: any, name: string, trap: (native: any, self: any, args: any[]) => any) => void}
   */
  const wrap = (owner, name, trap) => void (owner[name] = new Proxy(owner[name], { apply: trap }));

  /** The action that set each timer which is too long to wait for at once. @type {Record<number, number>} */
  const slowTimers = Object.create(null);
  /** The actions that typed text. @type {Record<number, boolean>} */
  const typings = Object.create(null);

  /** @typedef {Record<number, () => void>} Endings */
  /** @type {(name: string, endings: Endings, counts: (delay: number) => boolean) => void} */
  function wrapScheduler(name, endings, counts) {
    const repeats = name === "setInterval";
    wrap(window, name, (native, self, args) => {
      const callback = args[0];
      if (typeof callback !== "function") return apply(native, self, args);
      const delay = +args[1] || 0;
      const parent = causeNow();
      const due = now() + delay;
      const isInChain = due - parent.since <= CHAIN_MS;
      const cause = isInChain && counts(delay) ? parent : BACKGROUND;
      if (isInChain && parent.action === 0 && !repeats && due > loadTimersDue) loadTimersDue = due;
      const isSlow =
        name === "setTimeout" &&
        cause !== parent &&
        delay > ACTION_TIMER_MS &&
        delay <= SAVE_TIMER_MS;
      const end = begin(cause);
      /** @this {unknown} @param {unknown[]} values */
      args[0] = function (...values) {
        const expired = repeats && now() - cause.since > CHAIN_MS;
        if (expired || !repeats) {
          end();
          delete endings[id];
        }
        if (isSlow) delete slowTimers[id];
        const saves = isSlow && typings[parent.action];
        const aside = parent.action !== action;
        resume(saves ? { action, since: now(), aside } : expired ? BACKGROUND : cause);
        return apply(callback, this, values);
      };
      const id = apply(native, self, args);
      if (cause !== BACKGROUND) endings[id] = end;
      if (isSlow) slowTimers[id] = parent.action;
      return id;
    });
  }

  /** @type {(name: string, endings: Endings) => void} */
  function wrapCanceller(name, endings) {
    wrap(window, name, (native, self, args) => {
      endings[args[0]]?.();
      delete endings[args[0]];
      if (endings === timers) delete slowTimers[args[0]];
      return apply(native, self, args);
    });
  }

  /** @type {Endings} */
  const timers = Object.create(null);
  /** @type {Endings} */
  const frames = Object.create(null);
  /** @type {Endings} */
  const idleTasks = Object.create(null);
  wrapScheduler("setTimeout", timers, (ms) => ms <= (action ? ACTION_TIMER_MS : LOAD_TIMER_MS));
  wrapScheduler("setInterval", timers, (ms) => action > 0 && ms <= ANIMATION_INTERVAL_MS);
  wrapScheduler("requestAnimationFrame", frames, () => action > 0);
  wrapScheduler("requestIdleCallback", idleTasks, () => action > 0);
  wrapCanceller("cancelIdleCallback", idleTasks);
  wrapCanceller("clearTimeout", timers);
  wrapCanceller("clearInterval", timers);
  wrapCanceller("cancelAnimationFrame", frames);

  /** Counts a request, and returns what hands its cause on to the code that it wakes. */
  function beginRequest(longestMs = Infinity) {
    const cause = causeNow();
    const end = begin(cause);
    if (longestMs < Infinity && cause.action === action) setTimeout(end, longestMs);
    return () => {
      end();
      resume({ action: cause.action, since: now() });
    };
  }

  /** @type {(native: any, self: any, args: any[], longestMs?: number) => any} */
  function trackPromise(native, self, args, longestMs) {
    const promise = apply(native, self, args);
    const finish = beginRequest(longestMs);
    // The page gets the derived promise, so that a rejection it ignores is still reported.
    return then(
      promise,
      (/** @type {unknown} */ value) => (finish(), value),
      (/** @type {unknown} */ error) => {
        finish();
        throw error;
      },
    );
  }

  // The protocol names the function that made a request, which tells the Rust side of its cause
  // even if the page is gone a moment later.
  /** @type {(native: any, self: any, args: any[]) => any} */
  function webtillerIncidental(native, self, args) {
    return apply(native, self, args);
  }
  /** @type {(native: any, self: any, args: any[]) => any} */
  function webtillerBeacon(native, self, args) {
    return apply(native, self, args);
  }
  /** @type {(native: any, self: any, args: any[]) => any} */
  function request(native, self, args) {
    const cause = causeNow();
    const isOwn = action > 0 && cause.action === action && !cause.aside;
    return (isOwn ? apply : webtillerIncidental)(native, self, args);
  }

  wrap(window, "fetch", (native, self, args) =>
    // A page cannot read the answer to such a request, so it is not waiting for one.
    args[1]?.mode === "no-cors" && args[1].method
      ? webtillerBeacon(native, self, args)
      : trackPromise(request, undefined, [native, self, args]),
  );
  for (const read of ["json", "text", "blob", "arrayBuffer", "formData"]) {
    wrap(Response.prototype, read, trackPromise);
  }
  /** @type {(native: any, self: any, args: any[]) => any} */
  const trackChunk = (native, reader, args) =>
    trackPromise(native, reader, args, action ? STREAM_PAUSE_MS : 0);
  wrap(ReadableStreamDefaultReader.prototype, "read", trackChunk);
  wrap(Reflect.getPrototypeOf(new ReadableStream().values()), "next", trackChunk);
  // A page often reads a file that it is given before it sends it.
  for (const read of ["text", "arrayBuffer"]) wrap(Blob.prototype, read, trackPromise);
  for (const read of ["readAsText", "readAsDataURL", "readAsArrayBuffer"]) {
    wrap(FileReader.prototype, read, (native, reader, args) => {
      const result = apply(native, reader, args);
      listen(reader, "loadend", beginRequest(), { once: true });
      return result;
    });
  }
  // The browser does these off the page's thread, where they would go unseen.
  const offThreadMs = () => (action ? WORKER_REPLY_MS : LOAD_TIMER_MS);
  /** @type {(owner: object | undefined, names: string[]) => void} */
  function trackOffThread(owner, names) {
    // Some exist only in a secure context.
    if (!owner) return;
    for (const name of names) {
      wrap(owner, name, (native, self, args) => trackPromise(native, self, args, offThreadMs()));
    }
  }
  const CRYPTO = ["encrypt", "decrypt", "sign", "verify", "digest", "deriveBits", "deriveKey"];
  trackOffThread(window.SubtleCrypto?.prototype, [...CRYPTO, "generateKey", "importKey"]);
  trackOffThread(window.CacheStorage?.prototype, ["open", "match"]);
  trackOffThread(window.Cache?.prototype, ["add", "addAll", "put", "match", "keys"]);
  trackOffThread(window.Clipboard?.prototype, ["readText", "writeText"]);
  trackOffThread(HTMLImageElement.prototype, ["decode"]);
  trackOffThread(OffscreenCanvas.prototype, ["convertToBlob"]);
  trackOffThread(window, ["createImageBitmap"]);
  wrap(HTMLCanvasElement.prototype, "toBlob", (native, canvas, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(native, canvas, args);
    args[0] = (/** @type {unknown} */ blob) => (finish(), callback(blob));
    const result = apply(native, canvas, args);
    const finish = beginRequest();
    return result;
  });
  /** @type {(owner: object, name: string, endings: string[]) => void} */
  function trackStore(owner, name, endings) {
    wrap(owner, name, (native, self, args) => {
      const work = apply(native, self, args);
      const finish = beginRequest(offThreadMs());
      for (let i = 0; i < endings.length; i++) listen(work, endings[i], finish);
      return work;
    });
  }
  trackStore(IDBFactory.prototype, "open", ["success", "error", "blocked"]);
  trackStore(IDBDatabase.prototype, "transaction", ["complete", "abort"]);
  wrap(XMLHttpRequest.prototype, "send", (native, xhr, args) => {
    const result = request(native, xhr, args);
    // A synchronous request has already ended.
    if (xhr.readyState === 4) return result;
    const finish = beginRequest();
    listen(xhr, "readystatechange", () => xhr.readyState === 4 && finish(), true);
    listen(xhr, "loadend", finish, { once: true });
    return result;
  });

  /** Counts the wait for a message. @type {(from: EventTarget, cause: Cause, longestMs: number, afterwards?: (hasCome: boolean) => void) => void} */
  function expectMessage(from, cause, longestMs, afterwards) {
    if (cause.action !== action) return;
    const end = begin(cause);
    let open = true;
    const finish = (/** @type {unknown} */ message) => {
      if (open) afterwards?.(!!message);
      open = false;
      end();
    };
    listen(from, "message", finish, { once: true });
    setTimeout(finish, longestMs);
  }

  let socketAction = -1;
  wrap(WebSocket.prototype, "send", (native, socket, args) => {
    if (causeNow().action === action) socketAction = action;
    expectMessage(socket, causeNow(), SOCKET_REPLY_MS);
    return apply(native, socket, args);
  });
  // A worker that once gave no reply is not waited for again.
  const silentWorkers = new WeakMap();
  wrap(Worker.prototype, "postMessage", (native, worker, args) => {
    const result = apply(native, worker, args);
    const parent = causeNow();
    const cause = action && now() - parent.since <= CHAIN_MS ? parent : BACKGROUND;
    remember(workerCauses, worker, cause);
    if (recall(silentWorkers, worker)) return result;
    expectMessage(worker, cause, WORKER_REPLY_MS, (hasCome) =>
      remember(silentWorkers, worker, !hasCome),
    );
    return result;
  });
  window.EventSource = new Proxy(EventSource, {
    construct(native, args, subclass) {
      const [source, cause] = [construct(native, args, subclass), causeNow()];
      const follow = (goesOn = true) =>
        goesOn && expectMessage(source, cause, STREAM_PAUSE_MS, follow);
      if (action) follow();
      return source;
    },
  });
  // Frameworks schedule their rendering through message channels.
  wrap(MessagePort.prototype, "postMessage", (native, port, args) => {
    setTimeout(begin(causeNow()), 4);
    return apply(native, port, args);
  });

  // A smooth scroll gives no sign of itself until some frames later.
  let scrollingAction = -1;
  /** @type {(native: any, self: any, args: any[]) => any} */
  function noteScroll(native, self, args) {
    if (causeNow().action === action) scrollingAction = action;
    return apply(native, self, args);
  }
  for (const name of ["scroll", "scrollTo", "scrollBy"]) {
    wrap(window, name, noteScroll);
    wrap(Element.prototype, name, noteScroll);
  }
  wrap(Element.prototype, "scrollIntoView", noteScroll);
  for (const name of ["scrollLeft", "scrollTop"]) {
    const accessors = { ...getOwnPropertyDescriptor(Element.prototype, name) };
    wrap(accessors, "set", noteScroll);
    Reflect.defineProperty(Element.prototype, name, accessors);
  }

  let observesLayout = false;
  for (const { prototype } of [ResizeObserver, IntersectionObserver])
    wrap(
      prototype,
      "observe",
      (native, self, args) => ((observesLayout = true), apply(native, self, args)),
    );

  // A custom element may declare its role and state where no attribute shows them.
  const internals = new WeakMap();
  wrap(HTMLElement.prototype, "attachInternals", (native, element, args) => {
    const attached = apply(native, element, args);
    remember(internals, element, attached);
    return attached;
  });

  /** @type {(element: any, types: string[], reactProps: string[]) => boolean} */
  function listensFor(element, types, reactProps) {
    const listeners = listenersOf?.(element);
    for (let i = 0; i < types.length; i++) if (listeners?.[types[i]]) return true;
    // React listens at the root, and keeps each element's handlers on the element.
    const keys = ownKeys(element);
    for (let i = 0; i < keys.length; i++) {
      if (typeof keys[i] !== "string" || !startsWith(keys[i], "__reactProps")) continue;
      for (let j = 0; j < reactProps.length; j++)
        if (element[keys[i]]?.[reactProps[j]]) return true;
    }
    return false;
  }

  /** @type {(question: string, holds: (subject: EventTarget) => boolean) => void} */
  function answer(question, holds) {
    listen(performance, `webtiller:${question}`, (/** @type {Event} */ event) => {
      if (holds(subjectOf(event))) sayYes(event);
    });
  }

  const POINTER = [
    "click",
    "mousedown",
    "mouseup",
    "pointerdown",
    "pointerup",
    "dblclick",
    "contextmenu",
    "mouseenter",
    "mouseover",
    "pointerenter",
    "pointerover",
    "drop",
  ];
  const REACT_POINTER = [
    "onMouseDown",
    "onPointerDown",
    "onDoubleClick",
    "onContextMenu",
    "onMouseEnter",
    "onDrop",
  ];
  answer("pointer", (element) => listensFor(element, POINTER, REACT_POINTER));
  answer("keys", (element) => listensFor(element, ["keydown", "keypress", "keyup"], []));
  answer("wheel", (element) => listensFor(element, ["wheel", "mousewheel"], ["onWheel"]));
  answer("load", (element) => listensFor(element, ["load"], []));
  answer("busy", () => pending > 0);
  answer("due", () => now() < loadTimersDue + 20);
  answer("internals", (element) => {
    const own = recall(internals, element);
    const detail = own?.role && `${own.role} ${own.ariaChecked ?? own.ariaPressed ?? ""}`;
    return !!detail && dispatch(performance, new CustomEvent("webtiller:told", { detail }));
  });
  answer("layout", () => observesLayout);
  answer("scrolled", () => scrollingAction === action);
  answer("sent", () => socketAction === action);
  answer("unload", () => listensFor(window, ["beforeunload"], []));
  answer("typed", () => (typings[action] = true));
  answer("saving", () => {
    for (const id in slowTimers) if (typings[slowTimers[id]]) return true;
    return false;
  });
  answer("begin", () => {
    action++;
    pending = 0;
    return true;
  });
})();
