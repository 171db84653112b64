import type { AuthInfo, Locals } from "../protocol/auth.js";
import type { ProtocolError } from "../protocol/errors.js";
import type { Ids, Incoming } from "../protocol/incoming.js";
import type { RequestId } from "../protocol/jsonrpc.js";
import { after, background, noop } from "../util/async.js";
import { type Eras, readMessage, ServedConnection } from "./connection.js";
import type { Core } from "./core.js";
import {
  type AcceptOptions,
  type DuplexChannel,
  type DuplexPeer,
  type Exchange,
  LiveSession,
  newSource,
  type Session,
  type SessionKeeper,
  type SessionSignal,
  sessionTopic,
} from "./host.js";
import { withdrawQuestions } from "./legacy/ask.js";
import { followSession, type Subscription } from "./subscription.js";

/** No client sees or sends these ids, so they need only be unique. Loading `crypto` would slow every start. */
const uniqueId = () => `${Math.random()}${Math.random()}`.replaceAll("0.", "");

/** The server's end of a two-way connection that carries any number of requests, of either era. */
export class DuplexConnection implements DuplexPeer, Exchange, SessionKeeper {
  readonly source: string;
  readonly live = new LiveSession(uniqueId());
  readonly locals: Locals | undefined;
  readonly perRequest = false;
  readonly streams = true;
  readonly local: boolean;
  readonly header: (name: string) => string | undefined;
  auth: AuthInfo | undefined;
  session: Session | undefined;
  private readonly connection: ServedConnection;
  private feed: Subscription | undefined;
  private closed = false;
  private drained: Promise<void> | undefined;

  constructor(
    private readonly core: Core,
    eras: Eras,
    private readonly channel: DuplexChannel,
    { auth, source, locals, local = false, header = () => undefined }: AcceptOptions,
  ) {
    this.auth = auth;
    this.source = source ?? newSource();
    this.locals = locals;
    this.local = local;
    this.header = header;
    this.connection = new ServedConnection(core, eras, this);
    core.serving = true;
    core.transports.add(this);
  }

  message(text: string): void {
    if (!this.closed) this.receive(readMessage(this.core, text, this), text);
  }

  receive(incoming: Incoming, text: string): void {
    if (!this.closed) this.connection.receive(incoming, text, this);
  }

  refuse(error: ProtocolError, ids: Ids): void {
    this.receive({ kind: "invalid", error, ...ids }, "");
  }

  send(text: string, relatedTo?: RequestId): void {
    if (this.closed) return;
    const { channel } = this;
    this.core.guard(() =>
      relatedTo !== undefined && channel.sendRelated ? channel.sendRelated(text, relatedTo) : channel.send(text),
    );
  }

  backlog(): Promise<void> | undefined {
    return this.core.guard(() => this.channel.backlog?.()?.catch(noop));
  }

  pause(until: Promise<void> | undefined): void {
    this.core.guard(() => this.channel.pause?.(until));
  }

  end(text?: string): void {
    if (text !== undefined) this.send(text);
  }

  start(session: Omit<Session, "id">): void {
    this.feed?.close();
    this.feed = undefined;
    this.live.roots = {};
    this.session = { id: uniqueId(), ...session };
  }

  initialized(): void {
    if (!this.session || this.feed || this.closed) return;
    this.feed = followSession(this.core, this.session, this, (text) => this.send(text));
    this.feed.start([]);
    this.connectBus();
  }

  /** The connection works without the store, and hears of other instances' changes once that is back. */
  private connectBus(missed = false): void {
    if (this.closed) return;
    this.core.bus.connect().then(
      () => missed && this.feed?.start(undefined),
      () => background(after(1000, () => this.connectBus(true))),
    );
  }

  update(change: (session: Session) => Session, data?: SessionSignal): void {
    if (!this.session) return;
    this.session = change(this.session);
    this.initialized();
    this.core.bus.deliver({ topic: sessionTopic(this.session.id), data });
  }

  inputEnded(): Promise<void> {
    withdrawQuestions(this.connection, "The client has closed its input");
    return this.drain(this.core.limits.graceMs);
  }

  drain(graceMs: number): Promise<void> {
    this.drained ??= this.connection.drain(graceMs).then(async () => {
      this.close();
      await (async () => this.channel.close())().catch(noop);
    });
    return this.drained;
  }

  /** The client has gone. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.feed?.close();
    this.core.transports.delete(this);
    this.connection.close();
    this.live.end();
  }
}
