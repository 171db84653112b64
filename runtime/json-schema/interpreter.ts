/**
 * Evaluates a JSON Schema and pays `spend` for all work that the schema or the value can multiply.
 * ajv cannot be stopped midway, and would turn a stranger's text into code.
 */
import type { Issue } from "../../generated/check-support.js";
import { isObject } from "../util/json.js";
import { toPointer } from "../util/pointer.js";
import { clip } from "../util/text.js";
import { assertionFor, keysOf } from "./assertions.js";
import { type Dialect, keywordsIn, malformation } from "./keywords.js";
import type { Spend } from "./linear-pattern.js";
import { indexReferences } from "./references.js";
import type { JsonSchema } from "./types.js";

type Key = string | number;
type Members = Record<Key, unknown>;
/** The members that have been evaluated, kept only under an `unevaluated*` keyword. */
type Seen = Set<Key> | undefined;
type Rule<T = unknown> = (value: T, seen: Seen) => boolean;
/** A compiled schema. `tracks` says that it has an `unevaluated*` keyword. */
type Node = { rules: Rule[]; tracks: boolean };

/** Gives a function that finds the first fault of a value. */
export function interpret(
  root: JsonSchema,
  dialect: Dialect,
  spend: Spend,
  compilePattern: (source: string, spend: Spend) => (text: string) => boolean,
): (value: unknown) => Issue | undefined {
  const resolve = indexReferences(root, spend);
  const nodes = new Map<unknown, Node>();
  const patterns = new Map<string, (text: string) => boolean>();
  let [message, trail] = ["", [] as Key[]];

  function fail(text: string, key?: Key): false {
    message = text;
    trail = key === undefined ? [] : [key];
    return false;
  }

  function run({ rules, tracks }: Node, value: unknown, outer?: Seen): boolean {
    spend(1 + rules.length);
    const seen = tracks || outer ? new Set<Key>() : undefined;
    for (let index = 0; index < rules.length; index++) if (!(rules[index] as Rule)(value, seen)) return false;
    if (seen) spend(5 + 5 * seen.size);
    if (seen && outer) for (const key of seen) outer.add(key);
    return true;
  }

  function member(node: Node, value: object, key: Key, seen: Seen): boolean {
    if (seen) spend(5);
    seen?.add(key);
    if (run(node, (value as Members)[key])) return true;
    trail.push(key);
    return false;
  }

  function nodeOf(schema: unknown): Node {
    const node = nodes.get(schema) ?? { rules: [], tracks: false };
    nodes.set(schema, node);
    return node;
  }

  function patternOf(source: string): (text: string) => boolean {
    const pattern = patterns.get(source) ?? compilePattern(source, spend);
    patterns.set(source, pattern);
    return pattern;
  }

  const entries = (map: unknown) => Object.entries(map ?? {});
  const nodesOf = (list: unknown) => (list as unknown[]).map(nodeOf);
  const onObject =
    (rule: Rule<Members>): Rule =>
    (value, seen) =>
      !isObject(value) || rule(value, seen);
  const onArray =
    (rule: Rule<unknown[]>): Rule =>
    (value, seen) =>
      !Array.isArray(value) || rule(value, seen);
  function itemsFrom(start: number, node: Node): Rule {
    return onArray((value, seen) => {
      for (let index = start; index < value.length; index++) if (!member(node, value, index, seen)) return false;
      return true;
    });
  }

  function ruleFor(keyword: string, schema: JsonSchema): Rule | undefined {
    const held = schema[keyword];
    switch (keyword) {
      case "$ref":
      case "$dynamicRef":
      case "$recursiveRef": {
        const target = nodeOf(resolve(schema, keyword));
        let current: unknown = target;
        return (value, seen) => {
          if (value === current) throw new Error("a $ref leads back to itself");
          const outer = current;
          current = value;
          try {
            return run(target, value, seen);
          } finally {
            current = outer;
          }
        };
      }
      case "pattern": {
        const [test, text] = [patternOf(held as string), `must match pattern "${held}"`];
        return (value) => typeof value !== "string" || test(value) || fail(text);
      }
      case "allOf": {
        const all = nodesOf(held);
        return (value, seen) => all.every((node) => run(node, value, seen));
      }
      case "anyOf":
      case "oneOf": {
        const [all, isAny] = [nodesOf(held), keyword === "anyOf"];
        const text = `must match ${isAny ? "a" : "exactly one"} schema in ${keyword}`;
        return (value, seen) => {
          let count = 0;
          for (let index = 0; index < all.length && !(isAny && count > 0 && !seen); index++) {
            if (run(all[index] as Node, value, seen)) count++;
          }
          return (isAny ? count > 0 : count === 1) || fail(text);
        };
      }
      case "not": {
        const node = nodeOf(held);
        return (value) => !run(node, value) || fail('must not match the schema in "not"');
      }
      case "if": {
        const [test, yes, no] = [nodeOf(held), nodeOf(schema.then ?? true), nodeOf(schema.else ?? true)];
        return (value, seen) => run(run(test, value, seen) ? yes : no, value, seen);
      }
      case "dependencies":
      case "dependentRequired":
      case "dependentSchemas": {
        const all = entries(held).map(
          ([key, need]) => [key, nodeOf(Array.isArray(need) ? { required: need } : need)] as const,
        );
        return onObject((value, seen) => {
          spend(2 * all.length);
          return all.every(([key, node]) => !Object.hasOwn(value, key) || run(node, value, seen));
        });
      }
      case "properties": {
        const all = entries(held).map(([key, each]) => ({ key, node: nodeOf(each) }));
        return (value, seen) => {
          if (!isObject(value)) return true;
          spend(2 * all.length);
          for (const { key, node } of all)
            if (Object.hasOwn(value, key) && !member(node, value, key, seen)) return false;
          return true;
        };
      }
      case "patternProperties": {
        const all = entries(held).map(([source, each]) => [patternOf(source), nodeOf(each)] as const);
        return onObject((value, seen) =>
          keysOf(value, spend).every((key) =>
            all.every(([test, node]) => !test(key) || member(node, value, key, seen)),
          ),
        );
      }
      case "additionalProperties": {
        const [node, declared] = [nodeOf(held), new Set(Object.keys(schema.properties ?? {}))];
        const tests = Object.keys(schema.patternProperties ?? {}).map(patternOf);
        return onObject((value, seen) =>
          keysOf(value, spend).every(
            (key) => declared.has(key) || tests.some((test) => test(key)) || member(node, value, key, seen),
          ),
        );
      }
      case "propertyNames": {
        const node = nodeOf(held);
        return onObject((value) =>
          keysOf(value, spend).every((key) => run(node, key) || fail("is not an allowed name", key)),
        );
      }
      case "prefixItems":
      case "items": {
        if (!Array.isArray(held)) return itemsFrom((schema.prefixItems as unknown[])?.length ?? 0, nodeOf(held));
        const all = nodesOf(held);
        return onArray((value, seen) =>
          all.slice(0, value.length).every((node, index) => member(node, value, index, seen)),
        );
      }
      case "additionalItems":
        return Array.isArray(schema.items) ? itemsFrom(schema.items.length, nodeOf(held)) : undefined;
      case "contains": {
        const node = nodeOf(held);
        const { minContains: min = 1, maxContains: max = Infinity } = schema as Record<string, number>;
        const text = `must contain ${max < Infinity ? `${min} to ${max}` : `at least ${min}`} matching items`;
        return onArray((value, seen) => {
          const count = value.filter((item, index) => run(node, item) && (seen?.add(index) ?? true)).length;
          if (seen) spend(5 * count);
          return (count >= min && count <= max) || fail(text);
        });
      }
      case "unevaluatedProperties":
      case "unevaluatedItems": {
        const node = nodeOf(held);
        const rest = (value: object, key: Key, seen: Seen) => seen?.has(key) || member(node, value, key, seen);
        return keyword === "unevaluatedItems"
          ? onArray((value, seen) => value.every((_, index) => rest(value, index, seen)))
          : onObject((value, seen) => keysOf(value, spend).every((key) => rest(value, key, seen)));
      }
    }
    return assertionFor(keyword, schema, spend, fail);
  }

  const start = nodeOf(root);
  // The map grows while it is read, so long chains of references need no recursion.
  for (const [source, node] of nodes) {
    if (source === false) node.rules.push(() => fail("is not allowed"));
    if (!isObject(source)) continue;
    // References into data can make the same text a part of many nodes.
    spend(20 + JSON.stringify([source.const, source.enum]).length);
    const fault = malformation(source);
    if (fault) throw new Error(fault);
    const schema = keywordsIn(source, dialect);
    const [keywords, isLast] = [Object.keys(schema), (keyword: string) => keyword.startsWith("unevaluated")];
    node.tracks = keywords.some(isLast);
    for (const keyword of keywords.sort((a, b) => Number(isLast(a)) - Number(isLast(b)))) {
      const rule = ruleFor(keyword, keyword === "$ref" ? source : schema);
      if (rule) node.rules.push(rule);
    }
  }
  return (value) =>
    run(start, value) ? undefined : { path: toPointer(trail.reverse()), message: clip(message, 1000) };
}
