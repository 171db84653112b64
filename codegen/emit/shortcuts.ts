/** Fits the rows of schema/shortcuts.ts to a model. A row that does not fit gives nothing, so the output compiles. */
import { BY_NAME, ENTRY_STEPS, SHORTCUTS, type Shortcut, type Template } from "../../schema/shortcuts.js";
import {
  isObjectSchema,
  type Literal,
  literalsOf,
  type Model,
  notice,
  pointerTo,
  refTo,
  resolve,
  type Schema,
  typeName,
  variantsOf,
} from "../model.js";
import { isOfType } from "../validators/json-types.js";
import { type Constructor, planBuilder, rowOf } from "./builder-plan.js";
import type { Comments } from "./comments.js";
import { list, property, quote } from "./print.js";

const NOW = "$now";

/** A template as an expression, with the member that each of its parameters fills. */
interface Fitted {
  source: string;
  fills: { parameter: string; definition: string; key: string }[];
}

const joined = (open: "{" | "[", parts: (Fitted | undefined)[]): Fitted | undefined =>
  parts.every((part) => part !== undefined)
    ? {
        source: list(
          open,
          parts.map(({ source }) => source),
        ),
        fills: parts.flatMap(({ fills }) => fills),
      }
    : undefined;

const admits = (schema: Schema, value: Literal): boolean =>
  literalsOf(schema)?.includes(value) ?? [schema.type ?? []].flat().some((type) => isOfType(value, type));

/** Writes templates as expressions of a schema's type. Each method gives undefined where the schema refuses one. */
class Fitter {
  constructor(
    readonly model: Model,
    readonly parameters: Shortcut["parameters"],
  ) {}

  fit(template: Template, schema: Schema): Fitted | undefined {
    return variantsOf(this.model, schema)
      .map(({ name, schema }) => {
        if (Array.isArray(template)) return schema.items && this.#array(template, schema.items);
        if (typeof template === "object" && template !== null) return name ? this.#object(template, name) : undefined;
        return admits(schema, template) ? { source: template === NOW ? "now" : quote(template), fills: [] } : undefined;
      })
      .find((fitted) => fitted !== undefined);
  }

  #array(templates: Template[], items: Schema): Fitted | undefined {
    return joined(
      "[",
      templates.map((template) => this.fit(template, items)),
    );
  }

  #object(template: Record<string, Template>, definition: string): Fitted | undefined {
    const schema = rowOf(this.model.definitions, definition);
    if (!schema?.properties) return undefined;
    const { args, filled } = planBuilder(this.model, definition, schema);
    if (!args.every((key) => key in template)) return undefined;
    const constants = filled
      .filter(([key]) => !(key in template))
      .map(([key, value]) => ({ source: property(key, quote(value)), fills: [] }));
    const members = Object.entries(template).map(([key, value]) => this.#member(value, definition, schema, key));
    return joined("{", [...constants, ...members]);
  }

  #member(template: Template, definition: string, owner: Schema, key: string): Fitted | undefined {
    const schema = owner.properties?.[key];
    if (!schema) return undefined;
    const entry = (value: string) => property(key, value);
    const parameter = Object.keys(this.parameters).find((name) => template === `$${name}`);
    if (!parameter) {
      const fitted = this.fit(template, schema);
      return fitted && { ...fitted, source: entry(fitted.source) };
    }

    const { optional, ifString, default: fallback } = this.parameters[parameter] ?? {};
    const fills = [{ parameter, definition, key }];
    if (fallback !== undefined && !this.fit(fallback, schema)) return undefined;
    if (optional) {
      const source = `...(${parameter} !== undefined && { ${entry(parameter)} })`;
      return owner.required?.includes(key) ? undefined : { source, fills };
    }
    if (ifString === undefined) return { source: entry(parameter), fills };
    const fitted = new Fitter(this.model, { [parameter]: {} }).fit(ifString, schema);
    return fitted && { source: entry(`typeof ${parameter} === "string" ? ${fitted.source} : ${parameter}`), fills };
  }
}

function fromRow(model: Model, comments: Comments, name: string, row: Shortcut): Constructor | undefined {
  const fitter = new Fitter(model, row.parameters);
  const fitted = row.forms.map((form) => fitter.fit(form, refTo(name))).find((each) => each !== undefined);
  if (!fitted) return undefined;
  const parameters = Object.entries(row.parameters).flatMap(
    ([parameter, { optional, ifString, default: fallback }]) => {
      const member = fitted.fills.find((each) => each.parameter === parameter);
      if (!member) return [];
      const type = `${ifString === undefined ? "" : "string | "}${typeName(member.definition)}[${quote(member.key)}]`;
      const initialiser = fallback === undefined ? "" : ` = ${quote(fallback)}`;
      const declaration = `${parameter}${optional ? "?" : ""}: ${type}${initialiser}`;
      return [{ name: parameter, declaration, summary: comments.summary(member.definition, member.key) }];
    },
  );
  const prelude = quote(row.forms).includes(NOW) ? "const now = new Date().toISOString();" : undefined;
  return { summary: row.summary, parameters, prelude, value: fitted.source };
}

function byName(model: Model, name: string, { properties = {}, required = [] }: Schema): Constructor | undefined {
  const row = rowOf(BY_NAME, name);
  if (!row || required.length > 0) return undefined;
  const mayBeEmpty = (member: Schema) => isObjectSchema(member) && !member.required?.length;
  const names = Object.entries(properties)
    .filter(([key, member]) => !row.except.includes(key) && mayBeEmpty(resolve(model, member)))
    .map(([key]) => quote(key));
  if (names.length === 0) return undefined;
  return {
    summary: "Declares each of the named features, with no settings.",
    parameters: [
      { name: "names", declaration: `...names: (${names.join(" | ")})[]`, summary: "The features to offer." },
    ],
    value: "Object.fromEntries(names.map((name) => [name, {}]))",
  };
}

/** The constructors that the object definition `name` has beside `new`. */
export function shortcutsOf(model: Model, comments: Comments, name: string, schema: Schema): Map<string, Constructor> {
  const constructors = new Map<string, Constructor>();
  for (const [label, row] of Object.entries(rowOf(SHORTCUTS, name) ?? {})) {
    const fitted = fromRow(model, comments, name, row);
    if (fitted) constructors.set(label, fitted);
    else if (!model.draft) {
      notice(model, pointerTo(model, name), `${name}.${label} is left out. Give it a form in schema/shortcuts.ts.`);
    }
  }
  const named = byName(model, name, schema);
  if (named) constructors.set("of", named);
  return constructors;
}

/** The methods that add one entry to a map, each through `setter`, the step among `steps` that sets the whole map. */
export function entryStepsOf(model: Model, name: string, schema: Schema, steps: Map<string, string>) {
  return Object.entries(rowOf(ENTRY_STEPS, name) ?? {}).flatMap(([method, { member, summary }]) => {
    const [setter] = [...steps].find(([, key]) => key === member) ?? [];
    const isMap = resolve(model, schema.properties?.[member] ?? {}).additionalProperties;
    return setter && isMap && !steps.has(method) ? [{ method, member, summary, setter }] : [];
  });
}
