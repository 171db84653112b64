/** Finding the era of a child process. */
import { connect, TimeoutError } from "mcpwright/client";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { rejection, until } from "../support/wait.js";
import { cleanUp, isRunning, LEGACY, MODERN, open, refusal, scriptedChild, textOf } from "./scripted.js";

test.after.each(cleanUp);

const PROBE = "server/discover";
const HANDSHAKE = ["initialize", "notifications/initialized", "tools/call"];

/** Connects and calls a tool. `served` is what the process that ran the tool got. */
async function use(script, options = {}) {
  const child = scriptedChild(script);
  const client = await open(child, options);
  assert.is(textOf(await client.callTool("work")), "done");
  assert.is(child.pids().filter(isRunning).length, 1);
  assert.equal(child.overlaps(), []);
  return { client, child, served: child.methods().find((methods) => methods.includes("tools/call")) };
}

const HARMLESS = {
  "refused as unknown": refusal(-32601),
  "refused with another code": refusal(-32000),
  "refused with -32022 and no list": refusal(-32022),
  "refused without an id": { id: null, ...refusal(-32602) },
  "answered with {}": { result: {} },
  "answered with null": { result: null },
  ignored: () => {},
};
for (const [name, line] of Object.entries(HARMLESS)) {
  test(`a probe that is ${name} is followed by the handshake`, async () => {
    const { client, served } = await use({ ...LEGACY, [PROBE]: line });
    assert.equal([client.era, client.revision], ["legacy", "2025-11-25"]);
    assert.equal(served, [PROBE, ...HANDSHAKE]);
    assert.equal(client.problems, []);
  });
}

const HARMFUL = {
  kills: () => process.exit(1),
  "leaves refusing": (_, peer) => {
    const { send } = peer;
    peer.send = ({ id }) => send({ id, error: { code: -32600, message: "Broken" } });
    return {};
  },
  "leaves silent after a complaint": (_, peer) => {
    console.error("Unknown method server/discover");
    peer.send = () => {};
  },
  "leaves silent after its refusal": ({ id }, peer) => {
    peer.send({ id, error: { code: -32601, message: "Unknown" } });
    peer.send = () => {};
  },
};
for (const [name, line] of Object.entries(HARMFUL)) {
  test(`a server that the probe ${name} is started again, and not probed`, async () => {
    const { served } = await use({ ...LEGACY, [PROBE]: line });
    assert.equal(served, HANDSHAKE);
  });
}

/** Slow the first time only, as an install is. A signal would end it before its note. */
const start = async ({ first, note }) => {
  if (first) await new Promise((resolve) => setTimeout(resolve, 4700));
  note({ message: { method: "started" } });
};

for (const [era, script, expected] of [
  ["legacy", LEGACY, HANDSHAKE],
  ["modern", MODERN, ["initialize", "tools/call"]],
]) {
  test(`a ${era} server that is slow to start is started once`, async () => {
    const { client, child } = await use({ ...script, start });
    assert.is(client.era, era);
    assert.equal(child.methods(), [["started", PROBE, ...expected]]);
  });
}

test("a slow legacy server that refuses the modern revision wherever it is named gets a plain handshake", async () => {
  const { client } = await use({
    ...LEGACY,
    start,
    initialize: ({ params }) =>
      params._meta
        ? { error: { code: -32022, message: "Unsupported", data: { supported: ["2025-11-25"] } } }
        : { result: { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "old", version: "1" } } },
  });
  assert.is(client.revision, "2025-11-25");
});

test("a modern server whose first start never ends is started again, and connects", async () => {
  const script = {
    ...MODERN,
    start: (peer) => peer.first && Object.assign(peer, { send() {} }),
    initialize: refusal(-32022, "Unsupported", { supported: ["2026-07-28"] }),
  };
  assert.is((await use(script, { timeoutMs: 4000 })).client.era, "modern");
});

test("a server that the probe leaves deaf to the end of its input is stopped after timeoutMs", async () => {
  const hang = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30_000);
  assert.equal((await use({ ...LEGACY, [PROBE]: hang }, { timeoutMs: 4000 })).served, HANDSHAKE);
});

test("a slow server that the late handshake has tied to the legacy era is kept in that era", async () => {
  const { client, child } = await use({
    ...MODERN,
    start: ({ first }) => first && new Promise((resolve) => setTimeout(resolve, 2600)),
    initialize: (_, peer) => {
      peer.tied = true;
      return {
        result: { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "both", version: "1" } },
      };
    },
    [PROBE]: (_, { tied }) =>
      tied
        ? { error: { code: -32601, message: "Unknown" } }
        : { result: { supportedVersions: ["2026-07-28"], capabilities: {} } },
  });
  assert.is(client.era, "legacy");
  assert.equal(child.methods(), [[PROBE, "initialize", PROBE, "notifications/initialized", "tools/call"]]);
});

/** Writes what the Python SDK does, between two lines of the server's own. */
function complain() {
  const fault = "PingRequest.method\n  Input should be 'ping' [input_value='server/discover']\n    For more, visit\n";
  console.error("Listening\nWARNING:root:Failed to validate request: 31 validation errors for ClientRequest");
  for (let count = 0; count < 86; count++) process.stderr.write(fault);
  console.error("PingRequest.params.name\n  Field required\nReady");
}

async function stderrOf(script) {
  let shown = "";
  await open(scriptedChild(script, { stderr: (text) => (shown += text) })).catch(() => {});
  return until(() => shown.includes("Ready") && shown);
}

const complaining = (rest) => new Function(`(${complain})(); ${rest}`);

test("a complaint about the probe is not shown, and the output around it is", async () => {
  for (const rest of ['return { error: { code: -32602, message: "Invalid" } }', "process.exit(1)", ""]) {
    assert.is(await stderrOf({ ...LEGACY, [PROBE]: complaining(rest) }), "Listening\nReady\n");
  }
});

test("the complaint is shown if connecting fails, or the server turns out to be modern", async () => {
  const modern = complaining(`return ${JSON.stringify(MODERN[PROBE])}`);
  for (const line of [complaining("process.exit(1)"), modern]) {
    assert.is((await stderrOf({ [PROBE]: line })).match(/server\/discover/g).length, 86);
  }
});

test("what a child says while it starts is shown at once", async () => {
  const [controller, shown] = [new AbortController(), []];
  const start = () => new Promise(() => process.stdin.resume() && console.error("Sign in first"));
  const failing = rejection(connect(scriptedChild({ start }, { stderr: (text) => shown.push(text) }), controller));
  await until(() => shown.length > 0);
  controller.abort("enough");
  assert.equal([await failing, shown], ["enough", ["Sign in first\n"]]);
});

test("a server that never answers times out, is told of no cancellation, and is stopped", async () => {
  const child = scriptedChild({ [PROBE]: () => {}, initialize: () => {} });
  const error = await rejection(connect(child, { timeoutMs: 500 }));
  assert.instance(error, TimeoutError);
  assert.equal(child.methods(), [[PROBE, "initialize"]]);
  assert.not.ok(child.pids().some(isRunning));
});

test("a signal gives up on connecting, and stops the child", async () => {
  const child = scriptedChild({ [PROBE]: () => {} });
  const controller = new AbortController();
  const failing = rejection(connect(child, { signal: controller.signal }));
  await until(() => child.messages().length > 0);
  controller.abort("enough");
  assert.is(await failing, "enough");
  assert.equal(child.pids().map(isRunning), [false]);
});

test("a legacy-only list, a preferred legacy revision and a right era each send no probe", async () => {
  for (const options of [{ versions: ["2025-11-25"] }, { versions: ["2025-11-25", "2026-07-28"] }, { era: "legacy" }]) {
    assert.equal((await use(LEGACY, options)).child.methods(), [HANDSHAKE]);
  }
});

test("a wrong era costs only time", async () => {
  assert.is((await use(LEGACY, { era: "modern" })).client.era, "legacy");
  const { client, served } = await use(MODERN, { era: "legacy" });
  assert.is(client.era, "modern");
  assert.equal(served, [PROBE, "tools/call"]);
});

test("a ping during the handshake is answered", async () => {
  const { child } = await use({
    ...LEGACY,
    initialize: async (_, peer) => {
      peer.send({ id: "early", method: "ping" });
      await new Promise((resolve) => Object.assign(peer, { resolve }));
      return { result: { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "old", version: "1" } } };
    },
    response: (_, peer) => peer.resolve(),
  });
  assert.equal(child.messages()[2], { jsonrpc: "2.0", id: "early", result: {} });
});

test.run();
