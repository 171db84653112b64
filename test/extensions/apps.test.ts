import { REVISIONS } from "mcpwright";
import { APP_MIME_TYPE, APPS_EXTENSION, addView, showsViews } from "mcpwright/apps";
import { connect } from "mcpwright/client";
import { Server, structured } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { MODERN } from "../support/raw-http.js";
import { closing } from "../support/raw-peer.js";

const uri = "ui://weather/chart";
const ui = { csp: { connectDomains: ["https://example.com"] }, prefersBorder: true };
const host = { [APPS_EXTENSION]: { mimeTypes: [APP_MIME_TYPE] } };

function weather() {
  const server = closing(new Server({ name: "weather", version: "1" }));
  const view = addView(server, uri, { name: "chart", html: async (ctx) => `<!doctype html>${ctx.revision}`, ...ui });
  return server
    .tool("forecast", { _meta: view.meta(), output: z.object({ degrees: z.number() }) }, (_, ctx) =>
      structured(
        { degrees: 21 },
        { content: [{ type: "text", text: showsViews(ctx) ? "See the chart" : "It is warm" }] },
      ),
    )
    .tool("refresh", { _meta: view.meta({ visibility: ["app"] }) }, () => "fresh");
}

for (const revision of ["2025-06-18", "2025-11-25", MODERN]) {
  test(`a host finds the view from the tool (${revision})`, async () => {
    const client = await connect(weather(), { versions: [revision], extensions: host });
    assert.equal(client.capabilities.extensions, { "io.modelcontextprotocol/ui": {} });
    assert.equal(
      (await client.listTools()).map(({ _meta }) => _meta),
      [{ ui: { resourceUri: uri } }, { ui: { resourceUri: uri, visibility: ["app"] } }],
    );
    const shared = { uri, mimeType: "text/html;profile=mcp-app", _meta: { ui } };
    assert.equal(await client.listResources(), [{ ...shared, name: "chart" }]);
    assert.equal((await client.readResource(uri)).contents, [{ ...shared, text: `<!doctype html>${revision}` }]);
    const { content, structuredContent } = await client.callTool("forecast");
    assert.equal([content[0].text, structuredContent], ["See the chart", { degrees: 21 }]);
  });
}

for (const revision of REVISIONS) {
  test(`a client that shows no views gets text (${revision})`, async () => {
    for (const extensions of [
      undefined,
      { [APPS_EXTENSION]: {} },
      { [APPS_EXTENSION]: { mimeTypes: ["text/plain"] } },
    ]) {
      const { content } = await (await connect(weather(), { versions: [revision], extensions })).callTool("forecast");
      assert.equal(
        content.map(({ text }) => text),
        ["It is warm", '{"degrees":21}'],
      );
    }
  });
}

test("a view needs one ui:// URI and its HTML", () => {
  for (const bad of ["https://example.com/a", "ui://", "ui://chart/{id}"]) {
    assert.throws(() => addView(weather(), bad, { name: "bad", html: "" }), /needs one ui:\/\/ URI/);
  }
  assert.throws(() => addView(weather(), "ui://other", { name: "bad" }), /needs `html`/);
});

test.run();
