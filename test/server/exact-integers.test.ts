import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { toolCall } from "../support/raw-http.js";
import { closing, PEERS } from "../support/raw-peer.js";

async function peerOf(handler, options = {}, revision = "2025-11-25") {
  const server = closing(new Server({ name: "exact", version: "1" }, options)).tool("echo", handler);
  return (await PEERS.stdio(server)).speak(revision, { roots: {} });
}

const callWith = (json) => JSON.stringify(toolCall(1, "echo", { n: "?" })).replace('"?"', json);

for (const [way, revision, wrap] of [
  ["alone", "2025-11-25", (text) => text],
  ["in a batch", "2025-03-26", (text) => `[${text}]`],
]) {
  test(`a handler that runs again from the top has the digits that came ${way}`, async () => {
    const asking = { resultType: "input_required", inputRequests: { roots: { method: "roots/list" } } };
    const handler = (args, ctx) => (ctx.inputResponses ? { content: [], _meta: { args } } : asking);
    const peer = await peerOf(handler, { exactIntegers: true }, revision);
    peer.write(wrap(callWith("9007199254740993")));
    peer.send({ jsonrpc: "2.0", id: (await peer.hear("roots/list")).id, result: { roots: [] } });
    await peer.take();
    assert.match(peer.text, '{"n":9007199254740993}');
  });
}

test("remembered digits count against the memory budget", async () => {
  const answerTo = async (number) => {
    const peer = await peerOf(() => "fits", { exactIntegers: true, limits: { memoryBytes: 2 ** 22 } });
    peer.write(callWith(`[${Array(10_000).fill(`[${number}]`)}]`));
    return peer.response(1);
  };
  assert.is((await answerTo("1e10")).result.content[0].text, "fits");
  assert.match((await answerTo("1e20")).error.message, "There is no room for this message");
});

test("large numbers in a batch cost nothing more where their digits are not remembered", async () => {
  const peer = await peerOf(() => "fits", { limits: { memoryBytes: 2 ** 22 } }, "2025-03-26");
  peer.write(`[${callWith(`[${Array(10_000).fill("[1e20]")}]`)}]`);
  await peer.take();
  assert.match(peer.text, '"text":"fits"');
});

test.run();
