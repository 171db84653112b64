import { connect } from "mcpwright/client";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MODERN } from "../support/raw-http.js";
import { closing } from "../support/raw-peer.js";
import { rejection } from "../support/wait.js";

const id = "com.example/search";
const bare = () => closing(new Server({ name: "extended", version: "1" }));
const extended = () =>
  bare()
    .extension({
      id,
      settings: { fuzzy: true },
      methods: { "search/query": ({ text }, ctx) => ({ text, settings: ctx.extension(id) }) },
    })
    .tool("knows", {}, (_, ctx) => JSON.stringify([ctx.extension(id), ctx.extension("constructor")]));

for (const revision of ["2024-11-05", "2025-11-25", MODERN]) {
  const join = (server, extensions?) => connect(server, { versions: [revision], extensions });

  test(`a server without extensions advertises none (${revision})`, async () => {
    const client = await join(
      bare().tool("plain", {}, () => ""),
      { [id]: {} },
    );
    assert.equal(Object.keys(client.capabilities).sort(), ["logging", "tools"]);
    assert.is((await rejection(client.request("search/query"))).code, -32601);
  });

  test(`each side sees the other's settings (${revision})`, async () => {
    const client = await join(extended(), { [id]: { limit: 3 } });
    assert.equal(client.capabilities.extensions, { [id]: { fuzzy: true } });
    const { text, settings } = await client.request("search/query", { text: "a" });
    assert.equal([text, settings], ["a", { limit: 3 }]);
    assert.is((await client.callTool("knows")).content[0].text, '[{"limit":3},null]');
  });

  test(`a client that has not declared the extension is refused its methods (${revision})`, async () => {
    const client = await join(extended());
    const { code, message, data } = await rejection(client.request("search/query"));
    assert.match(message, `needs the extension ${id}`);
    const expected = [-32021, { requiredCapabilities: { extensions: { [id]: {} } } }];
    assert.equal([code, data], revision === MODERN ? expected : [-32603, undefined]);
    assert.is((await client.callTool("knows")).content[0].text, "[null,null]");
  });
}

test("a bad identifier, or a method of the protocol, is refused at once", async () => {
  assert.throws(() => bare().extension({ id: "search" }), /no extension identifier/);
  assert.throws(() => bare().extension({ id, methods: { "tasks/get": () => ({}) } }), /method of the protocol/);
  assert.match((await rejection(connect(bare(), { extensions: { search: {} } }))).message, "no extension identifier");
});

test.run();
