// What a person has pointed at, and the ways that a line of a job could describe it.

import { nearest } from "./dom.js";
import { valueOf } from "./fields.js";
import { columnName, nameOf } from "./names.js";
import { checkedState, roleOf } from "./roles.js";
import { linesOf, textOf, tidy } from "./text.js";

const MAX_CHARS = 200;

/**
 * Each of the `descriptions` comes with the value that it must give, and the best is first.
 * @type {(target: Element, secretFields: WeakSet<Element>) => {text: string, field?: string, descriptions: [string, string][]}}
 */
export function pointedAt(target, secretFields) {
  if (secretFields.has(target) || target.matches("[type=password]"))
    return { text: "", descriptions: [] };
  const value = checkedState(target) === undefined ? valueOf(target) : undefined;
  if (value !== undefined) {
    const field = nameOf(target, roleOf(target));
    return { text: value, field, descriptions: [[`the ${field}`, value]] };
  }
  const selected = tidy(getSelection()?.toString() ?? "");
  const text = selected || (linesOf(target, MAX_CHARS)[0] ?? "");
  const lines = linesOf(document.body, 200_000);
  const own = textOf(target, MAX_CHARS);
  const at = Math.max(
    lines.indexOf(own),
    lines.includes(own) ? 0 : lines.findIndex((it) => it.includes(own)),
  );
  const line = lines[at] ?? text;
  const numbers = text.match(/[\w/-]*\d(?:[\w/-]|[.,]\d)*/g) ?? [];
  const wanted =
    !selected && text === line && numbers.length === 1 && line.indexOf(numbers[0]) > 1
      ? numbers[0]
      : text;
  const before = line.slice(0, line.indexOf(wanted)).replace(/[\s#:]+$/, "");
  const cell = nearest(target, (each) => each.localName === "td");
  const column = cell && columnName(cell);
  const keys = [...(cell?.parentElement?.children ?? [])]
    .filter((it) => it !== cell)
    .map((it) => textOf(it, MAX_CHARS));
  const lastWords = before.split(" ").slice(-2).join(" ");
  const ways = [
    ...(column ? keys.filter(Boolean).map((key) => [`the ${column} of "${key}"`, text]) : []),
    ...(before
      ? ["number", "text", "word"].map((kind) => [`the ${kind} after "${lastWords}"`, wanted])
      : []),
    ...(target.closest("h1") ? [["the heading", text]] : []),
    ...(at > 0
      ? [
          [`the ${lines[at - 1].replace(/:$/, "")}`, text],
          [`the text after "${lines[at - 1]}"`, text],
        ]
      : []),
  ];
  return { text, descriptions: /** @type {[string, string][]} */ (ways) };
}
