/** Hooks that go on running, beside their session's requests, streams and end. */
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { notification, rpc, toolCall } from "../support/raw-http.js";
import { closing, everywhere, onBothAdapters, PEERS } from "../support/raw-peer.js";
import { until } from "../support/wait.js";

const LEGACY = "2025-11-25";
const serverWith = (options) => new Server({ name: "hooks", version: "1" }, options);
const logsOn = (stream) => stream.messages.map(({ params }) => params.data);

/** A server whose `onSession` never returns, and the contexts that it has had. */
function lasting(options = {}) {
  const contexts = [];
  const onSession = (ctx) => new Promise(() => contexts.push(ctx));
  return { server: serverWith({ onSession, ...options }), first: () => until(() => contexts[0]) };
}

everywhere(
  "a hook that is running follows the session's log level",
  async (open) => {
    const { server, first } = lasting();
    const peer = await open(server);
    const { log } = await first();
    await peer.request("logging/setLevel", { level: "error" });
    log("info", "too low");
    log("error", "high enough");
    await peer.request("logging/setLevel", { level: "debug" });
    log("debug", "wanted now");
    assert.is((await peer.hear("notifications/message")).params.data, "high enough");
    assert.is((await peer.hear("notifications/message")).params.data, "wanted now");
  },
  { revisions: [LEGACY] },
);

onBothAdapters("a GET stream gets what a hook said while there was none, and nothing twice", async (open) => {
  const { server, first } = lasting();
  const site = await open(server);
  const headers = await site.session();
  const { log } = await first();
  log("info", "early");
  const one = await site.listen(headers);
  log("info", "heard");
  await until(() => one.messages.length === 2);
  const two = await site.listen(headers);
  log("info", "late");
  await until(() => logsOn(two).includes("late"));
  assert.equal([logsOn(one), logsOn(two)], [["early", "heard"], ["late"]]);
});

onBothAdapters("only the start of what a hook says is kept for a client without a GET stream", async (open) => {
  const { server, first } = lasting();
  const site = await open(server);
  const headers = await site.session();
  const { log } = await first();
  for (let count = 0; count < 100; count++) log("info", "x".repeat(10_000));
  const stream = await site.listen(headers);
  log("info", "last");
  await until(() => logsOn(stream).includes("last"));
  assert.is(stream.messages.length, 8);
});

onBothAdapters("`later` runs nothing once the session has ended", async (open) => {
  const [kept, ran] = [[], []];
  const site = await open(serverWith({ onSession: (ctx) => kept.push(ctx) }));
  const headers = await site.session();
  const { later, session } = await until(() => kept[0]);
  later(() => ran.push("within"));
  await site.post(rpc(1, "ping"), headers);
  await site.open("DELETE", headers);
  await until(() => session.signal.aborted);
  later(() => ran.push("after"));
  assert.equal(ran, ["within"]);
});

test("a hook for which there is no room is reported", async () => {
  const errors = [];
  const options = { limits: { inFlight: 1 }, onRootsChanged() {}, onError: ({ message }) => errors.push(message) };
  const server = closing(serverWith(options)).tool("wait", () => new Promise(() => {}));
  const peer = await (await PEERS.stdio(server)).speak(LEGACY);
  peer.send(toolCall(1, "wait"));
  peer.send(notification("notifications/roots/list_changed"));
  await until(() => errors.length);
  assert.equal(errors, ["onRootsChanged did not run: Too many requests are under way (limits.inFlight is 1)"]);
});

test.run();
