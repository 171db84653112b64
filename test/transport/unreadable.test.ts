/** A message that cannot be parsed fails the request that it concerns, and no other with the same id. */
import { connect } from "mcpwright/client";
import { Server } from "mcpwright/server";
import { stdio } from "mcpwright/stdio";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { textOf } from "../support/messages.js";
import { everywhere, PEERS } from "../support/raw-peer.js";

const long = "x".repeat(15_000);
const ANSWERS = {
  "too long": [(id) => JSON.stringify({ jsonrpc: "2.0", id, result: { roots: [], long } }), "limits.messageBytes"],
  "too long, with its id last": [(id) => JSON.stringify({ result: { long }, jsonrpc: "2.0", id }), "messageBytes"],
  "no UTF-8": [(id) => Buffer.from(`{"id":"${id}","jsonrpc":"2.0","error":{"message":"\xff"}}`, "latin1"), "UTF-8"],
};

for (const [fault, [answerTo, cause]] of Object.entries(ANSWERS)) {
  everywhere(
    `an answer that is ${fault} fails its question at once`,
    async (open) => {
      const server = new Server({ name: "asker", version: "1" }, { limits: { messageBytes: 10_000 } });
      server.tool("ask", (_, ctx) => ctx.roots().then(String, ({ message }) => message));
      const peer = await open(server, { roots: {} });
      const said = peer.say("ask");
      const { id } = await peer.hear("roots/list");
      peer.write(answerTo(id));
      assert.match(await said, cause);
      assert.not(peer.inbox.some((message) => message.id === id));
    },
    { peers: { stdio: PEERS.stdio, WebSocket: PEERS.WebSocket }, revisions: ["2025-11-25"] },
  );
}

test("a server's request that is too long does not fail the client's call with the same id", async () => {
  const program = `
    const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const serverInfo = { name: "long", version: "1" };
      if (method === "initialize") send({ id, result: { ...params, capabilities: { tools: {} }, serverInfo } });
      if (method === "tools/list") send({ id, result: { tools: [] } });
      if (method !== "tools/call") return;
      send({ id, method: "ping", params: { long: "x".repeat(15000) } });
      send({ id, result: { content: [{ type: "text", text: "done" }] } });
    });`;
  const errors = [];
  const client = await connect(stdio({ command: process.execPath, args: ["-e", program] }), {
    versions: ["2025-11-25"],
    limits: { messageBytes: 10_000 },
    onError: ({ message }) => errors.push(message),
  });
  assert.is(textOf(await client.callTool("any").finally(() => client.close())), "done");
  assert.equal(errors, ["The message is too large (limits.messageBytes is 10000)"]);
});

test.run();
