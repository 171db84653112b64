/** Clients that are asked something, and never answer. */
import assert from "node:assert/strict";
import { MODERN, modern, notification, toolCall } from "../support/raw-http.js";
import { expectFlat, held, MINUTE, note, scale, scenario, startServer, textOf, times } from "./harness.js";
import { LEGACY, PEERS, siteAt } from "./peers.js";

const able = { elicitation: {} };
/** Below `limits.inFlight`, since one connection may have no more runs waiting. */
const BATCH = 500;

async function askMany(peer) {
  for (let id = 0; id < BATCH; id++) peer.send(toolCall(id, "lock"));
  await times(BATCH, 1, () =>
    peer.take(({ method, result }) => method === "elicitation/create" || result?.requestState),
  );
}

scenario("Abandoned asks unwind, and leave a flat heap", async () => {
  const server = await startServer();
  const http = siteAt(server.url);
  const locks = async () => JSON.parse(textOf(await server.control.callTool("locks")));

  /** Leaves four batches waiting, and has one of them cancelled. Gives the figures from before the rest time out. */
  async function lap() {
    const peers = [
      await (await PEERS.stdio(server)).speak(MODERN, able),
      await (await PEERS.WebSocket(server)).speak(MODERN, able),
      await (await PEERS.stdio(server)).speak(LEGACY, able),
    ];
    for (const peer of peers) await askMany(peer);
    await times(BATCH, 8, async () => {
      assert.ok((await http.post(modern(toolCall(1, "lock"), able))).messages[0].result.requestState);
    });
    for (let requestId = 0; requestId < BATCH; requestId++) {
      peers[0].send(notification("notifications/cancelled", { requestId }));
    }
    await peers[0].request("tools/list");
    assert.equal((await locks()).held, 3 * BATCH);
    const waiting = await server.measure();
    await server.skip(10 * MINUTE + 1);
    assert.equal((await locks()).held, 0);
    for (const peer of peers) peer.hangUp();
    return waiting;
  }

  await lap();
  const before = await server.measure();
  const laps = scale(100_000, 10_000) / (4 * BATCH);
  const waiting = await lap();
  const [each, counted] = [held(waiting) - held(before), waiting.claimed - before.claimed].map(
    (bytes) => bytes / (3 * BATCH),
  );
  for (let done = 1; done < laps; done++) await lap();
  assert.equal((await locks()).taken, (laps + 1) * 4 * BATCH);
  note(`a waiting run holds ${(each / 1024).toFixed(1)} KiB, counted as ${(counted / 1024).toFixed(1)} KiB`);
  assert.ok(each <= counted, "The budget undercounts a waiting run");
  await expectFlat(`after ${laps * 4 * BATCH} abandoned asks`, server.measure, before);
});
