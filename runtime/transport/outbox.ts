import { overLimit } from "../protocol/limits.js";
import type { Claim } from "../store/budget.js";
import { after, background, soon, type Timer } from "../util/async.js";
import { weighText } from "../util/weight.js";

/** Where an outbox writes. */
export interface Sink {
  /** Calls `done` when there is room for more. If `cut`, the last text goes on in the next write. */
  write(texts: string[], done: () => void, cut: boolean): void;
  /** Drops the connection, and whatever it has not sent. */
  abort(reason: Error): void;
}

/** What a server's outbox holds its reader to. */
export interface Bounds {
  /** A reader with more than this waiting is behind. */
  queuedBytes: number;
  /** A reader that is behind has stalled once it has taken nothing for this long. */
  patienceMs?: number;
  /** Counts what waits. */
  claim: Claim;
  onStall?(): void;
}

const PATIENCE_MS = 2000;
const BATCH_LENGTH = 128 * 1024;
/** While the reader is behind, longer texts go in pieces, since only the end of a write shows that it reads. */
const PIECE_LENGTH = 256 * 1024;

/** Messages on their way to one reader. Those sent together share a write, which makes stdio calls 3x as fast. */
export class Outbox {
  private texts: string[] = [];
  private next = 0;
  /** The length of what waits, and the weight of the write that is under way. */
  private queued = 0;
  private unwritten = 0;
  private writing = false;
  /** When the write that is under way began. */
  private writtenAt = 0;
  private stopped = false;
  private watchdog: Timer | undefined;
  private flushing: Promise<void> | undefined;
  private onFlushed: (() => void) | undefined;
  /** The weight of the text that is going out in pieces, all of which stays in memory until the last has. */
  private cutWeight = 0;

  constructor(
    private readonly sink: Sink,
    private readonly bounds?: Bounds,
  ) {}

  get behind(): boolean {
    return this.bounds !== undefined && this.queued > this.bounds.queuedBytes;
  }

  get idle(): boolean {
    return !this.writing;
  }

  /** Nothing while the reader keeps up, and otherwise a promise that resolves when it has caught up or gone. */
  backlog(): Promise<void> | undefined {
    return this.behind ? this.flushed() : undefined;
  }

  push(text: string): void {
    if (this.stopped) return;
    this.texts.push(text);
    this.queued += text.length;
    this.bounds?.claim.add(weighText(text));
    if (!this.writing) {
      this.writing = true;
      this.writtenAt = Date.now();
      soon(this.write);
    }
    if (this.behind && !this.watchdog) this.watch();
  }

  private readonly write = (): void => {
    if (this.stopped || this.next === this.texts.length) {
      this.finish();
      return;
    }
    this.bounds?.claim.add(-this.unwritten);
    this.unwritten = 0;
    const { behind } = this;
    const batch: string[] = [];
    let cut = false;
    for (let length = 0; this.next < this.texts.length && length < BATCH_LENGTH; ) {
      const whole = this.texts[this.next] ?? "";
      const text = behind ? pieceOf(whole) : whole;
      cut = text.length < whole.length;
      this.texts[cut ? this.next : this.next++] = whole.slice(text.length);
      if (this.bounds) this.cutWeight ||= weighText(whole);
      if (!cut) {
        this.unwritten += this.cutWeight;
        this.cutWeight = 0;
      }
      batch.push(text);
      length += text.length;
      this.queued -= text.length;
    }
    if (this.next * 2 >= this.texts.length) {
      this.texts = this.texts.slice(this.next);
      this.next = 0;
    }
    this.writtenAt = Date.now();
    try {
      this.sink.write(batch, this.write, cut);
    } catch (error) {
      this.drop(error instanceof Error ? error : new Error(`${error}`));
    }
  };

  private finish(): void {
    this.writing = false;
    this.unwritten = 0;
    this.bounds?.claim.release();
    this.onFlushed?.();
    this.flushing = this.onFlushed = undefined;
  }

  private watch(): void {
    const { writtenAt, bounds } = this;
    if (!bounds) return;
    const look = () => {
      this.watchdog = undefined;
      // As with a text that has gone to the sink whole, the rest of one that goes in pieces does not count as waiting.
      const begun = this.cutWeight > 0 ? (this.texts[this.next]?.length ?? 0) : 0;
      if (this.queued - begun <= bounds.queuedBytes) return;
      if (writtenAt !== this.writtenAt) this.watch();
      else this.drop(new Error(overLimit("The peer has stopped reading", "queuedBytes", bounds.queuedBytes)));
    };
    const leftMs = Math.max(0, (bounds.patienceMs ?? PATIENCE_MS) - Math.max(0, Date.now() - writtenAt));
    // The second timer lets I/O catch up first, in case it was this process that stood still.
    this.watchdog = background(after(leftMs, () => background(after(50, look))));
  }

  private drop(reason: Error): void {
    this.stop();
    this.sink.abort(reason);
    this.bounds?.onStall?.();
  }

  flushed(): Promise<void> {
    if (!this.writing) return Promise.resolve();
    this.flushing ??= new Promise((resolve) => {
      this.onFlushed = resolve;
    });
    return this.flushing;
  }

  /** Takes no more messages, and gives back what has not been written. */
  stop(): string[] {
    const rest = this.texts.slice(this.next);
    this.stopped = true;
    this.texts = [];
    this.next = this.queued = 0;
    clearTimeout(this.watchdog);
    this.finish();
    return rest;
  }
}

/** The start of a text, not ending within a surrogate pair. */
function pieceOf(text: string): string {
  if (text.length <= PIECE_LENGTH) return text;
  return text.slice(0, (text.codePointAt(PIECE_LENGTH - 1) ?? 0) > 0xffff ? PIECE_LENGTH + 1 : PIECE_LENGTH);
}

/** Pauses a stream for as long as any of the promises that it is given is pending. */
export function pauser(input: { pause(): unknown; resume(): unknown }): (until: Promise<void> | undefined) => void {
  let reasons: Set<Promise<void>> | undefined;
  return (until) => {
    if (!until || reasons?.has(until)) return;
    reasons = (reasons ?? new Set()).add(until);
    input.pause();
    until.then(() => reasons?.delete(until) && reasons.size === 0 && input.resume());
  };
}
