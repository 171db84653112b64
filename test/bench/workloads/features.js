import { expect } from "../harness/drive.js";
import { ERAS, serverRow } from "../harness/rows.js";
import { listTools, readResource, readTemplate } from "../load/operations.js";

/** Every page, since servers page differently. */
async function listResources(open, { rows }) {
  const { request } = await open();
  return async () => {
    let page = {};
    const listed = [];
    do {
      page = await request("resources/list", { cursor: page.nextCursor });
      listed.push(...page.resources);
    } while (page.nextCursor);
    expect(`${listed.length} ${listed.at(-1).name}`, `${rows} Note ${rows - 1}`);
  };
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
const rows = { templates: 1, rows: 10_000, inFlight: 1, large: true };

export default [
  row("tools/list, 200 tools", stdio, list, listTools, { peer: 20 }),
  // mcp-lite keeps its list, as the floor does, so the usual target applies here.
  row("tools/list, 200 tools", http, list, listTools),
  ...[stdio, http].flatMap((way) => [
    row("resource read", way, { resourceBytes: 100 }, readResource),
    row("template read, 20 templates", way, { templates: 20 }, readTemplate),
    row("prompts/get", way, { prompt: true }, getPrompt),
  ]),
  // On stdio, since mcp-lite's templates cannot list.
  ...ERAS.map((era) => row("template list, 10,000 rows", { ...stdio, era }, rows, listResources)),
  row("resource read, 1 MB", stdio, { resourceBytes: 1e6, inFlight: 1 }, readResource),
];
