import { once } from "node:events";
import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { serveStdio } from "mcpwright/stdio";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { faultyServer } from "../server/fixtures/faulty.js";
import { MODERN, modern, toolCall } from "../support/raw-http.js";
import { closing, PEERS, rawChild } from "../support/raw-peer.js";
import { until } from "../support/wait.js";

const MiB = 2 ** 20;
const start = (limits = {}) =>
  rawChild("../server/fixtures/faulty-stdio.ts", import.meta.url, JSON.stringify({ limits })).speak(MODERN);
const line = (...call) => JSON.stringify(modern(toolCall(...call)));

test("blank lines, and characters split between chunks, change nothing", async () => {
  const peer = await PEERS.stdio(faultyServer());
  for (const byte of Buffer.from(`\ufeff\r\n\n \t\n${line(1, "echo", { text: "é😀" })}\r\n\r\n`)) {
    peer.input.write(Buffer.of(byte));
    await nextTurn();
  }
  assert.is((await peer.take()).result.content[0].text, '{"text":"é😀"}');
  assert.equal(peer.inbox, []);
});

test("what a handler prints goes to stderr", async () => {
  const peer = await start();
  assert.is(await peer.say("print"), "done");
  await until(() => peer.stderr === "printed\nwritten\n");
  assert.not.match(peer.text, "printed");
});

test("at the end of input, running calls are answered and the process exits with 0, timers or not", async () => {
  const peer = await start({ graceMs: 1500 });
  peer.send(toolCall(1, "sleep", { ms: 50 }));
  peer.send(toolCall(2, "wait"));
  peer.input.end(line(3, "big", { size: 2 * MiB }));
  assert.is((await peer.response(1)).result.content[0].text, "awake");
  assert.is((await peer.response(2)).error.message, "The server is shutting down");
  assert.is((await peer.response(3)).result.content[0].text.length, 2 * MiB);
  assert.equal(await peer.exit, [0, null]);
  await until(() => peer.stderr === "closed\n");
});

test("when its output is closed, the process exits with 0 and no EPIPE", async () => {
  const peer = await start();
  await peer.say("echo");
  peer.output.destroy();
  peer.send(toolCall(1, "big", { size: MiB }));
  assert.equal(await peer.exit, [0, null]);
  await until(() => peer.stderr === "closed\n");
});

test("64 MiB are served by default, and a longer line is refused under its id", async () => {
  const peer = await start();
  const spare = 64 * MiB - line(1, "length", { text: "" }).length;
  peer.write(line(1, "length", { text: "x".repeat(spare) }));
  assert.is((await peer.response(1)).result.content[0].text, `${spare}`);
  peer.write(line(2, "length", { text: "x".repeat(spare + MiB) }));
  assert.match((await peer.response(2)).error.message, `limits.messageBytes is ${64 * MiB}`);
  assert.is(await peer.say("echo"), "{}");
});

function unread(options) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  serveStdio(closing(faultyServer({ ...options, limits: { queuedBytes: MiB / 4 } })), { input, output });
  const ten = `${line(1, "big", { size: 50_000 })}\n`.repeat(10);
  for (let count = 0; count < 10; count++) input.write(ten);
  return { input, output };
}

test("requests wait while their answers pile up, and a slow reader loses nothing", async () => {
  const { input, output } = unread({});
  await until(() => input.isPaused());
  let text = "";
  output.on("data", (chunk) => {
    text += chunk;
  });
  await until(() => text.split("\n").length === 101);
});

test("a reader that has stalled is dropped, by the limit's name", async () => {
  const errors = [];
  const { output } = unread({ onError: (error) => errors.push(error.message) });
  await Promise.all([once(output, "close"), until(() => errors.length)]);
  assert.equal(errors, [`The peer has stopped reading (limits.queuedBytes is ${MiB / 4})`]);
});

test.run();
