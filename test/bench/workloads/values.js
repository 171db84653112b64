/** Builders and `translate`. No peer has either; the floor is code written for the one value. */
import { deepStrictEqual } from "node:assert";
import { expect } from "../harness/drive.js";
import { localRow } from "../harness/rows.js";

/** Checks the first value in full, and every later one by its last block. */
function checked(make, reference) {
  const expected = reference();
  deepStrictEqual(make(), expected);
  const last = expected.content.at(-1).type;
  return () => expect(make().content.at(-1).type, last);
}

function row(name, blocks, floor, ours) {
  const texts = Array.from({ length: blocks - 1 }, (_, index) => `line ${index}`);
  return localRow(import.meta.url, {
    name: `${name}, ${blocks.toLocaleString("en")} blocks`,
    config: { batch: Math.ceil(2000 / blocks) },
    ops: {
      mcpwright: async () => checked(await ours(texts), floor(texts)),
      floor: () => checked(floor(texts), floor(texts)),
    },
  });
}

const link = { type: "resource_link", uri: "notes://docs/readme", name: "readme" };

const literal = (texts) => () => ({
  resultType: "complete",
  content: [...texts.map((text) => ({ type: "text", text })), { ...link }],
  isError: false,
});

async function built(texts) {
  const { CallToolResult, ContentBlock } = await import("mcpwright");
  const blocks = () => [
    ...texts.map((text) => ContentBlock.text(text)),
    ContentBlock.resourceLink(link.uri, link.name),
  ];
  return () => CallToolResult.new(blocks()).withIsError(false);
}

function rewritten(texts) {
  const { content, isError } = literal(texts)();
  const older = (block) => (block.type === "text" ? block : { type: "text", text: `${block.name}: ${block.uri}` });
  return () => ({ content: content.map(older), isError });
}

async function translated(texts) {
  const { translate } = await import("mcpwright/translate");
  const value = literal(texts)();
  return () => translate("CallToolResult", value, { from: "2026-07-28", to: "2024-11-05" }).value;
}

export default [2, 1000].flatMap((blocks) => [
  row("build a result", blocks, literal, built),
  row("translate a result", blocks, rewritten, translated),
]);
