import { setTimeout as sleep } from "node:timers/promises";
import { ContentBlock } from "mcpwright";
import { Server, type ServerOptions, ToolError } from "mcpwright/server";
import { z } from "zod";

/** A server with one of everything, for tests that go over revisions and transports. */
export function demoServer(options: ServerOptions = {}) {
  let plans = 0;
  let cancelled = 0;
  const server = new Server(
    { name: "demo", version: "1.0.0", title: "Demo", icons: [{ src: "https://example.com/demo.png" }] },
    { instructions: "Try things", onError() {}, ...options },
  );
  return server
    .tool(
      "add",
      {
        title: "Add",
        annotations: { readOnlyHint: true },
        icons: [{ src: "https://example.com/add.png" }],
        input: z.object({ a: z.number(), b: z.number() }),
        output: z.object({ sum: z.number() }),
      },
      ({ a, b }) => ({ sum: a + b }),
    )
    .tool(
      "echo",
      { input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] } },
      ({ text }) => text,
    )
    .tool(
      "route",
      { input: z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) }) },
      ({ region }) => region,
    )
    .tool("primes", { output: z.array(z.number()) }, () => [2, 3, 5])
    .tool("media", {}, () => [
      ContentBlock.text("hi"),
      ContentBlock.audio("AAAA", "audio/wav"),
      ContentBlock.resourceLink("note://7", "note"),
    ])
    .tool("refuse", {}, () => {
      throw new ToolError("No");
    })
    .tool("crash", {}, () => {
      throw new Error("password=hunter2");
    })
    .tool("chatter", {}, async (_, { progress, log }) => {
      log("debug", "quiet");
      log("warning", "loud");
      progress(1, 2, "half");
      await sleep(5);
      progress(2, 2);
      return "done";
    })
    .tool("wait", {}, async (_, ctx) => {
      ctx.progress(0);
      await sleep(60_000, undefined, { signal: ctx.signal }).catch(() => cancelled++);
      return "over";
    })
    .tool("cancelled", {}, () => `${cancelled}`)
    .tool("deploy", { input: z.object({ env: z.string() }) }, async ({ env }, ctx) => {
      const plan = await ctx.once("plan", () => ++plans);
      const answer = await ctx.elicit("confirm", { message: `Deploy ${env}?`, schema: z.object({ ok: z.boolean() }) });
      return `plan ${plan} of ${plans}: ${answer.action} ${answer.content?.ok}`;
    })
    .tool("survey", {}, async (_, ctx) => {
      const [said, roots] = await Promise.all([
        ctx.sample("poem", { messages: [{ role: "user", content: ContentBlock.text("A poem") }], maxTokens: 9 }),
        ctx.roots(),
      ]);
      return `${said.model} in ${roots[0]?.uri}`;
    })
    .tool("report", { task: "optional", output: z.object({ pages: z.number() }) }, async () => {
      await sleep(30);
      return { pages: 3 };
    })
    .tool("touch", { input: z.object({ uri: z.string() }) }, ({ uri }) => {
      server.notify.resourceUpdated(uri);
      server.notify.toolsChanged();
      return "touched";
    })
    .resource("file:///logo.png", { name: "logo", mimeType: "image/png" }, () => new Uint8Array([1, 2, 3]))
    .resource(
      "note://{id}{?rev}",
      { name: "note", title: "Note", complete: { id: (value) => [`${value}1`, `${value}2`] } },
      ({ id, rev }) => (id === "missing" ? null : `note ${id} ${rev ?? "latest"}`),
    )
    .prompt("review", { args: z.object({ lang: z.string() }) }, ({ lang }) => `Review this ${lang}`)
    .method("demo/double", { params: z.object({ n: z.number() }) }, ({ n }) => ({ n: 2 * n }));
}
