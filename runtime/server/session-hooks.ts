/** Runs `onSession` and `onRootsChanged`. Each is a run without a request, so that it can ask the client and log. */
import type { ServedRequest } from "../../generated/descriptors/types.js";
import { type ProtocolError, UnavailableError } from "../protocol/errors.js";
import { noop } from "../util/async.js";
import { forwardingTo } from "./batch.js";
import { Call, type Conversation } from "./call.js";
import type { Core } from "./core.js";
import type { Exchange, Peer, Session } from "./host.js";
import { LegacyCarrier } from "./legacy/carrier.js";
import { customDescriptor } from "./routes.js";
import { Run } from "./run.js";
import type { SessionContext } from "./types.js";

type Hook = (ctx: SessionContext) => unknown;

/** The hooks of one connection. Each `exchange` is that of the message which sets a hook off. */
export class SessionHooks {
  private hasStarted = false;

  constructor(
    private readonly core: Core,
    private readonly conversation: Conversation,
  ) {}

  /** Runs `onSession`, unless it has run for this session, on any instance. */
  started(peer: Peer, exchange: Exchange): void {
    const { onSession } = this.core.options;
    const { sessions } = this.conversation;
    if (!onSession || !exchange.live || this.hasStarted || sessions?.session?.started) return;
    this.hasStarted = true;
    this.start("onSession", peer, exchange, async (ctx) => {
      let isFirst = true;
      const mark = (session: Session) => {
        isFirst = !session.started;
        return { ...session, started: true };
      };
      if (exchange.perRequest) await sessions?.update(mark);
      if (isFirst) await onSession(ctx);
    });
  }

  rootsChanged(session: Session, exchange: Exchange): void {
    if (!exchange.live) return;
    exchange.live.roots = {};
    this.start("onRootsChanged", session, exchange, async (ctx) => {
      await this.conversation.sessions?.update((same) => same, { rootsChanged: true });
      await this.core.options.onRootsChanged?.(ctx);
    });
  }

  /** Makes a call that stands for the hook, which takes its turn as a request does. */
  private start(name: string, peer: Peer, exchange: Exchange, hook: Hook): void {
    const { core, conversation } = this;
    const { send, close } = conversation.sessions?.sendAside?.() ?? {
      send: (text: string) => exchange.send(text),
      close: noop,
    };
    const end = (_?: string, error?: ProtocolError) => {
      close();
      const wasRefused = !call.started && error instanceof UnavailableError && !conversation.closing;
      if (wasRefused) core.report(new Error(`${name} did not run: ${error.message}`));
    };
    const outside = { ...forwardingTo(exchange), streams: true, send, end };
    const call = new Call(core, conversation, peer, outside, { id: "", method: name }, "");
    const later = (work: Hook) => {
      if (!conversation.closing) this.start(name, conversation.sessions?.session ?? peer, exchange, work);
    };
    conversation.enter(call, () => runHook(call, hook, later));
  }
}

async function runHook(call: Call, hook: Hook, later: SessionContext["later"]): Promise<void> {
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
