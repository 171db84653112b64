import assert from "node:assert/strict";
import { test } from "uvu";
import { planBuilder } from "../../codegen/emit/builder-plan.js";
import { withErrata } from "../../codegen/front/errata.js";
import { withMethods } from "../../codegen/front/methods.js";
import { modelOf } from "../support/checks.js";
import { constant, DRAFT, object, ref, string } from "./support.js";

const load = (content) => modelOf(content, { revision: "next", errata: true });
const pinned = async (content) => ({ ...(await load(content)), name: "2030-01-01", draft: false });

test("a file with a byte order mark and CRLF loads like a plain one", async () => {
  const text = JSON.stringify({ $defs: DRAFT }, null, 2);
  assert.deepEqual((await load(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).definitions, (await load(text)).definitions);
});

test("prose is dropped, but not a member that is called description", async () => {
  const { definitions } = await load({
    A: { ...object({ description: { ...string, title: "x" } }), description: "x" },
  });
  assert.deepEqual(definitions.A, object({ description: string }));
});

test("an intersection with a union becomes a union of flat objects", async () => {
  const { definitions } = await load({
    Base: { ...object({ id: string }), additionalProperties: true },
    Both: { allOf: [ref("Base"), { anyOf: [object({ kind: constant("a") }), object({ kind: constant("b") })] }] },
  });
  assert.deepEqual(definitions.Both, { anyOf: ["a", "b"].map((kind) => object({ id: string, kind: constant(kind) })) });
});

test("a draft gets the errata whose faults it shows", async () => {
  const { definitions, official } = await load(DRAFT);
  assert.equal(definitions.ObserveResult.properties.resultType.const, "complete");
  assert.deepEqual(official.ObserveResult.properties.resultType, string);
});

test("methods follow from constants, direction unions and names", async () => {
  assert.deepEqual((await load(DRAFT)).methods, [
    {
      name: "sky/observe",
      kind: "request",
      from: "client",
      embedded: false,
      message: "ObserveRequest",
      params: "Target",
      result: "ObserveResult",
      interim: [],
    },
  ]);
});

for (const [fault, content, message] of [
  ["malformed JSON", '{"$defs": {', /#: is not valid JSON/],
  ["JSON that is no schema", "[]", /#: has no definitions/],
  ["an unknown keyword", { A: object({ "a/b": { if: {} } }) }, /#\/\$defs\/A\/properties\/a~1b\/if: .*keyword "if"/],
  [
    "a fault under definitions",
    '{"definitions":{"A":{"type":"text"}}}',
    /#\/definitions\/A\/type: must be a JSON type/,
  ],
  ["a dangling reference", { A: { items: ref("constructor") } }, /#\/\$defs\/A\/items\/\$ref: .*names no definition/],
  ["a remote reference", { A: { $ref: "other.json#/$defs/A" } }, /#\/\$defs\/A\/\$ref: /],
  ["a tuple", { A: { type: "array", items: [string] } }, /#\/\$defs\/A\/items: must be a schema/],
  ["an empty union", { A: { anyOf: [] } }, /#\/\$defs\/A\/anyOf: /],
  ["a circle of aliases", { A: ref("B"), B: { anyOf: [ref("A"), string] } }, /#\/\$defs\/A: .*A -> B -> A/],
  [
    "an endless merge",
    { A: object({ a: { allOf: [ref("A"), object({ b: string })] } }) },
    /cannot merge A into itself/,
  ],
  ["a contradiction", { A: { allOf: [string, { type: "null" }] } }, /#\/\$defs\/A: .*differ in "type"/],
  ["two members with one setter", { A: object({ "meta?": string, "_meta?": string }) }, /both be set by withMeta/],
  ["an empty schema", "{}", /#: has no definitions/],
  [
    "a core type that does not exist",
    { A: { $ref: "../2024-11-05/schema.json#/definitions/AudioContent" } },
    /or in 2024-11-05/,
  ],
  [
    "a second revision of the core",
    { A: { anyOf: ["2025-06-18", "2025-11-25"].map((date) => ({ $ref: `${date}/schema.json#/$defs/Tool` })) } },
    /anyOf\/1\/\$ref: .*Use one revision/,
  ],
]) {
  test(`${fault} is refused with the file and pointer`, async () => {
    const error = await load(content).catch((thrown) => thrown);
    assert.match(error.message, /^[^\n]*schema\.json#[^\n]*$/);
    assert.match(error.message, message);
  });
}

test("one run names every fault, whichever stage finds it", async () => {
  const error = await load({
    Keywords: { if: {}, patternProperties: {}, minLength: -1 },
    Dangling: ref("Nowhere"),
    Circle: { not: ref("Circle") },
    Contradiction: { allOf: [string, { type: "null" }] },
    Endless: object({ a: { allOf: [ref("Endless"), object({ b: string })] } }),
    Inherited: object({ "toString?": string }),
    Setters: object({ "meta?": string, "_meta?": string }),
    MoreSetters: object({ "a-b?": string, "aB?": string }),
    Sound: object({ next: ref("Circle") }),
  }).catch((thrown) => thrown);
  const expected = "Circle Contradiction Dangling Endless Inherited Keywords Keywords Keywords MoreSetters Setters";
  assert.equal(
    error.message
      .match(/(?<=^.*schema\.json#\/\$defs\/)\w+/gm)
      .sort()
      .join(" "),
    expected,
  );
});

test("without errata a draft is taken as it is written, with a note", async () => {
  const { definitions, notes } = await modelOf(DRAFT);
  assert.deepEqual(definitions.ObserveResult.properties.resultType, string);
  assert.match(notes.join(), /--errata would correct ObserveResult,/);
});

test("a definition that requires what a closed part of it forbids gets a note", async () => {
  const { notes } = await load({ A: { allOf: [{ additionalProperties: false }, object({ a: string })] } });
  assert.match(notes.join(), /\/A: no value is valid, as "a" is both required and forbidden/);
});

test("a word that is no keyword is ignored, with one note unless it is an x- extension", async () => {
  const { definitions, notes } = await load({ A: { ...string, "x-order": 1, minLenght: 1 }, B: { minLenght: 2 } });
  assert.deepEqual(definitions, { A: string, B: {} });
  assert.match(notes.join("\n"), /^.*A\/minLenght: "minLenght" is no keyword.*$/);
});

test("a method that two definitions claim stops a pinned revision, and is the first one's in a draft", async () => {
  const twice = { ...DRAFT, Again: DRAFT.ObserveRequest };
  assert.equal((await load(twice)).methods[0].message, "ObserveRequest");
  assert.match(withMethods(await pinned(twice)).problems.join(), /#\/\$defs\/Again\/properties\/method: /);
});

test("a pinned revision stops at an erratum that no longer applies", async () => {
  const { problems } = withErrata(await pinned(DRAFT));
  assert.match(problems.join(), /ElicitResult.*no longer applies.*schema\/errata\.ts/);
});

test("a sender or result that the schema leaves open is assumed, with a notice that names the row", async () => {
  const { ClientRequest: _union, ObserveResult: _result, ...rest } = DRAFT;
  const { methods, notes } = withMethods(await pinned({ ...rest, Result: object({}) }));
  assert.deepEqual([methods[0].from, methods[0].result], ["client", "Result"]);
  assert.match(notes.join(), /Add "sky\/observe" to SENDERS.*Add "sky\/observe" to RESULTS/);
});

test("a new argument follows those of the revision before, with a notice", async () => {
  const previous = await pinned({ Star: object({ name: string }) });
  const model = { ...(await pinned({ Star: object({ age: string, name: string }) })), previous };
  assert.deepEqual(planBuilder(model, "Star", model.definitions.Star).args, ["name", "age"]);
  assert.match(model.notes.join(), /Star\/required: the order new\(name, age\) is assumed. Add the row "Star"/);
});

test.run();
