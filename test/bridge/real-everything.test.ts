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

const RESEARCH = { name: "simulate-research-query", arguments: { topic: "python", ambiguous: true } };

test("a tool that requires a task, and asks midway, serves clients with tasks and without", async () => {
  const [oldest, withTasks, , modern] = CLIENTS;
  const open = (client) => throughBridge(client, "HTTP", ["--", ...EVERYTHING]);
  async function asTask() {
    const { client } = await open(withTasks);
    await client.listTools();
    const steps = [];
    for await (const step of client.experimental.tasks.callToolStream(RESEARCH)) steps.push(step);
    assert.is(steps[0].type, "taskCreated");
    assert.match(JSON.stringify(steps.at(-1)), "Research Report: python (snake)");
  }
  async function asCall(client, expected) {
    assert.match(await (await open(client)).say(RESEARCH.name, RESEARCH.arguments), expected);
  }
  await Promise.all([asTask(), asCall(oldest, "Research Report: python"), asCall(modern, "python (snake)")]);
});

test.run();
