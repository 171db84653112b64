/** Quick ways to tell alternatives apart. */
import { quote } from "../../../runtime/util/text.js";
import { type Algebra, leavesNoRoom, memberOf, type Scalar, type Schema, type Shape } from "./shapes.js";
import { plural, series, shown } from "./words.js";

/** How deep to look for the member that tells two objects apart. */
const DEPTH = 3;

/** Whether two shapes are sure to share no value. */
export function areDisjoint(a: Shape, b: Shape, algebra: Algebra, depth = DEPTH): boolean {
  algebra.spend(2);
  if (a.type !== b.type || leavesNoRoom(a.min, b.max) || leavesNoRoom(b.min, a.max)) return true;
  if (a.values) return [...a.values].every((value) => !algebra.fits(value, b));
  if (b.values) return areDisjoint(b, a, algebra);
  if (depth === 0) return false;
  const present = a.type === "array" && a.min.at + b.min.at > 0 ? ["0"] : [...a.required, ...b.required];
  algebra.spend(present.length);
  return present.some((key) =>
    memberOf(a, key)().every((one) => memberOf(b, key)().every((other) => areDisjoint(one, other, algebra, depth - 1))),
  );
}

function onlyValueOf(schema: Schema): Scalar | undefined {
  const [first, second] = schema();
  return !second && first?.values?.size === 1 ? [...first.values][0] : undefined;
}

const knownTags = new WeakMap<Shape, Map<string, Scalar>>();

/** The members that have just one value, such as the `kind` of a tagged union. */
export function tagsOf(shape: Shape): Map<string, Scalar> {
  let tags = knownTags.get(shape);
  if (tags) return tags;
  tags = new Map();
  for (const [key, member] of shape.members) {
    const value = onlyValueOf(member);
    if (value !== undefined) tags.set(key, value);
  }
  knownTags.set(shape, tags);
  return tags;
}

/** The tag, if any, that has another value in `b`. */
export function differingTag(a: Shape, b: Shape): string | undefined {
  const theirs = tagsOf(b);
  for (const [key, value] of tagsOf(a)) if (theirs.has(key) && theirs.get(key) !== value) return key;
  return undefined;
}

/** Names an alternative so that a reader can tell it from the others, such as `objects whose "kind" is "circle"`. */
export function nameAmong(shape: Shape, others: Shape[]): string {
  if (shape.type !== "object" || shape.members.size === 0) return plural(shape);
  const tag = others.map((other) => differingTag(shape, other)).find((key) => key !== undefined);
  if (tag !== undefined) return `objects whose ${quote(tag)} is ${shown(tagsOf(shape).get(tag))}`;
  return `objects with ${series([...shape.members.keys()].map(quote), "and")}`;
}
