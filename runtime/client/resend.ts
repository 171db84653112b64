/** Decides whether a request that has failed is sent again. One that may have had an effect never is. */
import { ConnectionError, ErrorCode, HttpError, hasCode } from "../protocol/errors.js";
import { backoff, sleep } from "../util/async.js";
import type { Json } from "../util/json.js";
import { isRepeatable } from "./cache.js";
import type { Call, Connection } from "./connection.js";
import type { Connector } from "./connector.js";
import { isTransient, TimeoutError, TooLargeError } from "./errors.js";

type Attempt<T> = (connection: Connection) => Promise<T>;

interface Sent {
  method: string;
  params: Json;
}

/** Whether the network lost the answer. A child that has exited is no such case: the request may be what ended it. */
const isBroken = (error: unknown, { rpc }: Connection): boolean =>
  error instanceof ConnectionError &&
  !(error instanceof HttpError || error instanceof TooLargeError) &&
  !rpc.channel.child;

type Remedy = "reconnect" | "relist" | "repeat";

function remedyFor(error: unknown, connection: Connection, call: Call, sent: Sent | undefined): Remedy | undefined {
  if (call.handlerFailed) return undefined;
  if (connection.isExpired(error)) return "reconnect";
  if (call.tools && connection.isToolListOutdated(error)) return "relist";
  return sent && isRepeatable(sent.method, sent.params) && isBroken(error, connection) ? "repeat" : undefined;
}

/**
 * Makes an attempt on a working connection. Each of two refusals shows that nothing ran, and is mended once. If `sent`
 * is a list or a read, it is also repeated once when the connection breaks under it.
 */
export function withResends<T>(
  connector: Connector,
  call: Call,
  attempt: Attempt<T>,
  sent?: Sent,
  tried: readonly Remedy[] = [],
): Promise<T> {
  const attemptOn = (connection: Connection) =>
    attempt(connection).catch(async (error) => {
      const remedy = remedyFor(error, connection, call, sent);
      if (!remedy || tried.includes(remedy)) throw error;
      if (remedy === "reconnect") connection.rpc.expired();
      if (remedy === "relist") await call.tools?.refresh(call.options);
      return withResends(connector, call, attempt, sent, [...tried, remedy]);
    });
  const { working } = connector;
  return working ? attemptOn(working) : connector.reconnect(call.options).then(attemptOn);
}

/** The same for asking after a task, which changes nothing: so it is also repeated through an outage of `timeoutMs`. */
export async function withTaskResends<T>(connector: Connector, call: Call, attempt: Attempt<T>): Promise<T> {
  const { state } = connector;
  const { signal, timeoutMs = state.settings.timeoutMs } = call.options;
  let outage: unknown = connector.connection.rpc.ended.reason;
  for (let failures = 0, failingSince = 0; ; failures++) {
    const askedAt = Date.now();
    try {
      return await withResends(connector, call, attempt);
    } catch (error) {
      if (call.handlerFailed) throw error;
      // If the task is unknown after an outage, the outage is the cause.
      if (outage && hasCode(error, ErrorCode.InvalidParams) && /\btask/i.test(error.message)) throw outage;
      // A long wait that was then broken off is a fresh failure.
      if (Date.now() - askedAt > 5000 && !(error instanceof TimeoutError)) failures = 0;
      if (failures === 0) failingSince = Date.now();
      if (!isTransient(error) || state.signal.aborted || Date.now() - failingSince > timeoutMs) throw error;
      outage ??= error;
      await sleep(Math.min(2000, backoff(failures)), signal, state.signal);
    }
  }
}
