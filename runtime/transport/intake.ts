import type { ProtocolError } from "../protocol/errors.js";
import type { Budget, Claim } from "../store/budget.js";
import { sleep, soon } from "../util/async.js";

/** How long a message waits for room, in all, before it is refused. */
const PATIENCE_MS = 5000;
const POLL_MS = 25;
/** A message of which nothing has come for this long gives way when room is needed. */
const STALLED_MS = 2000;

/** No more than a connection's own buffers hold. */
const UNCOUNTED_BYTES = 16_384;

/** After a message that held everyone up for this long, no long one is read for as long again, on any connection. */
const SLOW_MS = 100;
const LONGEST_REST_MS = 1000;
let restUntil = 0;

/** Times the parsing and checking that are about to start. */
function restIfSlow(): void {
  const start = performance.now();
  soon(() => {
    const now = performance.now();
    if (now - start > SLOW_MS) restUntil = now + Math.min(now - start, LONGEST_REST_MS);
  });
}

/** Counts a message against the memory budget while it is being read. */
export class Intake {
  private readonly claim: Claim;
  private heardAt = 0;
  private messageNumber = 0;
  private waitedMs = 0;

  /** `refuse` must drop what has been read. */
  constructor(
    private readonly budget: Budget,
    owner: unknown,
    private readonly refuse: (error: ProtocolError) => void,
  ) {
    this.claim = budget.claim(owner);
  }

  /** Takes room for the message to have this many bytes. Gives a promise if reading has to pause until it settles. */
  reach(bytes: number): Promise<void> | undefined {
    if (bytes <= UNCOUNTED_BYTES) return undefined;
    this.heardAt = Date.now();
    if (!this.take(bytes)) return this.wait(bytes);
    const restMs = restUntil - performance.now();
    return restMs > 0 ? sleep(restMs) : undefined;
  }

  private take(bytes: number): boolean {
    const { claim } = this;
    // It will weigh at least twice as much once it is parsed, and should not be refused only then.
    const more = 2 * bytes - claim.bytes;
    if (more <= 0) return true;
    if (!this.budget.fitsRequest(claim.owner, more, claim.bytes === 0)) return false;
    claim.add(more);
    if (!claim.reclaim) claim.offer(() => Date.now() - this.heardAt > STALLED_MS && this.giveUp());
    return true;
  }

  private async wait(bytes: number): Promise<void> {
    const { messageNumber } = this;
    while (this.waitedMs < PATIENCE_MS) {
      await sleep(POLL_MS);
      this.waitedMs += POLL_MS;
      this.heardAt = Date.now();
      if (this.messageNumber !== messageNumber || this.take(bytes)) return;
    }
    this.giveUp();
  }

  private giveUp(): true {
    this.end();
    // Until a message has found room, the next ones do not wait: each would hold up the connection again.
    this.waitedMs = PATIENCE_MS;
    this.refuse(this.budget.refusal("this message"));
    return true;
  }

  /** The message is whole, or is gone. The intake is then ready for the next. */
  end(): void {
    this.messageNumber++;
    if (this.claim.bytes > 0) {
      this.waitedMs = 0;
      restIfSlow();
    }
    this.claim.release();
  }
}
