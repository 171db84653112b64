/** Decides when a connection's requests may start. */
import { UnavailableError } from "../protocol/errors.js";
import type { Request } from "../protocol/jsonrpc.js";
import { overLimit } from "../protocol/limits.js";
import { nextTurn } from "../util/async.js";
import type { Call } from "./call.js";
import type { Core } from "./core.js";

/** At most this many calls start in one turn. By the next, their results show whether the reader keeps up. */
const GROUP = 32;
/** Once this many calls are queued on the server, a connection that adds one is not read until its own queue is empty. */
const LONG_QUEUE = 256;

/** Requests that go on with earlier work. They are served during shutdown, and to a caller who has used their share. */
export const continuesWork = ({ method, params }: Request): boolean =>
  method.startsWith("tasks/") || params?.requestState != null;

/**
 * Whose slot a cancelled call keeps. An anonymous modern client cancels by closing its connection, and cannot be known
 * again, so there it is that of the tool or other entry whose handler does not stop.
 */
function slotHolder({ conversation, exchange, method, request: { params } }: Call): unknown {
  const known = conversation.sessions?.session?.id || exchange.auth?.principal;
  return (
    known ??
    (exchange.perRequest ? `${method} ${typeof params?.name === "string" ? params.name : ""}` : exchange.source)
  );
}

export class Admission {
  /** How many calls have started and are unanswered. */
  private running = 0;
  private readonly queue: { call: Call; start: () => void }[] = [];
  /** How many have started since the last turn, and are unanswered. */
  private fresh = 0;
  private finished = 0;
  private working: Promise<void> | undefined;

  constructor(private readonly core: Core) {}

  /** Starts the call in its turn, or refuses it. */
  enter(call: Call, start: () => void): void {
    if (this.queue.length === 0 && this.fresh < GROUP && !this.isFull(call) && !call.exchange.backlog?.()) {
      this.begin(call, start);
      return;
    }
    if (this.queue.push({ call, start }) === 1) this.working = this.work();
    if (++this.core.pacer.queued >= LONG_QUEUE) call.exchange.pause?.(this.working);
  }

  private isFull(call: Call): boolean {
    const { cancelledRuns, limits } = this.core;
    const cancelled = cancelledRuns.empty ? 0 : cancelledRuns.of(slotHolder(call));
    return this.running + cancelled >= limits.inFlight;
  }

  private begin(call: Call, start: () => void): void {
    call.started = call.serving = true;
    this.running++;
    this.fresh++;
    start();
  }

  private async work(): Promise<void> {
    const { queue, core } = this;
    while (queue[0]) {
      const { finished } = this;
      do await nextTurn();
      while (core.pacer.waiting > 0);
      await queue[0].call.exchange.backlog?.();
      this.fresh = 0;
      for (let next = queue[0]; next && this.fresh < GROUP; next = queue[0]) {
        const { call, start } = next;
        const full = this.isFull(call);
        // A burst can fill every slot with calls that are about to end, so one waits for as long as slots are freed.
        if (full && this.finished > finished) break;
        if (full) {
          const problem = overLimit("Too many requests are under way", "inFlight", core.limits.inFlight);
          call.end({ error: new UnavailableError(problem) });
        } else if (!core.budget.fitsRequest(call.owner, 0, continuesWork(call.request))) {
          call.end({ error: core.budget.refusal("this request") });
        }
        if (!call.ended) this.begin(call, start);
        queue.shift();
        core.pacer.queued--;
      }
    }
  }

  /** Frees the slot of a call that has ended: at once, or if it was cancelled, when its handler has returned. */
  leave(call: Call): void {
    if (!call.started) return;
    this.running--;
    this.fresh = Math.min(this.fresh, this.running);
    if (!call.cancelled || !call.serving) {
      this.finished++;
      return;
    }
    const { cancelledRuns } = this.core;
    const holder = slotHolder(call);
    cancelledRuns.add(holder, 1);
    call.onServed = () => {
      cancelledRuns.add(holder, -1);
      this.finished++;
    };
  }
}
