/** The core tasks of 2025-11-25, with SDK 1.32 on the other side. */
import { PassThrough } from "node:stream";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTaskMessageQueue, InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/index.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { connect, TaskCancelledError } from "mcpwright/client";
import { serveHttp } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { closing } from "../support/raw-peer.js";
import { shout, taskServer } from "../support/task-server.js";
import { rejection, until } from "../support/wait.js";

test("SDK 1.32's task client follows, answers, lists and cancels", async () => {
  const server = closing(taskServer());
  const client = new Client({ name: "official", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => shout(params));
  await client.connect(new StreamableHTTPClientTransport(new URL((await serveHttp(server)).url)));
  const { tasks } = client.experimental;
  const run = async (name, args = {}) => {
    const steps = [];
    for await (const step of tasks.callToolStream({ name, arguments: args })) steps.push(step);
    assert.is(steps[0].type, "taskCreated", `${steps[0].error}`);
    return { ...steps[0], ...steps.at(-1) };
  };
  try {
    await client.listTools();
    assert.equal((await run("double", { n: 2 })).result.structuredContent, { n: 4 });
    assert.is((await run("interview")).result.content[0].text, "A,B,C");
    assert.is((await run("guarded")).result.content[0].text, "SURE LATER");
    const { task } = await run("double", { n: "two" });
    assert.match((await tasks.getTaskResult(task.taskId, CallToolResultSchema)).content[0].text, "Invalid arguments");

    const holding = run("hold");
    await until(() => server.events.includes("started"));
    const listed = (await tasks.listTasks()).tasks;
    assert.is(listed.map(({ status }) => status).join(), "completed,completed,completed,failed,working");
    assert.is((await tasks.cancelTask(listed[4].taskId)).status, "cancelled");
    assert.match((await holding).error.message, "cancelled");
  } finally {
    await client.close();
  }
});

test("this client follows, answers, lists and cancels the tasks of an SDK 1.32 server", async () => {
  const taskStore = new InMemoryTaskStore();
  const capabilities = { tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } };
  const options = { capabilities, taskStore, taskMessageQueue: new InMemoryTaskMessageQueue() };
  const server = new McpServer({ name: "official", version: "1" }, options);
  const work = {
    succeed: async () => ["completed", { content: [{ type: "text", text: "done" }] }],
    fail: async () => ["failed", { content: [{ type: "text", text: "No" }], isError: true }],
    hold: () => new Promise(() => {}),
    async ask(taskId) {
      const form = { message: "name", requestedSchema: { type: "object", properties: { text: { type: "string" } } } };
      await taskStore.updateTaskStatus(taskId, "input_required");
      const { content } = await server.server.elicitInput(form, { relatedTask: { taskId } });
      return ["completed", { content: [{ type: "text", text: content.text }] }];
    },
  };
  server.experimental.tasks.registerToolTask(
    "job",
    { inputSchema: { kind: z.string() }, execution: { taskSupport: "required" } },
    {
      async createTask({ kind }, { taskStore: store }) {
        const task = await store.createTask({ ttl: 60_000, pollInterval: 10 });
        setTimeout(async () => store.storeTaskResult(task.taskId, ...(await work[kind](task.taskId))), 5);
        return { task };
      },
      getTask: (_, { taskId }) => taskStore.getTask(taskId),
      getTaskResult: (_, { taskId }) => taskStore.getTaskResult(taskId),
    },
  );
  const [input, output] = [new PassThrough(), new PassThrough()];
  await server.connect(new StdioServerTransport(input, output));
  const transport = {
    open(receiver) {
      output.on("data", (line) => receiver.message(`${line}`));
      return { send: (text) => void input.write(`${text}\n`), close: () => server.close() };
    },
  };
  const client = await connect(transport, { onElicit: shout });
  try {
    const say = async (kind) => (await client.callTool("job", { kind })).content[0].text;
    assert.equal([await say("succeed"), await say("fail"), await say("ask")], ["done", "No", "NAME"]);
    const { task } = await client.startTool("job", { kind: "hold" });
    const waiting = rejection(client.waitForTask(task));
    assert.is((await client.listTasks()).map(({ status }) => status).join(), "completed,failed,completed,working");
    await client.cancelTask(task);
    assert.instance(await waiting, TaskCancelledError);
  } finally {
    await client.close();
    taskStore.cleanup();
  }
});

test.run();
