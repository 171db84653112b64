import type { Aside, Session, SessionKeeper, SessionSignal } from "../../server/host.js";
import { newId } from "../../util/id.js";
import { openAside } from "./aside.js";
import type { Reply } from "./reply.js";
import type { Sessions } from "./sessions.js";

export const SESSION_HEADER = "mcp-session-id";

/** A name and a secret, 64 characters in all. Whoever has both can use the session, so handlers see only the name. */
const newSessionId = () => `${newId().slice(-27)}.${newId()}`;
export const sessionName = (id: string): string => id.replace(/\..*/, "");

/** Keeps a Streamable HTTP session in the store. `reply` is that of the handshake, which names the session. */
export class StoredKeeper implements SessionKeeper {
  constructor(
    private readonly sessions: Sessions,
    public session: Session | undefined,
    private readonly reply?: Reply,
  ) {}

  async start(handshake: Omit<Session, "id">): Promise<void> {
    const session = { id: newSessionId(), ...handshake };
    await this.sessions.create(session, this.reply?.source);
    if (!this.reply) return;
    this.reply.headers[SESSION_HEADER] = session.id;
    this.reply.awaitsHeader = false;
  }

  update(change: (session: Session) => Session, signal?: SessionSignal): Promise<void> {
    return this.sessions.update((this.session as Session).id, change, signal);
  }

  sendAside(): Aside {
    return openAside(this.sessions, (this.session as Session).id);
  }
}
