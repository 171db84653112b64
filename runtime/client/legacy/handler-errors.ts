import { internalError, ProtocolError } from "../../protocol/errors.js";
import { isObject } from "../../util/json.js";
import type { Call } from "../connection.js";
import type { OutgoingRequest } from "../outgoing-request.js";
import type { Settings } from "../settings.js";

interface Failure {
  error: unknown;
  /** What a call's own failure says if it stems from this one. */
  mark: string;
  /** The ids of the calls that the server's request may have been for. */
  suspects: Set<number>;
}

/** The text of an error, or of an error result. */
function failureText(outcome: unknown): string | undefined {
  if (outcome instanceof ProtocolError) return outcome.message;
  const content = isObject(outcome) && outcome.isError && outcome.content;
  return Array.isArray(content) ? content.map((block) => block?.text).join() : undefined;
}

/**
 * Gets the error of `onElicit`, `onSample` or `roots` to the call that it fails. A legacy request does not say which
 * call it is for, so that is the one that then fails, if it was the only one under way or quotes the error response.
 * An error that no call takes is reported.
 */
export class HandlerErrors {
  private readonly open = new Set<Failure>();
  private count = 0;

  constructor(private readonly settings: Settings) {}

  /** Gives the error for the server. `calls` were under way when its request came. */
  add(error: unknown, method: string, calls: OutgoingRequest[]): ProtocolError {
    const sent =
      error instanceof ProtocolError ? error : internalError(`The client failed to answer (#${++this.count})`);
    // Servers also ask for roots outside any call.
    const mark = calls.length === 1 && method !== "roots/list" ? "" : sent.message;
    const suspects = new Set(calls.flatMap(({ id, settled }) => (settled ? [] : id)));
    if (suspects.size > 0 && this.open.size < this.settings.limits.inFlight) this.open.add({ error, mark, suspects });
    else this.report(error);
    return sent;
  }

  private report(error: unknown): void {
    if (!(error instanceof ProtocolError)) this.settings.report(error);
  }

  /** Takes the result or error of each request that may ask. If it failed because a handler did, throws that error. */
  throwCause(id: number, outcome: unknown, call: Call): void {
    if (this.open.size === 0) return;
    const text = failureText(outcome);
    let cause: Failure | undefined;
    for (const failure of this.open) {
      if (!failure.suspects.delete(id)) continue;
      if (!cause && text?.includes(failure.mark)) cause = failure;
      else if (failure.suspects.size === 0) this.report(failure.error);
      else continue;
      this.open.delete(failure);
    }
    if (!cause) return;
    call.handlerFailed = true;
    throw cause.error;
  }
}
