/** Many clients that do nothing. */
import assert from "node:assert/strict";
import { DEFAULT_LIMITS } from "../../runtime/server/limits.js";
import { initialize, rpc } from "../support/raw-http.js";
import { client, expectFlat, held, MINUTE, mib, note, scale, scenario, startServer, textOf, times } from "./harness.js";
import { LEGACY, siteAt, subscribe, WAYS } from "./peers.js";

scenario("Abandoned sessions cost bounded memory, and spare a live client and newcomers", async () => {
  const [count, sessions] = [scale(50_000, 1500), scale(DEFAULT_LIMITS.sessions, 300)];
  const server = await startServer({ limits: { sessions } });
  const http = siteAt(server.url);
  const live = await http.session();
  const ping = async (session) => assert.deepEqual((await http.post(rpc(1, "ping"), session)).messages[0].result, {});
  await ping(live);
  const marks = [await server.measure()];
  for (let lap = 0; lap < 5; lap++) {
    await times(count / 5, 16, async (index) => {
      // Some stop after the first message, and some after the handshake.
      if (index % 2) assert.equal((await http.post(initialize(LEGACY))).status, 200);
      else assert.ok((await http.session())["mcp-session-id"]);
      if (index % 100 > 0) return;
      await ping(live);
      const newcomer = await client(server.url, { versions: [LEGACY] });
      assert.equal(textOf(await newcomer.callTool("echo", { text: "new" })), "new");
      await newcomer.close();
    });
    marks.push(await server.measure());
  }
  const costs = marks.slice(1).map(({ cpuMs }, lap) => (cpuMs - marks[lap].cpuMs) / (count / 5));
  note(`${count} sessions; ms of CPU for each, by fifths: ${costs.map((cost) => cost.toFixed(2)).join(", ")}`);
  assert.ok(costs[4] < 3 * costs[0], "A session costs more once the table is full");
  assert.ok(held(marks[5]) - held(marks[0]) < 2 ** 25, `A full table holds ${mib(held(marks[5]))}`);
  note(`Held, by fifths: ${marks.map((mark) => mib(held(mark))).join(", ")}`);
  // V8's maps grow once more when entries start to come and go. Each session may have a timer.
  await expectFlat("once the table has turned over", server.measure, { ...marks[2], timers: sessions });
  await ping(live);
  http.hangUp();
  await server.skip(31 * MINUTE);
  await expectFlat("once they have expired", server.measure, marks[0]);
});

scenario("Idle streams all get a notification, and give their memory back", async () => {
  const count = scale(5000, 300);
  const server = await startServer();
  async function crowd(size) {
    const peers = [];
    await times(size, 50, async (index) => {
      const peer = await WAYS[index % WAYS.length][1](server);
      peers.push(peer);
      await subscribe(peer, "note://all");
    });
    const open = await server.measure();
    await server.control.callTool("poke", { uri: "note://all" });
    for (const peer of peers)
      assert.equal((await peer.hear("notifications/resources/updated")).params.uri, "note://all");
    for (const peer of peers) peer.hangUp();
    return open;
  }
  const afterExpiry = () => server.skip(31 * MINUTE).then(server.measure);
  const empty = await server.measure();
  // Enough to have the code compiled, and to fill Node's pool of HTTP parsers.
  await crowd(count / 5);
  await expectFlat("warming up", afterExpiry, empty, { slack: Infinity });
  const before = await server.measure();
  const each = (held(await crowd(count)) - held(before)) / count;
  note(`${count} streams hold ${(each / 1024).toFixed(1)} KiB each`);
  assert.ok(each < 40 * 1024);
  await expectFlat("after they have gone", afterExpiry, before);
});
