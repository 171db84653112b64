/** TypeScript source for types. A server's text enters it only through `literal`, `member` and `comment`. */
import { forWire } from "../../runtime/transport/text.js";
import { printable } from "../../runtime/util/text.js";

/** A type as a union: the source of each alternative. An intersection is in parentheses. */
export type Type = readonly string[];

export const UNKNOWN: Type = ["unknown"];
export const NEVER: Type = [];

const isUnknown = (type: Type) => type.includes("unknown");

export const source = (type: Type): string => type.join(" | ") || "never";

/** The source of a type that stands beside `&`, `[]` or `?`. */
export const operand = (type: Type): string => (type.length > 1 ? `(${source(type)})` : source(type));

export const union = (types: Type[]): Type => (types.some(isUnknown) ? UNKNOWN : [...new Set(types.flat())]);

export function intersection(types: Type[]): Type {
  const known = types.filter((type) => !isUnknown(type));
  return known.length > 1 ? [`(${known.map(operand).join(" & ")})`] : (known[0] ?? UNKNOWN);
}

/** JSON is also the type of its own value. */
export const literal = (value: unknown): string => printable(forWire(JSON.stringify(value)));

/** `*\/` would end the comment, and `@` would start a tag or a directive such as `ts-expect-error`. */
const inert = (text: string) =>
  printable(text.replace(/\r\n?|[\u2028\u2029]/g, "\n"))
    .replace(/\p{Surrogate}/gu, "\ufffd")
    .replaceAll("*/", "*\\/")
    .replace(/(?<=^|[\s*/{])@/g, "\\@");

/** What an editor shows for a member or a named type. */
export interface Hover {
  description?: unknown;
  default?: unknown;
  deprecated?: unknown;
}

/** A doc comment with the line break that follows it, or nothing. */
export function comment({ description, default: fallback, deprecated }: Hover): string {
  const paragraphs = [
    typeof description === "string" && inert(description).trim(),
    fallback !== undefined && `@default ${inert(literal(fallback))}`,
    deprecated === true && "@deprecated",
  ];
  const text = paragraphs.filter(Boolean).join("\n");
  if (!text.includes("\n")) return text && `/** ${text} */\n`;
  const lines = text.split("\n").map((line) => ` * ${line}`.trimEnd());
  return `/**\n${lines.join("\n")}\n */\n`;
}

export function member(name: string, type: Type, hover: Hover = {}, isRequired = true): string {
  const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : literal(name);
  return `${comment(hover)}${key}${isRequired ? "" : "?"}: ${source(type)};`;
}

/** The member that stands for all other names. `Record` would do, but a type cannot refer to itself through it. */
export const otherMembers = (type: Type): string => `[key: string]: ${source(type)};`;

export function object(members: string[]): Type {
  const body = members.join("\n");
  if (body === "") return ["{}"];
  return [body.includes("\n") ? `{\n  ${body.replaceAll("\n", "\n  ")}\n}` : `{ ${body.slice(0, -1)} }`];
}

/** Gives each named type of a file an identifier of its own. */
export class Names {
  readonly #uses = new Map<string, number>();

  /** "get-user Input" becomes `GetUserInput`, and then `GetUserInput_2`. */
  take(words: string): string {
    const capitalised = words.split(/[^A-Za-z\d]+/).map((word) => word.charAt(0).toUpperCase() + word.slice(1));
    const stem = capitalised.join("").replace(/^\d/, "_$&");
    const uses = (this.#uses.get(stem) ?? 0) + 1;
    this.#uses.set(stem, uses);
    return uses > 1 ? `${stem}_${uses}` : stem;
  }
}
