/** Takes a retry through the store to the instance where its run waits, and brings back what the run says. */
import { type ErrorBody, internalError, ProtocolError } from "../../protocol/errors.js";
import { noop } from "../../util/async.js";
import { newId } from "../../util/id.js";
import { asJson, type Json } from "../../util/json.js";
import type { Call, Recipient, Report } from "../call.js";
import type { Core } from "../core.js";
import type { Ticket } from "./request-state.js";
import type { Rounds } from "./rounds.js";

type ToOwner = { replyTo: string } & ({ round: number; answers: Json } | { cancel: string });
type FromOwner = { report: Report } | { json: string } | { error: ErrorBody };

const retriesFor = (owner: string) => `retries:${owner}`;

const stopped = (alone: boolean) =>
  internalError(
    `The server instance that ran this call has stopped${alone ? ", or shares no store with this one" : ""}. ` +
      "The call was not run again, and may have done part of its work.",
  );

/** Has the call answered by the instance that has its run. */
export async function passOn(call: Call, { owner, round }: Ticket, answers: Json): Promise<void> {
  const { bus, lease, state, limits } = call.core;
  if (state.alone) throw stopped(true);
  await bus.connect();
  if (call.ended) return;
  const replyTo = `reply:${newId()}`;
  const tell = (message: ToOwner) => bus.signal(retriesFor(owner), message);
  const retry = () => tell({ replyTo, round, answers });
  const stopListening = bus.on(replyTo, ({ data }) => {
    const reply = data as FromOwner | undefined;
    if (!reply) retry().catch(noop);
    else if ("report" in reply) call.report(reply.report);
    else call.end("json" in reply ? reply : { error: ProtocolError.from(reply.error) });
  });
  const stopWatching = lease.watch(owner, () => call.end({ error: stopped(false) }));
  // A message is lost if the other instance is reconnecting to the store, and a retry that arrives twice does no harm.
  const repeating = setInterval(() => retry().catch(noop), Math.min(limits.instanceTimeoutMs / 4, 60_000));
  call.onCancel = (cancel) => tell({ replyTo, cancel }).catch(noop);
  call.onEnd = () => {
    stopListening();
    stopWatching();
    clearInterval(repeating);
  };
  await retry();
}

/** Joins the retries that other instances pass on to this instance's rounds. */
export function takeRetries({ bus, lease }: Core, rounds: Rounds): void {
  const joined = new Map<string, ((reason: string) => void) | undefined>();
  bus.on(retriesFor(lease.instance), ({ data }) => {
    const message = data as ToOwner | undefined;
    if (!message) return;
    const { replyTo } = message;
    if ("cancel" in message) {
      joined.get(replyTo)?.(message.cancel);
      joined.delete(replyTo);
    } else if (!joined.has(replyTo)) {
      const reply = (said: FromOwner) => bus.signal(replyTo, said).catch(noop);
      const recipient: Recipient = {
        report: (report) => reply({ report: asJson(report) }),
        end(outcome) {
          joined.delete(replyTo);
          reply(outcome);
        },
      };
      joined.set(replyTo, undefined);
      const cancel = rounds.join(message.round, recipient, message.answers);
      if (joined.has(replyTo)) joined.set(replyTo, cancel);
    }
  });
}
