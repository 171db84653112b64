import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { WebSocket, WebSocketServer } from "ws";
import type { AuthInfo } from "../../protocol/auth.js";
import { invalidRequest, type ProtocolError } from "../../protocol/errors.js";
import { tooLarge } from "../../protocol/limits.js";
import { type DuplexPeer, newSource, ownerOf } from "../../server/host.js";
import { after, background, noop, within } from "../../util/async.js";
import type { Endpoint } from "../http-server/endpoint.js";
import { NodeArrival, refuseOnSocket } from "../http-server/node-exchange.js";
import { isAnswer, refusal } from "../http-server/origin-check.js";
import { Intake } from "../intake.js";
import { Outbox, pauser } from "../outbox.js";
import { decodeStrictly, idsAtEdges } from "../text.js";
import { frameSink, keepAlive } from "./frames.js";

/** One message per frame, under the rules of stdio. */
export class WebSockets {
  private upgrader: Promise<WebSocketServer> | undefined;
  private readonly clients = new Set<DuplexPeer>();

  constructor(private readonly endpoint: Endpoint) {}

  async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const { endpoint } = this;
    const arrival = new NodeArrival(request);
    socket.on("error", noop);
    try {
      const refused = endpoint.screen(arrival);
      if (!refused) arrival.locals = await endpoint.options.locals?.(request);
      const outcome = refused ?? (await endpoint.options.auth?.authenticate(arrival));
      if (outcome && isAnswer(outcome)) return refuseOnSocket(socket, outcome);
      this.upgrader ??= import("ws").then(
        ({ WebSocketServer }) =>
          new WebSocketServer({
            noServer: true,
            clientTracking: false,
            // Up to twice the limit a message is refused by name. Beyond that `ws` closes with code 1009.
            maxPayload: Math.min(2 * endpoint.messageBytes, 2 ** 31 - 1),
            handleProtocols: (offered) => offered.has("mcp") && "mcp",
          }),
      );
      const upgrader = await this.upgrader;
      if (endpoint.closing) return refuseOnSocket(socket, refusal(503, "The server is shutting down"));
      upgrader.handleUpgrade(request, socket, head, (webSocket) => this.serve(webSocket, socket, arrival, outcome));
    } catch (error) {
      endpoint.host.report(error);
      refuseOnSocket(socket, refusal(500, "Internal error"));
    }
  }

  private serve(webSocket: WebSocket, socket: Duplex, arrival: NodeArrival, auth: AuthInfo | undefined): void {
    const { host, messageBytes, heartbeatMs } = this.endpoint;
    const source = newSource();
    const owner = ownerOf({ auth, source });
    const { queuedBytes } = host.limits;
    const outbox = new Outbox(frameSink(webSocket, socket), { queuedBytes, claim: host.budget.claim(owner) });
    const pause = pauser(webSocket);
    const closed = new Promise((resolve) => webSocket.once("close", resolve));
    const hangUp = async (code: number, reason: string) => {
      await within(host.limits.graceMs, outbox.flushed());
      webSocket.close(code, reason);
      await within(1000, closed);
      webSocket.terminate();
    };
    const channel = {
      send(text: string) {
        outbox.push(text);
        pause(outbox.backlog());
      },
      pause,
      backlog: () => outbox.backlog(),
      close: () => hangUp(1001, "The server is shutting down"),
    };
    const client = host.accept(channel, {
      auth,
      source,
      locals: arrival.locals,
      header: (name) => arrival.header(name),
    });
    this.clients.add(client);
    const expire = () => {
      client.close();
      hangUp(1008, "The access token has expired");
    };
    const expiry = auth?.expiresAt === undefined ? undefined : background(after(auth.expiresAt - Date.now(), expire));

    keepAlive(webSocket, socket, heartbeatMs);
    // `ws` keeps the frames of a message until it is whole, and does not say how many it has.
    let unfinished = 0;
    const intake = new Intake(host.budget, owner, ({ message }) => {
      client.close();
      webSocket.close(1013, message);
      socket.destroy();
    });
    socket.prependListener("data", ({ length }: Buffer) => {
      unfinished += length;
    });
    socket.on("data", () => unfinished > 0 && pause(intake.reach(unfinished)));
    // A control frame has six bytes before its data.
    const discount = ({ length }: Buffer) => {
      unfinished = Math.max(0, unfinished - length - 6);
    };
    webSocket.on("ping", discount).on("pong", discount);
    webSocket.on("error", noop).on("message", (data: Buffer) => {
      unfinished = 0;
      intake.end();
      try {
        if (data.length > messageBytes) throw invalidRequest(tooLarge(messageBytes));
        client.message(decodeStrictly(data));
      } catch (error) {
        client.refuse(error as ProtocolError, idsAtEdges(data));
      }
    });
    closed.then(() => {
      clearTimeout(expiry);
      intake.end();
      outbox.stop();
      client.close();
      this.clients.delete(client);
    });
  }

  async drain(graceMs: number): Promise<void> {
    await Promise.all(Array.from(this.clients, (client) => client.drain(graceMs)));
  }
}
