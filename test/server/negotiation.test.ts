import { ProtocolSupport, REVISIONS } from "mcpwright";
import { Server } from "mcpwright/server";
import { validateMessage } from "mcpwright/validate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../support/demo-server.js";
import { initialize, MODERN, modern, notification, rpc, toolCall } from "../support/raw-http.js";
import { everywhere, PEERS } from "../support/raw-peer.js";

const LEGACY = ProtocolSupport.legacy().revisions;

test("ProtocolSupport is an exact, ordered allowlist", () => {
  const support = ProtocolSupport.of(["2025-03-26", MODERN]);
  assert.equal([support.preferred, support.has(MODERN), support.has("2025-06-18")], ["2025-03-26", true, false]);
  assert.equal(ProtocolSupport.all().revisions, [...REVISIONS]);
  assert.equal([...ProtocolSupport.modern().revisions, ...LEGACY], [...REVISIONS]);
  assert.throws(() => ProtocolSupport.of([]), /at least one/);
  assert.throws(() => ProtocolSupport.of([MODERN, MODERN]), /listed twice/);
  assert.throws(() => new Server({ name: "x", version: "1" }, { versions: ["2025-01-01"] }), /Unknown revision/);
});

for (const [transport, reach] of Object.entries(PEERS)) {
  async function answerTo(message, versions?) {
    const peer = await reach(demoServer({ versions }));
    peer.send(message);
    return peer.response(message.id);
  }

  test(`initialize gets its own revision, or else the newest enabled legacy one (${transport})`, async () => {
    const agreed = async (date, versions?) => (await answerTo(initialize(date), versions)).result.protocolVersion;
    for (const revision of LEGACY) assert.is(await agreed(revision), revision);
    for (const date of [MODERN, "2099-01-01", ""]) assert.is(await agreed(date), "2025-11-25");
    assert.is(await agreed("2025-06-18", ["2024-11-05", MODERN, "2025-03-26"]), "2025-03-26");
  });

  test(`a modern request in a revision that is not spoken gets -32022 with the list (${transport})`, async () => {
    for (const [requested, supported] of [
      ["2099-01-01", [...REVISIONS]],
      ["2025-11-25", [...REVISIONS]],
      [MODERN, ["2025-06-18"]],
    ]) {
      const { error } = await answerTo(modern(rpc(1, "tools/list"), {}, requested), supported);
      assert.equal([error.code, error.data], [-32022, { supported, requested }]);
    }
  });

  test(`a request with neither a handshake nor metadata is told what it lacks (${transport})`, async () => {
    assert.match((await answerTo(toolCall(1, "primes"))).error.message, /clientCapabilities.*initialize/);
    const incapable = modern(rpc(1, "server/discover"), null);
    assert.is((await answerTo(incapable)).error.code, -32602);
  });

  if (transport === "HTTP+SSE") continue;
  test(`a modern-only server names its versions to any initialize (${transport})`, async () => {
    for (const date of ["2025-11-25", { toString: 1 }, undefined]) {
      const { error } = await answerTo(initialize(date), [MODERN]);
      assert.equal([error.code, error.data.supported], [-32022, [MODERN]]);
      assert.match(error.message, MODERN);
    }
  });
}

everywhere("methods exist only in the era that has them", async (open, { revision }) => {
  const peer = await open(demoServer());
  const codes = async (...requests) =>
    Promise.all(requests.map(async ([method, params]) => (await peer.request(method, params)).error?.code));
  const old = await codes(["ping"], ["logging/setLevel", { level: "info" }], ["resources/subscribe", { uri: "a:b" }]);
  assert.equal(old, Array(3).fill(revision === MODERN ? -32601 : undefined));
  assert.equal(await codes(["server/discover"]), [revision === MODERN ? undefined : -32601]);
});

everywhere(
  "a modern request beside a legacy session takes nothing from it",
  async (open) => {
    const peer = await open(demoServer(), { elicitation: {} });
    peer.send(modern(toolCall(1, "deploy", { env: "x" })));
    assert.is((await peer.response(1)).error.code, -32021);
    assert.equal((await peer.call("echo", { text: "old" })).result, { content: [{ type: "text", text: "old" }] });
  },
  { revisions: ["2025-06-18"] },
);

test("capabilities follow from what is registered, and a method without one is not found", async () => {
  const server = new Server({ name: "x", version: "1" }, { offers: ["prompts"] }).tool("t", {}, () => "");
  const peer = await (await PEERS.stdio(server)).speak(MODERN);
  const { capabilities, supportedVersions } = (await peer.request("server/discover")).result;
  assert.equal(capabilities, { tools: { listChanged: true }, prompts: { listChanged: true }, logging: {} });
  assert.equal(supportedVersions, [...REVISIONS]);
  assert.equal((await peer.request("prompts/list")).result.prompts, []);
  assert.is((await peer.request("resources/list")).error.code, -32601);
});

everywhere(
  "batches work under exactly 2025-03-26, whatever else the server speaks",
  async (open, { revision }) => {
    const peer = await open(demoServer());
    const batch = [rpc(1, "ping"), notification("notifications/roots/list_changed"), toolCall("1", "report")];
    peer.write(JSON.stringify(batch.map((message) => peer.dress(message))));
    const answer = await peer.take();
    if (revision !== "2025-03-26") return assert.is(answer.error.code, -32600);
    assert.equal(
      answer.map(({ id }) => id),
      [1, "1"],
    );
    assert.is(validateMessage(revision, answer[1], { method: "tools/call" }).issues, undefined);
  },
  { revisions: REVISIONS },
);

everywhere(
  "a bad member of a batch fails alone, and a batch of notifications has no answer",
  async (open) => {
    const peer = await open(demoServer({ limits: { inFlight: 4 } }));
    const answerTo = (batch) => {
      peer.write(JSON.stringify(batch));
      return peer.take();
    };
    await peer.write(JSON.stringify([notification("notifications/roots/list_changed")]));
    const answers = await answerTo([7, initialize("2025-03-26"), modern(rpc(1, "tools/list")), rpc(2, "ping")]);
    assert.equal(
      answers.map(({ id, error }) => [id, error?.code]),
      [
        [null, -32600],
        ["init", -32600],
        [1, -32600],
        [2, undefined],
      ],
    );
    assert.match((await answerTo([])).error.message, "empty");
    const five = [1, 2, 3, 4, 5].map((id) => rpc(id, "ping"));
    assert.match((await answerTo(five)).error.message, "limits.inFlight is 4");
  },
  { revisions: ["2025-03-26"] },
);

test.run();
