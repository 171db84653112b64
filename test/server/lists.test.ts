/** A list is written from bytes that were made for an earlier one, as long as nothing in it differs. */
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { rpc } from "../support/raw-http.js";
import { everywhere } from "../support/raw-peer.js";

const serverWith = (...descriptions) =>
  descriptions.reduce(
    (server, description, index) => server.tool(`t${index}`, { description }, () => ""),
    new Server({ name: "lists", version: "1" }),
  );
const described = async (peer) => (await peer.request("tools/list")).result.tools.map((tool) => tool.description);

everywhere("a list shows each change since the last one", async (open) => {
  let shown = true;
  const server = serverWith("a", "b").tool("shy", { description: "c", visible: () => shown }, () => "");
  const peer = await open(server);
  assert.equal([await described(peer), await described(peer)], Array(2).fill(["a", "b", "c"]));
  shown = false;
  assert.equal(await described(peer), ["a", "b"]);
  server.removeTool("t1");
  server.tool("t1", { description: "new" }, () => "");
  assert.equal(await described(peer), ["a", "new"]);
});

everywhere("an item that middleware adds is read afresh for each list", async (open) => {
  const added = { name: "added", description: "first", inputSchema: { type: "object" } };
  const server = serverWith("a").use(async (call, next) => {
    const result = await next();
    return call.method === "tools/list" ? { ...result, tools: [...result.tools, added] } : result;
  });
  const peer = await open(server);
  assert.equal(await described(peer), ["a", "first"]);
  added.description = "second";
  assert.equal(await described(peer), ["a", "second"]);
});

everywhere("lists among other answers arrive whole, with their line separators escaped", async (open) => {
  const description = "é😀\u2028\u2029".repeat(5000);
  const peer = await open(serverWith(description));
  const requests = ["tools/list", "tools/call", "tools/list", "tools/list", "tools/call"].map((method, index) =>
    rpc(`${index}\u2028`, method, method === "tools/call" ? { name: "t0" } : {}),
  );
  for (const request of requests) peer.send(request);
  for (const { id, method } of requests) {
    const { tools, content } = (await peer.response(id)).result;
    assert.is(tools?.[0].description ?? content[0].text, method === "tools/list" ? description : "");
  }
  assert.not.match(peer.text, /[\u2028\u2029]/);
});

test.run();
