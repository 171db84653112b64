import type { AuthInfo } from "../../protocol/auth.js";
import { UnavailableError } from "../../protocol/errors.js";
import { overLimit } from "../../protocol/limits.js";
import { type Host, type Session, type SessionSignal, sessionTopic } from "../../server/host.js";
import { noop } from "../../util/async.js";
import { KeyedQueue } from "../../util/keyed-queue.js";
import { weighValue } from "../../util/weight.js";
import { eventsKey, forgetOwed } from "./event-replay.js";
import type { Reply } from "./reply.js";

interface NewSession extends Session {
  /** For HTTP+SSE, where the instance that has the stream keeps the real session. */
  readonly piped?: boolean;
}

interface StoredSession extends NewSession {
  /** The connection by which an anonymous caller shook hands. Records of 0.1.0 have none. */
  readonly connection?: string | undefined;
  readonly seenAt: number;
  /** False until the client asks for something beyond the handshake. */
  readonly used: boolean;
}

export interface HttpSignal extends SessionSignal {
  /** A message for the instance that has the request, or the stream, that it concerns. */
  forward?: string;
  auth?: AuthInfo | undefined;
  /** This GET stream replaces the others. */
  takeOver?: string;
  /** Comes with `tell`. The GET stream that sends the message gives it back as `received`. */
  receipt?: string;
  received?: string;
  end?: true;
}

const ALL = "sessions";
const UNUSED = "sessions:unused";
const key = (id: string) => `session:${id}`;

export const forwardedKey = (id: string): string => `forwarded:${id}`;

/** An owner may hold this many sessions for each place that is left to others: alone, nine tenths of the limit. */
const HELD_PER_FREE = 9;

/** What follows a set's key in the key of an owner's part. Empty if no owner is known. */
function ownerKey({ principal, connection }: Partial<StoredSession> = {}): string {
  if (principal !== undefined) return `:principal:${principal}`;
  return connection === undefined ? "" : `:connection:${connection}`;
}

const withPart = (set: string, owner: string) => (owner ? [set, set + owner] : [set]);

/**
 * Legacy HTTP sessions as the store has them, for all instances. `LiveSessions` has what this instance holds of each,
 * and a `StoredKeeper` is how the server starts and changes one.
 */
export class Sessions {
  private readonly creations = new KeyedQueue();
  /** Activity is written this seldom, so that a request costs one read. */
  private readonly renewMs: number;
  readonly lifeMs: number;

  constructor(readonly host: Host) {
    this.renewMs = Math.min(host.limits.sessionIdleMs / 20, 15_000);
    this.lifeMs = host.limits.sessionIdleMs + this.renewMs;
  }

  /** `source` names the connection, which owns the session of an anonymous caller. */
  create(session: NewSession, source: string | undefined): Promise<void> {
    const connection = session.principal === undefined ? source : undefined;
    const stored = { ...session, connection, seenAt: Date.now(), used: session.piped ?? false };
    // One at a time for each owner: those that are going to be refused count meanwhile, and would crowd out others.
    return this.creations.run(ownerKey(stored), () => this.admit(stored));
  }

  private async admit(session: StoredSession): Promise<void> {
    const { state, limits, budget } = this.host;
    const { id, principal, connection } = session;
    if (!state.hasRoom(principal ?? connection, weighValue(session))) throw budget.refusal("another session");
    const owner = ownerKey(session);
    const [total = 0, held = 0] = await this.join(ALL, session);
    const fits = held - 1 <= HELD_PER_FREE * (limits.sessions - total);
    // Others' sessions make room only when all places are taken, and only for a caller that has few.
    const mayDisplace = total >= limits.sessions && held <= Math.max(1, limits.sessions / 10);
    if (!fits && !(await this.reclaim(mayDisplace ? "" : owner))) {
      await this.leave(ALL, id, owner);
      const cause =
        total > limits.sessions ? "Too many sessions are in use" : "This caller has its share of the sessions";
      throw new UnavailableError(overLimit(cause, "sessions", limits.sessions));
    }
    const storing = state.set(key(id), session, this.lifeMs, principal ?? connection);
    await Promise.all([storing, session.used || this.join(UNUSED, session)]);
  }

  /** Adds a session to a set and to its owner's part of it, and gives both sizes. */
  private join(set: string, session: StoredSession): Promise<number[]> {
    return Promise.all(
      withPart(set, ownerKey(session)).map((each) => this.host.state.add(each, session.id, this.lifeMs)),
    );
  }

  private leave(set: string, id: string, owner: string): Promise<unknown> {
    return Promise.all(withPart(set, owner).map((each) => this.host.state.remove(each, id)));
  }

  /** Ends an abandoned session, of this owner if one is given: one never used, or the idlest after a quiet minute. */
  private async reclaim(owner: string): Promise<boolean> {
    const { state } = this.host;
    const unused = await (owner ? state.take(UNUSED + owner, 1) : state.take(UNUSED));
    if (unused !== undefined) return this.end(unused).then(() => true);
    for (;;) {
      const [idlest] = await state.members(ALL + owner, 1);
      const session = idlest === undefined ? undefined : await state.get<StoredSession>(key(idlest));
      if (!session || Date.now() - session.seenAt < 4 * this.renewMs) return false;
      // Of several that want the same place, one gets it.
      if (await state.remove(ALL + owner, session.id)) return this.end(session.id).then(() => true);
    }
  }

  /** The session, if it lives and is this caller's. */
  async find(id: string, auth: AuthInfo | undefined, using = true): Promise<StoredSession | undefined> {
    const { state, bus } = this.host;
    if (!bus.connected) await bus.connect();
    const session = id.length <= 64 ? await state.get<StoredSession>(key(id)) : undefined;
    if (!session || session.principal !== auth?.principal) return undefined;
    return !using || (session.used && Date.now() - session.seenAt < this.renewMs) ? session : this.renew(session);
  }

  private async renew(session: StoredSession): Promise<StoredSession | undefined> {
    const { id, used } = session;
    const seen = (current: StoredSession) => ({ ...current, seenAt: Date.now(), used: true });
    const [renewed] = await Promise.all([
      this.host.state.update(key(id), seen, this.lifeMs),
      this.join(ALL, session),
      used || this.leave(UNUSED, id, ownerKey(session)),
    ]);
    if (!renewed) await this.leave(ALL, id, ownerKey(session));
    return renewed;
  }

  /** How long until the session expires if nobody uses it, or `undefined` if it has ended. */
  async timeLeft(id: string): Promise<number | undefined> {
    const session = await this.host.state.get<StoredSession>(key(id));
    return session && Math.max(this.renewMs, session.seenAt + this.lifeMs - Date.now());
  }

  /** Has a reply's heartbeat keep its session alive. */
  keepAlive(id: string, reply: Reply): void {
    const renew = () => this.find(id, reply.auth).catch(noop);
    reply.onBeat = renew;
  }

  /** The same for a stream, which also ends once the session has. */
  tie(id: string, reply: Reply): void {
    reply.onBeat = () => this.find(id, reply.auth).then((alive) => alive || reply.finish(), noop);
  }

  async update(id: string, change: (session: Session) => Session, signal?: HttpSignal): Promise<void> {
    await this.host.state.update(key(id), change);
    if (signal) await this.signal(id, signal);
  }

  signal(id: string, signal: HttpSignal): Promise<void> {
    return this.host.bus.signal(sessionTopic(id), signal);
  }

  on(id: string, listener: (signal: HttpSignal) => void, gap?: () => void): () => void {
    return this.host.bus.on(sessionTopic(id), ({ data }) => (data ? listener(data) : gap?.()));
  }

  async end(id: string): Promise<void> {
    const { state } = this.host;
    const owner = ownerKey(await state.get<StoredSession>(key(id)));
    const removals = [state.delete(key(id)), this.leave(ALL, id, owner), this.leave(UNUSED, id, owner)];
    await Promise.all([...removals, this.signal(id, { end: true }), this.dropHistories(id)]);
  }

  dropHistories(id: string): Promise<unknown> {
    const { state } = this.host;
    return Promise.all([state.delete(eventsKey(id)), state.delete(forwardedKey(id)), forgetOwed(this.host, id)]);
  }

  gone(): string {
    const { sessionIdleMs, sessions } = this.host.limits;
    return `The session has ended or never existed: send initialize again (limits.sessionIdleMs is ${sessionIdleMs}, limits.sessions is ${sessions})`;
  }
}
