import assert from "node:assert/strict";
import { sValidator } from "@hono/standard-validator";
import { initTRPC } from "@trpc/server";
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { Hono } from "hono";
import * as newest from "mcpwright/2026-07-28/validate";
import { connect } from "mcpwright/client";
import { Server } from "mcpwright/server";
import * as tasks from "mcpwright/tasks/validate";
import { test } from "uvu";
import { typeErrors } from "../support/compiler.js";
import { assertAgreement, FORMATS } from "../support/oracle.js";

const { JSONValueSchema, ToolSchema } = newest;
const tool = { name: "add", inputSchema: { type: "object" } };
const wrong = { ...tool, icons: [{ src: 1 }] };

test("a schema gives the value itself, or an issue whose path has keys and indices", () => {
  assert.equal(ToolSchema["~standard"].validate(tool).value, tool);
  assert.deepEqual(ToolSchema["~standard"].validate(wrong), {
    issues: [{ message: "must be a string", path: ["icons", 0, "src"] }],
  });
  assert.deepEqual(JSONValueSchema["~standard"].validate({ "a/~": { 0: [Number.NaN] } }).issues[0].path, [
    "a/~",
    "0",
    0,
  ]);
  assert.deepEqual(ToolSchema["~standard"].validate(null).issues[0].path, []);
});

for (const [module, target, Dialect] of [
  [newest, "draft-2020-12", Ajv2020],
  [tasks, "draft-07", Ajv],
]) {
  test(`each JSON Schema for ${target} stands alone, and accepts what its check does`, () => {
    const options = { formats: FORMATS, strictTypes: false, inlineRefs: false, code: { optimize: false } };
    const ajv = new Dialect(options);
    // The unions of all messages would only compile the others again.
    const names = Object.keys(module).filter((name) =>
      /^(?!is|Client|Server).*(?<!Response|Request)Schema$/.test(name),
    );
    assert.ok(names.length > 10);
    for (const name of names) {
      const { jsonSchema, validate } = module[name]["~standard"];
      const root = jsonSchema.input({ target });
      assertAgreement(name, root, root, ajv.compile(root), (value) => !validate(value).issues, 5);
    }
  });
}

test("a target that cannot be written is refused", () => {
  assert.throws(() => ToolSchema["~standard"].jsonSchema.input({ target: "openapi-3.0" }), /not "openapi-3.0"/);
});

test("a schema is a tool's input, alone or in a shape", async () => {
  const server = new Server({ name: "registry", version: "1" })
    .tool("alone", { input: ToolSchema }, ({ name }) => name)
    .tool("shape", { input: { tool: ToolSchema, data: JSONValueSchema } }, ({ tool }) => tool.name);
  const client = await connect(server);
  const [alone, shape] = await client.listTools();
  assert.deepEqual(alone.inputSchema.required, ["inputSchema", "name"]);
  const listed = new Ajv2020({ strict: false, formats: FORMATS }).compile(shape.inputSchema);
  assert.deepEqual([listed({ tool, data: [{ a: [1] }] }), listed({ tool: wrong, data: 1 })], [true, false]);
  assert.equal((await client.callTool("alone", tool)).content[0].text, "add");
  assert.equal((await client.callTool("shape", { tool, data: null })).content[0].text, "add");
  assert.match((await client.callTool("alone", wrong)).content[0].text, /icons\[0\].src: must be a string/);
  await server.close();
});

test("a schema guards a Hono route", async () => {
  const app = new Hono().post("/", sValidator("json", ToolSchema), (c) => c.text(c.req.valid("json").name));
  const headers = { "content-type": "application/json" };
  const post = (value) => app.request("/", { method: "POST", headers, body: JSON.stringify(value) });
  assert.equal(await (await post(tool)).text(), "add");
  assert.equal((await post(wrong)).status, 400);
});

test("a schema is the input of a tRPC procedure", async () => {
  const { router, procedure } = initTRPC.create();
  const caller = router({ name: procedure.input(ToolSchema).query(({ input }) => input.name) }).createCaller({});
  assert.equal(await caller.name(tool), "add");
  await assert.rejects(caller.name(wrong), { code: "BAD_REQUEST", message: "must be a string" });
});

test("Hono, tRPC and a tool infer the definition's type", () => {
  assert.equal(typeErrors(["test/generated/fixtures/standard-schema.ts"]), "");
});

test.run();
