/** All that makes a tool's schema invalid. Nothing is compiled, run or fetched. */
import { FACTS, type Revision } from "../../generated/revisions.js";
import { type Dialect, dialectOf, malformation, toRegExp } from "../../runtime/json-schema/keywords.js";
import { indexReferences } from "../../runtime/json-schema/references.js";
import { noop } from "../../runtime/util/async.js";
import { isObject, type Json } from "../../runtime/util/json.js";
import { referredTo, toPointer } from "../../runtime/util/pointer.js";
import { stepsTo, subschemas } from "../../runtime/util/subschemas.js";
import { messageOf, quote } from "../../runtime/util/text.js";
import type { Issue } from "../../runtime/validate/index.js";

function succeeds(run: () => unknown): boolean {
  try {
    run();
    return true;
  } catch {
    return false;
  }
}

/** Nothing for a dialect that we do not know. */
export function dialectIn(schema: Json, revision: Revision): Dialect | undefined {
  if (schema.$schema === undefined && FACTS[revision].defaultDialect === "draft-07") return "7";
  return succeeds(() => dialectOf(schema)) ? dialectOf(schema) : undefined;
}

const isFilled = (value: unknown) => !Array.isArray(value) || value.length > 0;
const isUnique = (value: unknown) => !Array.isArray(value) || new Set(value).size === value.length;

/** What the meta-schemas ask beyond `malformation`. A validator can do without it, but model APIs check it. */
const STRICTER: [keywords: RegExp, fault: string, test: (value: unknown) => boolean][] = [
  [/^(title|description|format|\$comment|\$schema)$/, "must be a string", (value) => typeof value === "string"],
  [/^(readOnly|writeOnly|deprecated)$/, "must be a boolean", (value) => typeof value === "boolean"],
  [/^examples$/, "must be an array", Array.isArray],
  [/^((all|any|one)Of|prefixItems|type)$/, "must not be empty", isFilled],
  [/^(required|type)$/, "must not name anything twice", isUnique],
];

function keywordFault(keyword: string, value: unknown, dialect: Dialect): string | undefined {
  const fault =
    malformation({ [keyword]: value })?.replace(`"${keyword}" `, "") ??
    STRICTER.find(([keywords, , test]) => keywords.test(keyword) && !test(value))?.[1];
  if (fault) return fault;
  if (keyword === "items" && Array.isArray(value) && dialect === "2020-12") {
    return 'must be a schema: a tuple needs "prefixItems", or a "$schema" of draft-07';
  }
  const patterns = keyword === "pattern" ? [value] : keyword === "patternProperties" ? Object.keys(Object(value)) : [];
  const broken = patterns.map(String).find((pattern) => !succeeds(() => toRegExp(pattern)));
  return broken && `is not a JavaScript regular expression: ${quote(broken)}`;
}

/** `path` leads to the schema. */
export function* schemaFaults(path: string, root: unknown, revision: Revision): Generator<Issue> {
  const dialect = isObject(root) && dialectIn(root, revision);
  if (!dialect) return;
  try {
    const resolve = indexReferences(root, noop);
    const leadsSomewhere = (from: Json, reference: string) =>
      succeeds(() => resolve(from, "$ref")) ||
      (reference.startsWith("#/") && isObject(referredTo(root, reference))) ||
      // Validators come with the meta-schemas.
      /^https?:\/\/json-schema\.org\//.test(reference);
    for (const at of subschemas(root)) {
      for (const [keyword, value] of Object.entries(at.schema)) {
        const dangles = keyword === "$ref" && typeof value === "string" && !leadsSomewhere(at.schema, value);
        const message = dangles
          ? `leads to nothing in the schema: ${quote(value)}`
          : keywordFault(keyword, value, dialect);
        if (message) yield { path: path + toPointer([...stepsTo(at), keyword]), message };
      }
    }
  } catch (error) {
    yield { path, message: `cannot be read: ${messageOf(error)}` };
  }
}
