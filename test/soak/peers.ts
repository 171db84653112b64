/** Raw peers and sockets of a server from `startServer`. */
import { once } from "node:events";
import { Agent } from "node:http";
import { connect } from "node:net";
import { httpHead, MODERN, modern, overSocket, rpc, site } from "../support/raw-http.js";
import { overLines, overSse, overStreamable, overWebSocket } from "../support/raw-peer.js";
import { atEnd } from "./harness.js";

export const LEGACY = "2025-11-25";
export const ERAS = [LEGACY, MODERN];

/** A `site` that keeps its connections, until `hangUp`. */
export function siteAt(url) {
  const agent = new Agent({ keepAlive: true });
  const hangUp = () => agent.destroy();
  atEnd(hangUp);
  return { ...site(overSocket(url, agent)), hangUp };
}

export async function socketTo(port) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).on("error", () => {});
  await once(socket, "connect");
  return socket;
}

export const portOf = (url) => Number(new URL(url).port);

/** `wire()` gives the socket that the latest stream comes on, and `hangUp()` breaks every connection. */
async function overHttp(url, over) {
  const http = site(overSocket(url));
  const peer = await over(http);
  const wire = () => peer.responses.findLast(({ headers }) => headers["content-type"] === "text/event-stream").body;
  return Object.assign(peer, { wire, hangUp: () => peer.responses.map(({ abort }) => abort()) });
}

const onSocket = (peer, socket) => Object.assign(peer, { wire: () => socket, hangUp: () => socket.destroy() });

export const PEERS = {
  async stdio({ linesPort }) {
    const socket = await socketTo(linesPort);
    return onSocket(overLines(socket, socket), socket);
  },
  async WebSocket({ url }) {
    const peer = await overWebSocket(url);
    peer.socket.on("error", () => {});
    return onSocket(peer, peer.socket._socket);
  },
  "HTTP+SSE": ({ url }) => overHttp(url, overSse),
  "Streamable HTTP": ({ url }) => overHttp(url, overStreamable),
  fetch: ({ fetchUrl }) => overHttp(fetchUrl, overStreamable),
};

/** Every transport in each era, as `[label, open(server, capabilities)]`. */
export const WAYS = Object.entries(PEERS).flatMap(([name, reach]) =>
  ERAS.map((era) => [
    `${name}, ${era}`,
    async (server, capabilities?) => (await reach(server)).speak(era, capabilities),
  ]),
);

export const listen = (id, uris) =>
  modern(rpc(id, "subscriptions/listen", { notifications: { resourceSubscriptions: uris } }));

export async function subscribe(peer, uri) {
  if (peer.revision !== MODERN) return peer.request("resources/subscribe", { uri });
  await peer.send(listen("listen", [uri]));
  return peer.hear("notifications/subscriptions/acknowledged");
}

export const UPGRADE = httpHead("GET", {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": 13,
  "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
});

/** A client's WebSocket frame of less than 64 KiB, under a mask that changes nothing. */
export function frame(text, opcode = 1) {
  const { length } = Buffer.from(text);
  const size = length < 126 ? [0x80 | length] : [0xfe, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([0x80 | opcode, ...size, 0, 0, 0, 0]), Buffer.from(text)]);
}

/** Collects what a socket gets in its `text`. */
export function recording(socket) {
  socket.text = "";
  return socket.on("data", (chunk) => (socket.text += chunk));
}
