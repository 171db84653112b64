/** Decides what each builder takes, fills in and offers, and what each union's constructors are called. */
import { ARGUMENT_ORDER, DEFAULTS, ENVELOPE_ORDER } from "../../schema/builders.js";
import { demandRow, type Model, membersOf, pointerTo, type Schema, SchemaError } from "../model.js";

interface BuilderPlan {
  /** The members that `new` takes, in order. */
  args: string[];
  /** The constants and defaults that `new` fills in. */
  filled: [key: string, value: unknown][];
  /** The member that each `with*` method sets, by method name. */
  steps: Map<string, string>;
}

/** `resource_link` gives `resourceLink`, and `JSONRPCRequest` gives `jsonrpcRequest`. */
export function camelCase(text: string): string {
  const [first = "", ...rest] = text.match(/[A-Za-z0-9]+/g) ?? [];
  return first.replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (capitals) => capitals.toLowerCase()) + rest.map(capitalise).join("");
}

export const capitalise = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** A member's name as a word, without `_`, `$` or a namespace such as `io.modelcontextprotocol/`. */
export const memberWord = (key: string): string => camelCase(key.slice(key.lastIndexOf("/") + 1));

function inOrder(model: Model, name: string, schema: Schema, args: string[]): string[] {
  const envelope = schema.properties?.jsonrpc ? ENVELOPE_ORDER : undefined;
  const row = Object.hasOwn(ARGUMENT_ORDER, name) ? ARGUMENT_ORDER[name] : envelope;
  const listed = (row ?? []).map((key) => key.replace(/\?$/, "")).filter((key) => args.includes(key));
  const unlisted = args.filter((key) => !listed.includes(key));
  const lost = (row ?? []).filter((key) => !key.endsWith("?") && !args.includes(key));
  if (row ? unlisted.length + lost.length > 0 : args.length > 1) {
    const problem = row ? `disagrees with the declared order (${row.join(", ")})` : "has no declared order";
    const remedy = `${row ? "Update" : "Add"} the row "${name}" of ARGUMENT_ORDER in schema/builders.ts.`;
    demandRow(model, `${pointerTo(model, name)}/required`, `new(${args.join(", ")}) ${problem}. ${remedy}`);
  }
  // In a draft the known arguments keep their order, and new ones follow, with `_meta` last as it is elsewhere.
  return [...listed, ...unlisted.toSorted((a, b) => Number(a === "_meta") - Number(b === "_meta"))];
}

/** `schema` is the definition `name`, or one of its inline variants. */
export function planBuilder(model: Model, name: string, schema: Schema): BuilderPlan {
  const members = membersOf(schema);
  const required = schema.required ?? [];
  const defaults = DEFAULTS.filter((group) => Object.keys(group).every((key) => required.includes(key)));
  const filled = new Map<string, unknown>(defaults.flatMap((group) => Object.entries(group)));
  for (const [key, member] of Object.entries(members)) if (member.const !== undefined) filled.set(key, member.const);

  const args = required.filter((key) => !filled.has(key));
  const steps = new Map<string, string>();
  for (const [key, member] of Object.entries(members)) {
    if (args.includes(key) || (required.includes(key) && member.const !== undefined)) continue;
    const method = `with${capitalise(memberWord(key))}`;
    if (steps.has(method)) {
      const problem = `"${steps.get(method)}" and "${key}" would both be set by ${method}()`;
      throw new SchemaError(model.file, `${pointerTo(model, name)}/properties`, problem);
    }
    steps.set(method, key);
  }
  return { args: inOrder(model, name, schema, args), filled: [...filled], steps };
}

/** The member whose constant tells all the variants apart, if there is one. */
export function tagOf(variants: Schema[]): string | undefined {
  return Object.keys(variants[0]?.properties ?? {}).find((key) => {
    const values = variants.map((variant) => variant.properties?.[key]?.const);
    if (!values.every((value) => typeof value === "string") || key === "jsonrpc") return false;
    return new Set(values.map(camelCase)).size === values.length;
  });
}
