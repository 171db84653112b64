import { isObject } from "./json.js";

/** Keywords that hold a schema or a list of schemas. */
const APPLICATORS =
  /^(?:(?:all|any|one)Of|not|if|then|else|items|prefixItems|contains|propertyNames|contentSchema|(?:additional|unevaluated)(?:Items|Properties))$/;
/** Keywords that hold schemas by name. */
const MAPS = /^(?:properties|patternProperties|\$defs|definitions|dependentSchemas|dependencies)$/;
const MAX_DEPTH = 1000;

export interface Subschema {
  schema: Record<string, unknown>;
  parent?: Subschema;
  /** The keyword that leads here from the parent, then the name or index under it, if any. */
  steps: string[];
  depth: number;
}

/** Every schema object in `root`, parents first. Data (`const`, `default`, unknown keywords) is not entered. */
export function* subschemas(root: unknown): Generator<Subschema> {
  const waiting: Subschema[] = isObject(root) ? [{ schema: root, steps: [], depth: 0 }] : [];
  for (let parent = waiting.pop(); parent; parent = waiting.pop()) {
    if (parent.depth > MAX_DEPTH) throw new Error(`the schema is nested more than ${MAX_DEPTH} levels deep`);
    yield parent;
    const depth = parent.depth + 1;
    for (const [keyword, held] of Object.entries(parent.schema).reverse()) {
      if (MAPS.test(keyword) ? isObject(held) : APPLICATORS.test(keyword) && Array.isArray(held)) {
        for (const [key, schema] of Object.entries(held ?? {}).reverse()) {
          if (isObject(schema)) waiting.push({ schema, parent, steps: [keyword, key], depth });
        }
      } else if (isObject(held) && APPLICATORS.test(keyword)) {
        waiting.push({ schema: held, parent, steps: [keyword], depth });
      }
    }
  }
}

/** The keys that lead from the root to a subschema. */
export const stepsTo = ({ parent, steps }: Subschema): string[] => (parent ? stepsTo(parent).concat(steps) : []);
