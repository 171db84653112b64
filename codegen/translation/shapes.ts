/** Merges the revisions into one shape per definition, and has the ledger account for every difference on the way. */
import { isDeepStrictEqual } from "node:util";
import { USER_SCHEMAS } from "../../schema/translation.js";
import {
  elementLine,
  type Kind,
  kindOf,
  type Line,
  type Lineage,
  memberLines,
  memberNames,
  pointerOf,
  present,
  requires,
  type Site,
  siteOf,
  variantLines,
} from "../lineage.js";
import { literalsOf, type Schema, SchemaError } from "../model.js";
import { dispatch, type Test } from "./dispatch.js";
import type { Ledger } from "./ledger.js";

/** The generated `Shape`, whose members are explained in the emitted text. */
export interface Shape {
  when?: Test;
  in?: number;
  nullAbsentIn?: number;
  rules?: Record<string, string[]>;
  is?: string;
  members?: Record<string, Shape>;
  variants?: Record<string, Shape>;
  items?: Shape;
  values?: Shape;
}

type Rules = NonNullable<Shape["rules"]>;

const APPLIED_HERE = ["same", "keep", "absent"];

export const maskOf = (flags: unknown[]): number =>
  flags.reduce<number>((mask, flag, index) => (flag ? mask | (1 << index) : mask), 0);

const isEmpty = (shape: Shape) => Object.keys(shape).length === 0;

function allowsNull({ model, schema }: Site): boolean {
  if (schema.anyOf) return schema.anyOf.some((variant) => allowsNull(siteOf(model, variant)));
  return (literalsOf(schema) ?? [null]).includes(null) && [schema.type ?? "null"].flat().includes("null");
}

/** What a schema says apart from its children, which are compared one by one. A leaf is compared whole. */
function signature({ model, schema }: Site, kind: Kind): unknown {
  if (kind === "union") return undefined;
  const { properties, required, items, additionalProperties, ...own } = schema;
  if (kind !== "leaf") return { ...own, closed: additionalProperties === false };
  return JSON.parse(JSON.stringify(schema, (_, part: Schema) => (part?.$ref ? siteOf(model, part).schema : part)));
}

/** Each revision that has the line, paired with the last one before it that does. */
const transitions = (line: Line) =>
  line.flatMap((newer, index) => {
    const previous = line.findLastIndex((site, other) => site && other < index);
    const older = line[previous];
    return newer && older ? [{ older, newer, previous, index }] : [];
  });

export class Shapes {
  readonly #done = new Map<string, Shape>();
  readonly #rules = new Map<string, Rules>();

  constructor(
    private readonly lineage: Lineage,
    private readonly ledger: Ledger,
  ) {}

  of(name: string): Shape {
    const line = this.lineage.lines.get(name) ?? [];
    const shape = this.#done.get(name) ?? this.#describe(line, name, name);
    this.#done.set(name, shape);
    if (this.#rules.has(name)) {
      const [site] = present(line) as [Site];
      throw new SchemaError(site.model.file, pointerOf(site), "a rule can rewrite only a member or a variant");
    }
    return shape;
  }

  #account(place: string, site: Site, revision: string, what: string, plain = false): string[] {
    const rules = this.ledger.rulesFor({ place, site, revision, what, plain });
    const run = rules.filter((rule) => !APPLIED_HERE.includes(rule));
    if (run.length > 0) this.#rules.set(place, { ...this.#rules.get(place), [revision]: run });
    return rules;
  }

  #describe(line: Line, place: string, self?: string): Shape {
    const name = this.lineage.definitionOf(line);
    const kind = USER_SCHEMAS.includes(place) ? "leaf" : kindOf(line);
    if (name && name !== self && kind !== "leaf") return isEmpty(this.of(name)) ? {} : { is: name };

    for (const { older, newer } of transitions(line)) {
      if (!isDeepStrictEqual(signature(older, kind), signature(newer, kind))) {
        this.#account(place, newer, newer.model.name, "changed its type");
      } else if (
        !self &&
        kind === "object" &&
        !isDeepStrictEqual(memberNames(older).sort(), memberNames(newer).sort())
      ) {
        // Each member is accounted for below. This lets a rule judge the object as a whole.
        this.#account(place, newer, newer.model.name, "changed its members", true);
      }
    }
    if (kind === "leaf") return {};
    if (kind === "union") return this.#union(line, place);
    if (kind === "object") return this.#object(line, place);
    const items = this.#describe(elementLine(line, "items"), place);
    return isEmpty(items) ? {} : { items };
  }

  /** A member or variant: where it is, what it holds, and the rules that apply to it. */
  #child(parent: Line, line: Line, place: string, member?: string): Shape {
    let mask = maskOf(line);
    for (const { older, newer, previous, index } of transitions(parent)) {
      const [was, is] = [line[previous], line[index]];
      const [wasRequired, isRequired] = [older, newer].map((site) => !member || requires(site, member));
      if (was && is) {
        if (wasRequired === isRequired) continue;
        this.#account(place, is, newer.model.name, `became ${isRequired ? "required" : "optional"}`);
      } else if (was || is) {
        const plain = is ? !isRequired : !wasRequired;
        const what = `is a ${member ? "required member" : "variant"} that was ${is ? "added" : "removed"}`;
        if (!this.#account(place, is ? newer : older, newer.model.name, what, plain).includes("keep")) continue;
        for (let at = is ? previous : index; at in line && !line[at]; at += is ? -1 : 1) mask |= 1 << at;
      }
    }
    const content = this.#describe(line, place);
    const rules = this.#rules.get(place);
    return { ...((maskOf(parent) & ~mask) !== 0 && { in: mask }), ...(rules && { rules }), ...content };
  }

  #object(line: Line, place: string): Shape {
    const members: Record<string, Shape> = {};
    for (const [member, child] of memberLines(line)) {
      const shape = this.#child(line, child, `${place}/${member}`, member);
      const absent = maskOf(child.map((site, at) => site && !requires(line[at] as Site, member) && !allowsNull(site)));
      if (absent !== 0) members[`${member}?`] = absent === maskOf(child) ? shape : { nullAbsentIn: absent, ...shape };
      else if (!isEmpty(shape)) members[member] = shape;
    }
    const entries = elementLine(line, "additionalProperties");
    const values = this.#describe(entries, place);
    return { ...(!isEmpty(members) && { members }), ...(!present(entries).some(allowsNull) && { values }) };
  }

  #union(line: Line, place: string): Shape {
    const lines = variantLines(line);
    const shapes = new Map([...lines].map(([name, child]) => [name, this.#child(line, child, `${place}/${name}`)]));
    const variants = [...dispatch(lines)].map(([name, when]) => [name, { ...(when && { when }), ...shapes.get(name) }]);
    return { variants: Object.fromEntries(variants) };
  }
}
