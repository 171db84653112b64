/** Cuts lines into JSON objects and arrays, however they are laid out, and finds its way back after a broken one. */
import { MiB } from "../../runtime/util/bytes.js";
import { UsageError } from "../terminal.js";
import { type Line, NOT_JSON, parsed, Scanner } from "./scanner.js";

export const VALUE_LIMIT = 64 * MiB;
export const TOO_LONG = `is longer than ${VALUE_LIMIT / MiB} MiB, the limit for one JSON value. Save less traffic, or save it as JSON Lines`;

export interface ValueSink {
  value(value: unknown, lines: Line[]): void;
  /** A line, or the rest of one, that starts no object or array. */
  other(line: Line): void;
  fault(number: number, message: string): void;
}

/** An object, or an array that is not the "[info]" or "[10:00]" of a log line. */
const OPENS = /^\s*(?:\{|\[\s*(?:[{["\]]|$))/;

const indentOf = (text: string) => text.search(/\S/);

/** Whether a line looks like the inside or the end of a pretty-printed value that began at `indent`. */
const belongs = (text: string, indent: number) =>
  (indentOf(text) > indent || /^\s*["}\]]/.test(text)) && !/^\s*\{.*"jsonrpc"/.test(text.slice(0, 1000));

function syntaxError(lines: Line[]): string {
  try {
    JSON.parse(lines.map(({ text }) => text).join("\n"));
  } catch (error) {
    return (error as Error).message.replace(/,? (in JSON )?at position.*|, (\.\.\.)?".*/s, "");
  }
  return "";
}

export class ValueReader {
  /** The value under way. */
  private open: { scanner: Scanner; lines: [Line, ...Line[]]; size: number } | undefined;
  /** The indent of a pretty-printed value that broke, while the rest of it is being passed over. */
  private skipping: number | undefined;
  private rereading = false;

  constructor(private readonly sink: ValueSink) {}

  push(line: Line): void {
    const alone = !this.open && this.skipping === undefined && line.text[0] === "{";
    const value = alone ? parsed(line.text) : NOT_JSON;
    if (value !== NOT_JSON) this.sink.value(value, [line]);
    else for (let rest = line.text; indentOf(rest) >= 0; ) rest = this.take({ text: rest, number: line.number });
  }

  /** Gives what is left of the line after the end of a value. */
  private take(line: Line): string {
    const { text } = line;
    if (this.skipping !== undefined) {
      const inside = belongs(text, this.skipping);
      const ends = indentOf(text) <= this.skipping && /^\s*[}\]]\s*($|[^,\s])/.test(text);
      if (!inside || ends) this.skipping = undefined;
      if (inside) return ends ? text.trimStart().slice(1) : "";
    }
    // Lines are read again only once: that keeps the time linear when each of many lines could go on in the next.
    if (this.open && this.rereading && !belongs(text, indentOf(this.open.lines[0].text))) this.end();
    if (this.open) this.open.lines.push(line);
    else if (OPENS.test(text)) this.open = { scanner: new Scanner(), lines: [line], size: 0 };
    else {
      this.sink.other(line);
      return "";
    }
    const { open } = this;
    open.size += text.length;
    const end = open.scanner.scan(text);
    if (end === "broken") this.abandon(line);
    else if (open.size > VALUE_LIMIT) throw new UsageError(`the value at line ${open.lines[0].number} ${TOO_LONG}`);
    else if (end !== "open") {
      this.open = undefined;
      open.lines[open.lines.length - 1] = { ...line, text: text.slice(0, end) };
      this.sink.value(JSON.parse(open.lines.map((each) => each.text).join("\n")), open.lines);
      return text.slice(end);
    }
    return "";
  }

  /** A value that was cut short has taken in the lines after it, so those that are not its own are read again. */
  private abandon(broken: Line | undefined): void {
    const { lines } = this.open as NonNullable<typeof this.open>;
    const [first, ...rest] = lines;
    const indent = indentOf(first.text);
    const pretty = rest.length > 0 && /[{[]$/.test(first.text.trimEnd());
    const own = broken === first || (broken && pretty && rest.every(({ text }) => belongs(text, indent)));
    const { rereading } = this;
    this.open = undefined;
    this.sink.fault(
      own ? broken.number : first.number,
      `is not valid JSON: ${own ? syntaxError(lines) : "the value is cut short"}`,
    );
    this.skipping = pretty ? indent : undefined;
    this.rereading = true;
    for (const line of rest) this.push(line);
    this.rereading = rereading;
  }

  end(): void {
    while (this.open) this.abandon(undefined);
    this.skipping = undefined;
  }
}
