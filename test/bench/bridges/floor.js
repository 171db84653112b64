/** The least that forwards one client: parse a message to pair it by id, and pass its text on. */
import { spawn } from "node:child_process";
import { Agent, request } from "node:http";
import { lineWriter, readLines } from "../load/lines.js";
import { listen } from "../servers/host.js";

function readText(incoming, then) {
  const chunks = [];
  incoming.on("data", (chunk) => chunks.push(chunk));
  incoming.on("end", () => then(`${chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)}`));
}

function overHttp([command, ...args]) {
  const { stdin, stdout } = spawn(command, args);
  const send = lineWriter(stdin);
  const waiting = new Map();
  readLines(stdout, (line) => {
    const { id } = JSON.parse(line);
    const headers = { "content-type": "application/json", "content-length": Buffer.byteLength(line) };
    waiting.get(id).writeHead(200, headers).end(line);
    waiting.delete(id);
  });
  return listen((incoming, response) =>
    readText(incoming, (text) => {
      const { id } = JSON.parse(text);
      if (id === undefined) response.writeHead(202, { "content-length": 0 }).end();
      else waiting.set(id, response);
      send(text);
    }),
  );
}

/** Here nothing needs parsing, since the client pairs the answers. */
function onStdio(url) {
  const { hostname: host, port, pathname: path } = new URL(url);
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const options = { host, port, path, method: "POST", headers, agent: new Agent({ keepAlive: true }) };
  const send = lineWriter(process.stdout);
  readLines(process.stdin, (line) =>
    request(options, (response) => {
      const session = response.headers["mcp-session-id"];
      if (session) headers["mcp-session-id"] = session;
      readText(response, (text) => text && send(text));
    }).end(line),
  );
}

export default ({ transport, upstream }) => (transport === "http" ? overHttp(upstream) : onStdio(upstream));
