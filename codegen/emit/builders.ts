/** Emits builders.ts: `new` and `with*` for every object type, a constructor per variant of a union, `values` for an enum. */
import { StructureKind } from "ts-morph";
import { isObjectSchema, type Model, refTo, type Schema, typeName, variantsOf } from "../model.js";
import { type Constructor, camelCase, identifierFor, planBuilder, tagOf, valuesOf } from "./builder-plan.js";
import { type Comments, lines } from "./comments.js";
import { docComment, list, literal, object, print, propertyKey, quote, type Statement } from "./print.js";
import { entryStepsOf, shortcutsOf } from "./shortcuts.js";

const docs = (comment: string) => (comment ? [comment] : []);

const quoted = (entries: [string, unknown][]) => entries.map(([key, value]): [string, string] => [key, quote(value)]);

/** The function `id`, which gives a `type`, with that type's methods if it `hasSteps`. */
function declareConstructor(id: string, type: string, hasSteps: boolean, plan: Constructor): string {
  const { summary, parameters, prelude, value } = plan;
  const tags = parameters.map(({ name, summary }) => summary && `@param ${name} ${summary}`);
  const declarations = parameters.map(({ declaration }) => declaration);
  // A list on several lines ends in a comma, which may not follow a rest parameter.
  const signature = declarations.length === 1 ? `(${declarations[0]})` : list("(", declarations);
  const [returned, result] = hasSteps ? [`Built${type}`, `build${type}(${value})`] : [type, value];
  const body = lines(prelude, `return ${result};`).replace(/^/gm, "  ");
  return `${docComment(lines(summary, ...tags))}function ${id}${signature}: ${returned} {\n${body}\n}`;
}

/** Declares `Built<type>`, and the function `build<type>` that gives a plain value its methods. */
function declareSteps(model: Model, comments: Comments, name: string, schema: Schema, type: string): Statement[] {
  const { filled, steps } = planBuilder(model, name, schema);
  const methods = [...steps].map(([method, key]) => ({
    name: method,
    docs: docs(comments.member(name, key)),
    parameters: [{ name: identifierFor(key), type: `${type}[${quote(key)}]` }],
    returnType: `Built${type}`,
  }));
  const table = [...steps].map(([method, key]): [string, string] => [method, quote(key)]);
  for (const { method, member, summary, setter } of entryStepsOf(model, name, schema, steps)) {
    const entry = `NonNullable<${type}[${quote(member)}]>[string]`;
    const parameters = [
      { name: "key", type: "string" },
      { name: "value", type: entry },
    ];
    methods.push({ name: method, docs: [summary], parameters, returnType: `Built${type}` });
    const body = `return this.${setter}({ ...this[${quote(member)}], [key]: value });`;
    table.push([method, `function (key: string, value: ${entry}) {\n  ${body}\n}`]);
  }

  const settable = [...steps.values()];
  const defaults = filled.filter(([key]) => settable.includes(key) && schema.required?.includes(key));
  const tables = [table, ...(defaults.length > 0 ? [quoted(defaults)] : [])].map(object);
  return [
    `export type Built${type} = ${type} & StepsOf${type};`,
    `interface StepsOf${type} extends MethodsOf${type} {}`,
    `declare namespace StepsOf${type} { const plain: never; }`,
    { kind: StructureKind.Class, name: `MethodsOf${type}`, hasDeclareKeyword: true, methods },
    `const build${type} = /* @__PURE__ */ builder<${type}, Built${type}>(${tables.join(", ")});`,
  ];
}

/** Declares the function `new<type>`, and any `shortcuts`, for the object `schema` whose TypeScript type is `type`. */
function declareBuilder(
  model: Model,
  comments: Comments,
  name: string,
  schema: Schema,
  type: string,
  shortcuts: Map<string, Constructor>,
): Statement[] {
  const { args, filled, steps } = planBuilder(model, name, schema);
  const parameters: Constructor["parameters"] = [];
  const entries = quoted(filled);
  for (const key of args) {
    const taken = [`build${type}`, ...parameters.map((each) => each.name)];
    const id = identifierFor(key, taken);
    parameters.push({ name: id, declaration: `${id}: ${type}[${quote(key)}]`, summary: comments.summary(name, key) });
    entries.push([key, id]);
  }
  const hasSteps = steps.size > 0;
  const create = { summary: comments.summary(name), parameters, value: object(entries) };
  return [
    ...(hasSteps ? declareSteps(model, comments, name, schema, type) : []),
    declareConstructor(`new${type}`, type, hasSteps, create),
    ...[...shortcuts].map(([label, plan]) => declareConstructor(`new${type}_${label}`, type, hasSteps, plan)),
  ];
}

/** The statements for one definition, or none if it is no enum and nothing in it can be built. */
function declareDefinition(model: Model, comments: Comments, name: string): Statement[] {
  const type = typeName(name);
  const variants = variantsOf(model, refTo(name));
  const objects = variants.filter(
    ({ schema }) => isObjectSchema(schema) && (variants.length === 1 || schema.properties),
  );
  const tag = variants.length > 1 ? tagOf(objects.map(({ schema }) => schema)) : undefined;
  const statements: Statement[] = [];
  const constructors = new Map<string, string>();

  for (const { name: variant, schema } of objects) {
    const value = tag && schema.properties?.[tag]?.const;
    const label = variants.length === 1 ? "new" : camelCase(String(value ?? variant ?? ""));
    if (!label) continue;
    // Another definition's builder serves here too, unless it lives in the revision that this model extends.
    if (variant && variant !== name && Object.hasOwn(model.definitions, variant)) {
      constructors.set(label, `new${typeName(variant)}`);
    } else if (variants.length === 1 || tag) {
      const id = tag ? `${type}_${label}` : type;
      if (tag) statements.push(`type ${id} = Extract<${type}, { ${propertyKey(tag)}?: ${quote(value)} }>;`);
      const shortcuts = tag ? new Map<string, Constructor>() : shortcutsOf(model, comments, name, schema);
      statements.push(...declareBuilder(model, comments, variant ?? name, schema, id, shortcuts));
      constructors.set(label, `new${id}`);
      for (const each of shortcuts.keys()) constructors.set(each, `new${id}_${each}`);
    }
  }
  const values = valuesOf(model, name);
  if (!values && constructors.size === 0) return [];

  const companion = values
    ? list("{", [`${docComment("Every value of this type.")}values: ${literal(values)} as const`])
    : object([...constructors]);
  const comment = comments.definition(name);
  return [
    { kind: StructureKind.TypeAlias, isExported: true, name: type, type: `types.${type}`, docs: docs(comment) },
    // Editors show the type's comment for the value too, but strike a name out only if all its declarations say so.
    `${docComment(comment.match(/^@deprecated.*/m)?.[0] ?? "")}export const ${type} = ${companion};`,
    ...statements,
  ];
}

export function emitBuilders(model: Model, comments: Comments): string {
  return print([
    ['import { builder } from "../builder.js";', 'import type * as types from "./types.js";'],
    [
      "// A type that has a builder is declared again below, so that one name imports both.",
      "// Its methods are declared in a class, because spreading then drops them from the type as it does from the value.",
      "// They reach it through an interface merged with a namespace, because the compiler lets that, unlike a class,",
      "// satisfy an index signature such as that of Result.",
      'export type * from "./types.js";',
    ],
    ...Object.keys(model.definitions).map((name) => declareDefinition(model, comments, name)),
  ]);
}
