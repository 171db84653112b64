/** Well-behaved clients, in a thread of their own so that making the load does not delay them. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { connect } from "mcpwright/client";

const { url, authUrl, intervalMs } = workerData;
const [newcomers, spans, failures] = [[], [], []];
const now = () => performance.timeOrigin + performance.now();
const fail = (error) => failures.push(`${error?.message ?? error}`);
const options = { onError: fail, onElicit: () => ({ action: "accept", content: {} }), timeoutMs: 120_000 };
const says = async (client, tool, args, text) =>
  assert.equal((await client.callTool(tool, args)).content[0].text, text);

const clients = await Promise.all([
  connect(url, { ...options, era: "modern" }),
  connect(url.replace("http", "ws"), { ...options, era: "modern" }),
  connect(authUrl, { ...options, versions: ["2025-11-25"], auth: "bystander" }),
]);

const echo = (client, text) => says(client, "echo", { text }, text);
const CALLS = [
  ...Array(12).fill((client) => echo(client, "naïve ☃")),
  (client) => echo(client, "x".repeat(10_000)),
  (client) => says(client, "rounds", { count: 1 }, "asked"),
  (client) => says(client, "quick", {}, "quick"),
  async () => {
    const newcomer = await connect(authUrl, { ...options, versions: ["2025-11-25"], auth: "newcomer" });
    newcomers.push(
      echo(newcomer, "new")
        .finally(() => newcomer.close())
        .catch(fail),
    );
  },
];

let stopped = false;
once(parentPort, "message").then(() => (stopped = true));
for (const call of new Set(CALLS)) await Promise.all(clients.map(call));
await Promise.all(newcomers);
parentPort.postMessage("ready");
async function keepCalling(client, first) {
  for (let index = first; !stopped; index++) {
    const start = now();
    const call = CALLS[index % CALLS.length](client).then(() => spans.push([start, now()]), fail);
    await Promise.all([call, sleep(intervalMs)]);
  }
}
await Promise.all(clients.map((client, index) => keepCalling(client, 13 + index)));
await Promise.all(newcomers);
await Promise.all(clients.map((client) => client.close()));
parentPort.postMessage({ spans, failures });
