/** The official clients use the official reference server through the command. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLIENTS, cleanUp, EVERYTHING, throughBridge, useEverything, WAYS } from "./real-peers.js";

test.after.each(cleanUp);

for (const client of CLIENTS) {
  for (const way of WAYS) {
    test(`${client.name} uses server-everything over ${way}`, async () => {
      await useEverything(await throughBridge(client, way, ["--", ...EVERYTHING]));
    });
  }
}

test("a tool that requires a task, and asks midway, serves clients with tasks and without", async () => {
  async function research(client) {
    const { elicits, runTask } = await throughBridge(client, "HTTP", ["--", ...EVERYTHING]);
    const report = await runTask("simulate-research-query", { topic: "python", ambiguous: true });
    assert.match(report, elicits ? "Research Report: python (snake)" : "Research Report: python");
  }
  await Promise.all(CLIENTS.map(research));
});

test.run();
