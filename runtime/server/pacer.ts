import { nextTurn, soon } from "../util/async.js";
import { MiB } from "../util/bytes.js";
import { leftAfter } from "../util/weight.js";

const TURN_BYTES = MiB;
/** About what the call itself holds, so that such results cannot add much however many there are. */
const SHORT_BYTES = 4096;

/**
 * Spreads the encoding of results that are ready at once over several turns. Within one turn each would be in memory
 * twice, as a value and as text, and nobody else would be served.
 */
export class Pacer {
  /** How many results wait for a later turn. */
  waiting = 0;
  /** How many requests wait to start, on all connections. */
  queued = 0;
  private bytes = 0;

  /** True if the result should wait for a later turn. A short one never does: it would be in line behind every long one. */
  holdsBack(result: unknown): boolean {
    return this.bytes > TURN_BYTES && leftAfter(result, SHORT_BYTES, 16, 1) < 0;
  }

  count(bytes: number): void {
    if (bytes <= SHORT_BYTES) return;
    if (this.bytes === 0) soon(this.reset);
    this.bytes += bytes;
  }

  private readonly reset = (): void => {
    this.bytes = 0;
  };

  async wait(): Promise<void> {
    this.waiting++;
    await nextTurn();
    this.waiting--;
  }
}
