/** The DevTools console's function, which the browser lends to the hook while it starts. */
declare const getEventListeners: ((target: EventTarget) => Record<string, unknown[]>) | undefined;
/** The recorder's way to the session, which the browser lends to the isolated world. */
declare var webtillerHears: ((json: string) => void) | undefined;
