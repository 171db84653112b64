/** Finds the messages in a log: JSON-RPC anywhere in a line, whatever stands before and after it. */
import { equal, isObject, type Json } from "../../runtime/util/json.js";
import { type Entry, isMessage, isOpening, type LineSink } from "./entry.js";
import { type Prefix, prefixOf } from "./log-prefix.js";
import { type Line, parsed, Scanner } from "./scanner.js";
import { VALUE_LIMIT } from "./values.js";

/** An object or an array of them, or a bracket at the end of a line, where a pretty-printed value starts. */
const START = /(?:\[ ?)?\{ *"|[{[]\s*$/g;
/** A message in any notation, such as Python's or that of `console.log`, or Claude Desktop's summary of one. */
const MENTION = /jsonrpc\\*["']?\s?[:=]\s?\\*["']2|Message from (?:client|server): /;
/** Some peers write `jsonrpc` last, where a log cuts it off. */
const MESSAGE_START = /^\{ *"(?:method": ?"[a-z]|result")/;
/** What remains of a message whose middle was cut out may be JSON by chance. */
const CUT_MARK = /\d (?:chars|characters|bytes) truncated\]/;
const CUT = "the log has cut this message short, or does not give it as JSON";

/** Each try reads to the end of the line. */
const MOST_TRIES = 8;
const DEEPEST_FIELD = 3;
const ECHO_DISTANCE = 4;
export const MOST_CONNECTIONS = 1000;

export class LogReader implements LineSink {
  /** A pretty-printed value under way. */
  private open: { before: string; scanner: Scanner; lines: Line[]; size: number } | undefined;
  /** What followed the latest message. With it the end of the next is found without a scan. */
  private suffix = "";
  private readonly connections = new Set<string>();
  private connection = "";
  private readonly recent: { message: Json; prefix: Prefix; connection: string }[] = [];

  /** `before` is the text in front of the entry. */
  constructor(private readonly emit: (entry: Entry, before: string) => void) {}

  push(line: Line): void {
    if (!(this.open && this.goOn(line)) && !this.takeAsBefore(line)) this.search(line);
  }

  end(): void {
    const { before = "", lines = [] } = this.open ?? {};
    this.open = undefined;
    if (lines.some(({ text }) => MENTION.test(text))) this.gap(before, lines[0] as Line);
  }

  /** Whether the line belongs to the value under way. */
  private goOn(line: Line): boolean {
    const open = this.open as NonNullable<typeof this.open>;
    const end = open.scanner.scan(line.text);
    open.size += line.text.length + 1;
    if (end === "broken" || open.size > VALUE_LIMIT) {
      this.end();
      return false;
    }
    open.lines.push(end === "open" ? line : { ...line, text: line.text.slice(0, end) });
    if (end === "open") return true;
    this.open = undefined;
    this.take(parsed(open.lines.map(({ text }) => text).join("\n")), open.before, open.lines);
    this.search({ ...line, text: line.text.slice(end) });
    return true;
  }

  /** The quick way, for a line with one message that ends as the one before it did. */
  private takeAsBefore({ text, number }: Line): boolean {
    const start = text.indexOf('{"');
    if (start < 0 || text[start - 1] === "[" || !text.endsWith(this.suffix)) return false;
    const json = text.slice(start, text.lastIndexOf("}", text.length - this.suffix.length - 1) + 1);
    return this.take(parsed(json), text.slice(0, start), [{ text: json, number }]);
  }

  /** Whether the line has a message, readable or not. A `lead` is given for the text of a record's field. */
  private search(line: Line, lead = ""): boolean {
    const { text, number } = line;
    let found = false;
    for (let [next, tries] = [0, 0]; tries < MOST_TRIES; ) {
      START.lastIndex = next;
      const start = START.exec(text)?.index;
      if (start === undefined) break;
      const [before, rest, scanner] = [lead + text.slice(0, start), text.slice(start), new Scanner()];
      const end = scanner.scan(rest);
      if (typeof end === "number") {
        const json = rest.slice(0, end);
        next = start + end;
        if (!this.take(parsed(json), before, [{ text: json, number }])) continue;
        found = true;
        this.suffix = text.includes("}", next) ? text.slice(next) : "";
      } else if (end === "open" && !lead && /[{[]$/.test(rest.trimEnd())) {
        this.open = { before, scanner, lines: [{ text: rest, number }], size: rest.length };
        return found;
      } else if (MENTION.test(rest) || MESSAGE_START.test(rest)) return this.gap(before, line);
      else [next, tries] = [start + 1, tries + 1];
    }
    return found || (MENTION.test(text) && this.gap(lead + text, line));
  }

  /** Whether the value is a message or, as a record of a JSON log, has one in a field. */
  private take(value: unknown, before: string, lines: Line[], depth = 0): boolean {
    const first = lines[0] as Line;
    if (isMessage(value) || (isObject(value) && value.method !== undefined && prefixOf(before).from)) {
      if (first.text.includes(" truncated]") && CUT_MARK.test(first.text)) return this.gap(before, first);
      const prefix = prefixOf(before);
      const connection = this.connectionOf(prefix, value);
      if (!isObject(value) || !this.isEcho(value, prefix, connection))
        this.emit({ kind: "value", value, lines, from: prefix.from, connection }, before);
      return true;
    }
    if (!isObject(value) || depth === DEEPEST_FIELD) return false;
    const labels = Object.values(value).filter((field) => typeof field === "string" && !field.includes("{"));
    const lead = `${before}${labels.join(" ")} field=`;
    const inField = (field: unknown) =>
      typeof field === "string"
        ? field.includes('{"') && this.search({ text: field, number: first.number }, lead)
        : this.take(field, lead, [first], depth + 1);
    return Object.values(value).filter(inField).length > 0;
  }

  private gap(before: string, { number }: Line): true {
    const connection = this.connectionOf(prefixOf(before), undefined);
    this.emit({ kind: "gap", line: number, message: CUT, connection }, before);
    return true;
  }

  /** A tag may also be a thread or a module, so it names a connection only beside a direction or an opening request. */
  private connectionOf({ tags, from }: Prefix, message: unknown): string {
    if (tags === this.connection) return tags;
    if (this.connections.size >= MOST_CONNECTIONS) this.connections.clear();
    if (from || isOpening(message)) this.connections.add(tags);
    if (this.connections.has(tags)) this.connection = tags;
    return this.connection;
  }

  /** A host's log also has the server's stderr, where the server may log the same message in its own words. */
  private isEcho(message: Json, prefix: Prefix, connection: string): boolean {
    for (const earlier of this.recent) {
      if (earlier.message.id !== message.id || earlier.message.method !== message.method) continue;
      const otherLogger = earlier.prefix.wording !== prefix.wording && !(earlier.prefix.from && prefix.from);
      if (otherLogger && earlier.connection === connection && equal(earlier.message, message)) return true;
    }
    if (this.recent.push({ message, prefix, connection }) > ECHO_DISTANCE) this.recent.shift();
    return false;
  }
}
