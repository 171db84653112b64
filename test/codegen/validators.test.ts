import { buildSync } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refTo } from "../../codegen/model.js";
import { emitValidators } from "../../codegen/validators/index.js";
import { tidy } from "../../codegen/validators/tidy.js";

const emit = (definitions) => emitValidators({ name: "draft", file: "draft.json", definitions, methods: [] });

/** Compiles the definition `A`, and gives its verdicts on the values. */
async function verdicts(definitions, values) {
  const stdin = { contents: emit(definitions)["checks.ts"], loader: "ts", resolveDir: "generated/2026-07-28" };
  const [{ text }] = buildSync({ stdin, bundle: true, format: "esm", write: false }).outputFiles;
  const { checkA } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  return values.map(checkA).map((issue) => (issue ? `${issue.path} ${issue.message}` : "ok"));
}

const object = (properties, rest) => ({ type: "object", properties, required: Object.keys(properties), ...rest });

test("a closed object names the stray member", async () => {
  const A = object({ "a`/$": { type: "array", items: { type: "null" } } }, { additionalProperties: false });
  assert.equal(await verdicts({ A }, [{ "a`/$": [], b: undefined }, { "a`/$": [], "b/": 1 }, { "a`/$": [1] }]), [
    "ok",
    "/b~1 is not allowed",
    "/a`~1$/0 must be null",
  ]);
});

test("a required member of any type is still required", async () => {
  const definitions = { A: object({ a: refTo("Any"), b: { minimum: 1 } }), Any: {} };
  assert.equal(await verdicts(definitions, [{ a: null, b: "" }, { b: 1 }, { a: 1 }, { a: 1, b: 0 }]), [
    "ok",
    "/a is required",
    "/b is required",
    "/b must be at least 1",
  ]);
});

test("a tag may be a number, and a union may mix constants with ranges", async () => {
  const size = { anyOf: [{ const: "auto" }, { type: "integer", minimum: 1 }, { type: "number", maximum: -1 }] };
  const A = { anyOf: [object({ v: { const: 0 } }), object({ v: { const: 1 }, size })] };
  const sized = ["auto", 2, -1.5, "big", 1.5].map((each) => ({ v: 1, size: each }));
  assert.equal(await verdicts({ A }, [{ v: 0 }, { v: 2 }, ...sized]), [
    "ok",
    "/v must be 0 or 1",
    ...["ok", "ok", "ok", '/size must be "auto"', "/size must be an integer"],
  ]);
});

test("a recursive union without a tag ends promptly on deep input", async () => {
  const A = { anyOf: [object({ leaf: { type: "string" } }), object({ child: refTo("A") })] };
  const chain = (levels, leaf) => Array.from({ length: levels }).reduce((child) => ({ child }), { leaf });
  const [good, bad, deep] = await verdicts({ A }, [chain(500, ""), chain(100, 1), chain(20_000, "")]);
  assert.is(good, "ok");
  assert.is(bad, `${"/child".repeat(100)}/leaf must be a string`);
  assert.match(deep, "must not be nested");
});

test("an unknown format is an annotation", async () => {
  assert.equal(await verdicts({ A: { type: "string", format: "colour" } }, ["?", 1]), ["ok", " must be a string"]);
});

test("a member that every object inherits stops generation", () => {
  assert.throws(() => emit({ A: object({ constructor: {} }) }), /draft.json#\/definitions\/A: .*"constructor"/);
});

test("unfamiliar output from ajv stops generation", () => {
  const unit = { name: "checkA", exported: true, schema: {} };
  assert.throws(() => tidy("function validate0(data){while(data){}}", unit), /does not expect: while/);
});

test.run();
