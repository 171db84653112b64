import { test } from "uvu";
import * as assert from "uvu/assert";
import { judge, judgeSaved } from "./harness/judge.js";

const run = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));
const row = { name: "call", contenders: { mcpwright: 0, floor: 0, sdk1: 0, sdk2: 0 } };
const against = (mcpwright, floor, peer) => run({ mcpwright, floor, sdk1: peer, sdk2: 100 * peer });

test("the usual target is met by twice the best peer, or by 1.35 times the floor", () => {
  const verdicts = [against(10, 1, 20), against(13, 10, 1), against(14, 10, 27)].map((one) => judge(row, [one]).met);
  assert.equal(verdicts, [true, true, false]);
});

test("the median of each run's own ratio is judged, so one lucky run does not decide", () => {
  const { toPeer, met, figures } = judge(row, [against(10, 1, 90), against(20, 1, 30), against(30, 1, 57)]);
  assert.equal([toPeer, met, figures.mcpwright.value], [1.9, false, 20]);
});

test("growth is judged against the floor's", () => {
  const figures = (mcpwright, floor) => run({ mcpwright, tenth: 1, floor, "floor-tenth": 1 });
  const scaling = { contenders: figures(), target: { growth: 1.25 } };
  assert.is(judge(scaling, [figures(14, 13)]).met, true);
  assert.is(judge(scaling, [figures(2, 1)]).met, false);
});

test("a target for memory must hold as well, against the fastest peer", () => {
  const lean = { contenders: { mcpwright: 0, fast: 0, slow: 0 }, target: { peer: 5, memory: 2 / 3 } };
  const peers = { fast: { value: 50, rss: 90 }, slow: { value: 99, rss: 900 } };
  const met = (value, rss) => judge(lean, [{ mcpwright: { value, rss }, ...peers }]).met;
  assert.equal([met(10, 60), met(10, 61), met(11, 60)], [true, false, false]);
});

test("a row that lacks a contender has no verdict", () => {
  assert.is(judge(row, [run({ mcpwright: 1, sdk2: 100 })]).met, undefined);
});

test("saved runs are judged apart for each version of Node", () => {
  const saved = (node, figures) => ({ node, figures: figures ? { call: figures } : {} });
  const files = [saved("24.1.0", against(10, 1, 11)), saved("20.2.0", against(1, 1, 9)), saved("20.2.0")];
  const versions = judgeSaved([row], JSON.parse(JSON.stringify(files)));
  assert.equal(
    versions.map(({ node, results: [{ runs, met }] }) => [node, runs, met]),
    [
      ["20.2.0", 1, true],
      ["24.1.0", 1, false],
    ],
  );
});

test.run();
