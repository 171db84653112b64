/** A call over an in-memory channel, by kind of schema. The floor parses, checks with the same library and stringifies. */
import { expect } from "../harness/drive.js";
import { localRow } from "../harness/rows.js";
import { envelope } from "../load/envelope.js";

const shapeIn = (library) => ({
  city: library.string(),
  days: library.number(),
  tags: library.array(library.string()),
});

const objectIn = (name) => async () => {
  const library = await import(name);
  return { exact: library.object(shapeIn(library)) };
};

/** Each gives the library's own schema, and the `input` to register if that differs. */
const KINDS = {
  "zod 4": objectIn("zod"),
  "zod 4.0": objectIn("zod-4.0"),
  "zod 3": objectIn("zod-3"),
  "zod/mini": objectIn("zod/mini"),
  valibot: objectIn("valibot"),
  async "a shape"() {
    const z = await import("zod");
    return { exact: z.object(shapeIn(z)), input: shapeIn(z) };
  },
};

const ARGUMENTS = { city: "Oslo", days: 3, tags: ["rain", "wind"] };
const handler = ({ city, days }) => `${city} ${days + 1}`;
const request = (id, args) =>
  JSON.stringify({
    jsonrpc: "2.0",
    id,
    method: "tools/call",
    params: { name: "t", arguments: args, _meta: envelope() },
  });

const ops = (kind, args) => ({
  async mcpwright() {
    const { Server } = await import("mcpwright/server");
    const { exact, input = exact } = await kind();
    let answer;
    const server = new Server({ name: "s", version: "1" }).tool("t", { input }, handler);
    const receiver = server.accept({ send: (text) => answer(text), close() {} });
    return async (id) => {
      const text = await new Promise((resolve) => {
        answer = resolve;
        receiver.message(request(id, args));
      });
      expect(JSON.parse(text).result.content[0].text, "Oslo 4");
    };
  },
  // The fastest peer in this era, and the only one that takes every kind. Like the floor, it gets exact arguments.
  async tmcp() {
    const { McpServer } = await import("tmcp");
    const server = new McpServer({ name: "s", version: "1" }, { capabilities: { tools: {} } });
    server.tool({ name: "t", schema: (await kind()).exact }, (value) => ({
      content: [{ type: "text", text: handler(value) }],
    }));
    return async (id) => {
      const answer = JSON.stringify(await server.receive(JSON.parse(request(id, ARGUMENTS))));
      expect(JSON.parse(answer).result.content[0].text, "Oslo 4");
    };
  },
  async floor() {
    const { validate } = (await kind()).exact["~standard"];
    return async (id) => {
      const { value } = await validate(JSON.parse(request(id, ARGUMENTS)).params.arguments);
      const result = { resultType: "complete", content: [{ type: "text", text: handler(value) }] };
      expect(JSON.parse(JSON.stringify({ jsonrpc: "2.0", id, result })).result.content[0].text, "Oslo 4");
    };
  },
});

const row = (name, kind, args = ARGUMENTS) =>
  localRow(import.meta.url, { name: `schemas: call with ${name}`, config: { small: true }, ops: ops(kind, args) });

export default [
  ...Object.entries(KINDS).map(([name, kind]) => row(name, kind)),
  row("arguments to decode", KINDS["zod 4"], { ...ARGUMENTS, days: "3", tags: '["rain","wind"]' }),
];
