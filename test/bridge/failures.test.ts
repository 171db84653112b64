import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "mcpwright/client";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { sleep } from "../../runtime/util/async.js";
import { rejection, until } from "../support/wait.js";
import { closing, hearing, isAlive, LEGACY, MODERN, OLD_SERVER, old, say, served } from "./support.js";

const script = (code, ...args) => ({ command: process.execPath, args: ["-e", code, ...args] });

test("a key in a URL's path is not shown when the server repeats it", async () => {
  const remote = createServer((request, response) => response.writeHead(401).end(`Cannot POST ${request.url}`));
  await once(remote.listen(0, "127.0.0.1"), "listening");
  closing({ close: () => remote.close().closeAllConnections() });
  const url = `http://127.0.0.1:${Object(remote.address()).port}/k/hunter2?key=hunter%2F3`;
  const { join, lines } = await served({ remote: { url } });
  const { message } = await rejection((await join()).listTools());
  assert.match(message, "HTTP 401: Cannot POST");
  assert.not.match(message + lines.join(), "hunter");
});

test("the password of a URL among a child's arguments is not shown", async () => {
  const { lines } = await served({ db: script("console.error(process.argv[1])", "postgres://me:hunter2@db/x") });
  assert.ok(lines.includes("db | postgres://me:***@db/x"));
});

test("a child's last words are shown although no line break ends them", async () => {
  const early = await served({ a: script("process.stderr.write('No key')") });
  assert.ok(early.lines.includes("a | No key"));

  const code = "process.on('exit', () => process.stderr.write('Out of luck')); import(process.argv[1])";
  const { join, lines } = await served({ a: script(code, OLD_SERVER) }, { shared: true });
  await rejection((await join()).callTool("crash"));
  await until(() => lines.includes("a | Out of luck"));
});

test("a server that fails to list its tools still runs them, unless it has a filter", async () => {
  const env = { CANNOT_LIST: "yes" };
  const { join } = await served({ a: old("a", { env }), b: old("b", { env, excludeTools: ["pid"] }) });
  const client = await join(LEGACY);
  assert.is(await say(client, "a__label"), "a");
  assert.match((await rejection(client.callTool("b__PID"))).message, "No list today");
});

async function goneRemote(options) {
  const start = (port) => {
    const remote = closing(new Server({ name: "remote", version: "1" }, options)).tool("hi", {}, () => "hi");
    return serveHttp(remote, { port });
  };
  const first = await start(0);
  const { join, server } = await served({ remote: { url: first.url } }, { idleMs: 100 });
  const client = await join(LEGACY);
  await say(client, "hi");
  await first.close();
  await rejection(client.callTool("hi"));
  await client.close();
  return { server, join, comeBack: () => start(Number(new URL(first.url).port)) };
}

test("an upstream that is down is tried past the idle time, until it is back", async () => {
  const { server, comeBack } = await goneRemote({});
  await sleep(300);
  assert.is(server.status().remote.state, "down");
  await comeBack();
  await until(() => server.status().remote.state === "up");
});

test("an upstream does not count as up because its failing sessions have ended", async () => {
  const { server, join, comeBack } = await goneRemote(LEGACY);
  await until(() => server.status().remote.connections === 0);
  assert.is(server.status().remote.state, "down");
  await comeBack();
  await say(await join(LEGACY), "hi");
  assert.is(server.status().remote.state, "up");
});

test("others still hear of changes after the last in-process client has closed", async () => {
  const inner = closing(new Server({ name: "inner", version: "1" })).tool("one", {}, () => "1");
  const { server, join } = await served({ inner });
  const events = await hearing(await join(), { toolsListChanged: true });
  await (await connect(server)).close();
  inner.tool("two", {}, () => "2");
  await until(() => events.length > 0);
});

for (const era of [LEGACY, MODERN]) {
  test(`a shared child ends with a ${era.versions} client in process that has a call and subscriptions open`, async () => {
    const { server } = await served({ a: old() }, { shared: true });
    const client = await connect(server, era);
    await hearing(client, { toolsListChanged: true, resourceSubscriptions: ["note://1"] });
    const slow = rejection(client.callTool("slow", { ms: 60_000 }));
    const pid = await say(client, "pid");
    await client.close();
    await slow;
    assert.not.ok(isAlive(pid));
  });
}

test.run();
