/** What happens over time: notifications, changes, requests that pile up, and shutdown. */
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MODERN, notification, rpc, toolCall } from "../support/raw-http.js";
import { everywhere, PEERS } from "../support/raw-peer.js";
import { until } from "../support/wait.js";
import { faultyServer } from "./fixtures/faulty.js";

const UPDATED = "notifications/resources/updated";
const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";
const pipes = { stdio: PEERS.stdio, "HTTP+SSE": PEERS["HTTP+SSE"], WebSocket: PEERS.WebSocket };
const waiting = (peer, count) => until(async () => JSON.parse(await peer.say("state")).waiting.length === count);

/** Follows every list and these resources, as the peer's era does it. Gives the error, if there is one. */
async function follow(peer, uris) {
  if (peer.revision === MODERN) {
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
    peer.send(rpc("listen", "subscriptions/listen", { notifications: { ...lists, resourceSubscriptions: uris } }));
    return (await peer.take()).error;
  }
  let response = await peer.request("ping");
  for (const uri of uris) response = await peer.request("resources/subscribe", { uri });
  return response.error;
}

everywhere("entries come and go while running, and changes made together are announced once", async (open) => {
  const server = faultyServer();
  const peer = await open(server);
  await follow(peer, []);
  server.tool("one", {}, () => "1").tool("two", {}, () => "2");
  await peer.hear("notifications/tools/list_changed");
  assert.is(await peer.say("two"), "2");
  assert.equal([server.removeTool("absent"), server.removePrompt("hello")], [false, true]);
  assert.is(server.removeResource("demo://items/{id}{?a,b}"), true);
  await peer.hear("notifications/prompts/list_changed");
  await peer.hear("notifications/resources/list_changed");
  assert.equal((await peer.request("prompts/list")).result.prompts, []);
  assert.equal(peer.inbox, []);
});

everywhere("only resources that are subscribed and visible are announced", async (open, { revision }) => {
  const server = faultyServer().resource("demo://hidden", { name: "hidden", visible: () => false }, () => "");
  const peer = await open(server);
  await follow(peer, ["demo://hidden", "demo://items/1", "demo://items/2"]);
  if (revision !== MODERN) await peer.request("resources/unsubscribe", { uri: "demo://items/2" });
  const silent = ["demo://hidden", "demo://items/3", ...(revision === MODERN ? [] : ["demo://items/2"])];
  for (const uri of [...silent, "demo://items/1"]) server.notify.resourceUpdated(uri);
  const { params } = await peer.hear(UPDATED);
  assert.equal(
    [params.uri, params._meta?.[SUBSCRIPTION]],
    ["demo://items/1", revision === MODERN ? "listen" : undefined],
  );
});

test("a subscription is granted what the server offers, and hears nothing else", async () => {
  const server = new Server({ name: "x", version: "1" }, { offers: ["tools", "resources"] });
  const peer = await (await PEERS.stdio(server)).speak(MODERN);
  peer.send(rpc(0, "subscriptions/listen", { notifications: { toolsListChanged: true, promptsListChanged: true } }));
  assert.equal((await peer.take()).params, { notifications: { toolsListChanged: true }, _meta: { [SUBSCRIPTION]: 0 } });
  for (const list of ["prompts", "resources", "tools"]) server.notify[`${list}Changed`]();
  assert.is((await peer.take()).method, "notifications/tools/list_changed");
  peer.send(notification("notifications/cancelled", { requestId: 0 }));
  await peer.request("tools/list");
  server.notify.toolsChanged();
  await peer.request("tools/list");
  assert.equal(peer.inbox, []);
});

everywhere("limits.subscriptions resources can be followed, and no more", async (open) => {
  const attempt = async (uris) => follow(await open(faultyServer({ limits: { subscriptions: 2 } })), uris);
  assert.is(await attempt(["a:1", "a:2"]), undefined);
  assert.match((await attempt(["a:1", "a:2", "a:3"])).message, "limits.subscriptions is 2");
});

async function fillsUp(open) {
  const peer = await open(faultyServer({ limits: { inFlight: 2 } }));
  const wait = (id) => {
    peer.send(toolCall(id, "wait", {}, { _meta: { progressToken: id } }));
    return peer.hear("notifications/progress");
  };
  await wait(1);
  await wait(2);
  assert.match((await peer.call("echo")).error.message, "limits.inFlight is 2");
  await peer.send(notification("notifications/cancelled", { requestId: 1 }));
  assert.is(await peer.say("echo"), "{}");
}

everywhere("a session takes limits.inFlight requests at once", fillsUp, { revisions: ["2025-11-25"] });
everywhere("a connection takes limits.inFlight requests at once", fillsUp, { peers: pipes, revisions: [MODERN] });

everywhere(
  "shutdown ends subscriptions, lets calls finish, and fails those that take too long",
  async (open, { revision }) => {
    let [signal, release] = [];
    const server = faultyServer().tool("held", {}, (_, ctx) => {
      signal = ctx.signal;
      return new Promise((resolve) => {
        release = resolve;
      });
    });
    const peer = await open(server);
    await follow(peer, []);
    peer.send(toolCall(1, "held"));
    peer.send(toolCall(2, "wait"));
    await waiting(peer, 1);
    await until(() => signal);
    const closed = server.close({ graceMs: 200 });
    setImmediate(release, "finished");
    assert.is((await peer.response(1)).result.content[0].text, "finished");
    if (revision === MODERN) assert.is((await peer.response("listen")).result._meta[SUBSCRIPTION], "listen");
    assert.is((await peer.response(2)).error.message, "The server is shutting down");
    await closed;
    await until(() => peer.closed || peer.responses?.every(({ over }) => over));
    assert.is(signal.aborted, false);
  },
);

everywhere(
  "a server that is shutting down refuses new requests",
  async (open) => {
    const server = faultyServer();
    const peer = await open(server);
    peer.send(toolCall(1, "wait"));
    await waiting(peer, 1);
    const closed = server.close({ graceMs: 60_000 });
    assert.is((await peer.call("echo")).error.message, "The server is shutting down");
    peer.send(notification("notifications/cancelled", { requestId: 1 }));
    await closed;
  },
  { peers: { stdio: PEERS.stdio, WebSocket: PEERS.WebSocket } },
);

everywhere("a handler that starts the shutdown still gets its answer out", async (open) => {
  let closed;
  const server = new Server({ name: "s", version: "1" }).tool("stop", {}, async () => {
    closed = server.close();
    await sleep(30);
    return "bye";
  });
  assert.is(await (await open(server)).say("stop"), "bye");
  await closed;
});

test.run();
