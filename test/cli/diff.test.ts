import { diffServers, formatServerDiff } from "mcpwright/diff";
import { inspect } from "mcpwright/inspect";
import { serveHttp } from "mcpwright/node";
import { ProtocolError, Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { mcpwright, program, saved } from "./support.js";

const list = (maximum, description) => ({
  tools: [{ name: "search", description, inputSchema: { type: "object", properties: { limit: { maximum } } } }],
});
const old = saved("old.json", JSON.stringify(list(100, "Finds")));

test("a breaking change exits with 1, and each format prints the library's result", async () => {
  const result = diffServers(list(100, "Finds"), list(50, "Finds"));
  const run = (...flags) => mcpwright(["diff", old, "-", ...flags], JSON.stringify(list(50, "Finds")));
  assert.equal(await run(), { code: 1, stdout: formatServerDiff(result), stderr: "" });
  assert.is((await run("--markdown")).stdout, formatServerDiff(result, "markdown"));
  assert.equal(JSON.parse((await run("--json")).stdout), result);
});

test("a changed description exits with 1 only under --fail-on-descriptions", async () => {
  const next = saved("new.json", JSON.stringify(list(200, "Looks")));
  assert.is((await mcpwright(["diff", old, next])).code, 0);
  assert.is((await mcpwright(["diff", old, next, "--fail-on-descriptions"])).code, 1);
});

test("a command, also from a config file, equals its own snapshot", async () => {
  const [command, ...args] = program("fixtures/sdk-server.ts");
  const newest = ["-r", "2026-07-28"];
  const { stdout } = await mcpwright(["inspect", "--json", ...newest, "--", command, ...args]);
  const config = saved("mcp.json", JSON.stringify({ mcpServers: { sdk: { command, args } } }));
  for (const server of [
    ["--", command, ...args],
    ["--config", config, "sdk"],
  ]) {
    assert.equal(await mcpwright(["diff", "-", ...newest, ...server], stdout), {
      code: 0,
      stdout: "No changes\n",
      stderr: "",
    });
  }
});

test("a server that gains a revision is compared in the one that its users speak", async () => {
  const make = (versions) =>
    new Server({ name: "s", version: "1" }, { versions }).tool("all", { output: z.array(z.string()) }, () => []);
  const [before, after] = [make(["2025-11-25", "2024-11-05"]), make(["2026-07-28", "2025-11-25"])];
  const { url } = await serveHttp(after);
  const { code, stdout } = await mcpwright(["diff", "-", String(url), "--json"], JSON.stringify(await inspect(before)));
  await Promise.all([before.close(), after.close()]);
  const { changes, notCompared } = JSON.parse(stdout);
  assert.equal(
    [code, notCompared, changes.map(({ name, message }) => `${name} ${message}`)],
    [1, [], ["2024-11-05 is no longer accepted", "2026-07-28 is now accepted"]],
  );
});

for (const method of ["resources/list", "resources/templates/list"]) {
  test(`a ${method} that fails is named, on either side, and is no empty list`, async () => {
    const make = () => new Server({ name: "s", version: "1" }).resource("a://b", { name: "b" }, () => "");
    const broken = make().use((call, next) =>
      call.method === method ? Promise.reject(new ProtocolError(-32050, "Disk is away")) : next(),
    );
    const [good, bad] = [await inspect(make()), await inspect(broken)];
    const { url } = await serveHttp(broken);
    const live = await mcpwright(["diff", "-", String(url)], JSON.stringify(good));
    await broken.close();
    const cause = `answer to ${method} is missing from it (failed: Disk is away)`;
    assert.equal([live.code, live.stdout, live.stderr.includes(cause)], [1, "", true]);
    assert.throws(
      () => diffServers(bad, good),
      ({ message }) => message.includes(cause),
    );
    assert.is((await mcpwright(["types", "-"], JSON.stringify(bad))).code, 0, "types needs no resources");
  });
}

test("a fault beside a list's entries neither hides that it failed, nor makes an empty list a failure", async () => {
  const answering = (result) => ({
    open(receiver) {
      const opening = { resultType: "complete", ttlMs: 0, cacheScope: "public", supportedVersions: ["2026-07-28"] };
      const send = async (text) => {
        const { id, method } = JSON.parse(text);
        const answer = method === "server/discover" ? { ...opening, capabilities: { resources: {} } } : result;
        queueMicrotask(() => receiver.message(JSON.stringify({ jsonrpc: "2.0", id, result: answer })));
      };
      return { send, async close() {} };
    },
  });
  const snapshot = (result) => inspect(answering(result), { versions: ["2026-07-28"] });
  const [empty, failed] = [await snapshot({ resources: [], resourceTemplates: [] }), await snapshot({})];
  assert.equal([empty.ok, diffServers(empty, empty).ok], [false, true]);
  assert.throws(() => diffServers(empty, failed), /answer to resources.list is missing/);
});

for (const [name, args, message] of [
  ["one side", [old], /diff takes two/],
  ["a URL as the old side", ["http://127.0.0.1:1/mcp", old], /The old server must be a file/],
  ["a missing file", [old, "missing.json"], /Cannot read the snapshot missing.json: ENOENT/],
  ["a command without --", [old, "node", "server.js"], /-- COMMAND/],
]) {
  test(`${name} is wrong usage`, async () => {
    const { code, stdout, stderr } = await mcpwright(["diff", ...args]);
    assert.equal([code, stdout], [2, ""]);
    assert.match(stderr, message);
  });
}

test.run();
