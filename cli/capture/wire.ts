/** Reads traffic as it was sent: JSON Lines, pretty-printed JSON or SSE, each with or without HTTP headers. */
import { createParser } from "eventsource-parser";
import { MiB } from "../../runtime/util/bytes.js";
import { quote } from "../../runtime/util/text.js";
import type { Emit, LineSink } from "./entry.js";
import { type Line, NOT_JSON, parsed } from "./scanner.js";
import { ValueReader } from "./values.js";

const HTTP_START = /^(HTTP\/[\d.]+ \d{3}|[A-Z]+ \S+ HTTP\/[\d.]+\s*$)/;
const HEADER = /^([\w-]+):(.*)/;
const SSE_FIELD = /^(data:|:|(event|id|retry): ?\S*\s*$)/;

export class WireReader implements LineSink {
  /** Whether there was an HTTP head or an SSE field. */
  framed = false;
  /** The latest HTTP status line. */
  status: string | undefined;
  /** Where the `endpoint` event of the HTTP+SSE transport tells the client to post. */
  endpoint: string | undefined;
  private revision: string | undefined;
  private method: string | undefined;
  private inHead = false;
  /** The number of each data line of the current event. */
  private dataLines: number[] | undefined;
  private eventSize = 0;
  private readonly bare: ValueReader;
  private readonly data: ValueReader;

  private readonly events = createParser({
    onEvent: ({ event = "message", data }) => {
      if (event === "endpoint") this.endpoint = data;
      if (event !== "message") return;
      for (const [at, text] of data.split("\n").entries())
        this.data.push({ text, number: this.dataLines?.[at] as number });
    },
  });

  constructor(private readonly emit: Emit) {
    const value = this.value.bind(this);
    const fault = (line: number, message: string) => emit({ kind: "fault", line, message });
    this.bare = new ValueReader({ value, fault, other: (line) => this.frame(line) });
    this.data = new ValueReader({ value, fault, other: (line) => this.stray(line) });
  }

  push(line: Line): void {
    const { text } = line;
    if (this.dataLines && !SSE_FIELD.test(text)) this.endEvent();
    if (this.inHead) this.inHead = this.header(text);
    if (!this.inHead) this.bare.push(line);
  }

  end(): void {
    this.bare.end();
    this.endEvent();
    this.data.end();
  }

  /** Takes a line of an HTTP head, and tells whether it is one. */
  header(text: string): boolean {
    if (HTTP_START.test(text)) {
      if (text.startsWith("HTTP/")) this.status = text.trim();
      else this.method = undefined;
      this.framed = true;
      return true;
    }
    const [, name, value = ""] = HEADER.exec(text) ?? [];
    if (name?.toLowerCase() === "mcp-protocol-version") this.revision = value.trim();
    if (name?.toLowerCase() === "mcp-method") this.method = value.trim();
    return name !== undefined && name !== "data";
  }

  private value(value: unknown, lines: Line[]): void {
    this.emit({ kind: "value", value, lines, revision: this.revision, method: this.method });
    this.revision = undefined;
  }

  /** A line that is no JSON may be part of what carried it. */
  private frame(line: Line): void {
    const { text, number } = line;
    if (SSE_FIELD.test(text)) {
      // Blank lines may have been filtered out of the capture. The values are found without them.
      if (this.eventSize > MiB || (text.startsWith("event:") && this.dataLines?.length)) this.endEvent();
      this.framed = true;
      this.dataLines ??= [];
      if (text.startsWith("data:")) this.dataLines.push(number);
      this.eventSize += text.length;
      this.events.feed(`${text.trimEnd()}\n`);
    } else if (HTTP_START.test(text)) this.inHead = this.header(text);
    else this.stray(line);
  }

  private endEvent(): void {
    this.events.feed("\n");
    this.dataLines = undefined;
    this.eventSize = 0;
  }

  private stray(line: Line): void {
    const value = parsed(line.text);
    if (value !== NOT_JSON) this.value(value, [line]);
    else this.emit({ kind: "fault", line: line.number, message: `is not JSON: ${quote(line.text.trim())}` });
  }
}
