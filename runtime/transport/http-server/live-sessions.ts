import { internalError } from "../../protocol/errors.js";
import { type Connection, type Host, LiveSession, type Session } from "../../server/host.js";
import { after, background, noop, type Timer } from "../../util/async.js";
import type { Forwarding } from "./forwarding.js";
import type { HttpSignal, Sessions } from "./sessions.js";
import { StoredKeeper, sessionName } from "./stored-keeper.js";

/** What this instance has of one session. */
interface Served {
  readonly live: LiveSession;
  readonly keeper: StoredKeeper;
  readonly connection: Connection;
  end(): void;
}

/** The sessions that this instance has served, until it learns that they have ended. */
export class LiveSessions {
  private readonly known = new Map<string, Served>();

  constructor(
    private readonly host: Host,
    private readonly sessions: Sessions,
    private readonly forwarding: Forwarding,
  ) {}

  /** `session` is what the store has now. */
  get(session: Session): Served {
    const served = this.known.get(session.id) ?? this.add(session.id);
    served.keeper.session = session;
    return served;
  }

  private add(id: string): Served {
    const { host, sessions } = this;
    const live = new LiveSession(sessionName(id));
    const keeper = new StoredKeeper(sessions, undefined);
    const connection = host.connect(keeper);
    let timer: Timer | undefined;
    const end = () => {
      this.known.delete(id);
      clearTimeout(timer);
      stop();
      live.end();
      const { busy } = connection;
      connection.close(internalError("The session has ended"));
      // Ending the calls has added their last events, perhaps after another instance dropped the rest.
      if (busy) sessions.dropHistories(id).catch(noop);
    };
    const lookIn = (ms: number) => {
      clearTimeout(timer);
      if (this.known.has(id)) timer = background(after(ms, look));
    };
    // Nobody announces that a session has expired.
    const look = () =>
      sessions.timeLeft(id).then(
        (ms) => (ms === undefined ? end() : lookIn(ms)),
        () => lookIn(1000),
      );
    const hear = (text: string) => connection.receive(host.read(text), text);
    const receive = (signal: HttpSignal) => {
      if (signal.forward !== undefined && connection.busy) hear(signal.forward);
      if (signal.rootsChanged) live.roots = {};
      if (signal.logLevel && keeper.session) keeper.session = { ...keeper.session, logLevel: signal.logLevel };
      if (signal.end) end();
    };
    const catchUp = () => {
      live.roots = {};
      look();
      if (connection.busy) this.forwarding.replay(id, hear, () => connection.busy);
    };
    const stop = sessions.on(id, receive, catchUp);
    const served = { live, keeper, connection, end };
    this.known.set(id, served);
    lookIn(sessions.lifeMs);
    return served;
  }

  close(): void {
    for (const { end } of this.known.values()) end();
  }
}
