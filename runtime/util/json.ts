import { carryIntegers, parseOwn, stringify } from "./exact-integers.js";

/** A JSON object. */
export type Json = Record<string, unknown>;

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Plain assignment of `__proto__`, which parsed JSON may hold, would set the prototype. */
export function put(object: Json, key: string, value: unknown): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy without one member. Several times as fast as a rest pattern. */
export function omit(object: Json, omitted?: string): Json {
  const copy: Json = {};
  for (const key in object) if (key !== omitted) put(copy, key, object[key]);
  carryIntegers(object, copy);
  return copy;
}

/** `object` itself if the member already has that value, or else a copy. `undefined` removes the member. */
export function set(object: Json, key: string, value: unknown): Json {
  if (object[key] === value) return object;
  if (value === undefined) return omit(object, key);
  const copy = omit(object);
  put(copy, key, value);
  return copy;
}

/** `{ ...a, ...b }`. On Node 20 a spread that adds members gives each copy a new hidden class, which slows all that reads it. */
export function merge<A extends object, B extends object>(a: A, b: B): A & B;
export function merge(a: Json, b: Json): Json {
  const copy = omit(a);
  for (const key in b) put(copy, key, b[key]);
  carryIntegers(b, copy);
  return copy;
}

/** A copy of a value as a peer would read it. */
export const asJson = <T>(value: T): T => parseOwn(stringify(value));

/** A deep copy of parsed JSON, with each object's members in the order that `keysOf` gives. */
export function clone(value: unknown, keysOf: (object: object) => string[] = Object.keys): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => clone(item, keysOf));
  const copy: Json = {};
  for (const key of keysOf(value)) put(copy, key, clone((value as Json)[key], keysOf));
  return copy;
}

/** Whether two values of parsed JSON are equal, whatever the order of their members. */
export function equal(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  if (Array.isArray(a) || Array.isArray(b)) {
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => equal(item, b[at]));
  }
  const keys = Object.keys(a);
  const same = (key: string) => Object.hasOwn(b, key) && equal((a as Json)[key], (b as Json)[key]);
  return keys.length === Object.keys(b).length && keys.every(same);
}
