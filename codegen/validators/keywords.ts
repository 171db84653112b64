/** The dialect that ajv compiles: draft-07, plus keywords for references, unions and errata. */
import { _, type Code, type CodeKeywordDefinition, type KeywordCxt, Name } from "ajv";
import { getProperty } from "ajv/dist/compile/codegen/index.js";
import type { JsonType, Literal, Schema } from "../model.js";

export interface Lowered extends Omit<Schema, "$ref" | "anyOf" | "properties" | "additionalProperties" | "items"> {
  properties?: Record<string, Lowered>;
  additionalProperties?: Lowered | false;
  items?: Lowered;
  /** Calls another check. Unlike `$ref`, it can name a function of another module. */
  call?: { check: string; recursive: boolean; rejectsAbsent: boolean };
  /** A union whose variants differ in JSON type. A type with no route needs no further check. */
  byType?: { type: JsonType; check: string }[];
  /** A union told apart by one member. Unlike ajv's `discriminator`, the tag may be optional or no string. */
  byTag?: { tag: string; routes: { values: (Literal | undefined)[]; check: string }[] };
  /** Any other union. `members` are required by that branch and not by all. */
  byTrial?: { recursive: boolean; branches: { check: string; members: string[] }[] };
}

export const FORMATS: Record<string, { test: string; expected: string }> = {
  byte: { test: "isBase64", expected: "base64" },
  uri: { test: "isUri", expected: "an absolute URI" },
  "uri-template": { test: "isUriTemplate", expected: "a URI template" },
};

const member = (data: Name, key: string): Code => _`${data}${getProperty(key)}`;
const invoke = (check: string, data: Name): Code => _`${new Name(check)}(${data})`;
const join = (parts: Code[], glue: Code): Code => parts.reduce((all, part) => _`${all}${glue}${part}`);

function hasType(data: Name, type: JsonType): Code {
  if (type === "null") return _`${data} === null`;
  if (type === "array") return _`Array.isArray(${data})`;
  if (type === "object") return invoke("isObject", data);
  return _`typeof ${data} === ${type === "integer" ? "number" : type}`;
}

const keyword = <Key extends keyof Lowered>(
  name: Key,
  code: (context: KeywordCxt, value: NonNullable<Lowered[Key]>) => void,
  type?: "object",
): CodeKeywordDefinition => ({ keyword: name, type, code: (context) => code(context, context.schema) });

/** `byType`, `byTag` and `byTrial` return from the function, so they stand only at the root of a schema. */
export const KEYWORDS: CodeKeywordDefinition[] = [
  keyword("call", (context, { check, recursive }) => {
    const call = recursive ? _`nested(${new Name(check)}, ${context.data})` : invoke(check, context.data);
    context.fail(_`issue = ${call}`);
  }),

  keyword("byType", ({ gen, data }, routes) => {
    for (const { type, check } of routes) gen.if(hasType(data, type), () => gen.return(invoke(check, data)));
  }),

  keyword("byTag", (context, { tag, routes }) => {
    const { gen, data } = context;
    gen.code(_`const tag = ${member(data, tag)}`);
    for (const { values, check } of routes) {
      const tests = values.map((value) => (value === undefined ? _`tag === undefined` : _`tag === ${value}`));
      gen.if(join(tests, _` || `), () => gen.return(invoke(check, data)));
    }
    context.error();
  }),

  keyword("byTrial", ({ gen, data }, { recursive, branches }) => {
    // These lines pass a valid value without making an issue for each branch that it is not. An invalid one is then
    // checked twice, which would take exponential time in a recursive union. Long unions are not worth the bytes.
    const shortcuts = recursive || branches.length > 6 ? [] : branches;
    for (const { check, members } of shortcuts.toSorted((a, b) => b.members.length - a.members.length)) {
      const tests = [...members.map((key) => _`${member(data, key)} !== undefined`), _`!${invoke(check, data)}`];
      gen.if(join(tests, _` && `), () => gen.return(_`undefined`));
    }
    const rows = branches.map(({ check, members }) => [new Name(check), ...members.map((key) => _`${key}`)]);
    const lists = rows.map((row) => _`[${join(row, _`, `)}]`);
    gen.return(_`closest(${join([data, ...lists], _`, `)})`);
  }),

  keyword(
    "requiredAny",
    (context, keys) => {
      const tests = keys.map((key) => _`${member(context.data, key)} === undefined`);
      context.fail(join(tests, _` && `));
    },
    "object",
  ),

  {
    ...keyword(
      "forbidden",
      (context, keys) => {
        for (const key of keys) {
          context.setParams({ key });
          context.fail(_`${member(context.data, key)} !== undefined`);
        }
      },
      "object",
    ),
    error: { message: "", params: ({ params }) => _`{additionalProperty: ${params.key}}` },
  },
];
