/** Plans one function per definition, and one for each inline schema that must give a verdict of its own. */
import { quote } from "../emit/print.js";
import { type Model, membersOf, NEVER, refName, resolve, type Schema } from "../model.js";
import { untaken } from "../naming.js";
import { assertionSteps } from "./assertions.js";
import {
  constantsOf,
  describeTypes,
  either,
  type Kind,
  kindOf,
  requireConstants,
  requireTypes,
  typesOf,
  typeTest,
} from "./json-types.js";
import { isRecursive } from "./recursion.js";
import { delegate, finish, loop, Place, reject, type Step, sentence, when } from "./steps.js";
import { collapse, possibleTypes, unionSteps } from "./unions.js";

export interface PlannedCheck {
  name: string;
  exported: boolean;
  steps: Step[];
}

export const checkName = (definition: string): string => `check${definition}`;

/** The message for a value that matches the schema of a `not`. */
function exclusionMessage(schema: Schema): string {
  const { $ref, type, required = [] } = schema;
  const keywords = Object.keys(schema).sort().join();
  if ($ref) return `must not be a valid ${refName($ref)}`;
  if (type && keywords === "type") return `must not be ${describeTypes([type].flat())}`;
  if (/^(const|enum)(,type)?$/.test(keywords)) return `must not be ${either((constantsOf(schema) ?? []).map(quote))}`;
  if (/^required(,type)?$/.test(keywords) && required.length > 0) {
    return `must not have ${required.map(quote).join(" together with ")}`;
  }
  return 'must not match the schema under "not"';
}

/** `label` is where a schema stands, such as `Tool_icons_item`. It names the function if the schema needs one. */
class Planner {
  readonly checks: PlannedCheck[] = [];
  /** The function for each schema, by the schema's JSON. */
  readonly #names = new Map<string, string>();
  readonly #taken: Set<string>;

  constructor(private readonly model: Model) {
    const definitions = Object.entries(model.definitions);
    this.#taken = new Set(Object.keys({ ...model.base?.definitions, ...model.definitions }).map(checkName));
    for (const [name, schema] of definitions.toReversed()) this.#names.set(JSON.stringify(schema), checkName(name));
    for (const [name, schema] of definitions) {
      this.checks.push({ name: checkName(name), exported: true, steps: this.#body(schema, name) });
    }
  }

  #functionFor(schema: Schema, label: string): string {
    const key = JSON.stringify(schema);
    const known = schema.$ref ? checkName(refName(schema.$ref)) : this.#names.get(key);
    if (known) return known;
    const name = untaken(checkName(label.replace(/\W+/g, "_")), (each) => this.#taken.has(each));
    this.#taken.add(name);
    this.#names.set(key, name);
    this.checks.push({ name, exported: false, steps: this.#body(schema, label) });
    return name;
  }

  #body(source: Schema, label: string): Step[] {
    const schema = collapse(this.model, source);
    if (schema.$ref) return finish(`${this.#functionFor(schema, label)}(${Place.root})`);
    if (possibleTypes(this.model, schema).length === 0) return finish('fault("", "is not allowed")');
    if (!schema.anyOf) return this.#plain(schema, Place.root, label);
    return unionSteps(this.model, schema, (variant, own) => this.#functionFor(variant, `${label}_${own}`));
  }

  /** A call of the check for `schema`, which counts the depth if it can lead back to itself. */
  #call(schema: Schema, at: Place, label: string): string {
    const check = this.#functionFor(schema, label);
    return at !== Place.root && isRecursive(this.model, schema) ? `nested(${check}, ${at})` : `${check}(${at})`;
  }

  /** The steps for a member or an item. */
  #part(source: Schema, at: Place, label: string): Step[] {
    if (Object.keys(source).length === 0) return [];
    if (possibleTypes(this.model, source).length === 0) return reject(at, `${at} !== undefined`, "is not allowed");
    const schema = collapse(this.model, source);
    const needsCall = schema.$ref || schema.anyOf || (schema.not && isRecursive(this.model, schema.not));
    return needsCall ? delegate(at, this.#call(schema, at, label)) : this.#plain(schema, at, label);
  }

  /** The steps for a schema that is no reference and no union, and that some value can pass. */
  #plain(schema: Schema, at: Place, label: string): Step[] {
    const { type, not, allOf = [] } = schema;
    const types = typesOf(schema);
    const constants = constantsOf(schema);
    const next = types.map(kindOf).flatMap((kind) => {
      const steps = [...assertionSteps(schema, kind, at), ...this.#contents(schema, kind, at, label)];
      return types.length > 1 ? when(typeTest(at, kind), steps) : steps;
    });
    for (const part of allOf) next.push(...delegate(at, this.#call(part, at, `${label}_also`)));
    if (not) {
      const check = this.#functionFor(not, `${label}_not`);
      next.push(...delegate(at, `excluding(${at}, ${check}, ${sentence(exclusionMessage(not))})`));
    }
    if (constants) return requireConstants(at, constants, next);
    return type ? requireTypes(at, types, next) : next;
  }

  #contents(schema: Schema, kind: Kind, at: Place, label: string): Step[] {
    if (kind === "object") return [...this.#members(schema, at, label), ...this.#otherMembers(schema, at, label)];
    const { items } = schema;
    if (kind !== "array" || !items) return [];
    const [index, item] = at.each("i");
    const head = `for (let ${index} = 0; ${index} < ${at}.length; ${index}++)`;
    return loop(
      head,
      item.read((value) => this.#part(items, value, `${label}_item`)),
    );
  }

  /** Whether the steps for `schema` begin with a test that says "is required" of an absent value. */
  #rejectsAbsent(source: Schema): boolean {
    const schema = resolve(this.model, source);
    return Boolean(schema.anyOf ?? schema.type ?? constantsOf(schema)) && possibleTypes(this.model, schema).length > 0;
  }

  #members(schema: Schema, at: Place, label: string): Step[] {
    const { required = [], requiredAny, forbidden = [] } = schema;
    // A wrong tag explains all other faults, so constants come first.
    const rank = ([key, member]: [string, Schema]) => (member.const !== undefined ? 0 : required.includes(key) ? 1 : 2);
    const members = Object.entries(membersOf(schema)).sort((a, b) => rank(a) - rank(b));
    const steps = members.flatMap(([key, member]) =>
      at.member(key).read((value) => {
        const own = this.#part(member, value, `${label}_${key}`);
        if (!required.includes(key)) return when(`${value} !== undefined`, own);
        return this.#rejectsAbsent(member) ? own : [...reject(value, `${value} === undefined`, "is required"), ...own];
      }),
    );
    if (requiredAny) {
      const fails = requiredAny.map((key) => `${at.member(key)} === undefined`).join(" && ");
      steps.push(...reject(at, fails, `must have ${either(requiredAny.map(quote))}`));
    }
    for (const key of forbidden) steps.push(...this.#part(NEVER, at.member(key), label));
    return steps;
  }

  #otherMembers(schema: Schema, at: Place, label: string): Step[] {
    const { properties = {}, additionalProperties = {}, propertyNames } = schema;
    const [key, member] = at.each("key");
    // JSON.stringify leaves out a member that is undefined, so it counts as absent.
    const own = member.read((value) =>
      when(`${value} !== undefined`, this.#part(additionalProperties || NEVER, value, `${label}_member`)),
    );
    const isOther = Object.keys(properties).map((name) => `${key} !== ${quote(name)}`);
    const others = isOther.length > 0 ? when(isOther.join(" && "), own) : own;
    const names = propertyNames && this.#functionFor(propertyNames, `${label}_name`);
    return [...(names ? delegate(at, `named(${at}, ${names})`) : []), ...loop(`for (const ${key} in ${at})`, others)];
  }
}

/** The functions of a model's checks.ts. Each private one comes before the definition that first needs it. */
export const planChecks = (model: Model): PlannedCheck[] => new Planner(model).checks;
