/** A file or stdin, as a queue of entries that is filled a chunk at a time. */
import { createReadStream, statSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { status, UsageError } from "../terminal.js";
import type { Entry } from "./entry.js";
import { CaptureReader, type Format } from "./reader.js";

function causeOf(error: unknown): string {
  if (error instanceof UsageError) return error.message;
  const cause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno as number)?.[1];
  if (!cause) throw error;
  return `cannot be read: ${cause}`;
}

export class Source {
  readonly name: string;
  readonly reader: CaptureReader;
  /** What has been read. Those before `next` have been taken. */
  entries: Entry[] = [];
  next = 0;
  bytes = 0;
  ended = false;
  /** Why the reading stopped early. */
  error: string | undefined;
  private readonly chunks: AsyncGenerator<Buffer>;

  constructor(path: string, format: Format | undefined) {
    this.name = path === "-" ? "<stdin>" : path;
    this.reader = new CaptureReader((entry) => this.entries.push(entry), format);
    this.chunks = this.read(path);
  }

  private async *read(path: string): AsyncGenerator<Buffer> {
    const size = path === "-" ? 0 : statSync(path).size;
    let shownAt = Date.now();
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      this.bytes += chunk.length;
      yield chunk;
      if (Date.now() - shownAt < 200) continue;
      shownAt = Date.now();
      const done = size ? `${Math.floor((100 * this.bytes) / size)}%` : `${Math.floor(this.bytes / 1e6)} MB`;
      status(`${done} of ${this.name}`);
    }
  }

  /** The next entry, if one has been read. */
  get head(): Entry | undefined {
    return this.entries[this.next];
  }

  /** Reads one more chunk. */
  async fill(): Promise<void> {
    this.entries = this.entries.slice(this.next);
    this.next = 0;
    try {
      const { done, value } = await this.chunks.next();
      this.ended = done === true;
      if (done) this.reader.end();
      else this.reader.push(value);
    } catch (cause) {
      this.error = causeOf(cause);
      await this.stop();
    }
  }

  async stop(): Promise<void> {
    this.ended = true;
    await this.chunks.return(undefined);
  }
}
