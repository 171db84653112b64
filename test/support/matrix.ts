/** One test body for every way to the demo server, with every message of it checked against the client's revision. */
import { ContentBlock } from "mcpwright";
import { connect } from "mcpwright/client";
import { validateMessage } from "mcpwright/validate";
import * as assert from "uvu/assert";
import { NEWEST, OLDEST_MODERN } from "../../generated/revisions.js";
import { convert } from "../../runtime/translate/convert.js";
import { textOf } from "./messages.js";
import { tap } from "./transports.js";
import { rejection, until } from "./wait.js";

/** The matrix also runs on invented revisions, which may give callers more members, or other names. */
const inNewestShapes = (type, value) => convert(type, value, OLDEST_MODERN, NEWEST);

async function exercise(client, logs, upstream) {
  assert.is(client.serverInfo.name, "demo");
  assert.is(client.instructions, "Try things");
  await client.ping();

  assert.is((await client.listTools())[0].name, "add");
  const echo = { resultType: "complete", content: [{ type: "text", text: "a\u2028é\n" }] };
  assert.equal(await client.callTool("echo", { text: "a\u2028é\n" }), inNewestShapes("CallToolResult", echo));
  assert.is(textOf(await client.callTool("add", { a: 1, b: 2 })), '{"sum":3}');
  assert.is(textOf(await client.callTool("primes")), "[2,3,5]");
  assert.is(textOf(await client.callTool("route", { region: " Zürich\r\n" })), " Zürich\r\n");
  assert.is(textOf(await client.callTool("report")), '{"pages":3}');
  assert.is((await client.callTool("media")).content.length, 3);

  const bad = await client.callTool("add", { a: "one" });
  assert.is(bad.isError, true);
  assert.match(textOf(bad), /a.*expected number/);
  assert.is(textOf(await client.callTool("refuse")), "No");
  const crash = await client.callTool("crash");
  assert.is(crash.isError, true);
  assert.not.match(JSON.stringify(crash), "hunter2");
  assert.is((await rejection(client.callTool("nothing"))).code, -32602);

  const steps = [];
  await client.callTool("chatter", {}, { onProgress: ({ progress }) => steps.push(progress) });
  assert.equal(steps, [1, 2]);
  assert.equal(logs.splice(0), ["loud"]);
  await client.callTool("chatter", {}, { logLevel: "debug" });
  assert.equal(logs.splice(0), ["quiet", "loud"]);
  await client.setLogLevel("error");
  await client.callTool("chatter");
  assert.equal(logs, []);

  const controller = new AbortController();
  const waiting = client.callTool("wait", {}, { signal: controller.signal, onProgress: () => controller.abort() });
  assert.is((await rejection(waiting)).name, "AbortError");
  await until(async () => textOf(await client.callTool("cancelled")) === "1");

  assert.is(textOf(await client.callTool("survey")), "poet in file:///work");
  const deployed = await client.callTool("deploy", { env: "prod" });
  if ([client.revision, upstream ?? client.revision].every((each) => each >= "2025-06-18"))
    assert.is(textOf(deployed), "plan 1 of 1: accept true");
  else assert.match(deployed.isError && textOf(deployed), `needs elicitation.form`);

  assert.is((await client.listResources())[0].uri, "file:///logo.png");
  assert.is((await client.listResourceTemplates())[0].uriTemplate, "note://{id}{?rev}");
  assert.is((await client.readResource("file:///logo.png")).contents[0].blob, "AQID");
  assert.is((await client.readResource("note://a%20b?rev=2")).contents[0].text, "note a b 2");
  const missing = await rejection(client.readResource("note://missing"));
  assert.equal([missing.code, missing.data], [-32602, { uri: "note://missing" }]);

  const argument = inNewestShapes("PromptArgument", { name: "lang", required: true });
  assert.equal((await client.listPrompts())[0].arguments, [argument]);
  assert.is((await client.getPrompt("review", { lang: "Go" })).messages[0].content.text, "Review this Go");
  const ref = { type: "ref/resource", uri: "note://{id}{?rev}" };
  const completed = await client.complete({ ref, argument: { name: "id", value: "x" }, context: { arguments: {} } });
  assert.equal(completed.completion.values, ["x1", "x2"]);
  assert.is((await client.request("demo/double", { n: 4 })).n, 8);

  const events = [];
  const filter = { toolsListChanged: true, resourceSubscriptions: ["note://7"] };
  const subscription = await client.listen(filter, (event) => events.push(event));
  const { toolsListChanged, promptsListChanged, resourceSubscriptions } = subscription.granted;
  assert.equal([toolsListChanged, promptsListChanged, resourceSubscriptions], [true, undefined, ["note://7"]]);
  await client.callTool("touch", { uri: "note://8" });
  await client.callTool("touch", { uri: "note://7" });
  await until(() => events.length === 3);
  // A bridge follows lists and resources on separate streams of a modern server, and these have no common order.
  const inOrder = (all) => (upstream >= OLDEST_MODERN ? all.toSorted((a, b) => a.method.localeCompare(b.method)) : all);
  assert.equal(
    inOrder(events),
    inOrder([
      { method: "notifications/tools/list_changed" },
      { method: "notifications/resources/updated", params: { uri: "note://7" } },
      { method: "notifications/tools/list_changed" },
    ]),
  );
  await subscription.close();
}

export function assertValid(revision, traffic) {
  const methods = { client: new Map(), server: new Map() };
  for (const { from, message } of traffic) {
    if (message.method) methods[from].set(message.id, message.method);
    const method = message.method ? undefined : methods[from === "client" ? "server" : "client"].get(message.id);
    assert.equal(validateMessage(revision, message, { method, from }).issues, undefined, JSON.stringify(message));
  }
  assert.ok(traffic.length > 60);
}

/** `upstream` is the server's revision, if `target` is a bridge to it. */
export async function assertEveryFeature(target, revision, upstream?) {
  const { transport, traffic } = tap(target);
  const [logs, problems] = [[], []];
  const client = await connect(transport, {
    versions: [revision],
    onElicit: () => ({ action: "accept", content: { ok: true } }),
    onSample: () => ({ role: "assistant", model: "poet", content: ContentBlock.text("Roses") }),
    roots: [{ uri: "file:///work" }],
    onLog: ({ data }) => logs.push(data),
    onError: (error) => problems.push(error),
  });
  try {
    assert.is(client.revision, revision);
    await exercise(client, logs, upstream);
    assertValid(revision, traffic);
    assert.equal(problems, []);
  } finally {
    await client.close();
  }
}
