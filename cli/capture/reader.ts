/** Turns the bytes of a capture into lines, tells its format, and hands the lines to the reader of that format. */
import { isUtf8 } from "node:buffer";
import { LineReader } from "../../runtime/transport/stdio/lines.js";
import { MiB } from "../../runtime/util/bytes.js";
import { UsageError } from "../terminal.js";
import { isConversation, readConversation } from "./conversation.js";
import { CurlFilter, isCurl } from "./curl.js";
import type { Emit, Entry, Value } from "./entry.js";
import { isHar, readHar } from "./har.js";
import { LogReader } from "./log.js";
import type { Line } from "./scanner.js";
import { TOO_LONG, VALUE_LIMIT } from "./values.js";
import { WireReader } from "./wire.js";

export const NOT_UTF8 =
  "is not UTF-8 text. Convert it if it is UTF-16 (as from PowerShell's >) or in a code page such as Latin-1";

/** "values" is raw JSON in which nothing is taken for a HAR file or a conversation. */
export type Format = "raw" | "log" | "curl" | "har" | "array" | "values";

/** A server that logs to stdout may print a few messages after a prefix before it sends the first. */
const PREFIXED_IN_A_LOG = 8;
const MOST_HELD = 8 * MiB;
/** What stands before a message on the wire, or inside a JSON document. */
const NO_PREFIX = /^(?:[\s,[]*$|data:|\s*["{}\]])/;

type Decoded = Line & { garbled?: boolean };

export class CaptureReader {
  /** Why some line could not be read at all. */
  unreadable: string | undefined;
  private number = 0;
  private readonly lines = new LineReader(
    VALUE_LIMIT,
    (bytes) => this.decode(bytes),
    () => this.skip(++this.number, TOO_LONG),
  );

  /** The lines so far, while the format is unknown. */
  private held: Decoded[] = [];
  private heldSize = 0;
  private prefixed = 0;
  private bare = false;
  private readonly trial = new LogReader((_, before) => {
    if (!NO_PREFIX.test(before)) this.prefixed++;
    // A quote shows that this is the inside of a document, or of a log record.
    else if (!before.includes('"')) this.bare = true;
  });

  private readonly wire = new WireReader((entry) => this.unpack(entry));
  private readonly log = new LogReader((entry) => this.emit(entry));
  private readonly curl = new CurlFilter(
    (line) => this.wire.push(line),
    (text) => this.wire.header(text),
  );
  private values = 0;
  /** The first value, if it is a conversation unless another value follows. */
  private array: Value | undefined;

  constructor(
    private readonly emit: Emit,
    public format?: Format,
  ) {}

  /** The latest HTTP status line. */
  get status(): string | undefined {
    return this.wire.status;
  }

  push(chunk: Buffer): void {
    // Decoding the whole lines of a chunk in one call takes a fraction of the time of a call for each.
    const [start, end] = [chunk.indexOf("\n") + 1, chunk.lastIndexOf("\n")];
    if (start > end || start === 0 || !isUtf8(chunk.subarray(start, end))) this.lines.push(chunk);
    else {
      this.lines.push(chunk.subarray(0, start));
      for (const text of chunk.toString("utf8", start, end).split("\n")) this.split(text, false);
      this.lines.push(chunk.subarray(end + 1));
    }
  }

  end(): void {
    this.lines.end();
    this.trial.end();
    this.settle();
    for (const reader of [this.log, this.curl, this.wire]) reader.end();
    if (!this.array) return;
    this.format = "array";
    readConversation(this.array, this.emit);
  }

  private skip(line: number, message: string): void {
    this.unreadable ??= `line ${line} ${message}`;
    this.emit({ kind: "fault", line, message });
  }

  private decode(bytes: Buffer): void {
    this.split(bytes.toString(), !isUtf8(bytes));
  }

  private split(written: string, garbled: boolean): void {
    const text = written.charCodeAt(0) === 0xfeff ? written.slice(1) : written;
    // Text never starts with a NUL, and reading on would only report every line.
    if (this.number < 2 && text.slice(0, 8).includes("\0")) throw new UsageError(`it ${NOT_UTF8}`);
    const cr = text.indexOf("\r");
    // A lone CR ends a line too, in SSE and in editors, but not in curl's progress meter.
    if (cr < 0 || cr === text.length - 1 || this.format === "curl") this.take({ text, number: ++this.number, garbled });
    else for (const part of text.trimEnd().split("\r")) this.take({ text: part, number: ++this.number, garbled });
  }

  private take(line: Decoded): void {
    const { format } = this;
    if (!format) this.hold(line);
    else if (line.garbled && (format !== "log" || line.text.includes("{"))) this.skip(line.number, NOT_UTF8);
    else if (format === "log") this.log.push(line);
    else if (format === "curl") this.curl.push(line);
    else this.wire.push(line);
  }

  private hold(line: Decoded): void {
    this.held.push(line);
    // Each line costs memory, also an empty one.
    this.heldSize += line.text.length + 32;
    this.trial.push(line);
    if (this.prefixed === 0 && isCurl(line.text)) this.settle("curl");
    else if (this.bare || this.prefixed >= PREFIXED_IN_A_LOG || this.heldSize > MOST_HELD) this.settle();
  }

  private settle(format: Format = this.prefixed > 0 && !this.bare ? "log" : "raw"): void {
    this.format ??= format;
    for (const line of this.held.splice(0)) this.take(line);
  }

  /** Passes on an entry of the wire, or the entries within it if it is a whole capture. */
  private unpack(entry: Entry): void {
    if (entry.kind !== "value" || this.format === "values") {
      this.emit(entry);
      return;
    }
    if (this.array) this.emit(this.array);
    this.array = this.values++ === 0 && !this.wire.framed && isConversation(entry.value) ? entry : undefined;
    if (isHar(entry.value)) {
      this.format = "har";
      readHar(entry, this.emit);
    } else if (!this.array) this.emit(entry);
  }
}
