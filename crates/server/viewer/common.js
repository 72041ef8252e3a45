// Whatever comes from a page or a model is shown with `textContent`, and never as HTML.

const token = new URLSearchParams(location.search).get("token") ?? "";

/** Tells this window from others, and lasts through a reload. */
export const windowName = (sessionStorage.name ??= crypto
  .getRandomValues(new Uint32Array(2))
  .join("-"));

export const byId = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(tag: string, text: string, className?: string) => HTMLElement} */
export const make = (tag, textContent, className = "") =>
  Object.assign(document.createElement(tag), { textContent, className });

/** A live region reads out whatever is written to it, even the same text. @type {(id: string, text: string) => void} */
export function show(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {string} text */
export const complain = (text) =>
  void Object.assign(byId("trouble"), { hidden: !text, textContent: text });

export class Refusal extends Error {
  status = 0;
}

/** @type {(path: string, sent?: unknown) => Promise<Response>} */
export async function ask(path, sent) {
  const url = `/viewer/${path}${path.includes("?") ? "&" : "?"}token=${encodeURIComponent(token)}`;
  const post = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ window: windowName, sent }),
  };
  const response = await fetch(url, sent === undefined ? {} : post);
  if (response.ok) return response;
  throw Object.assign(new Refusal((await response.json()).message), { status: response.status });
}

/** @type {(what: string, error: unknown) => void} */
export const report = (what, error) =>
  complain(
    `${what}: ${error instanceof Refusal ? error.message : "the server cannot be reached"}.`,
  );

/**
 * Keeps the buttons that stay, so that the focus and a click that has begun are not lost.
 * @param {string} id
 * @param {{key: string, label: string, detail?: string, tone?: string, isCurrent: boolean, press: () => void}[]} items
 */
export function drawButtons(id, items) {
  const list = byId(id);
  const old = new Map([...list.children].map((it) => [it.getAttribute("data-key"), it]));
  for (const [key, item] of old) if (items.every((it) => it.key !== key)) item.remove();
  items.forEach(({ key, label, detail = "", tone = "", isCurrent, press }, at) => {
    let item = old.get(key);
    if (!item) {
      item = make(list.matches("ul") ? "li" : "span", "");
      item.setAttribute("data-key", key);
      item.appendChild(make("button", "")).append(make("span", ""), make("small", ""));
    }
    if (list.children[at] !== item) list.insertBefore(item, list.children[at] ?? null);
    const button = Object.assign(item.children[0], {
      className: tone,
      ariaCurrent: String(isCurrent),
      onclick: press,
    });
    [label, detail].forEach((text, part) => {
      if (button.children[part].textContent !== text) button.children[part].textContent = text;
    });
  });
}
