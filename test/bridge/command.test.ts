import { request } from "node:http";
import { connect } from "mcpwright/client";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { stdio } from "mcpwright/stdio";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { mcpwright, program, saved, start } from "../cli/support.js";
import { rejection, until } from "../support/wait.js";
import { closing, isAlive, LEGACY, OLD_SERVER, old, say } from "./support.js";

const COMMAND = ["--", process.execPath, OLD_SERVER];

async function listening(args, env = {}) {
  const running = start(["bridge", "--port", "0", ...args], { env });
  closing({ close: () => running.child.kill() && running.done });
  const [, url] = await until(() => /listening on (\S+)/.exec(running.output.stderr));
  return { ...running, url };
}

const statusOf = (url, headers) =>
  new Promise((resolve) => request(url, { headers }, (response) => resolve(response.resume().statusCode)).end());

test("a command is served on loopback, with a health endpoint, and SIGTERM ends its children", async () => {
  const { url, child, done } = await listening(COMMAND);
  assert.match(url, "http://127.0.0.1:");
  const pid = await say(closing(await connect(url, { ...LEGACY, onError() {} })), "pid");
  const health = new URL("/health", url);
  assert.equal(await (await fetch(health)).json(), {
    upstreams: { node: { state: "up", revision: "2025-11-25", connections: 1 } },
  });
  for (const address of [url, health]) {
    assert.is(await statusOf(address, { origin: "https://example.com" }), 403);
    assert.is(await statusOf(address, { host: "example.com" }), 403);
  }
  child.kill("SIGTERM");
  assert.equal([(await done).code, isAlive(pid)], [143, false]);
});

test("with a token, only its holders get in, and no child sees it", async () => {
  const { url, output } = await listening(COMMAND, { MCPWRIGHT_BRIDGE_TOKEN: "hunter2" });
  assert.is((await rejection(connect(url))).status, 401);
  assert.is((await rejection(connect(url, { headers: { authorization: "Bearer hunter" } }))).status, 401);
  const client = closing(await connect(url, { headers: { authorization: "Bearer hunter2" } }));
  assert.is(await say(client, "environment", { name: "MCPWRIGHT_BRIDGE_TOKEN" }), "undefined");
  assert.not.match(output.stderr, "hunter2");
});

const onStdio = async (args) => {
  const [command, ...rest] = program("../../cli/main.ts");
  return closing(await connect(stdio({ command, args: [...rest, "bridge", ...args], stderr: "ignore" })));
};

test("a remote server is served on stdio, with the headers given", async () => {
  const remote = closing(new Server({ name: "remote", version: "1" }, LEGACY));
  remote.tool("key", {}, (_, ctx) => ctx.header("x-key"));
  const client = await onStdio([(await serveHttp(remote)).url, "-H", "X-Key: 7"]);
  assert.equal([client.serverInfo.name, client.era, await say(client, "key")], ["remote", "modern", "7"]);
});

test("a config is served on stdio, and its children end with the client", async () => {
  const client = await onStdio(["--config", saved("mcp.json", JSON.stringify({ mcpServers: { a: old(), b: old() } }))]);
  const pids = [await say(client, "a__pid"), await say(client, "b__pid")];
  await client.close();
  await until(() => !pids.some(isAlive));
});

for (const [args, complaint] of [
  [["--port", "0", "--host", "0.0.0.0", ...COMMAND], "--allow-anonymous"],
  [["--port", "0", "npx", "server"], "goes after --"],
  [["--host", "127.0.0.1", ...COMMAND], "--host needs --port"],
  [["--port", "0"], "Name one source"],
  [["--config", saved("bad.json", '{ "servers": { "a": { "url": 7 } } }')], '"a": "url"'],
]) {
  test(`wrong usage exits with 2, and says: ${complaint}`, async () => {
    const { code, stderr } = await mcpwright(["bridge", ...args]);
    assert.is(code, 2);
    assert.match(stderr, complaint);
  });
}

test.run();
