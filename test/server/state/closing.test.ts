import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "mcpwright/client";
import { memoryStore, Server } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";

test("close waits for a store's operations that are under way, in whatever order they end", async () => {
  const memory = memoryStore();
  let published = 0;
  const publish = (...args) => sleep(100).then(() => ++published && memory.publish(...args));
  const store = new Proxy(memory, { get: (_, name) => (name === "publish" ? publish : memory[name]?.bind?.(memory)) });
  const server = new Server({ name: "slow", version: "1" }, { store }).tool("hi", () => "Hi");
  const client = await connect(server);
  await client.listen({ toolsListChanged: true }, () => {});
  await client.close();
  server.notify.toolsChanged();
  await server.close();
  assert.is(published, 1);
});

test.run();
