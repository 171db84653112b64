/** Finds the JSON values in a capture: JSON Lines, pretty-printed JSON or SSE, each with or without HTTP headers. */
import { createParser } from "eventsource-parser";
import { LineReader } from "../../runtime/transport/stdio/lines.js";
import { decodeStrictly } from "../../runtime/transport/text.js";
import { MiB } from "../../runtime/util/bytes.js";
import { quote } from "../../runtime/util/text.js";
import { UsageError } from "../terminal.js";
import { type Line, NOT_JSON, parsed } from "./scanner.js";
import { VALUE_LIMIT, ValueReader, type ValueSink } from "./values.js";

interface CaptureSink extends Omit<ValueSink, "other"> {
  /** An `MCP-Protocol-Version` header. */
  revision(date: string): void;
}

const HTTP_START = /^(HTTP\/[\d.]+ \d{3}|[A-Z]+ \S+ HTTP\/[\d.]+\s*$)/;
const HEADER = /^([\w-]+):(.*)/;
const SSE_FIELD = /^(data:|:|(event|id|retry): ?\S*\s*$)/;
export const NOT_UTF8 =
  "is not UTF-8 text. Convert it if it is UTF-16 (as from PowerShell's >) or in a code page such as Latin-1";

export class CaptureReader {
  /** Why some line could not be read at all. */
  unreadable: string | undefined;
  private number = 0;
  private inHead = false;
  /** The number of each data line of the current event. */
  private dataLines: number[] | undefined;
  private eventSize = 0;
  private readonly bare: ValueReader;
  private readonly data: ValueReader;

  private readonly lines = new LineReader(
    VALUE_LIMIT,
    (bytes) => this.decode(bytes),
    () => this.skip(++this.number, `is longer than ${VALUE_LIMIT / MiB} MiB`),
  );

  private readonly events = createParser({
    onEvent: ({ event = "message", data }) => {
      if (event !== "message") return;
      for (const [at, text] of data.split("\n").entries())
        this.data.push({ text, number: this.dataLines?.[at] ?? this.number });
    },
  });

  constructor(private readonly sink: CaptureSink) {
    this.bare = new ValueReader({ ...sink, other: (line) => this.frame(line) });
    this.data = new ValueReader({ ...sink, other: (line) => this.stray(line) });
  }

  push(chunk: Buffer): void {
    this.lines.push(chunk);
  }

  end(): void {
    this.lines.end();
    this.bare.end();
    this.endEvent();
    this.data.end();
  }

  private skip(number: number, cause: string): void {
    this.unreadable ??= `line ${number} ${cause}`;
    this.sink.fault(number, cause);
  }

  private decode(bytes: Buffer): void {
    const number = ++this.number;
    // Text never starts with a NUL byte, and reading on would only report every line.
    if (number <= 2 && bytes.subarray(0, 8).includes(0)) throw new UsageError(`it ${NOT_UTF8}`);
    let text: string;
    try {
      text = decodeStrictly(bytes);
    } catch {
      this.skip(number, NOT_UTF8);
      return;
    }
    const cr = text.indexOf("\r");
    if (cr < 0 || cr === text.length - 1) this.take({ text, number });
    else {
      // A lone CR ends a line too, in SSE and in editors.
      const texts = text.trimEnd().split("\r");
      for (const [at, text] of texts.entries()) this.take({ text, number: number + at });
      this.number += texts.length - 1;
    }
  }

  private take(line: Line): void {
    const { text } = line;
    if (this.dataLines && !SSE_FIELD.test(text)) this.endEvent();
    if (this.inHead) {
      const [, name, value = ""] = HEADER.exec(text) ?? [];
      if (name?.toLowerCase() === "mcp-protocol-version") this.sink.revision(value.trim());
      this.inHead = name !== undefined && name !== "data";
      if (this.inHead) return;
    }
    this.bare.push(line);
  }

  /** A line that is no JSON may be part of what carried it. */
  private frame(line: Line): void {
    const { text, number } = line;
    if (SSE_FIELD.test(text)) {
      // Blank lines may have been filtered out of the capture. The values are found without them.
      if (this.eventSize > MiB || (text.startsWith("event:") && this.dataLines?.length)) this.endEvent();
      this.dataLines ??= [];
      if (text.startsWith("data:")) this.dataLines.push(number);
      this.eventSize += text.length;
      this.events.feed(`${text.trimEnd()}\n`);
    } else if (HTTP_START.test(text)) this.inHead = true;
    else this.stray(line);
  }

  private endEvent(): void {
    this.events.feed("\n");
    this.dataLines = undefined;
    this.eventSize = 0;
  }

  private stray(line: Line): void {
    const value = parsed(line.text);
    if (value === NOT_JSON) this.sink.fault(line.number, `is not JSON: ${quote(line.text.trim())}`);
    else this.sink.value(value, [line]);
  }
}
