import { setTimeout as sleep } from "node:timers/promises";
import { ProtocolError, Server, type ServerOptions, ToolError } from "mcpwright/server";
import { z } from "zod";

export const TASKS = "io.modelcontextprotocol/tasks";

const ask = async (ctx, key) =>
  (await ctx.elicit(key, { message: key, schema: z.object({ text: z.string() }) })).content?.text;

/** Answers each form of these tools with its message in capitals. */
export const shout = ({ message }) => ({ action: "accept", content: { text: message.toUpperCase() } }) as const;

/** Tools that run as tasks. `hold` works until `release()`, and `events` says what the handlers have seen. */
export function taskServer(options: ServerOptions = {}, name = "tasks") {
  const events = [];
  const errors = [];
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const server = new Server({ name, version: "1" }, { onError: (error) => errors.push(error), ...options })
    .tool("plain", {}, () => "plain")
    .tool(
      "double",
      { task: "optional", input: z.object({ n: z.number() }), output: z.object({ n: z.number() }) },
      ({ n }) => sleep(5, { n: 2 * n }),
    )
    .tool("hold", { task: "required" }, async (_, { signal, progress }) => {
      events.push("started");
      signal.addEventListener("abort", () => events.push(signal.reason.message));
      progress(1, 2, "half");
      await released;
      return "released";
    })
    .tool("refuse", { task: "required" }, () => Promise.reject(new ToolError("No")))
    .tool("reject", { task: "required" }, () => Promise.reject(new ProtocolError(-32050, "Mine", { why: 1 })))
    .tool("crash", { task: "required" }, () => Promise.reject(new Error("password=hunter2")))
    .tool("interview", { task: "optional" }, async (_, ctx) => {
      await ctx.once("start", () => events.push("once"));
      const first = await Promise.all([ask(ctx, "a"), ask(ctx, "b")]);
      return [...first, await ask(ctx, "c")].join();
    })
    .tool(
      "guarded",
      {
        task: "optional",
        async beforeTask(_, ctx) {
          if ((await ask(ctx, "sure")) !== "SURE") throw new ToolError("Not confirmed");
        },
      },
      async (_, ctx) => {
        events.push("guarded");
        return `${await ask(ctx, "sure")} ${await ask(ctx, "later")}`;
      },
    );
  return Object.assign(server, { events, errors, release });
}
