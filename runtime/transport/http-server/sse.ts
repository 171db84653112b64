/** HTTP+SSE, the transport of 2024-11-05: one stream for all that the server says, and a POST for each message. */

import { REVISIONS } from "../../../generated/revisions.js";
import { invalidRequest } from "../../protocol/errors.js";
import { type Incoming, requestIdOf } from "../../protocol/incoming.js";
import { encodeError } from "../../protocol/jsonrpc.js";
import type { DuplexPeer, Peer } from "../../server/host.js";
import { noop } from "../../util/async.js";
import { newId } from "../../util/id.js";
import type { Reply, Site } from "./reply.js";
import type { HttpSignal, Sessions } from "./sessions.js";

/** The client as far as a POST shows it. The instance that has its stream knows more. */
const PEER: Peer = { revision: REVISIONS.at(-1) ?? REVISIONS[0], capabilities: {} };

export class SseHttp {
  private readonly here = new Map<string, DuplexPeer>();

  constructor(
    private readonly site: Site,
    private readonly sessions: Sessions,
  ) {}

  async get(reply: Reply): Promise<void> {
    const { host } = this.site;
    const { auth } = reply;
    const id = newId();
    await host.bus.connect();
    await this.sessions.create(
      { ...PEER, id, principal: auth?.principal, subscriptions: [], piped: true },
      reply.source,
    );
    const channel = {
      send: (text: string) => reply.event(text),
      backlog: () => reply.backlog(),
      close: () => reply.finish(),
    };
    const duplex = host.accept(channel, {
      auth,
      source: reply.source,
      locals: reply.locals,
      header: (name) => reply.header(name),
    });
    const receive = ({ forward, auth: latest, end }: HttpSignal) => {
      if (end) reply.finish();
      if (forward === undefined) return;
      duplex.auth = latest;
      duplex.message(forward);
    };
    // After a gap a forwarded request may be lost, and only a closed stream tells the client so.
    const stop = this.sessions.on(id, receive, () => reply.finish());
    this.here.set(id, duplex);
    reply.drain = (graceMs) => duplex.drain(graceMs);
    this.sessions.tie(id, reply);
    // Relative, so that it keeps whatever path a proxy has put in front.
    reply.event(`?sessionId=${id}`, undefined, "endpoint");
    await reply.whenGone();
    duplex.close();
    stop();
    this.here.delete(id);
    reply.finish();
    await this.sessions.end(id).catch(noop);
  }

  async post(id: string, incoming: Incoming, text: string, reply: Reply): Promise<void> {
    const { auth } = reply;
    const session = await this.sessions.find(id, auth);
    if (!session?.piped) return reply.fail(404, invalidRequest(this.sessions.gone()), requestIdOf(incoming));
    // Missing scopes decide the POST's status, before the request goes to the stream.
    const refusal =
      auth && incoming.kind === "request" && (await this.site.host.checkScopes(incoming.message, PEER, reply));
    if (refusal) return reply.end(encodeError(requestIdOf(incoming), refusal), refusal);
    const duplex = this.here.get(id);
    if (duplex) {
      duplex.auth = auth;
      duplex.receive(incoming, text);
    } else await this.sessions.signal(id, { forward: text, auth });
    reply.end();
  }
}
