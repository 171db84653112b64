/** Our client against the official reference server. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { ContentBlock } from "mcpwright";
import { stdio } from "mcpwright/stdio";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cleanUp, later, open, textOf } from "../client/scripted.js";
import { until } from "../support/wait.js";

test.after.each(cleanUp);

const program = fileURLToPath(new URL("fixtures/everything.mjs", import.meta.url));

async function serve(transport, path) {
  const server = fork(program, [transport], { stdio: "ignore", execArgv: [] });
  later(() => server.kill("SIGKILL"));
  const [port] = await once(server, "message", { signal: AbortSignal.timeout(30_000) });
  return `http://127.0.0.1:${port}${path}`;
}

const TARGETS = {
  stdio: () => stdio({ command: process.execPath, args: [program, "stdio"], stderr: "ignore" }),
  "Streamable HTTP": () => serve("streamableHttp", "/mcp"),
  "HTTP+SSE": () => serve("sse", "/sse"),
};

for (const [name, target] of Object.entries(TARGETS)) {
  test(`server-everything works over ${name}`, async () => {
    const logs = [];
    const client = await open(await target(), {
      onElicit: () => ({ action: "accept", content: { name: "Ada" } }),
      onSample: () => ({ role: "assistant", model: "poet", content: ContentBlock.text("Roses") }),
      roots: [{ uri: "file:///work" }],
      onLog: (message) => logs.push(message),
    });
    const call = async (...given) => JSON.stringify((await client.callTool(...given)).content);
    assert.is(client.revision, "2025-11-25");
    await client.ping();

    assert.ok((await client.listTools()).length > 12);
    assert.is(textOf(await client.callTool("echo", { message: "hé" })), "Echo: hé");
    assert.is((await client.callTool("get-sum", { a: "one" })).isError, true);
    assert.match(await call("get-tiny-image"), '"type":"image"');
    assert.match(await call("get-resource-links"), '"type":"resource_link"');
    const weather = await client.callTool("get-structured-content", { location: "Chicago" });
    assert.type(weather.structuredContent.temperature, "number");

    const steps = [];
    const onProgress = ({ progress }) => steps.push(progress);
    await call("trigger-long-running-operation", { duration: 0.1, steps: 2 }, { onProgress });
    assert.equal(steps, [1, 2]);
    assert.match(await call("trigger-elicitation-request"), "Ada");
    assert.match(await call("trigger-sampling-request", { prompt: "A poem" }), "Roses");
    assert.match(await call("get-roots-list"), "file:///work");

    const [{ uri }] = await client.listResources();
    assert.is((await client.readResource(uri)).contents[0].uri, uri);
    assert.is((await client.listResourceTemplates()).length, 2);
    assert.ok((await client.listPrompts()).some((prompt) => prompt.name === "args-prompt"));
    assert.match((await client.getPrompt("args-prompt", { city: "Oslo" })).messages[0].content.text, "Oslo");
    const ref = { type: "ref/prompt", name: "completable-prompt" };
    const { completion } = await client.complete({ ref, argument: { name: "department", value: "Eng" } });
    assert.equal(completion.values, ["Engineering"]);

    const events = [];
    await client.listen({ resourceSubscriptions: [uri] }, (event) => events.push(event));
    await call("toggle-subscriber-updates");
    await until(() => events.length > 0 && logs.length > 0);
    await call("toggle-subscriber-updates");
    assert.equal(events[0], { method: "notifications/resources/updated", params: { uri } });
    assert.equal(client.problems, []);
  });
}

test.run();
