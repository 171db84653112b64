/** Peers that do not read, and peers that take their time to write. */
import assert from "node:assert/strict";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { headersOf, httpHead, httpPost, modern, notification, toolCall } from "../support/raw-http.js";
import { until } from "../support/wait.js";
import {
  client,
  expectFlat,
  held,
  MINUTE,
  MiB,
  mib,
  note,
  scale,
  scenario,
  startServer,
  textOf,
  times,
} from "./harness.js";
import { frame, portOf, recording, socketTo, UPGRADE, WAYS } from "./peers.js";

/** Runs `work` while a well-behaved client keeps calling. */
async function whileServing(server, work) {
  const other = await client(server.url);
  let busy = true;
  const calling = async () => {
    for (let n = 0; busy; n++) {
      assert.equal(textOf(await other.callTool("echo", { text: `${n}` })), `${n}`);
      await sleep(20);
    }
  };
  await Promise.all([calling(), work().finally(() => (busy = false))]);
  await other.close();
}

scenario("Stalled readers are dropped on each transport, while others are served", async () => {
  const server = await startServer();
  const before = await server.measure();
  await whileServing(server, async () => {
    const peers = [];
    await times(WAYS.length, WAYS.length, async (index) => {
      const peer = await WAYS[index][1](server);
      peers[index] = peer;
      await peer.send(toolCall(1, "flood", {}, { _meta: { progressToken: 1 } }));
      await peer.hear("notifications/progress");
      peer.wire().pause();
    });
    let peak = 0;
    const floods = async () => Number(textOf(await server.control.callTool("floods")));
    const overHttp = peers.filter(({ responses }) => responses);
    await until(async () => {
      await sleep(300);
      peak = Math.max(peak, held(await server.measure()) - held(before));
      // A legacy call over Streamable HTTP outlives its stream, so two run on until they are cancelled.
      return (await server.control.request("soak/cut")).cut >= overHttp.length && (await floods()) === 2;
    }, 120_000);
    for (const peer of overHttp) await peer.send(notification("notifications/cancelled", { requestId: 1 }));
    await until(async () => (await floods()) === 0);
    note(`${peers.length} stalled readers held ${mib(peak)} at most`);
    // The readers still stand still. Two sessions keep 4 MiB each for replay.
    await expectFlat("once they are dropped", server.measure, { ...before, timers: 10 }, { slack: 13 * MiB });
    for (const peer of peers) {
      // The last message was cut short.
      peer.receive = () => {};
      await until(() => peer.wire().resume().destroyed);
      peer.hangUp();
    }
  });
  const { errors } = await server.control.request("soak/status");
  assert.deepEqual(
    errors.map((error) => /limits.queuedBytes/.test(error)),
    [true, true],
    "stdio has nobody else to tell",
  );
  assert.equal(server.takeStderr().match(/limits.queuedBytes/g).length, 2, "The host of a fetch handler logs it");
  await server.skip(31 * MINUTE);
  await expectFlat("afterwards", server.measure, before);
});

scenario("A peer that writes without end and never reads costs bounded memory", async () => {
  const server = await startServer();
  const call = modern(toolCall(1, "fill", { length: 2000 }));
  const floods = {
    "stdio calls": [server.linesPort, "", `${JSON.stringify(call)}\n`],
    "pipelined POSTs": [portOf(server.url), "", httpPost(call)],
    "WebSocket calls": [portOf(server.url), UPGRADE, frame(JSON.stringify(call))],
    "WebSocket pings": [portOf(server.url), UPGRADE, frame("x".repeat(125), 9)],
  };
  const before = await server.measure();
  for (const [label, [port, opening, message]] of Object.entries(floods)) {
    const socket = (await socketTo(port)).pause();
    const block = Buffer.concat(Array(2000).fill(Buffer.from(message)));
    let sent = 0;
    socket.write(opening);
    for (let taken = true; taken && sent < scale(128, 32) * MiB; sent += block.length) {
      taken = await new Promise((resolve) => {
        socket.write(block, (error) => resolve(!error));
        setTimeout(resolve, 500, false);
      });
    }
    const grown = held(await server.measure()) - held(before);
    socket.destroy();
    note(`${label}: ${mib(sent)} sent, ${mib(grown)} held`);
    assert.ok(grown < 24 * MiB, label);
  }
  await server.control
    .request("soak/status")
    .then(({ errors }) => assert.ok(errors.every((error) => /queuedBytes/.test(error))));
  await expectFlat("afterwards", server.measure, before);
});

scenario("Messages that come byte by byte are answered, while others are served", async () => {
  const server = await startServer();
  const call = modern(toolCall(1, "echo", { text: "naïve ☃ 𝄞" }));
  const ways = [
    [server.linesPort, "", `${JSON.stringify(call)}\r\n`],
    [portOf(server.url), "", httpPost(call)],
    [portOf(server.fetchUrl), "", httpPost(call)],
    [portOf(server.url), UPGRADE, frame(JSON.stringify(call))],
  ];
  const before = await server.measure();
  await whileServing(server, () =>
    times(scale(200, 12), 40, async (index) => {
      const [port, opening, message] = ways[index % ways.length];
      const socket = recording(await socketTo(port));
      for (const byte of Buffer.concat([Buffer.from(opening), Buffer.from(message)]))
        await nextTurn(socket.write(Buffer.of(byte)));
      await until(() => socket.text.includes('"text":"naïve ☃ 𝄞"'));
      socket.destroy();
    }),
  );
  await expectFlat("afterwards", server.measure, before);
});

scenario("Bodies that never finish hold about what was sent, in pieces of any size", async () => {
  const server = await startServer();
  const chunked = httpHead("POST", { ...headersOf({}), "transfer-encoding": "chunked" });
  const [count, crumbs] = [scale(1000, 100), scale(1_000_000, 100_000)];
  const starts = [
    [server.linesPort, '{"jsonrpc":'],
    [portOf(server.url), httpPost({ id: 1 }).slice(0, -1)],
    [portOf(server.fetchUrl), httpPost({ id: 1 }).slice(0, -1)],
    [portOf(server.url), chunked.slice(0, 40)],
    [portOf(server.url), Buffer.concat([Buffer.from(UPGRADE), frame("x".repeat(60_000)).subarray(0, 20)])],
  ];
  const before = await server.measure();
  const sockets = [];
  const begin = async ([port, bytes]) => {
    const socket = (await socketTo(port)).resume();
    sockets.push(socket);
    await new Promise((resolve) => socket.write(bytes, resolve));
  };
  /** The server has read it all once it stops working. */
  async function measureOnceRead() {
    let cpuMs = 0;
    await until(async () => {
      const since = cpuMs;
      await sleep(200);
      ({ cpuMs } = await server.control.request("soak/status"));
      return cpuMs - since < 30;
    });
    return server.measure();
  }
  await whileServing(server, async () => {
    await times(count, 20, (index) => begin(starts[index % starts.length]));
    const open = await measureOnceRead();
    note(`${count} unfinished messages hold ${mib(held(open) - held(before))}`);
    assert.ok(held(open) - held(before) < 3 * MiB + count * 32 * 1024);
    await begin([portOf(server.url), chunked + "1\r\n \r\n".repeat(crumbs)]);
    const grown = held(await measureOnceRead()) - held(open);
    note(`a body of ${crumbs} one-byte chunks holds ${mib(grown)}`);
    assert.ok(grown < 3 * MiB + 2 * crumbs);
  }).finally(() => sockets.map((socket) => socket.destroy()));
  await expectFlat("afterwards", server.measure, before);
});
