/** The form in which schemas are compared: a list of alternatives, each of one JSON type. */
import { assertionFor } from "../../../runtime/json-schema/assertions.js";
import { compilePattern, type Spend } from "../../../runtime/json-schema/linear-pattern.js";
import { noop } from "../../../runtime/util/async.js";

export const TYPES = ["string", "number", "boolean", "null", "array", "object"] as const;
export type Type = (typeof TYPES)[number];
export type Scalar = string | number | boolean | null;

/** Members are read only when they are asked for, so a schema may hold itself. */
export type Schema = () => Shape[];

export interface Bound {
  at: number;
  exclusive: boolean;
}

/** A condition that is not reasoned about. It equals one with the same name and text, and equivalent parts. */
export interface Rule {
  /** For a message, such as `an "if"`. */
  name: string;
  text: string;
  parts: Schema[];
  /** It stands for a whole schema that could not be read, so not even its types are known. */
  isUnread?: boolean;
}

/** The values of one type that meet all of these conditions. */
export interface Shape {
  type: Type;
  /** All that it allows, if they are listed. They meet the bounds, steps and patterns. */
  values: Set<Scalar> | undefined;
  /** Of a number, or of the size of a string, array or object. */
  min: Bound;
  max: Bound;
  /** What a number is a multiple of. An integer has the step 1. */
  steps: number[];
  patterns: string[];
  formats: string[];
  /** Properties by name, or the first items by index. */
  members: Map<string, Schema>;
  /** Every other property or item. */
  rest: Schema;
  /** Whether `members` is meant as the list of an object's properties, which it is not in a free-form object. */
  listsProperties: boolean;
  required: Set<string>;
  propertyNames: Schema;
  uniqueItems: boolean;
  /** What `not`, or another branch of a `oneOf`, rules out. */
  excluded: Shape[];
  rules: Rule[];
}

export const ANYTHING: Schema = () => ALL;
export const NOTHING: Schema = () => [];

export const inclusive = (at: number): Bound => ({ at, exclusive: false });

const ALL = TYPES.map(
  (type): Shape => ({
    type,
    values: type === "null" ? new Set([null]) : type === "boolean" ? new Set([true, false]) : undefined,
    min: inclusive(type === "number" ? -Infinity : 0),
    max: inclusive(Infinity),
    steps: [],
    patterns: [],
    formats: [],
    members: new Map(),
    rest: ANYTHING,
    listsProperties: false,
    required: new Set(),
    propertyNames: ANYTHING,
    uniqueItems: false,
    excluded: [],
    rules: [],
  }),
);

/** The one shape that allows every value of a type. */
export const whole = (type: Type): Shape => ALL[TYPES.indexOf(type)] as Shape;
export const changed = (shape: Shape, changes: Partial<Shape>): Shape => ({ ...shape, ...changes });
export const ofType = (shapes: Shape[], type: Type): Shape[] => shapes.filter((shape) => shape.type === type);
export const memberOf = (shape: Shape, key: string): Schema => shape.members.get(key) ?? shape.rest;
export const allowsAll = (schema: Schema): boolean => ALL.every((shape) => schema().includes(shape));
export const allowsNone = (schema: Schema): boolean => schema().length === 0;

export const listing = (type: Type, values: Iterable<Scalar>): Shape =>
  changed(whole(type), { values: new Set(values) });

/** Whether the lower bound `a` rules out something that `b` allows. With `sign` -1 they are upper bounds. */
export const isTighter = (a: Bound, b: Bound, sign: 1 | -1): boolean =>
  a.at === b.at ? a.exclusive && !b.exclusive : sign * a.at > sign * b.at;
export const tighter = (a: Bound, b: Bound, sign: 1 | -1): Bound => (isTighter(a, b, sign) ? a : b);

export const leavesNoRoom = (min: Bound, max: Bound): boolean =>
  min.at === max.at ? min.exclusive || max.exclusive : min.at > max.at;

export const isMultiple = (value: number, multipleOf: number): boolean =>
  Boolean(assertionFor("multipleOf", { multipleOf }, noop, () => false)?.(value));

export const isInteger = ({ steps }: Shape): boolean => steps.some(Number.isInteger);

/** Whether `fits` tells all there is to know of a scalar. */
export const isPlain = ({ formats, excluded, rules }: Shape): boolean =>
  formats.length + excluded.length + rules.length === 0;

const joined = <T>(a: T[], b: T[]): T[] => (a.length === 0 ? b : b.length === 0 ? a : [...new Set([...a, ...b])]);

/** The set operations on shapes. All their work is paid for with `spend`. */
export class Algebra {
  readonly #patterns = new Map<string, (text: string) => boolean>();
  readonly #ids = new Map<Schema, number>();
  readonly #factors = new Map<Schema, Schema[]>();
  readonly #products = new Map<string, Schema>();

  constructor(readonly spend: Spend) {}

  /** Whether a scalar of the shape's type meets its list, bounds, steps and patterns. */
  fits(value: Scalar, { values, min, max, steps, patterns }: Shape): boolean {
    this.spend(1 + steps.length);
    if (values) return values.has(value);
    const text = String(value);
    this.spend(text.length >> 2);
    const size = inclusive(typeof value === "number" ? value : [...text].length);
    if (leavesNoRoom(min, size) || leavesNoRoom(size, max)) return false;
    return steps.every((step) => isMultiple(size.at, step)) && patterns.every((source) => this.#matches(source, text));
  }

  #matches(source: string, text: string): boolean {
    const test = this.#patterns.get(source) ?? compilePattern(source, this.spend);
    this.#patterns.set(source, test);
    return test(text);
  }

  /** The alternatives, with the listed values of each type gathered in one. */
  union(shapes: Shape[]): Shape[] {
    this.spend(shapes.length);
    if (shapes.length < 2) return shapes;
    return TYPES.flatMap((type) => {
      const own = [...new Set(ofType(shapes, type))];
      if (own.includes(whole(type))) return whole(type);
      const isList = (shape: Shape) => shape.values && isPlain(shape);
      const lists = own.filter(isList);
      if (lists.length < 2) return own;
      const values = lists.flatMap((shape) => [...(shape.values ?? [])]);
      this.spend(values.length);
      return [listing(type, values), ...own.filter((shape) => !isList(shape))];
    });
  }

  intersection(a: Shape[], b: Shape[]): Shape[] {
    if (a === ALL || b === ALL) return a === ALL ? b : a;
    this.spend(a.length * b.length);
    return a.flatMap((one) => ofType(b, one.type).flatMap((other) => this.#meet(one, other)));
  }

  difference(shapes: Shape[], others: Shape[]): Shape[] {
    return shapes.flatMap((shape) => {
      this.spend(others.length);
      const excluded = ofType(others, shape.type);
      if (excluded.includes(whole(shape.type))) return [];
      return excluded.length === 0 ? shape : this.tidy(changed(shape, { excluded: joined(shape.excluded, excluded) }));
    });
  }

  /** The shape in its simplest form, or none if it plainly allows nothing. */
  tidy(shape: Shape): Shape[] {
    const { type, values, formats, rules, excluded } = shape;
    let { min, max } = shape;
    this.spend(50 + excluded.length + rules.length + 5 * shape.members.size + shape.required.size);
    if (values) {
      const [unlisted, plain] = [changed(shape, { values: undefined }), excluded.filter(isPlain)];
      const kept = [...values].filter((each) => this.fits(each, unlisted) && !plain.some((x) => this.fits(each, x)));
      const open = excluded.filter((each) => !isPlain(each));
      return kept.length === 0 ? [] : [changed(listing(type, kept), { formats, rules, excluded: open })];
    }
    if (!isInteger(shape)) return leavesNoRoom(min, max) ? [] : [shape];
    min = inclusive(min.exclusive ? Math.floor(min.at) + 1 : Math.ceil(min.at));
    max = inclusive(max.exclusive ? Math.ceil(max.at) - 1 : Math.floor(max.at));
    return leavesNoRoom(min, max) ? [] : [changed(shape, { min, max })];
  }

  #meet(a: Shape, b: Shape): Shape[] {
    if (a === whole(a.type) || b === whole(a.type)) return [a === whole(a.type) ? b : a];
    const keys = joined([...a.members.keys()], [...b.members.keys()]);
    const [ours, theirs] = [a.values, b.values];
    this.spend(ours?.size ?? 0);
    return this.tidy({
      type: a.type,
      values: ours && theirs ? new Set([...ours].filter((value) => theirs.has(value))) : (ours ?? theirs),
      min: tighter(a.min, b.min, 1),
      max: tighter(a.max, b.max, -1),
      steps: joined(a.steps, b.steps),
      patterns: joined(a.patterns, b.patterns),
      formats: joined(a.formats, b.formats),
      members: new Map(keys.map((key) => [key, this.#both(memberOf(a, key), memberOf(b, key))])),
      rest: this.#both(a.rest, b.rest),
      listsProperties: a.listsProperties || b.listsProperties,
      required: new Set([...a.required, ...b.required]),
      propertyNames: this.#both(a.propertyNames, b.propertyNames),
      uniqueItems: a.uniqueItems || b.uniqueItems,
      excluded: joined(a.excluded, b.excluded),
      rules: joined(a.rules, b.rules),
    });
  }

  /** The same factors give the same schema, so that an intersection of recursive schemas comes back to itself. */
  #both(a: Schema, b: Schema): Schema {
    if (a === ANYTHING || b === ANYTHING) return a === ANYTHING ? b : a;
    const factors = joined(this.#factors.get(a) ?? [a], this.#factors.get(b) ?? [b]);
    this.spend(10 * factors.length);
    for (const factor of factors) if (!this.#ids.has(factor)) this.#ids.set(factor, this.#ids.size);
    const key = String(factors.map((factor) => this.#ids.get(factor)).sort());
    const product =
      this.#products.get(key) ?? lazy(() => factors.reduce((all, factor) => this.intersection(all, factor()), ALL));
    this.#products.set(key, product);
    this.#factors.set(product, factors);
    return product;
  }
}

export function lazy(read: () => Shape[]): Schema {
  let shapes: Shape[] | undefined;
  let isBegun = false;
  return () => {
    if (shapes) return shapes;
    if (isBegun) throw new Error("a $ref leads back to itself");
    isBegun = true;
    shapes = read();
    return shapes;
  };
}
