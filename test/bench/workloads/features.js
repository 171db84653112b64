import { expect } from "../harness/drive.js";
import { serverRow } from "../harness/rows.js";
import { listTools, readTemplate } from "../load/operations.js";

async function readResource(open, { resourceBytes }) {
  const { request } = await open();
  const body = "x".repeat(resourceBytes);
  return async () => expect((await request("resources/read", { uri: "notes://docs/readme" })).contents[0].text, body);
}

async function getPrompt(open) {
  const { request } = await open();
  return async (index) => {
    const { messages } = await request("prompts/get", { name: "review", arguments: { lang: `C${index}` } });
    expect(messages[0].content.text, `Review C${index}`);
  };
}

// Between them, these two bring in every peer.
const stdio = { era: "modern", transport: "stdio" };
const http = { era: "legacy", transport: "http" };

function row(what, way, config, load, target) {
  const name = `server ${way === http ? "HTTP" : "stdio"} ${what}, ${way.era}`;
  return serverRow({ name, config: { ...way, ...config }, load, target });
}

const list = { tools: 200, inFlight: 4 };

export default [
  row("tools/list, 200 tools", stdio, list, listTools, { peer: 20 }),
  // mcp-lite keeps its list, as the floor does, so the usual target applies here.
  row("tools/list, 200 tools", http, list, listTools),
  ...[stdio, http].flatMap((way) => [
    row("resource read", way, { resourceBytes: 100 }, readResource),
    row("template read, 20 templates", way, { templates: 20 }, readTemplate),
    row("prompts/get", way, { prompt: true }, getPrompt),
  ]),
  row("resource read, 1 MB", stdio, { resourceBytes: 1e6, inFlight: 1 }, readResource),
];
