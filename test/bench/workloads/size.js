/** Bundles, minified and gzipped. Each is run, so that a small one cannot be a broken one. */
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect } from "../harness/drive.js";
import { byName } from "../harness/rows.js";
import { envelope, REVISION } from "../load/envelope.js";
import { expectText } from "../load/operations.js";

function row({ name, under, sources, external, check }) {
  async function sample(contender) {
    const { outputFiles } = await build({
      stdin: { contents: sources[contender], resolveDir: process.cwd() },
      bundle: true,
      minify: true,
      write: false,
      format: "esm",
      conditions: ["workerd", "worker"],
      external,
      // Otherwise the `paths` of tsconfig.json would lead to the source instead of dist/.
      tsconfigRaw: {},
    });
    const path = resolve(`.cache/bench/${name.replace(/\W+/g, "-")}-${contender}.mjs`);
    mkdirSync(".cache/bench", { recursive: true });
    writeFileSync(path, outputFiles[0].contents);
    await check((await import(pathToFileURL(path).href)).default);
    return { value: gzipSync(outputFiles[0].contents).length };
  }
  const contenders = byName(Object.keys(sources), (contender) => () => ({ sample: () => sample(contender) }));
  return { name, contenders, unit: "bytes", rounds: 1, target: { under } };
}

async function callWorker(handler) {
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": REVISION.modern,
    "mcp-method": "tools/call",
    "mcp-name": "hi",
  };
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "hi", _meta: envelope() },
  });
  const response = await handler(new Request("http://localhost/mcp", { method: "POST", headers, body }));
  expectText((await response.json()).result, "hi");
}

export default [
  row({
    name: "bundle of one builder",
    under: 1000,
    sources: { mcpwright: `export { Tool as default } from "mcpwright";` },
    check: (Tool) => expect(Tool.new("a", { type: "object" }).withTitle("A").title, "A"),
  }),
  row({
    name: "bundle of one guard",
    under: 5000,
    sources: {
      mcpwright: `export { isCallToolResult as default } from "mcpwright/2026-07-28/validate";`,
      sdk2: `export { isCallToolResult as default } from "@modelcontextprotocol/server";`,
    },
    check: (guard) => expect(guard({ resultType: "complete", content: [] }) && !guard({ content: 1 }), true),
  }),
  row({
    name: "bundle of a server and fetch handler, without zod",
    under: 60_000,
    external: ["zod"],
    sources: {
      mcpwright: `
        import { Server } from "mcpwright/server";
        import { createFetchHandler } from "mcpwright/http";
        export default createFetchHandler(new Server({ name: "a", version: "1" }).tool("hi", {}, () => "hi"));`,
      sdk2: `
        import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
        export default createMcpHandler(() => {
          const server = new McpServer({ name: "a", version: "1" });
          server.registerTool("hi", {}, () => ({ content: [{ type: "text", text: "hi" }] }));
          return server;
        }).fetch;`,
    },
    check: callWorker,
  }),
];
