/** Every kind of call, through our client, on every transport in both eras. */
import assert from "node:assert/strict";
import { httpSse } from "mcpwright/client";
import { MODERN } from "../support/raw-http.js";
import { pick } from "../support/values.js";
import { rejection } from "../support/wait.js";
import { measure, skip } from "./gauges.js";
import { client, expectFlat, held, MINUTE, mib, note, scale, scenario, startServer, textOf, times } from "./harness.js";
import { ERAS } from "./peers.js";
import { subject } from "./subject.js";

const says = async (call, text) => assert.equal(textOf(await call), text);

/** Each with its weight. */
const KINDS = [
  [30, async (c, n) => assert.deepEqual((await c.callTool("add", { a: n, b: 1 })).structuredContent, { sum: n + 1 })],
  [15, (c, n) => says(c.callTool("echo", { text: `é☃ ${n}` }), `é☃ ${n}`)],
  [5, (c, n) => says(c.callTool("route", { region: `zürich ${n}` }), `zürich ${n}`)],
  [15, async (c, n) => assert.equal((await c.readResource(`note://${n}?rev=2`)).contents[0].text, `note ${n} 2`)],
  [
    10,
    async (c, n) =>
      assert.equal((await c.getPrompt("review", { lang: `${n}` })).messages[0].content.text, `Review this ${n}`),
  ],
  [1, async (c) => assert.equal((await c.listPrompts())[0].name, "review")],
  [
    3,
    async (c, n) => {
      const { completion } = await c.complete({
        ref: { type: "ref/resource", uri: "note://{id}{?rev}" },
        argument: { name: "id", value: `${n}` },
      });
      assert.deepEqual(completion.values, [`${n}1`, `${n}2`]);
    },
  ],
  [3, (c) => says(c.callTool("refuse"), "No")],
  [2, async (c) => assert.match(await c.callTool("crash").then(textOf, String), /^(?!.*hunter2).*(failed|error)/i)],
  [3, async (c, n) => assert.equal((await rejection(c.callTool(`absent${n}`))).code, -32602)],
  [
    4,
    async (c) => {
      const steps = [];
      await says(c.callTool("chatter", {}, { onProgress: ({ progress }) => steps.push(progress) }), "done");
      assert.deepEqual(steps, [1, 2]);
    },
  ],
  [
    2,
    async (c) => {
      const stop = new AbortController();
      const error = await rejection(c.callTool("wait", {}, { signal: stop.signal, onProgress: () => stop.abort() }));
      assert.equal(error.name, "AbortError");
    },
  ],
  [2, async (c, n) => assert.match(textOf(await c.callTool("deploy", { env: `${n}` })), /: accept true$/)],
  [1, (c) => says(c.callTool("survey"), "model in file:///root")],
  [1, (c) => says(c.callTool("quick"), "quick")],
  [
    2,
    async (c, n) => {
      const uri = `note://${c.revision}-${n}`;
      let hear;
      const heard = new Promise((resolve) => (hear = resolve));
      const subscription = await c.listen({ resourceSubscriptions: [uri] }, hear);
      await says(c.callTool("poke", { uri }), "poked");
      assert.deepEqual(await heard, { method: "notifications/resources/updated", params: { uri } });
      await subscription.close();
    },
  ],
];
const CALLS = KINDS.flatMap(([weight, call]) => Array(weight).fill(call));

export const ANSWERS = {
  onElicit: () => ({ action: "accept", content: { ok: true } }),
  onSample: () => ({ role: "assistant", model: "model", content: { type: "text", text: "A poem" } }),
  roots: [{ uri: "file:///root" }],
};

scenario("Mixed calls leave the heaps of server and client flat", async (random) => {
  const errors = [];
  const [servers, lanes] = [[], []];
  // Tasks and replay history are kept for a time on purpose. The clocks jump past it before each measurement.
  const options = { limits: { taskTtlMs: 10 * MINUTE } };
  const local = subject(options, errors);
  for (const revision of ERAS) {
    const settings = { ...ANSWERS, versions: [revision], era: undefined };
    const server = await startServer(options, settings);
    servers.push(server);
    lanes.push(...Array(6).fill(server.control));
    const shares = [
      [6, server.url.replace("http", "ws")],
      [3, local],
      [2, server.url],
      [1, server.fetchUrl],
    ];
    if (revision !== MODERN) shares.push([1, server.alwaysSseUrl], [1, httpSse(server.url)]);
    for (const [share, target] of shares) lanes.push(...Array(share).fill(await client(target, settings)));
  }

  const [laps, each] = [scale(10, 3), scale(100_000, 6000)];
  const gauges = [...servers.map((server, index) => [`server, ${ERAS[index]}`, server.measure]), ["client", measure]];
  let before;
  for (let lap = 0; lap < laps; lap++) {
    await times(each, 128, (index) => pick(CALLS, random)(pick(lanes, random), lap * each + index));
    for (const server of servers) await server.skip(11 * MINUTE);
    skip(11 * MINUTE);
    const now = await Promise.all(gauges.map(([, gauge]) => gauge()));
    note(`${(lap + 1) * each} calls: ${now.map((figures) => mib(held(figures))).join(", ")}`);
    before ??= now;
  }
  for (const [index, [label, gauge]] of gauges.entries()) await expectFlat(label, gauge, before[index]);
  assert.deepEqual(errors, []);
});

// In the mix, a leak in a rare kind of call shows only at full scale.
scenario("Each kind of call, by itself, leaves no memory behind", async () => {
  const errors = [];
  const server = subject({}, errors);
  const afterExpiry = () => measure(skip(61 * MINUTE));
  for (const revision of ERAS) {
    const local = await client(server, { ...ANSWERS, versions: [revision] });
    const lap = (count) => times(KINDS.length, 1, (kind) => times(count, 500, (n) => KINDS[kind][1](local, n)));
    await lap(100);
    const before = await afterExpiry();
    await lap(scale(5000, 1000));
    await expectFlat(revision, afterExpiry, before);
  }
  assert.deepEqual(errors, []);
});

scenario("The leak check fails for a handler that leaks", async () => {
  const { control, measure } = await startServer();
  const before = await measure();
  await times(3000, 64, () => control.callTool("leak"));
  const { message } = await rejection(expectFlat("a leaking server", measure, before, { looks: 1 }));
  assert.match(message, /^Leak in/);
  note(message);
});
