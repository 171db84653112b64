// The generator copies this module into generated/, beside check-support.ts, which is all that it may import.

import type { Check } from "./check-support.js";

type Json = Record<string, unknown>;

type Verdict<Value> =
  | { readonly value: Value; readonly issues?: undefined }
  | { readonly issues: readonly { readonly message: string; readonly path: readonly (string | number)[] }[] };

/** A definition's name and JSON Schema. In that, each `$ref` holds the `DefinitionSchema` that it refers to. */
interface Source {
  readonly name: string;
  readonly json: () => Json;
}

/** A definition as a Standard Schema and a Standard JSON Schema (standardschema.dev). */
export interface DefinitionSchema<Value> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: "mcpwright";
    /** Gives the value itself, or its first issue. */
    readonly validate: (value: unknown) => Verdict<Value>;
    /** Writes a self-contained JSON Schema, for the target `draft-2020-12` or `draft-07`. */
    readonly jsonSchema: Record<"input" | "output", (options: { readonly target: string }) => Json>;
    /** For inference only. */
    readonly types?: { readonly input: Value; readonly output: Value };
  };
  /** For generated code only. */
  readonly "~source": Source;
}

/** The steps of a JSON Pointer into `value`, with a number for each index of an array. */
function stepsOf(pointer: string, value: unknown): (string | number)[] {
  const steps: (string | number)[] = [];
  let parent = value;
  for (const token of pointer.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    steps.push(Array.isArray(parent) ? Number(key) : key);
    parent = Object(parent)[key];
  }
  return steps;
}

/** Where each target keeps definitions. The two agree on every other keyword that is written here. */
const CONTAINERS: Record<string, string> = { "draft-2020-12": "$defs", "draft-07": "definitions" };

function toJsonSchema(root: Source, target: string): Json {
  const container = CONTAINERS[target];
  if (!container) throw new RangeError(`The target must be "draft-2020-12" or "draft-07", not "${target}"`);
  const definitions: Json = {};
  const references = new Map([[root, "#"]]);

  function referenceTo(source: Source): string {
    const known = references.get(source);
    if (known) return known;
    // An extension may give a name of the core to a definition of its own.
    let { name } = source;
    while (name in definitions) name += "_";
    references.set(source, `#/${container}/${name}`);
    definitions[name] = true;
    definitions[name] = written(source);
    return `#/${container}/${name}`;
  }

  function written({ json }: Source): Json {
    const replacer = (key: string, value: Partial<DefinitionSchema<unknown>>) =>
      key === "$ref" && value["~source"] ? referenceTo(value["~source"]) : value;
    return JSON.parse(JSON.stringify(json(), replacer));
  }

  const schema = written(root);
  return references.size > 1 ? { ...schema, [container]: definitions } : schema;
}

export function standardSchema<Value>(name: string, check: Check, json: () => Json): DefinitionSchema<Value> {
  const source = { name, json };
  const convert = ({ target }: { target: string }) => toJsonSchema(source, target);
  function validate(value: unknown): Verdict<Value> {
    const issue = check(value);
    if (!issue) return { value: value as Value };
    return { issues: [{ message: issue.message, path: stepsOf(issue.path, value) }] };
  }
  return {
    "~standard": { version: 1, vendor: "mcpwright", validate, jsonSchema: { input: convert, output: convert } },
    "~source": source,
  };
}
