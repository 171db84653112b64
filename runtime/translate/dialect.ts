/** Tool schemas: revisions before 2025-11-25 read them as draft-07, and later ones as 2020-12. */
import { asJson, isObject, type Json, set } from "../util/json.js";
import { referredTo } from "../util/pointer.js";
import { type Subschema, stepsTo, subschemas } from "../util/subschemas.js";
import { type Conversion, TranslationError } from "./conversion.js";
import type { Edit } from "./engine.js";

const NEWER =
  /^(?:prefixItems|dependent(?:Required|Schemas)|unevaluated(?:Items|Properties)|m(?:in|ax)Contains|\$(?:anchor|dynamic(?:Ref|Anchor)))$/;
const OLDER = /^(?:additionalItems|dependencies)$/;
/** Keywords through which other schemas can evaluate a member or an item. */
const IN_PLACE = /^(?:(?:all|any|one)Of|if|contains|dependentSchemas|\$(?:ref|dynamicRef))$/;
/** Keywords that constrain nothing, so that it does not matter whether `$ref` hides them. */
const INERT = /^(?:\$.*|title|description|default|examples|definitions|deprecated|(?:read|write)Only)$/;

const uses = (schema: Json, keywords: RegExp) => Object.keys(schema).some((keyword) => keywords.test(keyword));
const declaresNewer = ({ $schema }: Json) => typeof $schema === "string" && $schema.includes("/draft/2020-12/");

/** A rule that rewrites the schema under `key`. One too deep to walk, or that is no JSON, is refused. */
const rewriting =
  (rewrite: (schema: Json, conversion: Conversion, key: string) => Json): Edit =>
  (tool, conversion, key) => {
    const schema = tool[key];
    try {
      return isObject(schema) ? set(tool, key, rewrite(schema, conversion, key)) : tool;
    } catch (error) {
      throw new TranslationError(conversion.pointer([key]), error instanceof Error ? error.message : String(error));
    }
  };

/** What happens to the keywords of one schema object. */
interface Plan {
  renames: Map<string, string>;
  lost: string[];
}

/** The draft-07 names of this schema's keywords, where they differ. */
function renamesOf(schema: Json): Map<string, string> {
  const renames = new Map([
    ["dependentSchemas", "dependencies"],
    ["dependentRequired", "dependencies"],
  ]);
  if (schema.prefixItems) renames.set("prefixItems", "items").set("items", "additionalItems");
  if (!uses(schema, IN_PLACE)) {
    if (!("additionalProperties" in schema)) renames.set("unevaluatedProperties", "additionalProperties");
    if (!("items" in schema)) renames.set("unevaluatedItems", schema.prefixItems ? "additionalItems" : "items");
  }
  return renames;
}

function planFor(schema: Json): Plan {
  const renames = renamesOf(schema);
  const anchor = schema.$id ? undefined : schema.$anchor ? "$anchor" : "$dynamicAnchor";
  const lost = Object.keys(schema).filter((name) => NEWER.test(name) && !renames.has(name) && name !== anchor);
  return { renames, lost };
}

/**
 * A dropped keyword makes its schema take more, and so can make a `not`, `if` or `oneOf` around it take less. Those are
 * loosened too. Any `$ref` is assumed to lead to a dropped keyword.
 */
function loosenAround(parts: Subschema[], plans: Map<Json, Plan>): void {
  const loses = ({ schema }: Subschema) => plans.get(schema)?.lost.length;
  if (!parts.some(loses)) return;
  const looser = new Set(parts.filter((part) => loses(part) || part.schema.$ref));
  for (const { parent, steps } of looser) {
    const plan = parent && plans.get(parent.schema);
    if (!plan) continue;
    looser.add(parent);
    if (steps[0] === "oneOf") plan.renames.set("oneOf", "anyOf");
    if (steps[0] === "not") plan.lost.push("not");
    if (steps[0] === "if") plan.lost.push(...["if", "then", "else"].filter((keyword) => keyword in parent.schema));
  }
}

function rewriteKeywords(schema: Json, { renames, lost }: Plan): void {
  const moved = [...renames]
    .filter(([keyword]) => keyword in schema)
    .map(([old, now]) => [old, now, schema[old]] as const);
  for (const [old] of moved) delete schema[old];
  for (const [, now, value] of moved) {
    if (!(now in schema)) schema[now] = value;
    else schema.allOf = [...(Array.isArray(schema.allOf) ? schema.allOf : []), { [now]: value }];
  }
  // Draft-07 demands one match, where `minContains: 0` demands none.
  if (schema.minContains === 0) delete schema.contains;
  if (declaresNewer(schema)) delete schema.$schema;
  const anchor = schema.$anchor ?? schema.$dynamicAnchor;
  if (anchor && !schema.$id) {
    schema.$id = `#${anchor}`;
    delete schema[schema.$anchor ? "$anchor" : "$dynamicAnchor"];
  }
  for (const keyword of lost) delete schema[keyword];
}

export const asDraft07 = rewriting((original, conversion, key) => {
  if (original.$schema !== undefined && !/\/draft\/20/.test(`${original.$schema}`)) return original;
  const bare = set(original, "$schema", undefined);
  if (![...subschemas(bare)].some(({ schema }) => uses(schema, NEWER) || declaresNewer(schema))) return bare;

  const root = asJson<Json>(bare);
  const parts = [...subschemas(root)];
  const plans = new Map(parts.map(({ schema }) => [schema, planFor(schema)]));
  loosenAround(parts, plans);
  for (const { schema } of parts) {
    if (typeof schema.$ref !== "string" || !schema.$ref.startsWith("#/")) continue;
    let node: unknown = root;
    schema.$ref = schema.$ref.replace(/(?<=\/)[^/]*/g, (step) => {
      const renamed = isObject(node) ? plans.get(node)?.renames.get(step) : undefined;
      node = referredTo(node, `/${step}`);
      return renamed ?? step;
    });
  }
  for (const part of parts) {
    const plan = plans.get(part.schema) as Plan;
    const lose = (keyword: string, outcome: string) => {
      const feature = NEWER.test(keyword) ? `${keyword} in schemas` : `equivalent of this ${keyword}`;
      conversion.lose(feature, outcome, key, ...stepsTo(part), keyword);
    };
    for (const keyword of plan.lost) lose(keyword, "dropped");
    if (plan.renames.has("oneOf")) lose("oneOf", "sent as anyOf");
    rewriteKeywords(part.schema, plan);
  }
  return root;
});

const readsDifferently = (schema: Json): boolean =>
  Array.isArray(schema.items) ||
  uses(schema, OLDER) ||
  (typeof schema.$id === "string" && /#./.test(schema.$id)) ||
  (typeof schema.$ref === "string" && Object.keys(schema).some((keyword) => !INERT.test(keyword)));

/** Only 2020-12 is sure to be supported, so draft-07 is declared just where the two would disagree. */
export const declaringDraft07 = rewriting((root) =>
  root.$schema === undefined && [...subschemas(root)].some(({ schema }) => readsDifferently(schema))
    ? { $schema: "http://json-schema.org/draft-07/schema#", ...root }
    : root,
);

/** Legacy revisions want an object for each of the schema's own properties. */
export const objectSubschemas = rewriting((root) => {
  const properties = Object.entries(isObject(root.properties) ? root.properties : {});
  if (!properties.some(([, schema]) => typeof schema === "boolean")) return root;
  const spelled = properties.map(([name, schema]) => [
    name,
    schema === true ? {} : schema === false ? { not: {} } : schema,
  ]);
  return set(root, "properties", Object.fromEntries(spelled));
});
