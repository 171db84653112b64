/** Decides what each builder takes, fills in and offers, and what each union's constructors are called. */
import { ts } from "ts-morph";
import { ARGUMENT_ORDER, DEFAULTS, ENVELOPE_ORDER, VALUE_ORDER } from "../../schema/builders.js";
import {
  declaredMembersOf,
  type Literal,
  literalsOf,
  type Model,
  membersOf,
  notice,
  pointerTo,
  refTo,
  type Schema,
  SchemaError,
  variantsOf,
} from "../model.js";
import { capitalise, untaken } from "../naming.js";

interface BuilderPlan {
  /** The members that `new` takes, in order. */
  args: string[];
  /** The constants and defaults that `new` fills in. */
  filled: [key: string, value: unknown][];
  /** The member that each `with*` method sets, by method name. */
  steps: Map<string, string>;
}

/** A function that makes a value: `new`, or a shortcut. */
export interface Constructor {
  summary: string | undefined;
  parameters: { name: string; declaration: string; summary: string | undefined }[];
  /** A statement that `value` depends on. */
  prelude?: string;
  /** The expression of the plain object. */
  value: string;
}

/** A table's row for a name from a schema, which may be one such as `constructor` that every object inherits. */
export const rowOf = <Row>(table: Record<string, Row>, name: string): Row | undefined =>
  Object.hasOwn(table, name) ? table[name] : undefined;

/** `resource_link` gives `resourceLink`, and `JSONRPCRequest` gives `jsonrpcRequest`. */
export function camelCase(text: string): string {
  const [first = "", ...rest] = text.match(/(?:(?!_)\p{ID_Continue})+/gu) ?? [];
  return first.replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (capitals) => capitals.toLowerCase()) + rest.map(capitalise).join("");
}

/** A member's name as a word, without `_`, `$` or a namespace such as `io.modelcontextprotocol/`. */
export const memberWord = (key: string): string => camelCase(key.slice(key.lastIndexOf("/") + 1));

const scanner = ts.createScanner(ts.ScriptTarget.Latest, true);

/** A member's name as that of a variable, which is no reserved word and none of `taken`. */
export function identifierFor(key: string, taken: string[] = []): string {
  const word = memberWord(key);
  scanner.setText(word);
  const token = scanner.scan();
  const reserved = token >= ts.SyntaxKind.FirstReservedWord && token <= ts.SyntaxKind.LastFutureReservedWord;
  const usable = /^\p{ID_Start}/u.test(word) && !reserved && !["arguments", "eval", "await"].includes(word);
  return untaken(usable ? word : `the${capitalise(word)}`, (name) => taken.includes(name));
}

/** A renamed member keeps its place among the arguments. */
const firstNameOf = (model: Model, name: string, key: string): string =>
  declaredMembersOf(model, name).find((member) => member.name === key)?.firstName ?? key;

/** The arguments that the builder had in the revision before, by their first names. */
function earlierArguments({ previous }: Model, name: string): string[] {
  const schema = previous?.definitions[name];
  return schema ? planBuilder(previous, name, schema).args.map((key) => firstNameOf(previous, name, key)) : [];
}

/** Declared arguments come first, then those of the revision before, so that a new one never moves another. */
function inOrder(model: Model, name: string, schema: Schema, args: string[]): string[] {
  const envelope = schema.properties?.jsonrpc ? ENVELOPE_ORDER : undefined;
  const row = rowOf(ARGUMENT_ORDER, name) ?? envelope;
  const declared = (row ?? []).map((key) => key.replace(/\?$/, ""));
  const known = [...declared, ...earlierArguments(model, name)];
  const rank = (key: string) => {
    const position = known.findIndex((each) => each === key || each === firstNameOf(model, name, key));
    // Among new arguments `_meta` is last, as it is in the declared rows.
    return position >= 0 ? position : known.length + Number(key === "_meta");
  };
  const ordered = args.toSorted((a, b) => rank(a) - rank(b));
  if (args.length > 1 && args.some((key) => rank(key) >= known.length)) {
    const remedy = `${row ? "Update" : "Add"} the row "${name}" of ARGUMENT_ORDER in schema/builders.ts to change it.`;
    notice(model, `${pointerTo(model, name)}/required`, `the order new(${ordered.join(", ")}) is assumed. ${remedy}`);
  }
  return ordered;
}

/** `schema` is the definition `name`, or one of its inline variants. */
export function planBuilder(model: Model, name: string, schema: Schema): BuilderPlan {
  const members = membersOf(schema);
  const required = schema.required ?? [];
  const requiredAs = new Map(required.map((key) => [firstNameOf(model, name, key), key]));
  const filled = new Map<string, unknown>();
  for (const group of DEFAULTS.filter((each) => Object.keys(each).every((key) => requiredAs.has(key)))) {
    for (const [key, value] of Object.entries(group)) filled.set(requiredAs.get(key) ?? key, value);
  }
  for (const member of declaredMembersOf(model, name)) if ("default" in member) filled.set(member.name, member.default);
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

/** The values of a definition that lists all of them, in the declared order and then in the schema's. */
export function valuesOf(model: Model, name: string): Literal[] | undefined {
  const lists = variantsOf(model, refTo(name)).map(({ schema }) => literalsOf(schema));
  if (!lists.every((each) => each !== undefined)) return undefined;
  const values = lists.flat();
  const declared = (rowOf(VALUE_ORDER, name) ?? []).filter((value) => values.includes(value));
  return [...new Set([...declared, ...values])];
}
