import { rejects } from "node:assert/strict";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { requireCompiles } from "../../codegen/compiles.js";
import { generateFolders } from "../../codegen/generate.js";
import { checksOf, modelOf } from "../support/checks.js";
import { generate, ref, schemaFile, scratch, snapshot, string } from "./support.js";

/** Generates the check of the definition `A`, and gives its verdicts on the values. */
async function verdicts(definitions, values) {
  const { checkA } = await checksOf(await modelOf(definitions));
  return values.map(checkA).map((issue) => (issue ? `${issue.path} ${issue.message}` : "ok"));
}

const nest = (levels, wrap, core) => Array.from({ length: levels }).reduce(wrap, core);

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
  const definitions = { A: object({ a: ref("Any"), b: { minimum: 1 } }), Any: {} };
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
  const A = { anyOf: [object({ leaf: { type: "string" } }), object({ child: ref("A") })] };
  const chain = (levels, leaf) => nest(levels, (child) => ({ child }), { leaf });
  const [good, bad, deep] = await verdicts({ A }, [chain(500, ""), chain(100, 1), chain(20_000, "")]);
  assert.is(good, "ok");
  assert.is(bad, `${"/child".repeat(100)}/leaf must be a string`);
  assert.match(deep, "must not be nested");
});

test("an unknown format is an annotation", async () => {
  assert.equal(await verdicts({ A: { type: "string", format: "colour" } }, ["?", 1]), ["ok", " must be a string"]);
});

test("a member that every object inherits stops generation", async () => {
  await rejects(
    modelOf({ A: object({ constructor: {} }) }).then(checksOf),
    /schema.json#\/\$defs\/A\/properties\/constructor: /,
  );
});

for (const [schema, valid, invalid, issue] of [
  [{ minLength: 2 }, "😀😀", "😀", " must have at least 2 characters"],
  [{ maxLength: 1 }, "😀", "ab", " must have at most 1 character"],
  [{ pattern: "^a/.$" }, "a/😀", "ba/c", " must match /^a\\/.$/"],
  [{ pattern: "^[\\w-.]+$" }, "a-.", "a b", " must match /^[\\w-.]+$/"],
  [{ exclusiveMinimum: 0 }, 0.1, 0, " must be more than 0"],
  [{ exclusiveMaximum: 0 }, -0.1, 0, " must be less than 0"],
  [{ multipleOf: 0.01 }, 0.07, 0.075, " must be a multiple of 0.01"],
  [{ multipleOf: 2 }, 2 ** 52, 2 ** 52 + 1, " must be a multiple of 2"],
  [{ minItems: 1 }, [0], [], " must have at least 1 item"],
  [{ uniqueItems: true }, [1, "1", [1]], [0, { a: 1, b: 2 }, { b: 2, a: 1 }], "/2 must differ from item 1"],
  [{ minProperties: 1 }, { a: null }, { a: undefined }, " must have at least 1 member"],
  [{ maxProperties: 1 }, { a: 1, b: undefined }, { a: 1, b: 2 }, " must have at most 1 member"],
  [{ propertyNames: { enum: ["a", "b"] } }, { a: 1 }, { "c/": 1 }, '/c~1 has a name that must be "a" or "b"'],
  [{ properties: { a: false } }, {}, { a: null }, "/a is not allowed"],
  [{ not: { const: "latest" } }, "1.0", "latest", ' must not be "latest"'],
  [{ not: string }, 1, "", " must not be a string"],
  [{ not: { required: ["a", "b"] } }, { a: 1 }, { a: 1, b: 1 }, ' must not have "a" together with "b"'],
  [{ oneOf: [{ type: "integer" }, { type: "number" }] }, 1.5, 1, " must match exactly one variant, not 2"],
  [{ oneOf: [object({ a: string }), object({ b: string })] }, { a: "" }, { b: 1 }, "/b must be a string"],
  [{ allOf: [{ pattern: "^a" }, { pattern: "b$" }] }, "ab", "b", " must match /^a/"],
]) {
  test(`${JSON.stringify(schema)} says why a value fails`, async () => {
    assert.equal(await verdicts({ A: schema }, [valid, invalid]), ["ok", issue]);
  });
}

test("a oneOf with a tag runs only the variant that the tag names", async () => {
  const model = await modelOf({
    A: { oneOf: ["a", "b"].map((tag) => object({ kind: { const: tag }, [tag]: string })) },
  });
  const { checkA } = await checksOf(model);
  assert.equal(checkA({ kind: "c" }), { path: "/kind", message: 'must be "a" or "b"' });
  assert.equal(checkA({ kind: "b", a: "" }), { path: "/b", message: "is required" });
});

test("a value too deep to be judged passes neither not nor oneOf", async () => {
  const List = { type: "array", items: ref("List") };
  const deep = nest(20_000, (item) => [item], []);
  for (const A of [{ not: ref("List") }, { oneOf: [ref("List"), { type: "array" }] }]) {
    assert.match((await verdicts({ A, List }, [deep]))[0], "must not be nested");
  }
});

test("a value that would overflow the stack in a pattern or in uniqueItems gives an issue", async () => {
  const A = { pattern: "^(?:(a)|b)*$", uniqueItems: true };
  const values = ["ab".repeat(10_000_000), [nest(100_000, (item) => [item], [])]];
  assert.equal(await verdicts({ A }, values), [" is too large to be checked", " is too large to be checked"]);
});

test("uniqueItems does not compare every pair", async () => {
  const items = Array.from({ length: 200_000 }, (_, id) => ({ id }));
  assert.equal(await verdicts({ A: { uniqueItems: true } }, [items]), ["ok"]);
});

test("a keyword with a senseless value is refused at its pointer", async () => {
  await rejects(modelOf({ A: { pattern: "(" } }), /#\/\$defs\/A\/pattern: must be a regular expression/);
  await rejects(modelOf({ A: { multipleOf: 0 } }), /multipleOf: must be a positive number/);
  await rejects(modelOf({ A: { exclusiveMinimum: true } }), /exclusiveMinimum: must be a number/);
  await rejects(modelOf({ A: { not: ref("A") } }), /is defined by itself/);
});

test("oneOf is typed as a union, false as never, and a bounded value as its plain type", async () => {
  const A = object({ name: { ...string, pattern: "^[\\w-.]+$", not: { const: "" } } });
  A.properties.either = { oneOf: [string, { type: "array", items: string, minItems: 2 }] };
  A.properties.gone = false;
  const files = await generateFolders([await modelOf({ A })]);
  assert.match(files["draft/types.ts"], /name: string;\s+either\?: string \| string\[\];\s+gone\?: never;/);
  requireCompiles(files);
});

test("the command writes nothing if the code would not compile, and shows the line", () => {
  const out = scratch();
  // The builder fills in a resultType that this object does not allow.
  const schema = schemaFile({ A: object({ resultType: { type: "number" } }) });
  const { status, stderr } = generate(["--schema", schema, "--revision", "next", "--out", out]);
  assert.is(status, 1);
  assert.match(stderr, /^mcpwright: Nothing was written.*\n {2}next\/builders\.ts: .*\n {4}.*"complete"/);
  assert.equal(snapshot(out), {});
});

test.run();
