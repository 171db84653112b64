import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "../harness/drive.js";
import { byName, localRow, localSubject, scalingRow } from "../harness/rows.js";
import { envelope } from "../load/envelope.js";

const SPEC = join(process.env.MCP_SPEC_DIR ?? "schema/official", "2026-07-28");
const read = (...path) => JSON.parse(readFileSync(join(SPEC, ...path), "utf8"));

/** Each gives `(type) => (value) => boolean`. */
const VALIDATORS = {
  async mcpwright() {
    const { validate } = await import("mcpwright/validate");
    return (type) => (value) => validate("2026-07-28", type, value).ok;
  },
  async floor() {
    const { Ajv2020 } = await import("ajv/dist/2020.js");
    const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(read("schema.json"), "mcp");
    return (type) => ajv.getSchema(`mcp#/$defs/${type}`);
  },
  async sdk2() {
    const core = await import("@modelcontextprotocol/core");
    return (type) => {
      const schema = core[`${type}Schema`];
      return (value) => schema?.safeParse(value).success;
    };
  },
};

/** The examples that the SDK has a schema for and accepts, so that all contenders do the same work. */
async function fixture() {
  const accepts = await VALIDATORS.sdk2();
  const examples = readdirSync(join(SPEC, "examples"))
    .flatMap((type) => readdirSync(join(SPEC, "examples", type)).map((file) => [type, file]))
    .filter(([type, file]) => accepts(type)(read("examples", type, file)));
  return { examples };
}

/** Copies of a value with one part, at any depth, removed or of another type. */
function* damaged(value) {
  yield* [null, 1.5, "%", [0], { stray: true }];
  if (typeof value !== "object" || value === null) return;
  for (const [key, part] of Object.entries(value)) {
    for (const other of [undefined, ...damaged(part)]) {
      yield JSON.parse(JSON.stringify(Object.assign(structuredClone(value), { [key]: other })));
    }
  }
}

/** As in a process that has run for a while: the compiler has seen many shapes, and the paths of failure. */
function showInvalid(cases) {
  const verdicts = cases.flatMap(({ check, value }) => [...damaged(value)].map((copy) => check(copy)));
  expect(verdicts.filter((isValid) => !isValid).length > cases.length, true);
}

const overExamples =
  (name, prepare) =>
  async ({ examples }) => {
    const checker = await VALIDATORS[name]();
    const cases = examples.map(([type, file]) => ({ check: checker(type), value: read("examples", type, file) }));
    expect(checker("Tool")({ name: 1 }), false);
    prepare?.(cases);
    return () => {
      for (const { check, value } of cases) expect(check(value), true);
    };
  };

/** The smallest common messages, on which finding the check by its name weighs most. */
const overCall = (name) => async () => {
  const checker = await VALIDATORS[name]();
  const params = { name: "add", arguments: { a: 1 }, _meta: envelope() };
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  const cases = [
    { check: checker("CallToolRequest"), value: request },
    { check: checker("CallToolResult"), value: { resultType: "complete", content: [{ type: "text", text: "1" }] } },
  ];
  showInvalid(cases);
  return () => {
    for (const { check, value } of cases) expect(check(value), true);
  };
};

const overImage =
  (checker) =>
  async ({ bytes }) => {
    const check = (await checker())("ImageContent");
    const image = {
      type: "image",
      mimeType: "image/png",
      data: Buffer.alloc(bytes * 0.75, "pixels").toString("base64"),
    };
    expect(check({ ...image, data: "not*base64" }), false);
    return () => expect(check(image), true);
  };

const scan = () => () => (image) => !/[^A-Za-z0-9+/=]/.test(image.data);

const examplesRow = (name, prepare) =>
  localRow(import.meta.url, {
    name,
    skip: !existsSync(join(SPEC, "examples")) && `${SPEC} has no examples; set MCP_SPEC_DIR`,
    fixture,
    target: { peer: 10 },
    ops: byName(Object.keys(VALIDATORS), (contender) => overExamples(contender, prepare)),
  });

const IMAGE = "validate a 12 MB image";

export default [
  examplesRow("validate the official examples, one pass"),
  examplesRow("validate the official examples, one pass, after invalid values", showInvalid),
  localRow(import.meta.url, {
    name: "validate a small call and its result, after invalid values",
    config: { batch: 1000 },
    target: { peer: 10 },
    ops: byName(["mcpwright", "sdk2"], overCall),
  }),
  localRow(import.meta.url, {
    name: IMAGE,
    config: { bytes: 12e6 },
    ops: { mcpwright: overImage(VALIDATORS.mcpwright), floor: overImage(scan), sdk2: overImage(VALIDATORS.sdk2) },
  }),
  scalingRow("validate an image, 1.2 to 12 MB", 12e6, (name, bytes) =>
    localSubject(import.meta.url, IMAGE, name, { bytes }),
  ),
];
