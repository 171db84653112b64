/** What crosses the bridge unchanged, beyond the features of the matrix. */
import { addView } from "mcpwright/apps";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { textOf } from "../support/messages.js";
import { ERAS, PEERS } from "../support/raw-peer.js";
import { rejection, until } from "../support/wait.js";
import { closing, LEGACY, MODERN, old, say, served } from "./support.js";

const BIG = "12345678901234567891";

for (const revision of [...ERAS, "2024-11-05"]) {
  for (const transport of ["stdio", "Streamable HTTP"]) {
    test(`integers beyond 2^53 keep their digits both ways (${revision}, ${transport})`, async () => {
      const { server } = await served({ old: old() });
      const peer = await (await PEERS[transport](server)).speak(revision);
      const params = { name: "request", arguments: { id: "BIG", ids: ["-BIG", 1] }, _meta: { "x/id": "BIG" } };
      const request = JSON.stringify(peer.dress({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
      peer.write(request.replace(/"(-?)BIG"/g, `$1${BIG}`));
      const seen = textOf((await peer.response(1)).result);
      assert.match(seen, `{"id":${BIG},"ids":[-${BIG},1]}`);
      assert.match(seen, `"x/id":${BIG}`);

      const data = `{"a":${BIG},"b":12345678901234567892,"c":[1e999]}`;
      await peer.call("verbatim", { result: `{"content":[],"structuredContent":${data},"_meta":{"x/id":${BIG}}}` });
      assert.match(peer.text, revision === "2024-11-05" ? JSON.stringify(data) : data);
      assert.match(peer.text, `"x/id":${BIG}`);
    });
  }
}

test("middleware and the bridge's own tools see numbers, however large", async () => {
  const { server } = await served({ old: old() });
  server.tool("own", { input: z.object({ n: z.number() }) }, (args) => JSON.stringify(args));
  const peer = await (await PEERS.stdio(server)).speak("2025-11-25");
  peer.write(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"own","arguments":{"n":${BIG}}}}`);
  assert.is(textOf((await peer.response(1)).result), `{"n":${Number(BIG)}}`);
});

test("an upstream's errors keep their code, text and data", async () => {
  const { url, server } = await served({ old: old() });
  const peer = await (await PEERS.stdio(server)).speak("2025-11-25", { elicitation: { url: {} } });
  const page = { mode: "url", elicitationId: "1", message: "Sign in", url };
  for (const error of [
    { code: 42, message: "Out of tea", data: { cups: 0 } },
    { code: -32042, message: "Visit first", data: { elicitations: [page] } },
  ]) {
    assert.equal((await peer.call("fail", error)).error, error);
  }
  assert.equal((await peer.call("unlisted")).error, { code: -32602, message: "No unlisted here" });
  assert.equal((await peer.request("resources/read", { uri: "x:missing" })).error, { code: -32002, message: "Gone" });
});

test("arguments and results are the upstream's to judge, and its schemas are never run", async () => {
  const peer = await (await PEERS.stdio((await served({ old: old() })).server)).speak("2025-11-25");
  assert.match(await peer.say("pid", { s: 1, r: null }), /^\d+$/);
  assert.match(await peer.say("request", { n: "250", none: null }), '{"n":"250","none":null}');
  assert.equal((await peer.call("wrongOutput")).result.structuredContent, { sum: "three" });
});

test("a form's answer is passed on as it was given", async () => {
  const peer = await (await PEERS.stdio((await served({ old: old() })).server)).speak("2025-11-25", {
    elicitation: {},
  });
  const calling = peer.say("ask", { question: "Who?" });
  const { id } = await peer.hear("elicitation/create");
  peer.send({ jsonrpc: "2.0", id, result: { action: "accept", content: { name: 7 } } });
  assert.is(await calling, '{"name":7}');
});

test("a caller's _meta crosses, but not what is about its own connection, nor its token", async () => {
  const { join } = await served({ old: old() });
  const client = await join({ ...MODERN, headers: { authorization: "Bearer hunter2" } });
  const seen = await say(client, "request", {}, { meta: { traceparent: "00-1-2-01" } });
  assert.equal(Object.keys(JSON.parse(seen).params._meta), ["traceparent", "progressToken"]);
  assert.not.match(seen, "hunter2");
});

test("a method of another revision is not passed on as a custom one", async () => {
  const client = await (await served({ old: old() })).join(MODERN);
  assert.is((await rejection(client.request("tasks/list"))).message, 'Method not found: "tasks/list"');
});

test("a session's own server knows its client, and gets its roots outside any call, also when they change", async () => {
  let uri = "file:///a";
  const { join } = await served({ old: old() });
  const client = await join({ ...LEGACY, info: { name: "editor", version: "2" }, roots: () => [{ uri }] });
  const { clientInfo, capabilities } = JSON.parse(await say(client, "handshake"));
  assert.equal([clientInfo.name, capabilities], ["editor", { roots: { listChanged: true } }]);
  assert.match(await say(client, "roots"), "file:///a");
  uri = "file:///b";
  await client.rootsChanged();
  await until(async () => (await say(client, "roots")).includes("file:///b"));
});

test("cache hints and MCP Apps cross", async () => {
  const upstream = closing(new Server({ name: "up", version: "1" }, { cache: { ttlMs: 5000, cacheScope: "public" } }));
  const view = addView(upstream, "ui://chart", { name: "chart", html: "<p>" });
  upstream.tool("plot", { _meta: view.meta() }, (_, ctx) =>
    JSON.stringify(ctx.extension("io.modelcontextprotocol/ui")),
  );
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
  const client = await (await served({ upstream })).join({ extensions });
  assert.ok(client.capabilities.extensions["io.modelcontextprotocol/ui"]);
  const [list, read] = [await client.request("tools/list"), await client.readResource("ui://chart")];
  assert.equal([list.ttlMs, list.cacheScope, read.ttlMs, read.cacheScope], [5000, "public", 5000, "public"]);
  assert.is(list.tools[0]._meta.ui.resourceUri, "ui://chart");
  assert.match(await say(client, "plot"), "profile=mcp-app");
});

for (const behind of [LEGACY, MODERN]) {
  const taskServer = (seen) =>
    closing(new Server({ name: "up", version: "1" }, behind))
      .tool("quick", {}, () => "now")
      .tool("long", { task: "required" }, async (_, ctx) => {
        seen.signal = ctx.signal;
        ctx.progress(1, 2, "half");
        const { content } = await ctx.elicit("sure", { message: "Sure?", schema: z.object({ ok: z.boolean() }) });
        return `${content.ok}`;
      });
  const onElicit = () => ({ action: "accept", content: { ok: true } });

  for (const front of behind === LEGACY ? [LEGACY, MODERN] : [MODERN]) {
    test(`a task of ${behind.versions} is a task in ${front.versions}, with its question and its cancellation`, async () => {
      const seen = {};
      const client = await (await served({ up: taskServer(seen) })).join({ ...front, onElicit });
      assert.is(textOf((await client.startTool("quick")).result), "now");
      assert.is(textOf(await client.waitForTask((await client.startTool("long")).task)), "true");
      seen.signal = undefined;
      const { task } = await client.startTool("long");
      await until(() => seen.signal);
      await client.cancelTask(task);
      await until(() => seen.signal.aborted);
    });
  }

  test(`a tool that ${behind.versions} runs only as a task works for a client that has no tasks`, async () => {
    const client = await (await served({ up: taskServer({}) })).join({ versions: ["2025-06-18"], onElicit });
    assert.is(await say(client, "long"), "true");
  });
}

test.run();
