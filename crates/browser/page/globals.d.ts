/** The DevTools console's function, which the browser lends to the hook while it starts. */
declare const getEventListeners: ((target: EventTarget) => Record<string, unknown[]>) | undefined;
