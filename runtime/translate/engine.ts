/** Turns the generated shapes into copy-on-write functions, one per definition, when each is first needed. */
import type { Shapes } from "../../generated/revisions.js";
import { type Entry, ORDER, SHAPES, type Shape, type ShapeTable } from "../../generated/translation/shapes.js";
import { isObject, type Json, omit, put, set } from "../util/json.js";
import type { Conversion, Key } from "./conversion.js";

/** Gives the value itself when nothing has to change, and when it has the wrong shape. */
export type Step = (value: unknown, conversion: Conversion) => unknown;

/** Works on the object that holds the member `key`, or on the value of a union, where `key` names the variant. */
export interface Edit {
  (object: Json, conversion: Conversion, key: string): Json;
  /** Has it run even when the member is absent, or the value is of another variant. */
  always?: true;
}

export const always = (edit: Edit): Edit => Object.assign(edit, { always: true as const });

/** What one kind of walk does at each place. */
export interface Policy {
  /** Members have the names of this revision. */
  from: Shapes;
  /** Members that this revision lacks are not visited. */
  to: Shapes;
  /** What to run, in order, before a member's own value is visited. */
  before(shape: Shape, optional: boolean): Edit[];
  after(shape: Shape): Edit[];
  /** What to run on a union's value before it is visited. */
  union(variant: Shape): Edit[];
  /** What replaces the visit of a variant, if anything. */
  variant(shape: Shape, name: string): Step | undefined;
  /** Whether null values leave maps. */
  dropsNulls?: true;
}

export const has = (shape: Shape, revision: Shapes | undefined): boolean =>
  revision !== undefined && ((shape.in ?? -1) & (1 << ORDER.indexOf(revision))) !== 0;

/** Undefined for a member that has one name in all revisions. */
export const nameIn = (member: Shape, revision: Shapes): string | undefined => member.names?.[ORDER.indexOf(revision)];

export const expand = (entry: Entry): Shape =>
  typeof entry === "number" ? { in: entry } : typeof entry === "string" ? { is: entry } : entry;

export function shapeOf(type: string, table = SHAPES): Shape | undefined {
  const make = Object.hasOwn(table, type) ? table[type] : undefined;
  return make && expand(make());
}

const entriesOf = (table: Record<string, Entry> = {}) =>
  Object.entries(table).map(([key, entry]) => [key, expand(entry)] as const);

function visit(step: Step, value: unknown, key: Key, conversion: Conversion): unknown {
  conversion.path.push(key);
  const result = step(value, conversion);
  conversion.path.pop();
  return result;
}

const itemsStep =
  (step: Step): Step =>
  (items, conversion) => {
    if (!Array.isArray(items)) return items;
    let result = items;
    for (let index = 0; index < items.length; index++) {
      const item = visit(step, items[index], index, conversion);
      if (item === items[index]) continue;
      if (result === items) result = items.slice();
      result[index] = item;
    }
    return result;
  };

const valuesStep =
  (step: Step): Step =>
  (map, conversion) => {
    if (!isObject(map)) return map;
    let result = map;
    for (const key of Object.keys(map)) {
      const value = visit(step, map[key], key, conversion);
      if (value === map[key]) continue;
      if (result === map) result = omit(map);
      if (value === undefined) delete result[key];
      else put(result, key, value);
    }
    return result;
  };

const descent =
  (step: Step): Edit =>
  (object, conversion, key) => {
    const before = object[key];
    if (before === undefined) return object;
    const after = visit(step, before, key, conversion);
    if (after === before) return object;
    // A `_meta` that held only what had to go is not worth sending.
    return set(object, key, key === "_meta" && isObject(after) && Object.keys(after).length === 0 ? undefined : after);
  };

/** Whether the value of a union passes a variant's test. */
export function matcher(name: string, { when }: Shape): (value: unknown) => boolean {
  if (name === "[]") return Array.isArray;
  if (!when) return isObject;
  const [member, ...tags] = when;
  const names = [member].flat();
  const passes = (value: unknown) => (tags.length > 0 ? tags.includes(value) : value != null);
  return (value) => isObject(value) && names.some((key) => passes(value[key]));
}

/** Gives the step for a definition: undefined if its values never change under the policy. */
export function compiler(policy: Policy, table: ShapeTable): (type: string) => Step | undefined {
  const steps = new Map<string, Step | undefined>();

  function named(type: string): Step | undefined {
    if (steps.has(type)) return steps.get(type);
    // A recursive definition meets itself while it is being compiled.
    let step: Step | undefined;
    steps.set(type, (value, conversion) => (step ? step(value, conversion) : value));
    step = compile(shapeOf(type, table) ?? {});
    steps.set(type, step);
    return step;
  }

  function compile(shape: Shape): Step | undefined {
    if (shape.is) return named(shape.is);
    if (shape.variants) return union(shape);
    if (shape.members) return members(shape);
    const element = shape.items ?? shape.values;
    const step = element === undefined ? undefined : compile(expand(element));
    if (shape.values !== undefined && policy.dropsNulls) {
      return valuesStep((value, conversion) => (value === null ? undefined : step ? step(value, conversion) : value));
    }
    return step && (shape.items ? itemsStep : valuesStep)(step);
  }

  function members(shape: Shape): Step | undefined {
    const work = entriesOf(shape.members).flatMap(([name, member]) => {
      const key = nameIn(member, policy.from) ?? name.replace(/\?$/, "");
      const step = has(member, policy.to) && compile(member);
      const edits = [
        ...policy.before(member, name.endsWith("?")),
        ...(step ? [descent(step)] : []),
        ...policy.after(member),
      ];
      return edits.length > 0 ? [{ key, edits, ifAbsent: edits.some((edit) => edit.always) }] : [];
    });
    if (work.length === 0) return undefined;
    return (value, conversion) => {
      if (!isObject(value)) return value;
      let object = value;
      for (const { key, edits, ifAbsent } of work) {
        if (ifAbsent || object[key] !== undefined) for (const edit of edits) object = edit(object, conversion, key);
      }
      return object;
    };
  }

  function union(shape: Shape): Step | undefined {
    const variants = entriesOf(shape.variants).map(([name, variant]) => ({
      name,
      matches: matcher(name, variant),
      edits: policy.union(variant),
      step: policy.variant(variant, name) ?? compile(variant),
    }));
    const edited = variants.filter(({ edits }) => edits.length > 0);
    if (edited.length === 0 && !variants.some(({ step }) => step)) return undefined;
    return (input, conversion) => {
      if (typeof input !== "object" || input === null) return input;
      let value = input as Json;
      for (const { name, matches, edits } of edited) {
        for (const edit of edits) if (edit.always || matches(value)) value = edit(value, conversion, name);
      }
      const step = variants.find(({ matches }) => matches(value))?.step;
      if (!step) return value;
      // Paths point into the input, where an unwrapped block was the first item.
      const unwrapped = Array.isArray(input) && !Array.isArray(value);
      return unwrapped ? visit(step, value, 0, conversion) : step(value, conversion);
    };
  }

  return named;
}
