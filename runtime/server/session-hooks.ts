/** Runs `onSession` and `onRootsChanged`. Each is a run without a request, so that it can ask the client and log. */
import type { ServedRequest } from "../../generated/descriptors/types.js";
import { noop } from "../util/async.js";
import { forwardingTo } from "./batch.js";
import { Call, type Conversation } from "./call.js";
import type { Core } from "./core.js";
import type { Exchange, Peer } from "./host.js";
import { LegacyCarrier } from "./legacy/carrier.js";
import { customDescriptor } from "./routes.js";
import { Run } from "./run.js";
import type { SessionContext } from "./types.js";

/** The call that stands for a hook on its connection. `exchange` is that of the message which set the hook off. */
export function hookCall(core: Core, conversation: Conversation, peer: Peer, exchange: Exchange, method: string): Call {
  const aside = conversation.sessions?.sendAside?.() ?? { send: (text: string) => exchange.send(text), close: noop };
  const outside = { ...forwardingTo(exchange), streams: true, send: aside.send, end: () => aside.close() };
  return new Call(core, conversation, peer, outside, { id: "", method }, "");
}

export async function runHook(
  call: Call,
  hook: (ctx: SessionContext) => unknown,
  later: SessionContext["later"],
): Promise<void> {
  const descriptor: ServedRequest = { ...customDescriptor(call.method), mayAsk: true };
  const run = new Run(call, descriptor, {}, new LegacyCarrier(call));
  call.wrapUp = () => call.cancel("The server is shutting down");
  try {
    await hook(Object.assign(run.context, { later }) as SessionContext);
  } catch (error) {
    // No client gets the error, so `onError` gets any but that of a hook which was cut short.
    if (!run.aborted) call.core.report(error, run.context);
  }
  run.finish();
  call.served();
  call.cancel("The hook has returned");
}
