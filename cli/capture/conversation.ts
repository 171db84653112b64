/** Reads a conversation that was saved as one JSON array. */
import { answersOpening, type Emit, isMessage, isOpening, messagesIn, type Value } from "./entry.js";
import { type Line, locate } from "./scanner.js";

/** Whether an array has what no batch may: both calls and responses, the opening of a session, or a batch. */
export function isConversation(value: unknown): boolean {
  if (!Array.isArray(value) || !isMessage(value)) return false;
  const messages = messagesIn(value);
  const calls = messages.filter(({ method }) => method !== undefined).length;
  return (
    (calls > 0 && calls < messages.length) ||
    value.some((each) => Array.isArray(each) || isOpening(each) || answersOpening(each))
  );
}

export function readConversation({ value, lines }: Value, emit: Emit): void {
  const items = value as unknown[];
  const starts = locate(
    lines,
    items.map((_, index) => `/${index}`),
  );
  let next = 0;
  for (const [index, item] of items.entries()) {
    const start = starts[index] as number;
    while ((lines[next] as Line).number < start) next++;
    const first = next;
    while ((lines[next]?.number ?? Infinity) < (starts[index + 1] ?? Infinity)) next++;
    // A finding is looked for in the item's own lines, unless it shares the first with something else.
    const alone = next > first && start !== starts[index - 1] && /^\s*\{/.test((lines[first] as Line).text);
    emit({ kind: "value", value: item, lines: lines.slice(first, alone ? next : first + 1), at: `/${index}` });
  }
}
