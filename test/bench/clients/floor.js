/** The least that makes a call: stringify, write, parse, match the id. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { WebSocket } from "ws";
import { envelope } from "../load/envelope.js";
import { frameWriter, lineWriter, readLines } from "../load/lines.js";
import { readJson } from "../servers/host.js";

const TRANSPORTS = {
  stdio({ command: { command, args } }, receive) {
    const { stdin, stdout } = spawn(command, args);
    readLines(stdout, (line) => receive(JSON.parse(line)));
    return lineWriter(stdin);
  },
  http({ url }, receive) {
    const { hostname: host, port, pathname: path } = new URL(url);
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const options = { host, port, path, method: "POST", headers, agent: new Agent({ keepAlive: true }) };
    return (json) => request(options, (response) => readJson(response, receive)).end(json);
  },
  async ws({ url }, receive) {
    const webSocket = new WebSocket(url, "mcp").on("message", (data) => receive(JSON.parse(data)));
    const [[{ socket }]] = await Promise.all([once(webSocket, "upgrade"), once(webSocket, "open")]);
    return frameWriter(webSocket, socket);
  },
  async "in process"(config, receive) {
    const handle = (await import("../servers/floor.js")).build(config);
    const reply = (json) => receive(JSON.parse(json));
    return (json) => handle(JSON.parse(json), reply);
  },
};

export default async function (config) {
  const meta = config.era === "modern" ? envelope() : undefined;
  const pending = new Map();
  let lastId = 0;
  const send = await TRANSPORTS[config.transport](config, ({ id, result }) => {
    pending.get(id)(result);
    pending.delete(id);
  });
  return ({ name, arguments: args }) =>
    new Promise((resolve) => {
      pending.set(++lastId, resolve);
      const params = { name, arguments: args, _meta: meta };
      send(JSON.stringify({ jsonrpc: "2.0", id: lastId, method: "tools/call", params }));
    });
}
