import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { errorsOf, wrongCalls } from "../support/api-types.js";
import { folder, mcpwright, program, saved } from "./support.js";

const list = { tools: [{ name: "café", inputSchema: { type: "object", properties: { a: { type: "number" } } } }] };
const snapshot = saved("list.json", JSON.stringify(list));

test("a server's URL and its snapshot give the same types", async () => {
  const server = new Server({ name: "maths", version: "1" })
    .tool("add", { input: { a: z.number() }, output: { sum: z.number() } }, ({ a }) => ({ sum: a }))
    .prompt("review", { args: { code: z.string() } }, ({ code }) => code);
  try {
    const url = `${(await serveHttp(server)).url}`;
    const live = await mcpwright(["types", url]);
    assert.equal([live.code, live.stderr], [0, ""]);
    assert.match(live.stdout, "add: {\n      input: { a: number };\n      output: { sum: number };");
    assert.match(live.stdout, "review: { input: { code: string } }");
    assert.equal(await mcpwright(["types", "-"], (await mcpwright(["inspect", url, "--json"])).stdout), live);
  } finally {
    await server.close();
  }
});

test("the types of the official server-everything compile, and refuse wrong calls", async () => {
  const command = ["--", process.execPath, "node_modules/@modelcontextprotocol/server-everything/dist/index.js"];
  const { stdout: api, stderr } = await mcpwright(["types", ...command]);
  const { tools } = JSON.parse((await mcpwright(["inspect", "--json", "-r", "2025-11-25", ...command])).stdout);
  assert.is(stderr, "");
  const calls = `${wrongCalls(tools)}
    const weather = await client.callTool("get-structured-content", { location: "Chicago" });
    weather.structuredContent?.temperature satisfies number | undefined;
    await client.getPrompt("args-prompt", { city: "Oslo" });
    // @ts-expect-error
    await client.getPrompt("args-prompt", { state: "Oslo" });`;
  assert.is(errorsOf({ everything: { api, calls } }), "");
});

test("a live server's invalid tool or prompt stays callable, with a warning", async () => {
  const { code, stdout } = await mcpwright(["types", "--json", "--", ...program("fixtures/bad-schemas-server.ts")]);
  const { ok, source, warnings } = JSON.parse(stdout);
  assert.equal([code, ok], [0, true]);
  assert.match(source, /bad: \{\s+input: unknown;.*good: \{\s+input: \{ a\?: number \};.*odd: \{ input: /s);
  assert.match(warnings.join("\n"), 'The input schema of the tool "bad" is typed as unknown');
});

test("a list that fails is an error, live or in a snapshot, and not a server without prompts", async () => {
  const command = ["--", ...program("fixtures/flawed-server.ts")];
  const live = await mcpwright(["types", ...command]);
  assert.equal([live.code, live.stdout], [1, ""]);
  assert.match(live.stderr, "Down");
  const read = await mcpwright(["types", "-"], (await mcpwright(["inspect", "--json", ...command])).stdout);
  assert.equal([read.code, read.stdout], [2, ""]);
  assert.match(read.stderr, "answer to prompts/list is missing");
});

test("--out writes the file, and --check fails only if it is missing or stale", async () => {
  const out = join(folder, "src/api.ts");
  const check = async (file = snapshot) => (await mcpwright(["types", file, "--out", out, "--check"])).code;
  assert.equal([await check(), existsSync(out)], [1, false]);
  assert.equal(await mcpwright(["types", snapshot, "-o", out]), { code: 0, stdout: "", stderr: "" });
  const source = readFileSync(out, "utf8");
  assert.match(source, '"café": {');
  assert.is(await check(saved("none.json", '{"tools":[]}')), 1);
  assert.is(readFileSync(out, "utf8"), source);
  saved("src/api.ts", source.replaceAll("\n", "\r\n"));
  assert.is(await check(), 0);
});

test("a whole JSON-RPC response, saved with a byte-order mark and CRLF, is a snapshot too", async () => {
  const response = `\ufeff${JSON.stringify({ jsonrpc: "2.0", id: 1, result: list }, null, 2).replaceAll("\n", "\r\n")}`;
  assert.equal(await mcpwright(["types", saved("response.json", response)]), await mcpwright(["types", snapshot]));
});

for (const [what, args, message] of [
  ["no server", [], /takes one URL, one snapshot file/],
  ["a command without --", ["node", "server.js"], /Is the -- missing/],
  ["--check alone", [snapshot, "--check"], /--check needs --out/],
  ["a folder for --out", [snapshot, "--out", folder], /Cannot write/],
  ["a missing file", ["missing.json"], /Cannot read the snapshot missing.json: ENOENT/],
  ["broken JSON", [saved("broken.json", '{"tools":[')], /it is not JSON/],
  ["UTF-16", [saved("wide.json", Buffer.from('\ufeff{"tools":[]}', "utf16le"))], /not UTF-8/],
  ["other JSON", [saved("config.json", '{"mcpServers":{}}')], /no "tools" array/],
  ["one page of a list", [saved("page.json", '{"tools":[],"nextCursor":"2"}')], /only one page/],
  ["a failed inspection", [saved("failed.json", '{"tools":[],"revisions":[]}')], /accepted no revision/],
]) {
  test(`${what} is refused with its cause`, async () => {
    const { code, stdout, stderr } = await mcpwright(["types", ...args]);
    assert.match(stderr, message);
    assert.equal([code, stdout], [2, ""]);
  });
}

test.run();
