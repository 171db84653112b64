/** Several servers behind one endpoint, and what happens when one of them or the config goes wrong. */
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bridge } from "mcpwright/bridge";
import { connect } from "mcpwright/client";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { temporaryFolder } from "../support/system.js";
import { rejection, until } from "../support/wait.js";
import { closing, hearing, isAlive, LEGACY, MODERN, namesOf, old, say, served } from "./support.js";

const folder = temporaryFolder();
const two = () => ({ a: old("a"), b: old("b") });
const read = async (client, uri) => (await client.readResource(uri)).contents[0];

test("names become server__tool, within 64 characters, and do not depend on the other servers", async () => {
  const client = await (await served({ "my server": old("a"), 天気: old("b") })).join();
  const names = namesOf(await client.listTools());
  assert.is(new Set(names).size, names.length);
  for (const name of names) assert.match(name, /^[\w-]{1,64}$/);
  assert.is(await say(client, "my_server__label"), "a");
  const long = names.filter((name) => name.startsWith("my_server__a_tool"));

  const other = await (await served({ c: old("c"), "my server": old("a") })).join();
  assert.equal(await Promise.all(long.map((name) => say(other, name))), ["a", "b"]);
  assert.is((await other.getPrompt("c__greet")).messages[0].content.text, "greet c");
  const completed = await other.complete({
    ref: { type: "ref/prompt", name: "c__greet" },
    argument: { name: "x", value: "" },
  });
  assert.equal(completed.completion.values, ["greet of c"]);
  assert.match(other.instructions, /c__\n\nUse c\n.*my_server__\n\nUse a/s);
  assert.is((await rejection(other.callTool("d__label"))).code, -32602);
});

test("two servers that would get one prefix are refused by name", async () => {
  assert.match((await rejection(served({ "a b": old(), a__b: old() }))).message, '"a b" and "a__b"');
});

test("colliding URIs stay apart, and all others stay as they are", async () => {
  const client = await (await served(two())).join();
  const uris = (await client.listResources()).map(({ uri }) => uri);
  assert.equal(uris.slice(3), ["bridge://b/file:///readme", "file:///b", "ui://b/ui://view"]);
  for (const [index, uri] of uris.entries()) {
    const contents = await read(client, uri);
    assert.equal([contents.uri, contents.text.at(-1)], [uri, index < 3 ? "a" : "b"]);
  }
  const templates = (await client.listResourceTemplates()).map(({ uriTemplate }) => uriTemplate);
  assert.equal(templates.slice(2), ["bridge://b/note://{id}", "b://{id}"]);
  assert.is((await read(client, "bridge://b/note://1")).text, "note://1 of b");
  assert.is((await read(client, "b://1")).text, "b://1 of b");
  const ref = { type: "ref/resource", uri: templates[2] };
  assert.equal((await client.complete({ ref, argument: { name: "id", value: "" } })).completion.values, [
    "note://{id} of b",
  ]);
  assert.match((await rejection(read(client, "file:///readme"))).message, '"bridge://a/file:///readme" or');
  assert.match((await rejection(read(client, "nobody://1"))).message, "not found");

  const events = await hearing(client, { resourceSubscriptions: ["bridge://b/note://1"] });
  await say(client, "a__touch", { uri: "note://1" });
  await say(client, "b__touch", { uri: "note://1" });
  await until(() => events.length > 0);
  assert.equal(events, [{ method: "notifications/resources/updated", params: { uri: "bridge://b/note://1" } }]);
});

test("a link in a result, and a tool's view, lead back to their own server", async () => {
  const client = await (await served(two())).join();
  const linkOf = async (uri) => (await client.callTool("b__link", { uri })).content[0].uri;
  for (const uri of ["file:///readme", "file:///a", "file:///b", "unlisted://1", "bridge://a/file:///readme"]) {
    assert.is((await read(client, await linkOf(uri))).text, `${uri} of b`);
  }
  assert.is(await linkOf("https://example.com/"), "https://example.com/");
  const tool = (await client.listTools()).find(({ name }) => name === "b__link");
  assert.is((await read(client, tool._meta.ui.resourceUri)).text, "ui://view of b");
  await say(client, "b__grow", { name: "refresh" });
  await client.listTools();
  assert.is(await say(client, "refresh"), "refresh", "a view calls a tool by its own name");
});

test("a hidden tool is not listed and cannot be called, under any spelling", async () => {
  const { join } = await served({ a: old("a", { excludeTools: ["pid"] }), b: old("b", { includeTools: ["label"] }) });
  const client = await join();
  const names = namesOf(await client.listTools());
  assert.equal([names.includes("a__pid"), names.filter((name) => name.startsWith("b__"))], [false, ["b__label"]]);
  for (const name of ["a__pid", "a__PID", "b__pid", "pid"]) {
    assert.match((await rejection(client.callTool(name))).message, "Unknown tool");
  }
});

test("middleware and own tools combine with it, and closing an in-process client ends the children", async () => {
  const server = await bridge({ servers: two() }, { log() {}, shared: true });
  const seen = [];
  server.tool("own", {}, () => "mine").use((call, next) => seen.push(call.params.name) && next());
  const client = await connect(server);
  const pids = [await say(client, "a__pid"), await say(client, "b__pid")];
  assert.is(await say(client, "own"), "mine");
  assert.equal(seen.filter(Boolean), ["a__pid", "b__pid", "own"]);
  await client.close();
  assert.equal(pids.filter(isAlive), []);
});

test("a provider that is added later is asked before the upstream", async () => {
  const { server, join } = await served({ a: old("a") });
  const own = { invoke: (uri) => ({ contents: [{ uri, text: "mine" }] }) };
  server.provide({ resources: { list: () => [], find: (uri) => (uri === "own://1" ? own : undefined) } });
  const client = await join();
  assert.equal([(await read(client, "own://1")).text, (await read(client, "a://1")).text], ["mine", "a://1 of a"]);
});

test("a server that cannot start harms no other, and is announced when it can", async () => {
  const flag = joinPath(folder, "broken");
  writeFileSync(flag, "");
  const env = { BROKEN_WHILE: flag, SECRET: "hunter2-hunter2" };
  const { join, server, lines } = await served({
    a: old("a"),
    b: old("b", { env }),
    c: { command: "no-such-program" },
  });
  const client = await join(LEGACY);
  const events = await hearing(client, { toolsListChanged: true });
  assert.ok(namesOf(await client.listTools()).every((name) => name.startsWith("a__")));
  const { message } = await rejection(client.callTool("b__label"));
  assert.match(message, /"b" failed.*exited with code 3/);
  assert.equal(
    Object.values(server.status()).map(({ state }) => state),
    ["up", "down", "down"],
  );
  rmSync(flag);
  await until(() => events.length > 0);
  assert.is(await say(client, "b__label"), "b");
  assert.ok(lines.includes("b | starting with ***"));
  assert.not.match(message + lines.join(), "hunter2");
});

test("a server that is slow to list does not hold up the others' lists, and is announced when it has", async () => {
  const client = await (await served({ a: old("a"), b: old("b", { env: { LISTS_AFTER: "6000" } }) })).join();
  const events = await hearing(client, { toolsListChanged: true });
  const names = namesOf(await client.listTools());
  assert.ok(names.length > 0 && names.every((name) => name.startsWith("a__")));
  await until(() => events.length > 0);
  assert.ok(namesOf(await client.listTools()).includes("b__pid"));
});

test("a remote server's return is announced, and the key in its URL and headers is never shown", async () => {
  const start = (port) => {
    const remote = closing(new Server({ name: "remote", version: "1" })).tool("hi", {}, () => "hi");
    return serveHttp(remote, { port, path: "/k/hunter2" });
  };
  const first = await start(0);
  const { join, lines } = await served({
    remote: { url: `${first.url}?key=hunter3`, headers: { "x-key": "hunter4" } },
  });
  const client = await join();
  const events = await hearing(client, { toolsListChanged: true });
  await first.close();
  const { message } = await rejection(client.callTool("hi"));
  await start(Number(new URL(first.url).port));
  await until(() => events.length > 0);
  assert.is(await say(client, "hi"), "hi");
  await until(() => lines.some((line) => line.includes("is back")));
  assert.not.match(message + lines.join(), "hunter");
});

test("killing upstreams under load leaves no call unanswered and no process behind", async () => {
  const { join, server, lines } = await served(two());
  const clients = await Promise.all([LEGACY, LEGACY, MODERN, MODERN].map((era) => join(era)));
  const started = () => lines.flatMap((line) => /pid (\d+)/.exec(line)?.[1] ?? []);
  const outcomes = { answered: 0, failed: 0 };
  let kills = 0;
  const work = async (client, tool) => {
    while (kills < 12) {
      await say(client, tool, { ms: 20 }).then(
        () => outcomes.answered++,
        (error) => {
          assert.match(error.message, /^The upstream "[ab]" failed/);
          outcomes.failed++;
          return sleep(20);
        },
      );
    }
  };
  const working = Promise.all(
    clients.flatMap((client) => ["a__slow", "a__slow", "b__slow"].map((tool) => work(client, tool))),
  );
  for (; kills < 12; kills++) {
    const before = outcomes.answered;
    await until(() => outcomes.answered > before + 20 && started().some(isAlive));
    const alive = started().filter(isAlive);
    process.kill(Number(alive[kills % alive.length]), "SIGKILL");
  }
  await working;
  assert.ok(outcomes.failed > 0);
  for (const client of clients) await until(() => say(client, "a__pid").catch(() => undefined));
  await server.close();
  assert.equal(started().filter(isAlive), []);
});

test("edits of the config apply without a restart, and leave the other servers alone", async () => {
  const path = joinPath(folder, "mcp.json");
  const save = (servers) => {
    writeFileSync(`${path}.new`, typeof servers === "string" ? servers : JSON.stringify({ servers }));
    renameSync(`${path}.new`, path);
  };
  save(two());
  const { join, lines } = await served(path);
  const client = await join(LEGACY);
  const events = await hearing(client, { toolsListChanged: true, resourceSubscriptions: ["bridge://b/note://1"] });
  const [a, b] = [await say(client, "a__pid"), await say(client, "b__pid")];

  save("{ broken");
  await until(() => lines.some((line) => /not applied.*line 1/.test(line)));
  assert.is(await say(client, "b__pid"), b);

  save({ a: old("a", { excludeTools: ["crash"] }), b: old("new"), c: old("c") });
  await until(async () => namesOf(await client.listTools()).includes("c__pid"));
  assert.equal([await say(client, "a__pid"), await say(client, "b__label"), isAlive(b)], [a, "new", false]);
  assert.match((await rejection(client.callTool("a__crash"))).message, "Unknown tool");
  assert.ok(events.some(({ method }) => method === "notifications/tools/list_changed"));
  await until(() => events.some(({ params }) => params));
  events.length = 0;
  await say(client, "b__touch", { uri: "note://1" });
  await until(() => events.some(({ params }) => params));

  save({ a: old("a") });
  await until(async () => !namesOf(await client.listTools()).includes("c__pid"));
  assert.is(await say(client, "a__pid"), a);
});

test("a mistake in the config names the entry and the member", async () => {
  assert.match((await rejection(served({ a: old(), b: { command: "x", args: "y" } }))).message, /"b".*"args"/);
});

test.run();
