/** The transports of the load generator. Each takes `(config, receive, fail)` and gives `{ send(message) }`. */
import { once } from "node:events";
import { createParser } from "eventsource-parser";
import { WebSocket } from "ws";
import { httpPool } from "./http.js";
import { frameWriter, lineWriter, readLines } from "./lines.js";

const POST = { "content-type": "application/json", accept: "application/json, text/event-stream" };

/** Gives a function that makes a request, and resolves with the head of its response. */
function requester(pool, { headers: always }, onEvent, fail) {
  return (method, path, headers, body = "") =>
    new Promise((resolve) =>
      pool.request(method, path, { ...always, ...headers }, body, (status, head) => {
        resolve(head);
        if (/^content-type: text\/event-stream/im.test(head)) return { data: createParser({ onEvent }).feed, end() {} };
        let text = "";
        return {
          data(more) {
            text += more;
          },
          end: () =>
            status >= 300 ? fail(new Error(`HTTP ${status} ${text}`)) : status === 200 && onEvent({ data: text }),
        };
      }),
    );
}

function http(config, receive, fail) {
  const pool = httpPool(config, fail);
  const request = requester(pool, config, ({ data }) => data && receive(data), fail);
  const { pathname } = new URL(config.url);
  const session = {};
  return {
    async send(message, revision) {
      const { method, params } = message;
      const mirrored = config.era === "modern" && {
        "mcp-method": method,
        "mcp-name": params.name ?? params.uri ?? params.taskId,
      };
      session["mcp-protocol-version"] = revision;
      const head = await request("POST", pathname, { ...POST, ...session, ...mirrored }, JSON.stringify(message));
      if (method === "initialize") session["mcp-session-id"] = /^mcp-session-id: (\S+)/im.exec(head)?.[1];
    },
    close: pool.close,
    openStream: () => request("GET", pathname, { accept: "text/event-stream", ...session }),
  };
}

export const WIRES = {
  http,
  fetch: http,

  stdio({ child }, receive) {
    readLines(child.stdout, receive);
    const write = lineWriter(child.stdin);
    return { send: (message) => write(JSON.stringify(message)) };
  },

  sse: (config, receive, fail) =>
    new Promise((resolve) => {
      function onEvent({ event, data }) {
        if (event !== "endpoint") return receive(data);
        const { pathname, search } = new URL(data, config.url);
        resolve({ send: (message) => request("POST", pathname + search, POST, JSON.stringify(message)) });
      }
      const request = requester(httpPool(config, fail), config, onEvent, fail);
      request("GET", new URL(config.url).pathname, { accept: "text/event-stream" });
    }),

  async ws({ url, headers, defer }, receive, fail) {
    const webSocket = new WebSocket(url, "mcp", { headers, perMessageDeflate: false });
    defer(() => webSocket.terminate());
    webSocket.on("error", fail).on("message", (data) => receive(data.toString()));
    const [[{ socket }]] = await Promise.all([once(webSocket, "upgrade"), once(webSocket, "open")]);
    const write = frameWriter(webSocket, socket);
    return { send: (message) => write(JSON.stringify(message)) };
  },
};
