import type { Writable } from "node:stream";
import type { Ids } from "../../protocol/incoming.js";
import { concat, gather } from "../../util/bytes.js";
import type { Sink } from "../outbox.js";
import { EDGE_BYTES, forWire, idsAtEdges } from "../text.js";

const NEWLINE = 10;

/** Splits bytes into lines, in linear time. A line over the limit is skipped without being kept. Copy a line to keep it. */
export class LineReader {
  private parts: Buffer[] = [];
  private length = 0;
  private skipping = false;

  constructor(
    private readonly limit: number,
    private readonly onLine: (line: Buffer) => void,
    private readonly onTooLong: (ids: Ids) => void,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    while (start < chunk.length) {
      const end = chunk.indexOf(NEWLINE, start);
      const part = chunk.subarray(start, end < 0 ? chunk.length : end);
      if (end >= 0 && this.length === 0 && part.length <= this.limit) {
        this.onLine(part);
      } else {
        this.keep(part);
        if (end < 0) return;
        this.end();
      }
      start = end + 1;
    }
  }

  private keep(part: Buffer): void {
    gather(this.parts, part);
    this.length += part.length;
    if (this.skipping || this.length > this.limit) this.skip();
  }

  /** The bytes that are kept of a line that has not ended. */
  get pending(): number {
    return this.skipping ? 0 : this.length;
  }

  /** Treats the current line as one that is too long. */
  skip(): void {
    this.skipping = true;
    const kept = Buffer.concat(this.parts);
    if (kept.length > 2 * EDGE_BYTES) {
      this.parts = [Buffer.concat([kept.subarray(0, EDGE_BYTES), kept.subarray(-EDGE_BYTES)])];
    }
  }

  /** Ends the current line. The last one of a stream needs no newline. */
  end(): void {
    const line = concat(this.parts);
    const tooLong = this.skipping;
    this.length = 0;
    this.skipping = false;
    if (tooLong) this.onTooLong(idsAtEdges(line));
    else if (line.length > 0) this.onLine(line);
  }
}

export const isBlank = (line: string): boolean => line.charCodeAt(0) !== 123 && line.trim() === "";

/** Adding the newline to a longer text would copy all of it, which makes a result of 1 MB cost a fifth more. */
const LONGEST_JOINED = 65_536;

/** Writes each batch with one system call, or two if it is long. It keeps the stream's `write` as it is now. */
export function lineSink(stream: Writable, abort: Sink["abort"]): Sink {
  const write = stream.write.bind(stream);
  function writeLines(texts: string[], done: () => void, cut: boolean): void {
    const text = forWire(texts.join("\n"));
    if (cut) write(text, done);
    else if (text.length <= LONGEST_JOINED) write(`${text}\n`, done);
    else {
      write(text);
      write("\n", done);
    }
  }
  return { write: writeLines, abort };
}
