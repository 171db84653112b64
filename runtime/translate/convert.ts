/** Rewrites values from one revision for another: the generated shapes say where, and the rules say how. */
import {
  NEWEST,
  NEWEST_MODERN,
  OLDEST_MODERN,
  REVISIONS,
  type Revision,
  type Shapes,
} from "../../generated/revisions.js";
import { ORDER, SHAPES, type Shape, type ShapeTable } from "../../generated/translation/shapes.js";
import { clone, equal, omit, set } from "../util/json.js";
import { Conversion, type Loss, TranslationError } from "./conversion.js";
import { always, compiler, type Edit, has, nameIn, type Policy, type Step, shapeOf } from "./engine.js";
import { RULES } from "./rules.js";

/** Removes a member that the target lacks. Its default is no loss, since the way back restores it. */
const dropping =
  (shape: Shape): Edit =>
  (object, conversion, key) => {
    if (object[key] === undefined) return object;
    if (!equal(object[key], shape.default)) conversion.lose(key, "dropped", key);
    return omit(object, key);
  };

const filling = (shape: Shape): Edit =>
  always((object, _, key) => (object[key] === undefined ? set(object, key, clone(shape.default)) : object));

const renaming =
  (name: string): Edit =>
  (object, _, key) =>
    key === name || object[key] === undefined ? object : set(omit(object, key), name, object[key]);

/** One leg of the way to `destination`. What the destination has passes a revision that lacks it untouched. */
function policy(from: Shapes, to: Shapes, destination: Shapes): Policy {
  const [start, end] = [ORDER.indexOf(from), ORDER.indexOf(to)];
  const direction = start < end ? "up" : "down";
  const crossed = start < end ? ORDER.slice(start + 1, end + 1) : ORDER.slice(end + 1, start + 1).reverse();

  function rules(shape: Shape): Edit[] {
    // What the target lacks altogether needs no rewriting on the way, only the rule for its departure.
    const departs = (revision: Shapes) => has(shape, revision) !== has(shape, ORDER[ORDER.indexOf(revision) - 1]);
    return crossed
      .filter((revision) => has(shape, to) || departs(revision))
      .flatMap((revision) => shape.rules?.[revision] ?? [])
      .flatMap((name) => RULES[name][direction] ?? []);
  }

  return {
    from,
    to,
    before(shape) {
      if (!has(shape, to)) return has(shape, destination) ? [] : [...rules(shape), dropping(shape)];
      return has({ in: shape.defaultIn ?? 0 }, to) ? [...rules(shape), filling(shape)] : rules(shape);
    },
    after(shape) {
      const name = nameIn(shape, to);
      return name && name !== nameIn(shape, from) ? [renaming(name)] : [];
    },
    union: rules,
    variant: (shape, name) =>
      has(shape, to) || has(shape, destination) || !has(shape, from)
        ? undefined
        : (_, conversion) => conversion.refuse(name === "[]" ? "a list here" : name),
  };
}

/** Throws unless both revisions have the type, under this name or another. */
export function requireType(type: string, from: Shapes, to: Shapes, table: ShapeTable): void {
  const shape = shapeOf(type, table);
  const dates = REVISIONS.toReversed();
  for (const revision of [from, to]) {
    if (!ORDER.includes(revision)) throw new RangeError(`Unknown revision ${revision}: use one of ${dates.join(", ")}`);
    if (!shape) throw new RangeError(`No revision has a type named ${type}`);
    if (has(shape, revision)) continue;
    const holders = dates.filter((other) => has(shape, other)).join(", ");
    throw new TranslationError("", `${revision} has no ${type}, which exists in ${holders}`);
  }
}

/**
 * The compilers for each leg of the way. It stops at every modern revision, so that a rule finds the members under the
 * names of its own time, and what one rule makes is seen by the next.
 */
function legsOf(from: Shapes, to: Shapes, table: ShapeTable): ReturnType<typeof compiler>[] {
  const [start, end] = [ORDER.indexOf(from), ORDER.indexOf(to)];
  const between = start < end ? ORDER.slice(start + 1, end) : ORDER.slice(end + 1, start).reverse();
  const stops = between.filter((revision) => ORDER.indexOf(revision) >= ORDER.indexOf(OLDEST_MODERN));
  return [...stops, to].map((stop, at) => compiler(policy(stops[at - 1] ?? from, stop, to), table));
}

/** How the types go from one revision to another, as far as they have been needed. */
interface Plan {
  legs: ReturnType<typeof compiler>[];
  steps: Map<string, Step[]>;
}

const dateOf = (shapes: Shapes): Revision => (shapes === NEWEST ? NEWEST_MODERN : shapes);

/** Makes a `convert` for the definitions of a table. */
export function converter(table: ShapeTable) {
  const plans: Plan[] = [];

  function stepsFor(type: string, from: Shapes, to: Shapes): Step[] {
    const index = ORDER.indexOf(from) * ORDER.length + ORDER.indexOf(to);
    const known = plans[index]?.steps.get(type);
    if (known) return known;
    requireType(type, from, to, table);
    plans[index] ??= { legs: legsOf(from, to, table), steps: new Map() };
    const steps = plans[index].legs.flatMap((compile) => compile(type) ?? []);
    plans[index].steps.set(type, steps);
    return steps;
  }

  function convert<T>(type: string, value: T, from: Shapes, to: Shapes, losses?: Loss[]): T;
  function convert(type: string, value: unknown, from: Shapes, to: Shapes, losses?: Loss[]): unknown {
    if (from === to) return value;
    let result = value;
    for (const step of stepsFor(type, from, to))
      result = step(result, new Conversion(dateOf(from), dateOf(to), losses));
    return result;
  }
  return convert;
}

/**
 * Rewrites a value of the definition `type` for another revision, sharing whatever does not change. Nothing is
 * validated: a part with the wrong shape is left alone. The result keeps the static type of the input, since the
 * revisions are known only at run time.
 */
export const convert = /* @__PURE__ */ converter(SHAPES);
