/** Streamable HTTP from 2025-03-26 to 2025-11-25. */

import { REVISIONS } from "../../../generated/revisions.js";
import { missingMeta, unsupportedVersion } from "../../protocol/eras.js";
import { invalidRequest, type ProtocolError } from "../../protocol/errors.js";
import { type Incoming, type Message, messagesOf, methodOf, requestIdOf } from "../../protocol/incoming.js";
import { ownerOf, type Session } from "../../server/host.js";
import { noop } from "../../util/async.js";
import { stringify } from "../../util/exact-integers.js";
import { shortId } from "../../util/id.js";
import { resume, StoredEvents } from "./event-replay.js";
import { Forwarding } from "./forwarding.js";
import { LiveSessions } from "./live-sessions.js";
import type { Reply, Site } from "./reply.js";
import type { Sessions } from "./sessions.js";
import { SESSION_HEADER, StoredKeeper } from "./stored-keeper.js";

/** Starts the event ids of a GET stream, which go on to name a change in the event bus's history. */
const STANDING = "get_";

/** Whether a message is about a call that is under way, perhaps on another instance. */
export const concernsCall = (each: Message): each is Message & { message: object } =>
  each.kind === "response" || methodOf(each) === "notifications/cancelled";

/** The first two revisions, whose clients send no version header. */
const HEADERLESS = /* @__PURE__ */ REVISIONS.slice(-2);

export class LegacyHttp {
  private readonly forwarding: Forwarding;
  private readonly live: LiveSessions;

  constructor(
    private readonly site: Site,
    private readonly sessions: Sessions,
  ) {
    this.forwarding = new Forwarding(site, sessions);
    this.live = new LiveSessions(site.host, sessions, this.forwarding);
  }

  /** Aborts the signal of each session that this endpoint has served. */
  close(): void {
    this.live.close();
  }

  /** The request's session. If there is none, the request has been answered. */
  private async sessionOf(reply: Reply, incoming?: Incoming): Promise<Session | undefined> {
    const { versions } = this.site.host;
    const refuse = (status: number, error: ProtocolError) => void reply.fail(status, error, requestIdOf(incoming));
    const id = reply.header(SESSION_HEADER);
    const { version } = reply;
    if (version !== undefined && !versions.has(version)) return refuse(400, unsupportedVersion(versions, version));
    if (id === undefined) {
      return refuse(400, invalidRequest(`The Mcp-Session-Id header is missing. ${missingMeta().message}`));
    }
    const session = await this.sessions.find(id, reply.auth, methodOf(incoming) !== "notifications/initialized");
    if (!session || session.piped) return refuse(404, invalidRequest(this.sessions.gone()));
    reply.live = this.live.get(session).live;
    return session;
  }

  async post(incoming: Incoming, text: string, reply: Reply): Promise<void> {
    const { host, options } = this.site;
    if (options.sessions === false) return this.postWithoutSession(incoming, text, reply);
    if (methodOf(incoming) === "initialize") {
      reply.awaitsHeader = true;
      return reply.serve(host.connect(new StoredKeeper(this.sessions, undefined, reply)), incoming, text);
    }
    const messages = messagesOf(incoming);
    const session = await (messages.some(concernsCall)
      ? this.forward(incoming, reply)
      : this.sessionOf(reply, incoming));
    if (!session) return;

    const requests = messages.map(requestIdOf).filter((id) => id !== undefined);
    reply.events = new StoredEvents(this.site, session, requests, ownerOf(reply));
    this.sessions.keepAlive(session.id, reply);
    reply.serve(this.live.get(session).connection, incoming, text);
  }

  /** `sessionOf` for a message about a call, which may be on any instance, this one included. */
  private async forward(incoming: Incoming, reply: Reply): Promise<Session | undefined> {
    const texts = messagesOf(incoming)
      .filter(concernsCall)
      .map(({ message }) => stringify(message));
    try {
      const session = await this.sessionOf(reply, incoming);
      if (session) await this.forwarding.send(session.id, texts);
      return session;
    } catch (error) {
      this.forwarding.sendLater(reply.header(SESSION_HEADER) ?? "", reply.auth, texts);
      throw error;
    }
  }

  private postWithoutSession(incoming: Incoming, text: string, reply: Reply): void {
    const { host } = this.site;
    const revision = reply.version ?? HEADERLESS.find((each) => host.versions.has(each)) ?? HEADERLESS.at(-1);
    const known = host.versions.has(revision);
    if (!known && methodOf(incoming) !== "initialize") {
      reply.fail(400, unsupportedVersion(host.versions, revision), requestIdOf(incoming));
      return;
    }
    const session = known ? { id: "", revision, capabilities: {}, subscriptions: [] } : undefined;
    const connection = host.connect({ session, forgetful: true, start: noop, update: noop });
    // Nobody can resume or cancel without a session, so the work ends with the connection.
    reply.onGone = connection.close.bind(connection, undefined);
    reply.serve(connection, incoming, text);
  }

  async get(reply: Reply): Promise<void> {
    const session = await this.sessionOf(reply);
    if (!session) return;
    this.sessions.keepAlive(session.id, reply);
    const lastEventId = reply.header("last-event-id");
    if (lastEventId && !lastEventId.startsWith(STANDING)) return resume(this.site.host, session, lastEventId, reply);
    return this.stand(session, lastEventId?.split("_")[2], reply);
  }

  /** The stream for notifications. Each goes to one stream only, so the newest replaces the others. */
  private async stand(session: Session, lastChange: string | undefined, reply: Reply): Promise<void> {
    const { host } = this.site;
    const { id } = session;
    const name = shortId();
    const idPrefix = `${STANDING}${name}_`;
    const feed = host.follow(session, reply, (text, change) => reply.event(text, change && idPrefix + change));
    let open = false;
    let replaced = false;
    const stop = this.sessions.on(id, ({ takeOver = name, end, receipt }) => {
      if (receipt && !reply.gone) this.sessions.signal(id, { received: receipt }).catch(noop);
      replaced ||= end || takeOver !== name;
      if (replaced && open) reply.finish();
    });
    try {
      const [missed, latest] = await Promise.all([
        lastChange ? host.bus.since(lastChange) : [],
        this.sessions.find(id, reply.auth),
        this.sessions.signal(id, { takeOver: name }),
      ]);
      for (const uri of latest?.subscriptions ?? []) feed.resource(uri);
      reply.openStream();
      open = true;
      feed.start(missed);
      this.sessions.tie(id, reply);
      if (latest && !replaced) await reply.whenGone();
      reply.finish();
    } finally {
      feed.close();
      stop();
    }
  }

  async delete(reply: Reply): Promise<void> {
    const session = await this.sessionOf(reply);
    if (!session) return;
    await this.sessions.end(session.id);
    reply.answer({ status: 204, headers: {} });
  }
}
