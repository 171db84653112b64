/** A real server's messages, damaged on their way to our client. */
import assert from "node:assert/strict";
import { connect } from "mcpwright/client";
import { pick, seeded } from "../support/values.js";
import { measure, skip } from "./gauges.js";
import { expectFlat, MINUTE, note, scale, scenario, times } from "./harness.js";
import { ANSWERS } from "./mixed.js";
import { mutate, mutateText } from "./mutate.js";
import { ERAS } from "./peers.js";
import { subject } from "./subject.js";

const STEPS = [
  (c) => c.listTools(),
  (c) => c.listPrompts(),
  (c) => c.listResources(),
  (c) => c.listResourceTemplates(),
  (c) => c.readResource("note://1"),
  (c) => c.getPrompt("review", { lang: "c" }),
  (c) => c.complete({ ref: { type: "ref/resource", uri: "note://{id}{?rev}" }, argument: { name: "id", value: "" } }),
  (c) => c.listTools().then(() => c.callTool("add", { a: 1, b: 2 })),
  (c) => c.callTool("deploy", { env: "a" }),
  ...["media", "chatter", "survey", "quick", "absent"].map((name) => (c) => c.callTool(name, {}, { onProgress() {} })),
  async (c) => {
    await c.listen({ resourceSubscriptions: ["note://1"] }, () => {});
    await c.callTool("poke", { uri: "note://1" });
  },
];

/** Errors of the library's own, which say what the server did. A TypeError is a fault in the client. */
const EXPECTED = /^(Protocol|InvalidResponse|Connection|Timeout|Version|TaskCancelled)Error$/;

scenario("Fuzz: damaged server messages, fed to our client", async (random) => {
  const server = subject({}, []);
  const [faults, outcomes] = [new Map(), {}];

  async function visit(index) {
    const own = seeded(random() * 2 ** 32);
    let latest;
    const judge = (error) => {
      outcomes[error.name] = (outcomes[error.name] ?? 0) + 1;
      if (!EXPECTED.test(error.name)) faults.set(error.stack, latest);
    };
    const damage = (receiver, text) => {
      if (own() < 0.6) return receiver.message(text);
      latest = own() < 0.1 ? mutateText(text, own) : JSON.stringify(mutate(JSON.parse(text), own));
      receiver.message(latest);
      // If the damage hid what the message was about, the sound one still ends the wait. Otherwise it is a duplicate.
      receiver.message(text);
    };
    const open = (receiver) =>
      server.open({ message: (text) => damage(receiver, text), close: () => receiver.close() });
    const options = { ...ANSWERS, versions: [ERAS[index % 2]], onError: judge, onLog() {}, timeoutMs: 2000 };
    const client = await connect({ open }, options).catch(judge);
    if (!client) return;
    // A server may name any time at which to ask after a task again.
    const timer = setTimeout(() => client.close(), 3000);
    await times(12, 1, () =>
      pick(STEPS, own)(client).then(() => (outcomes.served = (outcomes.served ?? 0) + 1), judge),
    );
    clearTimeout(timer);
    await client.close();
  }
  const afterExpiry = () => measure(skip(61 * MINUTE));
  await times(scale(1000, 200), 200, visit);
  const before = await afterExpiry();
  await times(scale(8000, 200), 200, visit);
  note(JSON.stringify(outcomes));
  assert.equal(
    [...faults].map(([stack, text]) => `${stack.split("\n", 4).join("\n")}\n${text.slice(0, 200)}`).join("\n"),
    "",
  );
  assert.equal({}.polluted, undefined);
  await expectFlat("client and server", afterExpiry, before);
});
