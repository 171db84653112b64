import { test } from "uvu";
import * as assert from "uvu/assert";
import { refTo, SchemaError } from "../../codegen/model.js";
import { emitTranslation } from "../../codegen/translation/index.js";

const string = { type: "string" };
const object = (properties, required = []) => ({ type: "object", properties, required });
const tagged = (tag, rest = {}) => object({ type: { type: "string", const: tag }, ...rest }, ["type"]);
const model = (name, definitions) => ({ name, file: `${name}.json`, definitions, methods: [] });
const emit = (older, newer, rows = {}) =>
  emitTranslation([model("2030-01-01", older), model("2031-01-01", newer)], { "2031-01-01": rows });

function assertFails(generate, ...parts) {
  assert.throws(generate, (error) => {
    assert.instance(error, SchemaError);
    for (const part of parts) assert.match(error.message, part);
    return true;
  });
}

test("an added or removed optional member needs no row", () => {
  const shapes = emit({ Note: object({ old: string }) }, { Note: object({ title: string }) })["translation/shapes.ts"];
  assert.match(shapes, '"old?": ONLY_2030_01_01, "title?": ONLY_2031_01_01');
});

const [A, B] = [tagged("a"), tagged("b")];
const DIFFERENCES = {
  "a new required member": [object({}), object({ id: string }, ["id"]), "Note/id"],
  "a removed required member": [object({ id: string }, ["id"]), object({}), "Note/id"],
  "a member that became required": [object({ id: string }), object({ id: string }, ["id"]), "Note/id"],
  "a changed type": [object({ id: string }), object({ id: { type: "number" } }), "Note/id"],
  "a new enum value": [object({ id: { enum: ["a"] } }), object({ id: { enum: ["a", "b"] } }), "Note/id"],
  "a new limit": [object({ id: { type: "array" } }), object({ id: { type: "array", maxItems: 1 } }), "Note/id"],
  "a new variant": [{ anyOf: [refTo("A")] }, { anyOf: [refTo("A"), refTo("B")] }, "Note/B"],
};

for (const [name, [older, newer, place]] of Object.entries(DIFFERENCES)) {
  test(`${name} stops generation until the row that it asks for is there`, () => {
    const generate = (rows) => emit({ Note: older, A, B }, { Note: newer, A, B }, rows);
    assertFails(
      generate,
      ".json#/definitions/Note",
      "schema/translation.ts",
      `add "${place}": "<rule>" under "2031-01-01"`,
    );
    assert.match(generate({ [place]: "myRule" })["translation/shapes.ts"], '"2031-01-01": ["myRule"]');
  });
}

test("a row that matches no difference stops generation", () => {
  assertFails(() => emit({ A }, { A }, { "A/type": "same" }), 'the row "A/type" matches no difference');
  assertFails(() => emitTranslation([model("2030-01-01", { A })], { "1999-01-01": {} }), "no such revision");
});

test("renaming or extracting a definition is no difference, and either name translates", () => {
  const older = { Note: object({ body: { anyOf: [refTo("A"), refTo("B")] } }), A, B };
  const newer = { Note: object({ body: refTo("Body") }), Body: { anyOf: [refTo("A"), refTo("C")] }, A, C: B };
  const names = emit(older, newer)["translation/names.ts"];
  assert.match(names, 'Body: NonNullable<v2030_01_01.Note["body"]>');
  assert.match(names, "C: v2030_01_01.B");
  assert.match(names, "B: v2031_01_01.C");
});

test("recursive definitions and variants that look alike stop generation", () => {
  const tree = { Tree: object({ child: refTo("Tree") }) };
  assertFails(() => emit(tree, tree), "#/definitions/Tree", "recursive");
  const alike = { Either: { anyOf: [refTo("X"), refTo("Y")] }, X: object({ x: string }), Y: object({ y: string }) };
  assertFails(() => emit(alike, alike), "cannot tell X, Y apart");
});

test.run();
