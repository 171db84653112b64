import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { test } from "uvu";
import * as client from "../../generated/descriptors/client.js";
import * as server from "../../generated/descriptors/server.js";
import { METHODS, NEWEST, NEWEST_LEGACY, REVISIONS } from "../../generated/revisions.js";

test("a descriptor gives a method's checks, defaults, list and capability", () => {
  const { request, result, defaults, list, capability, cacheable, mayAsk } = server.modernRequests["resources/list"];
  assert.deepEqual(request.check({ jsonrpc: "2.0", id: 1, method: "resources/list" }), {
    path: "/params",
    message: "is required",
  });
  assert.equal(result.check({ ...defaults, resources: [] }), undefined);
  assert.deepEqual([list.member, list.item.name, list.key], ["resources", "Resource", "uri"]);
  assert.deepEqual([capability, cacheable, mayAsk], ["resources", true, false]);
});

test("only tools, prompts and resources may ask, and each names the param for Mcp-Name", () => {
  const asking = Object.values(client.modernRequests).filter(({ mayAsk }) => mayAsk);
  const names = Object.fromEntries(asking.map(({ method, nameParam }) => [method, nameParam]));
  assert.deepEqual(names, { "prompts/get": "name", "resources/read": "uri", "tools/call": "name" });
});

test("a legacy request is read in the legacy shapes, and answered in the newest where they have the method", () => {
  const shapesOf = (method) => [
    server.legacyRequests[method].request.revision,
    server.legacyRequests[method].result.revision,
  ];
  assert.deepEqual(shapesOf("tools/call"), [NEWEST_LEGACY, NEWEST]);
  assert.deepEqual(shapesOf("initialize"), [NEWEST_LEGACY, NEWEST_LEGACY]);
  assert.deepEqual(server.legacyRequests["tasks/get"].revisions, ["2025-11-25"]);
  assert.equal(server.modernRequests["tasks/get"].revisions.at(-1), "2026-07-28");
});

test("a peer's method name finds nothing inherited", () => {
  const { modernRequests, legacyRequests, notificationNames } = server;
  for (const table of [modernRequests, legacyRequests, notificationNames, client.legacyAsks, client.notifications]) {
    for (const method of ["constructor", "__proto__", "toString"]) assert.equal(table[method], undefined);
  }
});

for (const revision of REVISIONS) {
  test(`the server's descriptors of ${revision} hold all that its clients send, and the client's agree`, async () => {
    const { served, heard } = await import(`../../generated/${revision}/server.js`);
    const { sent } = await import(`../../generated/${revision}/client.js`);
    assert.deepEqual(Object.keys({ ...served, ...heard }).sort(), METHODS[revision].client);
    for (const [method, { request, result }] of Object.entries(served)) {
      assert.deepEqual(
        [sent[method].requestName, sent[method].result, result.revision],
        [request.name, result, revision],
      );
    }
  });
}

test("each side bundles only the checks that it needs", async () => {
  async function checksOf(side) {
    const options = { entryPoints: [`generated/descriptors/${side}.ts`], bundle: true, write: false, format: "esm" };
    const [{ text }] = (await build(options)).outputFiles;
    return (name) => new RegExp(`(function|var) check${name}\\d*\\b`).test(text);
  }
  const [onServer, onClient] = [await checksOf("server"), await checksOf("client")];
  assert.deepEqual(["CallToolRequest", "ProgressNotification"].map(onServer), [true, false]);
  assert.deepEqual(["CallToolRequest", "ProgressNotification"].map(onClient), [false, true]);
});

test("the runtime and the command import no revision by its date, and no extension by its pin", () => {
  const files = ["runtime", "cli"].flatMap((root) =>
    readdirSync(root, { recursive: true })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => join(root, name)),
  );
  assert.ok(files.length > 100);
  // The types of MCP Apps come from its npm package, and follow no revision.
  assert.deepEqual(
    files.filter((file) => /generated\/(20|ext-(?!apps))/.test(readFileSync(file, "utf8"))),
    [],
  );
});

test.run();
