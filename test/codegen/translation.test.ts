import { test } from "uvu";
import * as assert from "uvu/assert";
import { newModel, refTo, SchemaError } from "../../codegen/model.js";
import { emitTranslation } from "../../codegen/translation/index.js";

const string = { type: "string" };
const object = (properties, required = []) => ({ type: "object", properties, required });
const tagged = (tag, rest = {}) => object({ type: { type: "string", const: tag }, ...rest }, ["type"]);
const model = (name, definitions) => newModel({ name, file: `${name}.json`, definitions });
const emitAll = (revisions, changes) => emitTranslation({ revisions, extensions: [] }, changes);
const emit = (older, newer, rows = {}) =>
  emitAll([model("2030-01-01", older), model("2031-01-01", newer)], { "2031-01-01": rows });

function shapesOf({ files, problems }) {
  assert.equal(problems, []);
  return (files["translation/shapes.ts"] + files["translation/all-shapes.ts"]).replace(/\s+/g, " ");
}

function assertProblem({ problems }, ...parts) {
  assert.is(problems.length, 1, problems.join("\n"));
  for (const part of parts) assert.match(problems[0], part);
}

function assertFails(generate, ...parts) {
  assert.throws(generate, (error) => {
    assert.instance(error, SchemaError);
    for (const part of parts) assert.match(error.message, part);
    return true;
  });
}

test("an added or removed optional member needs no row", () => {
  const shapes = shapesOf(emit({ Note: object({ old: string }) }, { Note: object({ size: { type: "number" } }) }));
  assert.match(shapes, '"old?": ONLY_2030_01_01, "size?": ONLY_2031_01_01');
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
    assertProblem(generate(), ".json#/$defs/", "schema/translation.ts", `add "${place}": `, 'under "2031-01-01"');
    assert.match(shapesOf(generate({ [place]: "myRule" })), '"2031-01-01": ["myRule"]');
  });
}

test("a method that comes or goes needs no row, even if its result looks like another", () => {
  const [X, Y] = [object({ x: string }), object({ y: string })];
  const older = { ClientRequest: { anyOf: [refTo("A")] }, ServerResult: { anyOf: [refTo("X")] }, A, B, X, Y };
  const unions = {
    ClientRequest: { anyOf: [refTo("A"), refTo("B")] },
    ServerResult: { anyOf: [refTo("X"), refTo("Y")] },
  };
  assert.match(shapesOf(emit(older, { ...older, ...unions })), 'B: { when: ["type", "b"], in: ONLY_2031_01_01');
});

for (const required of [false, true]) {
  test(`an added ${required ? "required" : "optional"} member beside a removed one of its type needs one row`, () => {
    const note = (name) => ({ Note: object({ [name]: string }, required ? [name] : []) });
    const generate = (rows) => emit(note("title"), note("label"), rows);
    assertProblem(generate(), 'add "Note/title": { renamedTo: "label", keepName: true }');
    assert.match(shapesOf(generate({ "Note/title": { renamedTo: "label" } })), 'names: ["title", "label"]');
    const kept = shapesOf(generate({ "Note/title": { renamedTo: "label", keepName: true } }));
    assert.match(kept, 'names: ["title", "label", "title"]');
  });
}

test("two members that only look like a rename are dropped once a row says so", () => {
  const result = emit({ Note: object({ title: string }) }, { Note: object({ id: string }) }, { "Note/title": "same" });
  assert.match(shapesOf(result), '"id?": ONLY_2031_01_01, "title?": ONLY_2030_01_01');
});

test("a rename or a default does not excuse a change of type", () => {
  const [older, newer] = [{ Note: object({ a: string }) }, { Note: object({ b: { type: "number" } }) }];
  assertProblem(emit(older, newer, { "Note/a": { renamedTo: "b" } }), "Note/a changed its type");
  assert.match(shapesOf(emit(older, newer, { "Note/a": { renamedTo: "b", rule: "myRule" } })), '["myRule"]');
  const required = { Note: object({ a: { type: "number" } }, ["a"]) };
  assertProblem(emit(older, required, { "Note/a": { default: 1 } }), "Note/a changed its type");
});

test("a default must be a valid value of its member", () => {
  const generate = (value) =>
    emit({ Note: object({}) }, { Note: object({ id: string }, ["id"]) }, { "**/id": { default: value } });
  assert.match(shapesOf(generate("")), 'default: "", defaultIn: ONLY_2031_01_01');
  assertProblem(generate(7), 'the default in the row "**/id" is no valid id');
});

test("a row that matches no difference stops generation", () => {
  assertProblem(emit({ A }, { A }, { "A/type": "same" }), 'the row "A/type" matches no difference');
  assertProblem(emitAll([model("2030-01-01", { A })], { "1999-01-01": {} }), "no such revision");
});

test("every missing or stale row is named at once", () => {
  const newer = { A: object({ id: string }, ["id"]), B: object({ size: string }, ["size"]) };
  const { problems } = emit({ A: object({}), B: object({}) }, newer, { "C/c": "same" });
  assert.match(problems.join("\n"), /add "A\/id".*add "B\/size".*"C\/c" matches no/s);
});

test("renaming or extracting a definition is no difference, and either name translates", () => {
  const older = { Note: object({ body: { anyOf: [refTo("A"), refTo("B")] } }), A, B };
  const newer = { Note: object({ body: refTo("Body") }), Body: { anyOf: [refTo("A"), refTo("C")] }, A, C: B };
  const names = emit(older, newer).files["translation/names.ts"];
  assert.match(names, 'Body: NonNullable<v2030_01_01.Note["body"]>');
  assert.match(names, "C: v2030_01_01.B");
  assert.match(names, "B: v2031_01_01.C");
});

test("a recursive definition is followed into itself", () => {
  const tree = (more) => ({ Tree: object({ child: refTo("Tree"), ...more }) });
  assert.match(shapesOf(emit(tree(), tree({ name: string }))), '{ "child?": "Tree", "name?": ONLY_2031_01_01 }');
});

test("variants that look alike stop generation once one of them changes", () => {
  const alike = { Either: { anyOf: [refTo("X"), refTo("Y")] }, X: object({ x: string }), Y: object({ y: string }) };
  assert.equal(emit(alike, alike).problems, []);
  assertFails(() => emit(alike, { ...alike, X: object({ x: string, z: string }) }), "cannot tell X, Y apart");
});

test("an embedded resource is suggested for new content only where the union has that", () => {
  const Video = tagged("video", { data: string, mimeType: string });
  const union = (...names) => ({ Block: { anyOf: names.map(refTo) }, A, EmbeddedResource: B, Video });
  assertProblem(emit(union("EmbeddedResource"), union("EmbeddedResource", "Video")), '"Block/Video": "embeddedBlob"');
  assertProblem(emit(union("A"), union("A", "Video")), '"Block/Video": "absent"');
});

test.run();
