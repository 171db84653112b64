/** Loads that stay within every single limit. Each gives the outcomes of its requests. */
import assert from "node:assert/strict";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { httpPost, initialize, MODERN, modern, notification, rpc, toolCall } from "../support/raw-http.js";
import { until } from "../support/wait.js";
import { answerIn, outcomeOf, TRANSPORTS } from "./callers.js";
import { MiB, scale, times } from "./harness.js";
import { LEGACY, portOf, socketTo, UPGRADE } from "./peers.js";

/** `--quick` divides the budget and the loads by the same number. */
export const SHRINK = scale(1, 4);
const sized = (count) => Math.floor(count / SHRINK);

const DUPLEX = ["stdio", "WebSocket"];
const ABLE = { elicitation: {}, extensions: { "io.modelcontextprotocol/tasks": {} } };
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const outcomes = (requests) => Promise.all(requests.map(async (request) => outcomeOf(await request)));
const list = (count, item) => `[${many(count, item)}]`;
const copies = (count, json) => `[${`${json},`.repeat(count - 1)}${json}]`;

/** Sends without waiting for answers. This process also reads for the other rows of a mix, so it must not stand still. */
async function burst(count, request) {
  const requests = [];
  while (requests.length < count) {
    for (const end = Date.now() + 50; requests.length < count && Date.now() < end; ) requests.push(request());
    await nextTurn();
  }
  return requests;
}

async function inTurns(count, width, request) {
  const all = [];
  await times(count, width, async (index) => all.push(outcomeOf(await request(index))));
  return all;
}

/** Measures once every request waits at the gate or has been refused, and then opens the gate. */
async function heldAtGate(load, requests) {
  let answered = 0;
  const all = outcomes(requests.map((request) => request.finally(() => answered++)));
  await until(async () => answered + (await load.waiting()) >= requests.length || (await sleep(50)), 150_000);
  await load.measure();
  await load.openGate();
  return all;
}

/** Calls that wait with this JSON among their arguments. */
const padded = (count, json) => async (load) => {
  const [peer, raw] = [await load.open(), json()];
  return heldAtGate(load, await burst(count, () => peer.call("hold", { gate: load.gate, pad: "RAW" }, raw)));
};

/** Work that is done quickly only if its cost is linear. */
const quickly = (work) => async (load) => {
  const peer = await load.open({ capabilities: ABLE });
  return load.withinCpu(1000, () => outcomes(work(peer)));
};

/** Messages that stop one byte short. They give way to one another, or are refused. */
async function unfinished({ server, transport, measure }) {
  const pad = "x".repeat(sized(16 * MiB) - 1000);
  const call = modern(toolCall(1, "ignore", { pad }));
  const longFrame = Buffer.from([0x81, 0xff, ...Array(12).fill(0)]);
  longFrame.writeUInt32BE(pad.length + 1, 6);
  const [port, ...parts] = {
    stdio: () => [server.linesPort, JSON.stringify(call)],
    WebSocket: () => [portOf(server.url), UPGRADE, longFrame, pad],
    HTTP: () => [portOf(server.url), httpPost(call).slice(0, -1)],
    fetch: () => [portOf(server.fetchUrl), httpPost(call).slice(0, -1)],
  }[transport]();
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const sockets = await Promise.all(many(60, async () => (await socketTo(port)).resume()));
  await Promise.all(sockets.map((socket) => new Promise((resolve) => socket.write(bytes, resolve))));
  await measure();
  for (const socket of sockets) socket.destroy();
  return sockets.map(() => "sent");
}

/** Asks for long results, and reads none until all have begun to come. */
async function unread(load) {
  const peer = await load.open({ sockets: 200 });
  const call = modern(toolCall(1, "text", { length: 8 * MiB }));
  const headers = { "content-type": "application/json", "mcp-protocol-version": MODERN, "mcp-method": "tools/call" };
  const responses = [];
  await times(sized(80), 2, async () => {
    responses.push(await peer.open("POST", { ...headers, "mcp-name": "text" }, JSON.stringify(call)));
  });
  await load.measure();
  return inTurns(responses.length, 2, (index) => answerIn(responses[index]));
}

/**
 * `ways` are the transports. Alone, a row must give exactly the outcomes in `gives`, each at least once. In the mix it
 * may also meet `limits.memoryBytes`.
 */
export const ROWS = [
  {
    name: "a batch of 1,000 reads of 600 kB",
    ways: ["stdio", "HTTP"],
    gives: ["ok", "memoryBytes"],
    async run({ open }) {
      const peer = await open({ revision: "2025-03-26" });
      const responses = await peer.send(many(1000, (id) => rpc(id, "resources/read", { uri: "file:///large" })));
      if (responses.error) return [outcomeOf(responses)];
      assert.equal(responses.length, 1000);
      return responses.map(outcomeOf);
    },
  },
  {
    name: "a million {} for a zod array",
    ways: ["HTTP"],
    gives: ["error"],
    run: async ({ open }) => outcomes([(await open()).call("rows", { rows: "RAW" }, copies(sized(1e6), "{}"))]),
  },
  {
    name: "500 tasks of 1 MiB, each fetched",
    ways: ["stdio"],
    gives: ["ok"],
    async run({ open }) {
      const peer = await open({ capabilities: ABLE });
      return inTurns(sized(500), 4, async () => {
        let response = await peer.call("text-task", { length: MiB });
        while (response.result?.status === "working") {
          response = await peer.request("tasks/get", { taskId: response.result.taskId });
        }
        return response.result?.status === "failed" ? response.result : response;
      });
    },
  },
  { name: "16 MiB calls of {}", ways: ["HTTP"], gives: ["values"], run: padded(2, () => copies(5.5e6 + 1, "{}")) },
  ...Object.entries({
    "{}": [4, "HTTP", () => copies(sized(1.9e6), "{}")],
    "unique keys": [12, "stdio", () => list(sized(200_000), (n) => `{"k${n}":0}`)],
    "numeric keys": [12, "WebSocket", () => copies(sized(200_000), '{"34":0}')],
    "two-byte text": [24, "fetch", () => `"☃${"x".repeat(sized(4 * MiB))}"`],
    "escaped text": [32, "stdio", () => `"\\u2603${"x".repeat(sized(4 * MiB))}"`],
  }).map(([kind, [count, way, json]]) => ({
    name: `pending calls padded with ${kind}`,
    ways: [way],
    gives: ["ok", "memoryBytes"],
    run: padded(count, json),
  })),
  {
    name: "short pending calls on many connections",
    ways: ["stdio"],
    gives: ["ok", "memoryBytes"],
    async run(load) {
      const raw = copies(70, '{"34":0}');
      const peers = await Promise.all(many(sized(16), () => load.open()));
      const hold = (peer) => many(990, () => peer.call("hold", { gate: load.gate, pad: "RAW" }, raw));
      return heldAtGate(load, peers.flatMap(hold));
    },
  },
  { name: "60 messages that stop one byte short", ways: TRANSPORTS, gives: ["sent"], run: unfinished },
  {
    name: "1,000 listens of 1,000 URIs",
    ways: ["WebSocket"],
    gives: ["ok", "memoryBytes"],
    async run({ open, measure, gate }) {
      const peer = await open();
      const notifications = (id) => ({ resourceSubscriptions: many(1000, (n) => `note://${gate}-${id}-${n}`) });
      const all = await inTurns(sized(1000), 2, (id) =>
        peer.request("subscriptions/listen", { notifications: notifications(id) }),
      );
      await measure();
      return all;
    },
  },
  {
    name: "300 results of 1 MiB in one turn",
    ways: DUPLEX,
    gives: ["ok"],
    async run(load) {
      const peer = await load.open();
      return heldAtGate(
        load,
        many(sized(300), () => peer.call("hold", { gate: load.gate, length: MiB })),
      );
    },
  },
  {
    name: "80 results of 8 MiB that wait for their readers",
    ways: ["HTTP", "fetch"],
    gives: ["ok", "memoryBytes"],
    run: unread,
  },
  {
    name: "a burst for an async handler, of more than the budget",
    ways: DUPLEX,
    gives: ["ok"],
    async run({ open }) {
      const peer = await open();
      return Promise.all(await burst(sized(60_000), () => peer.call("soon", { length: 2000 }).then(outcomeOf)));
    },
  },
  {
    name: "eight results of 1 MiB after ctx.disconnect()",
    ways: ["HTTP"],
    gives: ["ok"],
    async run({ open }) {
      const peer = await open({ revision: LEGACY });
      const polls = await Promise.all(many(8, () => peer.call("poll", { length: MiB })));
      const resume = async (id) =>
        answerIn(await peer.open("GET", { accept: "text/event-stream", "last-event-id": id }));
      return outcomes(polls.map((poll) => (poll.lastEventId ? resume(poll.lastEventId) : poll)));
    },
  },
  {
    name: "URIs of 4 MiB and of 20 kB against 20 templates",
    ways: ["stdio"],
    gives: ["ok", "nameLength"],
    run: quickly((peer) =>
      [2 * MiB, 10_000].map((length) => peer.request("resources/read", { uri: `deep://${"a/".repeat(length)}end19` })),
    ),
  },
  {
    name: "a URI of 20 kB in a header",
    ways: ["HTTP"],
    gives: ["ok"],
    run: quickly((peer) => [peer.request("resources/read", { uri: `note://${"x".repeat(20_000)}` })]),
  },
  {
    name: "uniqueItems on 15,000 objects, and a pattern that backtracks",
    ways: ["HTTP"],
    gives: ["ok", "error"],
    run: quickly((peer) => [
      peer.call("unique", { value: many(15_000, (id) => ({ id })) }),
      ...[28, 1000].map((length) => peer.call("slug", { value: `${"a".repeat(length)}!` })),
    ]),
  },
  {
    name: "20,000 cancelled calls whose handler goes on",
    ways: DUPLEX,
    gives: ["inFlight"],
    async run(load) {
      const peer = await load.open();
      for (let count = 0; count < sized(20_000); count += 100) {
        const ids = many(100, (index) => `held${count + index}`);
        for (const id of ids) peer.send(modern(toolCall(id, "hold", { gate: load.gate })));
        await peer.call("ignore");
        for (const requestId of ids) peer.send(notification("notifications/cancelled", { requestId }));
      }
      const last = await outcomes([peer.call("ignore")]);
      assert.ok((await load.waiting()) <= 1000);
      return last;
    },
  },
  {
    name: "abandoned asks on many connections",
    ways: ["WebSocket"],
    gives: ["ok", "memoryBytes"],
    async run({ open, measure }) {
      const all = [];
      await times(sized(32), 2, async () => {
        const peer = await open({ capabilities: ABLE, user: undefined });
        all.push(...(await inTurns(900, 100, () => peer.call("lock"))));
      });
      await measure();
      return all;
    },
  },
  {
    name: "one anonymous connection starts 11,000 tasks",
    ways: ["stdio"],
    gives: ["ok", "tasks"],
    async run({ open, measure }) {
      const peer = await open({ capabilities: ABLE });
      const all = await inTurns(sized(11_000), 50, () => peer.call("quick"));
      await measure();
      return all;
    },
  },
  {
    name: "one principal opens 10,000 sessions",
    ways: ["HTTP"],
    gives: ["ok", "sessions"],
    async run({ open, measure, gate }) {
      const peer = await open({ user: gate });
      const body = JSON.stringify(initialize(LEGACY));
      const json = { "content-type": "application/json" };
      const openOne = async () => {
        const response = await peer.open("POST", json, body);
        const [answer, id] = [await answerIn(response), response.headers["mcp-session-id"]];
        // A session that has been used is not given up for a newcomer.
        if (id)
          await answerIn(await peer.open("POST", { ...json, "mcp-session-id": id }, JSON.stringify(rpc(1, "ping"))));
        return answer;
      };
      // The last go one by one. Side by side, they would take the places of those that have yet to be used.
      const all = [...(await inTurns(sized(8800), 8, openOne)), ...(await inTurns(sized(1200), 1, openOne))];
      await measure();
      return all;
    },
  },
];
