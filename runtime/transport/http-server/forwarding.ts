/** Takes a legacy client's answers and cancellations to the instance that has the call. Clients send them only once. */
import type { AuthInfo } from "../../protocol/auth.js";
import type { Core } from "../../server/core.js";
import { insist } from "../../server/state/state.js";
import type { Sessions } from "./sessions.js";

/** Enough for an instance to get the store back after another has. */
const KEEP_MS = 60_000;

const key = (session: string) => `forwarded:${session}`;

export class Forwarding {
  /** The length of the messages that wait for the store. */
  private held = 0;

  constructor(
    private readonly core: Core,
    private readonly sessions: Sessions,
  ) {}

  async send(id: string, messages: string[]): Promise<void> {
    const { state, limits } = this.core;
    const keep = { ms: KEEP_MS, length: limits.queuedBytes };
    await Promise.all(
      messages.flatMap((forward) => [state.publish(key(id), forward, keep), this.sessions.signal(id, { forward })]),
    );
  }

  /** Sends once the store is back, if the session then proves to be this caller's. */
  async sendLater(id: string, auth: AuthInfo | undefined, messages: string[]): Promise<void> {
    const { core, sessions } = this;
    // Each also costs a timer and its attempts, however short it is.
    const length = 1000 + messages.join("").length;
    if (this.held + length > core.limits.queuedBytes) return;
    const deadline = Date.now() + core.limits.inputTimeoutMs;
    this.held += length;
    await insist(
      async () => (await sessions.find(id, auth)) && this.send(id, messages),
      () => !core.closing && Date.now() < deadline,
    );
    this.held -= length;
  }

  /** Gives the latest messages again, after a gap. Hearing one twice does no harm. */
  replay(id: string, hear: (message: string) => void, wanted: () => boolean): Promise<void> {
    return insist(async () => (await this.core.state.history<string>(key(id))).forEach(hear), wanted);
  }
}
