/** Prints the merged shapes as the tables that the translation engine reads. */
import { list, literal, object, property, underscored } from "../emit/print.js";
import type { Files } from "../model.js";
import type { Shape } from "./shapes.js";

const SHAPE = `/** One part of the schema, in all revisions at once. Whatever needs no attention is left out. */
export interface Shape {
  /** Picks a variant: a member that must be present under one of its names, then its values, if they matter. */
  when?: [member: string | string[], ...values: unknown[]];
  /** The revisions that have it, unless it is wherever its parent is. */
  in?: number;
  /** The revisions that read null as absent, where that is not all of them. */
  nullAbsentIn?: number;
  /** For a member that was renamed: its name at each position of ORDER. */
  names?: string[];
  /** The value of a member that is missing, for the revisions \`defaultIn\`, which require it. */
  default?: unknown;
  defaultIn?: number;
  /** What to run on a value that crosses between a revision and the one before it. */
  rules?: Record<string, RuleName[]>;
  /** The definition that says the rest. */
  is?: string;
  /** By first name. A question mark follows a member that is optional and cannot be null. */
  members?: Record<string, Entry>;
  /** In the order to try them. The variant "[]" takes arrays. */
  variants?: Record<string, Entry>;
  items?: Entry;
  /** The values of a map, which cannot be null. */
  values?: Entry;
}

/** A number alone stands for \`in\`, and a string for \`is\`. */
export type Entry = Shape | number | string;

/** By definition. Functions, so that a process compiles and makes only the few that it needs. */
export type ShapeTable = Record<string, () => Entry>;
`;

type Row = readonly [definition: string, shape: Shape];

/** The source of a table's members, of the constants that they use, and the rules that they name. */
function printRows(rows: Row[], dates: string[], order: string[]) {
  const masks = new Map<string, number>();
  const rules = new Set<string>();

  function mask(bits: number): string {
    const held = dates.filter((_, index) => bits & (1 << index)).map(underscored);
    const [oldest, newest] = [bits & 1, bits >> (dates.length - 1)];
    let name = `ONLY_${held.join("_AND_")}`;
    if (/^1+0*$/.test(bits.toString(2)) && held.length > 1) {
      name = [oldest ? "" : `FROM_${held[0]}`, newest ? "" : `UNTIL_${held.at(-1)}`].filter(Boolean).join("_");
    }
    masks.set(name, order.length > dates.length ? bits | (newest << dates.length) : bits);
    return name;
  }

  const each = <T>(table: Record<string, T>, print: (value: T) => string) =>
    object(Object.entries(table).map(([key, value]) => [key, print(value)]));

  function entry(shape: Shape): string {
    for (const rule of Object.values(shape.rules ?? {}).flat()) rules.add(rule);
    const parts = Object.entries({
      when: shape.when && literal(shape.when),
      in: shape.in && mask(shape.in),
      nullAbsentIn: shape.nullAbsentIn && mask(shape.nullAbsentIn),
      names: shape.names && literal(shape.names.slice(0, order.length)),
      default: shape.defaultIn && literal(shape.default),
      defaultIn: shape.defaultIn && mask(shape.defaultIn),
      rules: shape.rules && literal(shape.rules),
      is: shape.is && literal(shape.is),
      members: shape.members && each(shape.members, entry),
      variants: shape.variants && each(shape.variants, entry),
      items: shape.items && entry(shape.items),
      values: shape.values && entry(shape.values),
    }).filter((part): part is [string, string] => Boolean(part[1]));
    const [first, second] = parts;
    return first && !second && ["in", "is"].includes(first[0]) ? first[1] : object(parts);
  }

  const lazy = (text: string) => `() => ${text.startsWith("{") ? `(${text})` : text}`;
  const members = rows.map(([name, shape]) => property(name, lazy(entry(shape))));
  const constants = [...masks]
    .sort(([, a], [, b]) => a - b)
    .map(([name, bits]) => `const ${name} = 0b${bits.toString(2).padStart(order.length, "0")};\n`);
  return { members, constants: constants.join(""), rules };
}

/**
 * The definitions that are not `onWire` get a module of their own, which a server or client does not load. `ownShapes`
 * names the shapes that handlers see, unless they are the newest revision's. They have all that it has.
 */
export function printShapes(rows: Row[], onWire: Set<string>, dates: string[], ownShapes?: string): Files {
  const order = ownShapes ? [...dates, ownShapes] : dates;
  const part = (isOnWire: boolean) => rows.filter(([name]) => onWire.has(name) === isOnWire);
  const [wire, others] = [printRows(part(true), dates, order), printRows(part(false), dates, order)];
  const ruleNames = [...new Set([...wire.rules, ...others.rules])].sort().map((rule) => `\n  | "${rule}"`);
  const shapes = [
    'import type { Shapes } from "../revisions.js";\n',
    `export type RuleName =${ruleNames.join("") || " never"};\n`,
    SHAPE,
    "/** Oldest first. A set of revisions is a number with one bit for each, the oldest lowest. */",
    `export const ORDER: readonly Shapes[] = ${literal(order)};\n`,
    wire.constants,
    "/** The messages and answers of all methods, and whatever they hold: all that a server or client converts. */",
    `export const SHAPES: ShapeTable = ${list("{", wire.members)};\n`,
  ];
  const allShapes = [
    'import { SHAPES, type ShapeTable } from "./shapes.js";\n',
    others.constants,
    "/** Also what only the public `translate` is asked for, such as envelopes and the unions of methods. */",
    `export const ALL_SHAPES: ShapeTable = ${list("{", ["...SHAPES", ...others.members])};\n`,
  ];
  return { "translation/shapes.ts": shapes.join("\n"), "translation/all-shapes.ts": allShapes.join("\n") };
}
