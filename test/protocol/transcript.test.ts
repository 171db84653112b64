import fc from "fast-check";
import { TranscriptChecker, validateMessage } from "mcpwright/validate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { AUDIO, handshake, modernRequest, refusal, request, response } from "../support/messages.js";

/** Each finding, after the number of its message. */
function findings(messages, options = {}) {
  const checker = new TranscriptChecker(options);
  return messages.flatMap((each, at) => checker.check(each).map(({ path, message }) => `${at + 1} ${path} ${message}`));
}

const call = (id) => request(id, "tools/call", { name: "t" });
const content = (id, ...blocks) => response(id, { content: blocks });
const opened = handshake("2025-11-25");

test("the server's answer settles the revision, also for requests that overtook it", () => {
  const [initialize, agreed] = handshake("2024-11-05", "2025-11-25");
  const checker = new TranscriptChecker();
  assert.equal(
    [initialize, call(1), agreed, content(1, AUDIO)].flatMap((each) => checker.check(each)),
    [
      {
        path: "/result/content/0/type",
        message: 'must be "text", "image" or "resource" (audio needs 2025-03-26)',
        revision: "2024-11-05",
        method: "tools/call",
      },
    ],
  );
  assert.is(checker.revision, "2024-11-05");
});

test("a hint names the revision of the feature at fault, not that of a later one", () => {
  const link = { type: "resource_link", uri: "a:b", name: "b" };
  assert.match(findings([...handshake("2024-11-05"), call(1), content(1, AUDIO, link)])[0], "audio needs 2025-03-26");
});

test("a given revision overrides the traffic", () => {
  const messages = [...opened, call(1), content(1, AUDIO)];
  assert.equal(findings(messages), []);
  assert.match(findings(messages, { revision: "2024-11-05" }).join(), /^5 \/result\/content\/0\/type/);
  assert.throws(() => new TranscriptChecker({ revision: "2025" }), /Unknown revision/);
});

test("an unknown revision may be offered, but not agreed", () => {
  assert.equal(findings(handshake("2025-06-18", "2099-01-01")), []);
  assert.match(findings(handshake("2026-07-28")).join(), /^2 \/result\/protocolVersion must be a revision that has/);
});

test("a refused probe may come before initialize, and its refusal after", () => {
  const [initialize, ...rest] = handshake("2025-06-18");
  const probe = modernRequest("p", "server/discover");
  const after = [...rest, request(1, "ping"), response(1, {})];
  assert.equal(findings([probe, refusal("p"), initialize, ...after]), []);
  assert.equal(findings([probe, initialize, refusal("p"), ...after]), []);
});

test("each of several sessions has its own revision and ids", () => {
  const found = findings([
    ...[...handshake("2025-03-26"), call(1), content(1, AUDIO), request(2, "ping")],
    ...[...handshake("2024-11-05"), call(1), content(1, AUDIO), call(2), response(2, {})],
    ...[modernRequest(1, "tools/call", { name: "t" }), content(1)],
  ]);
  assert.equal(
    found.map((each) => each.split(" ", 2).join(" ")),
    ["11 /result/content/0/type", "13 /result/content", "15 /result/resultType"],
  );
});

const SERVER_ASKS = [
  [request(1, "ping"), {}],
  [request(1, "roots/list"), { roots: [] }],
  [request(1, "sampling/createMessage", { messages: [], maxTokens: 1 }), { role: "user", model: "m", content: AUDIO }],
  [
    request(1, "elicitation/create", { message: "?", requestedSchema: { type: "object", properties: {} } }),
    { action: "accept", content: {} },
  ],
  [request(1, "custom/ask"), { anything: 1 }],
];

for (const [ask, answer] of SERVER_ASKS) {
  test(`tools/call and ${ask.method} under one id are told apart, in either order`, () => {
    for (const other of [response(1, answer), refusal(1)]) {
      const both = (result) => [
        findings([...opened, call(1), ask, other, result]),
        findings([...opened, call(1), ask, result, other]),
      ];
      assert.equal(both(content(1)), [[], []]);
      const cause = "/result/content/0/text is required";
      assert.equal(both(content(1, { type: "text" })), [[`7 ${cause}`], [`6 ${cause}`]]);
    }
  });
}

test("a faulty answer of the client is blamed on the server's request", () => {
  const messages = [...opened, call(1), SERVER_ASKS[2][0], response(1, { role: "user", content: AUDIO }), content(1)];
  assert.equal(findings(messages), ["6 /result/model is required"]);
});

test("with directions given, a message from the wrong side is a finding", () => {
  const checker = new TranscriptChecker({ revision: "2025-11-25" });
  assert.match(checker.check(call(1), { from: "server" })[0].message, "sent only by a client");
});

test("a capture of one direction passes, although its ids collide", () => {
  const [initialize, agreed, initialized] = opened;
  assert.equal(findings([initialize, initialized, call(1), response(0, { roots: [] })]), []);
  for (const [ask] of SERVER_ASKS) assert.equal(findings([agreed, ask, content(1)]), []);
});

test("in a whole conversation, a second answer or one under another id is a finding", () => {
  const orphan = "/id is not the id of an unanswered request";
  assert.equal(findings([...opened, call(1), content("1"), content(1), content(1), refusal(null)]), [
    `5 ${orphan}`,
    `7 ${orphan}`,
  ]);
});

test("a result without its request is known by its members, or by the method option", () => {
  const revision = "2025-11-25";
  assert.equal(findings([response(1, { tools: [{ name: "t" }] })], { revision }), [
    "1 /result/tools/0/inputSchema is required",
  ]);
  assert.equal(findings([response(1, { custom: 1 })], { revision }), []);
  assert.equal(findings([response(1, { custom: 1 })], { revision, method: "tools/list" }), [
    "1 /result/tools is required",
  ]);
  assert.equal(findings([response(1, { resultType: "complete", tools: [], ttlMs: 0 })]), [
    "1 /result/cacheScope is required",
  ]);
});

test("a result that nothing tells the method of is counted as unchecked", () => {
  const checker = new TranscriptChecker({ revision: "2025-11-25" });
  for (const result of [{ tools: [] }, {}, { tool: [] }]) checker.check(response(1, result));
  assert.equal([checker.counts.unpaired, checker.counts.unchecked], [3, 2]);
  assert.is(checker.check(response(1, {}), { method: "tools/list" })[0].path, "/result/tools");
});

test("after a skipped message, an answer without a request is no finding", () => {
  const checker = new TranscriptChecker();
  for (const message of opened) checker.check(message);
  checker.skip();
  assert.equal(checker.check(content(1)), []);
});

test("a message alone is checked by the members of its result", () => {
  const { issues } = validateMessage("2025-11-25", response(1, { tools: [{ name: "t" }] }));
  assert.equal(issues, [{ path: "/result/tools/0/inputSchema", message: "is required" }]);
});

test("while the revision is unknown, only what no revision allows is a finding", () => {
  const checker = new TranscriptChecker();
  assert.equal(
    [call(1), content(1, AUDIO)].flatMap((each) => checker.check(each)),
    [],
  );
  assert.equal(checker.check(request(2, "tools/call", {})), [
    { path: "/params/name", message: "is required", method: "tools/call" },
  ]);
  assert.equal([checker.revision, checker.counts.beforeRevision], [undefined, 3]);
});

test("the members of a batch are paired one by one, and only 2025-03-26 has batches", () => {
  const batches = [
    [call(1), request(2, "tools/list")],
    [response(2, { tools: [] }), response(1, {})],
  ];
  assert.equal(findings([...handshake("2025-03-26"), ...batches]), ["5 /1/result/content is required"]);
  assert.equal(findings([...handshake("2025-06-18"), batches[0]]), ["4  must be an object: 2025-06-18 has no batches"]);
});

test("old unanswered requests are forgotten, and their late answers are no findings", () => {
  const requests = Array.from({ length: 10 }, (_, at) => call(at + 1));
  const messages = [...opened, ...requests, response(1, {}), response(8, {})];
  assert.equal(findings(messages, { pending: 3 }), ["15 /result/content is required"]);
});

test("no JSON makes it throw", () => {
  const member = fc.oneof(fc.constantFrom(0, "2.0", "initialize", "ping", "__proto__", {}), fc.jsonValue());
  const members = Object.fromEntries(
    ["jsonrpc", "id", "method", "params", "result", "error"].map((key) => [key, member]),
  );
  const message = fc.record(members, { requiredKeys: [] });
  const traffic = fc.array(fc.oneof(message, fc.array(fc.oneof(message, member)), member, fc.constantFrom(...opened)));
  fc.assert(
    fc.property(traffic, (messages) => Array.isArray(findings(messages))),
    { numRuns: 500 },
  );
});

test.run();
