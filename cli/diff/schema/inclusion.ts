/** Finds what one schema allows and another does not. It gives no gap only if it has proved that there is none. */
import { merge } from "../../../runtime/util/json.js";
import { quote } from "../../../runtime/util/text.js";
import { grouped } from "../../grouped.js";
import { areDisjoint, differingTag, nameAmong, tagsOf } from "./overlap.js";
import {
  type Algebra,
  ANYTHING,
  allowsAll,
  allowsNone,
  changed,
  inclusive,
  isInteger,
  isMultiple,
  isPlain,
  isTighter,
  listing,
  memberOf,
  ofType,
  type Rule,
  type Scalar,
  type Schema,
  type Shape,
  tighter,
  whole,
} from "./shapes.js";
import { beyond, plural, propertyStep, series, valueWords } from "./words.js";

/** One difference between the schema `a`, and the schema `b` that should allow all that `a` does. */
export interface Gap {
  /**
   * `values`: only `a` allows `what`. `optional`: only `b` requires the property. `onlyInA` and `onlyInB`: only one
   * declares the property. `rule`: `what` keeps them from being compared.
   */
  kind: "values" | "optional" | "onlyInA" | "onlyInB" | "rule";
  what: string;
  /** From the schema that was compared, such as `.filter.tags[]`. */
  path: string;
  /** The innermost alternative of a union that the path leads through. */
  within?: string;
  /** It is worth telling, but `b` serves in place of `a`. */
  harmless?: boolean;
  /** Another alternative of `b` may allow these values. */
  doubtful?: boolean;
  /** The gap as it was first found, in a definition that several paths may lead to. */
  origin?: Gap;
}

/** Declared properties are a promise beyond the values that a schema allows: see `#propertyGaps`. `exact` ignores that. */
export type Mode = "input" | "output" | "exact";

const MOST_PATHS = 5;
/** The most integers that are tried one by one against a list. */
const MOST_COUNTED = 1000;

const gap = (kind: Gap["kind"], what = ""): Gap => ({ kind, what, path: "" });
const harmIn = (gaps: Gap[]) => gaps.filter(({ harmless }) => !harmless).length;
const declares = (shape: Shape, key: string) =>
  shape.required.has(key) || (shape.members.has(key) && !allowsNone(memberOf(shape, key)));

/** A definition that is used in many places is reported in the nearest few, so that gaps cannot multiply. */
function withFewPaths(gaps: Gap[]): Gap[] {
  if (gaps.length <= MOST_PATHS) return gaps;
  const nearest = (alike: Gap[]) => alike.sort((a, b) => a.path.length - b.path.length).slice(0, MOST_PATHS);
  const kept = new Set([...grouped(gaps, (each) => each.origin ?? each).values()].flatMap(nearest));
  return gaps.filter((each) => kept.has(each));
}

/** The bounds, with what the members imply: a closed tuple or object has a largest size. */
function rangeOf(shape: Shape): Pick<Shape, "min" | "max"> {
  if (shape.type !== "array" && shape.type !== "object") return shape;
  const most = allowsNone(shape.rest) ? shape.members.size : Infinity;
  return { min: tighter(shape.min, inclusive(shape.required.size), 1), max: tighter(shape.max, inclusive(most), -1) };
}

export class Inclusion {
  /** For each pair of shapes its gaps, or while it is being compared, whether it has been assumed to have none. */
  readonly #known = new Map<Shape, Map<Shape, Gap[] | { isAssumed: boolean }>>();
  /** The results that show no harm. They may rest on such an assumption. */
  readonly #hopeful: { a: Shape; b: Shape; gaps: Gap[] }[] = [];
  /** A recursive union must meet the same shapes again, or its comparison would not end. */
  readonly #splits = new Map<Shape, Shape[]>();
  readonly #exact: Inclusion;

  constructor(
    readonly algebra: Algebra,
    readonly mode: Mode,
  ) {
    this.#exact = mode === "exact" ? this : new Inclusion(algebra, "exact");
  }

  gaps(a: Shape[], b: Shape[]): Gap[] {
    const lacking: string[] = [];
    const gaps: Gap[] = [];
    for (const shape of a) {
      this.algebra.spend(a.length + b.length);
      if (b.includes(whole(shape.type))) continue;
      const found = this.#shapeGaps(shape, ofType(b, shape.type), ofType(a, shape.type));
      if (found.gaps.length + found.lacking.length === 0 || this.#isImpossible(shape)) continue;
      for (const word of found.lacking) lacking.push(word);
      for (const each of found.gaps) gaps.push(each);
    }
    if (lacking.length > 0) gaps.unshift(gap("values", series([...new Set(lacking)])));
    const unread = harmIn(gaps) > 0 && [...b, ...a].flatMap(({ rules }) => rules).find(({ isUnread }) => isUnread);
    return unread ? [gap("rule", unread.name)] : gaps;
  }

  /** `lacking` names the types and listed values that no candidate has, which are told together. */
  #shapeGaps(a: Shape, candidates: Shape[], siblings: Shape[]): { lacking: string[]; gaps: Gap[] } {
    const values = a.values ?? (candidates.some((each) => each.values) ? this.#counted(a) : undefined);
    if (!values) {
      const [first, second] = candidates;
      if (!first) return { lacking: [plural(a)], gaps: [] };
      const isUnion = second || siblings.length > 1;
      return { lacking: [], gaps: isUnion ? this.#unionGaps(a, candidates, siblings) : this.#pairGaps(a, first) };
    }
    const refused: Scalar[] = [];
    const gaps = [...values].flatMap((value) => {
      const fitting = candidates.filter((b) => this.algebra.fits(value, b));
      if (fitting.some(isPlain)) return [];
      if (fitting.length === 0) refused.push(value);
      const found = fitting.map((b) => this.#conditionGaps(changed(a, { values: new Set([value]) }), b));
      return found.some((each) => each.length === 0) ? [] : (found[0] ?? []);
    });
    return { lacking: valueWords(refused), gaps };
  }

  /** Such as an object that `allOf` gives two different tags, or a branch of a `oneOf` that another one contains. */
  #isImpossible(a: Shape): boolean {
    this.algebra.spend(a.required.size);
    const contains = (b: Shape) => !areDisjoint(a, b, this.algebra) && this.#exact.#pairGaps(a, b).length === 0;
    return [...a.required].some((key) => allowsNone(memberOf(a, key))) || a.excluded.some(contains);
  }

  /** The values of a short range of integers, or of a single number. */
  #counted(shape: Shape): Scalar[] | undefined {
    const length = shape.max.at - shape.min.at + 1;
    const isShort =
      shape.type === "number" && (isInteger(shape) ? length <= MOST_COUNTED : shape.min.at === shape.max.at);
    if (!isShort || !Number.isFinite(length)) return undefined;
    return Array.from({ length }, (_, index) => shape.min.at + index).filter((each) => this.algebra.fits(each, shape));
  }

  /** The gaps to the alternative that is most like `a`. */
  #unionGaps(a: Shape, all: Shape[], siblings: Shape[]): Gap[] {
    this.algebra.spend(all.length * tagsOf(a).size);
    const candidates = all.filter((b) => differingTag(a, b) === undefined);
    const tried: { b: Shape; gaps: Gap[] }[] = [];
    for (const b of candidates) {
      const gaps = this.#pairGaps(a, b);
      if (gaps.length === 0) return gaps;
      this.algebra.spend(gaps.length + a.members.size);
      tried.push({ b, gaps });
    }
    const keys = [...a.members.keys()];
    const isAkin = ({ members }: Shape) => keys.length * members.size === 0 || keys.some((key) => members.has(key));
    const [best] = tried
      .filter(({ b, gaps }) => isAkin(b) || harmIn(gaps) === 0)
      .sort((x, y) => harmIn(x.gaps) - harmIn(y.gaps) || x.gaps.length - y.gaps.length);
    const cases = best && harmIn(best.gaps) === 0 ? undefined : this.#splitByTag(a, candidates);
    if (cases) return this.gaps(cases, all);
    const name = nameAmong(a, [...siblings, ...all]);
    if (!best) return [gap("values", name)];
    const doubtful = candidates.some((b) => b !== best.b && isAkin(b) && !areDisjoint(a, b, this.algebra));
    const within = a.type === "object" && siblings.length > 1 ? name : undefined;
    return best.gaps.map((each) =>
      this.#copy(each, { doubtful: each.doubtful || doubtful, ...(within && !each.within && { within }) }),
    );
  }

  /** One shape for each value of a member that the candidates use as their tag. */
  #splitByTag(a: Shape, candidates: Shape[]): Shape[] | undefined {
    if (this.#splits.has(a)) return this.#splits.get(a);
    for (const [key, member] of a.members) {
      this.algebra.spend(candidates.length);
      if (tagsOf(a).has(key) || !candidates.some((b) => tagsOf(b).has(key))) continue;
      if (allowsNone(member) || !member().every(({ values }) => values)) continue;
      const tags = member().flatMap((shape) => [...(shape.values ?? [])].map((value) => ({ shape, value })));
      if (tags.length < 2) continue;
      const cases = tags.flatMap(({ shape, value }) => {
        const only = [changed(shape, { values: new Set([value]) })];
        return this.algebra.tidy(changed(a, { members: new Map(a.members).set(key, () => only) }));
      });
      this.#splits.set(a, cases);
      return cases;
    }
    return undefined;
  }

  /** A pair that is met again within itself is assumed to have no gaps, which holds for every finite value. */
  #pairGaps(a: Shape, b: Shape): Gap[] {
    const row = this.#known.get(a) ?? new Map<Shape, Gap[] | { isAssumed: boolean }>();
    const known = row.get(b);
    if (Array.isArray(known)) return known;
    if (known) {
      known.isAssumed = true;
      return [];
    }
    this.algebra.spend(30);
    const [visit, start] = [{ isAssumed: false }, this.#hopeful.length];
    this.#known.set(a, row.set(b, visit));
    const gaps = withFewPaths([...this.#limitGaps(a, b), ...this.#memberGaps(a, b), ...this.#conditionGaps(a, b)]);
    const isHarmful = harmIn(gaps) > 0;
    if (visit.isAssumed && gaps.length > 0) {
      for (const result of this.#hopeful.splice(start)) {
        this.algebra.spend(1);
        if (isHarmful || result.gaps.length === 0) this.#known.get(result.a)?.delete(result.b);
        else this.#hopeful.push(result);
      }
    }
    row.set(b, gaps);
    if (!isHarmful) this.#hopeful.push({ a, b, gaps });
    return gaps;
  }

  #limitGaps(a: Shape, b: Shape): Gap[] {
    if (b.values) return [gap("values", `${plural(a)} other than ${series(valueWords(b.values), "and")}`)];
    this.algebra.spend(a.steps.length * b.steps.length + a.patterns.length * b.patterns.length);
    const { min, max } = rangeOf(a);
    const words: string[] = [];
    if (isTighter(b.min, min, 1)) words.push(beyond(a.type, b.min, 1));
    if (isTighter(b.max, max, -1)) words.push(beyond(a.type, b.max, -1));
    for (const step of b.steps.filter((each) => !a.steps.some((own) => isMultiple(own, each)))) {
      words.push(step === 1 ? "fractions" : `numbers that are not multiples of ${step}`);
    }
    if (b.uniqueItems && !a.uniqueItems && max.at > 1) words.push("repeated items");
    const patterns = b.patterns.filter((pattern) => !a.patterns.includes(pattern)).map(quote);
    return [
      ...words.map((what) => gap("values", what)),
      ...patterns.map((text) =>
        a.patterns.length > 0 ? gap("rule", `the pattern ${text}`) : gap("values", `strings that do not match ${text}`),
      ),
    ];
  }

  #memberGaps(a: Shape, b: Shape): Gap[] {
    if (a.type !== "array" && a.type !== "object") return [];
    const keys = [...new Set([...a.members.keys(), ...b.members.keys(), ...b.required])];
    this.algebra.spend(5 * keys.length);
    if (a.type === "array") {
      const most = rangeOf(a).max.at;
      if (allowsNone(b.rest) && most > b.members.size && b.max.at > b.members.size) {
        return [gap("values", beyond("array", inclusive(b.members.size), -1))];
      }
      const last = Math.min(most, b.max.at);
      const first = keys.slice(0, last).flatMap((key) => this.#under(`[${key}]`, memberOf(a, key), memberOf(b, key)));
      return last > keys.length ? first.concat(this.#under("[]", a.rest, b.rest)) : first;
    }
    const isClosing = allowsNone(b.rest) && !allowsNone(a.rest);
    return [
      ...keys.flatMap((key) => this.#propertyGaps(a, b, key)),
      ...(isClosing ? [gap("values", "undeclared properties")] : this.#under(".*", a.rest, b.rest)),
      ...this.#nameGaps(a, b),
    ];
  }

  /**
   * Callers send only the properties that are declared, and rely on all of those. So an input may gain an optional
   * property although any value of that name was allowed before, and neither an input nor an output may lose one.
   */
  #propertyGaps(a: Shape, b: Shape, key: string): Gap[] {
    const path = propertyStep(key);
    const isNeeded = b.required.has(key) && !a.required.has(key);
    const isInA = declares(a, key);
    if (this.mode !== "exact" && isInA !== declares(b, key)) {
      const silent = isInA ? b : a;
      const isRefused = allowsNone(memberOf(silent, key));
      if (isRefused || (silent.listsProperties && allowsAll(memberOf(silent, key)))) {
        const harmless = this.mode === "input" ? !isInA && !isNeeded : isInA && !isRefused;
        return [{ kind: isInA ? "onlyInA" : "onlyInB", what: "", path, harmless }];
      }
    }
    const gaps = this.#under(path, memberOf(a, key), memberOf(b, key));
    return isNeeded ? [{ kind: "optional", what: "", path }, ...gaps] : gaps;
  }

  #nameGaps(a: Shape, b: Shape): Gap[] {
    if (b.propertyNames === ANYTHING) return [];
    const [own, wanted] = [ofType(a.propertyNames(), "string"), b.propertyNames()];
    const declared = [listing("string", a.members.keys())];
    const gaps = this.#exact.gaps(allowsNone(a.rest) ? this.algebra.intersection(own, declared) : own, wanted);
    return gaps.map(({ kind, what }) => gap(kind, `${what} ${kind === "rule" ? "for" : "as"} property names`));
  }

  /** The conditions that `Algebra.fits` leaves out. */
  #conditionGaps(a: Shape, b: Shape): Gap[] {
    if (isPlain(b)) return [];
    this.algebra.spend(10 + a.rules.length * b.rules.length + a.formats.length * b.formats.length);
    const formats = b.formats.filter((format) => !a.formats.includes(format)).map(quote);
    const rules = b.rules.filter((rule) => !a.rules.some((own) => this.#areSame(own, rule)));
    const avoids = (other: Shape) => areDisjoint(a, other, this.algebra) || this.#isWithin([other], a.excluded);
    return [
      ...formats.map((text) =>
        a.values ? gap("rule", `the format ${text}`) : gap("values", `strings that are not in the format ${text}`),
      ),
      ...rules.map(({ name }) => gap("rule", name)),
      ...(b.excluded.every(avoids) ? [] : [gap("rule", 'a "not", or a "oneOf" whose alternatives may overlap')]),
    ];
  }

  #isWithin(a: Shape[], b: Shape[]): boolean {
    return this.#exact.gaps(a, b).length === 0;
  }

  #areSame(a: Rule, b: Rule): boolean {
    const isEquivalent = (part: Schema, index: number) => {
      const [ours, theirs] = [part(), b.parts[index]?.() ?? []];
      return this.#isWithin(ours, theirs) && this.#isWithin(theirs, ours);
    };
    return a.name === b.name && a.text === b.text && a.parts.every(isEquivalent);
  }

  #under(step: string, a: Schema, b: Schema): Gap[] {
    return b === ANYTHING ? [] : this.gaps(a(), b()).map((each) => this.#copy(each, { path: step + each.path }));
  }

  #copy(found: Gap, changes: Partial<Gap>): Gap {
    this.algebra.spend(10);
    return merge(merge(found, changes), { origin: found.origin ?? found });
  }
}
