/** What the protocol allows, but hosts are known to refuse. A message has no part that varies, so like ones can be grouped. */
import type { Revision } from "../../generated/revisions.js";
import { isObject, type Json } from "../../runtime/util/json.js";
import { toPointer } from "../../runtime/util/pointer.js";
import { stepsTo, subschemas } from "../../runtime/util/subschemas.js";
import type { Issue } from "../../runtime/validate/index.js";
import { dialectIn } from "./schema-faults.js";
import type { Finding, Offer } from "./types.js";

/** A warning at the first part of a schema that passes the test. */
function* firstPart(path: string, root: Json, test: (schema: Json) => boolean, message: string): Generator<Issue> {
  try {
    for (const at of subschemas(root)) {
      if (test(at.schema)) return yield { path: path + toPointer(stepsTo(at)), message };
    }
  } catch {
    // A schema that is nested too deeply has a finding.
  }
}

function* dialectWarnings(path: string, schema: Json, revision: Revision): Generator<Issue> {
  if (schema.$schema === undefined) return;
  const at = (message: string) => ({ path: `${path}/$schema`, message });
  const dialect = dialectIn(schema, revision);
  if (!dialect) yield at("A dialect that hosts need not know, and that is not checked here. Use 2020-12");
  else if (dialect !== "7") yield at("Hosts with a draft-07 validator throw on this $schema. Leave it out");
  else if (path === "/outputSchema") yield at("Hosts with only a 2020-12 validator refuse a draft-07 output schema");
}

function* inputWarnings(schema: Json): Generator<Issue> {
  const path = "/inputSchema";
  const combined = ["anyOf", "oneOf", "allOf"].find((keyword) => keyword in schema);
  if (combined) {
    yield { path: `${path}/${combined}`, message: "Anthropic's API refuses anyOf, oneOf and allOf at the top" };
  }
  if (!schema.properties) yield { path, message: 'OpenAI\'s API refuses an input without "properties". Give it {}' };
  for (const name of isObject(schema.properties) ? Object.keys(schema.properties) : []) {
    const message = "Anthropic's API takes only argument names of 1 to 64 of A-Z, a-z, 0-9, _, - and .";
    if (!/^[\w.-]{1,64}$/.test(name)) yield { path: path + toPointer(["properties", name]), message };
  }
  const lacksItems = ({ type, items }: Json) => type === "array" && !items;
  yield* firstPart(path, schema, lacksItems, 'VS Code and OpenAI\'s API refuse an array without a schema in "items"');
  const isOldTuple = ({ items }: Json) => Array.isArray(items);
  yield* firstPart(path, schema, isOldTuple, 'Anthropic\'s API refuses a tuple, which has a list in "items"');
}

function* descriptionWarnings({ description }: { description?: unknown }): Generator<Issue> {
  if (typeof description === "string" && description.trim() !== "") return;
  yield { path: "/description", message: "Without a description, a model or a user has only the name to go by" };
}

function* toolWarnings(tool: Offer["tools"][number], revision: Revision): Generator<Issue> {
  const { name, inputSchema, outputSchema } = tool;
  if (name.includes(".") || name.length > 64) {
    yield { path: "/name", message: "Claude Desktop refuses a name with a dot, or of more than 64 characters" };
  }
  if (isObject(inputSchema)) {
    yield* inputWarnings(inputSchema);
    yield* dialectWarnings("/inputSchema", inputSchema, revision);
  }
  if (isObject(outputSchema)) {
    const isClosedTuple = ({ prefixItems, items }: Json) => Array.isArray(prefixItems) && items === false;
    const message = 'Hosts with a draft-07 validator, such as Cursor, refuse every item of a tuple with "items": false';
    yield* firstPart("/outputSchema", outputSchema, isClosedTuple, message);
    yield* dialectWarnings("/outputSchema", outputSchema, revision);
  }
  yield* descriptionWarnings(tool);
}

export function warningsOf({ revision, tools, prompts }: Offer): Finding[] {
  if (!revision) return [];
  const of = (method: string, entry: string, issues: Iterable<Issue>) =>
    [...issues].map((issue) => ({ ...issue, entry, method }));
  return [
    ...tools.flatMap((tool) => of("tools/list", tool.name, toolWarnings(tool, revision))),
    ...prompts.flatMap((prompt) => of("prompts/list", prompt.name, descriptionWarnings(prompt))),
  ];
}
