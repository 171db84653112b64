/** Names for sets of values, such as `numbers above 50`. A server's text is always quoted as JSON. */
import { clip, quote } from "../../../runtime/util/text.js";
import { type Bound, isInteger, type Scalar, type Shape, type Type } from "./shapes.js";

const MOST_SHOWN = 8;

export const shown = (value: unknown): string =>
  typeof value === "string" ? quote(value) : clip(JSON.stringify(value), 200);

export function series(words: string[], conjunction = "or"): string {
  const first = words.slice(0, Math.min(words.length - 1, MOST_SHOWN));
  const left = words.length - first.length;
  const last = left > 1 ? `${left} more` : words.at(-1);
  return first.length === 0 ? String(last) : `${first.join(", ")} ${conjunction} ${last}`;
}

export function valueWords(values: Iterable<Scalar>): string[] {
  const words = [...values].map(shown);
  return words.includes("true") && words.includes("false") ? ["booleans"] : words;
}

export const plural = (shape: Shape): string => (isInteger(shape) ? "integers" : `${shape.type}s`);

/** The values that a lower bound rules out, or with `sign` -1 an upper one. */
export function beyond(type: Type, { at, exclusive }: Bound, sign: 1 | -1): string {
  if (type === "number") {
    return exclusive
      ? `numbers of ${at} or ${sign > 0 ? "less" : "more"}`
      : `numbers ${sign > 0 ? "below" : "above"} ${at}`;
  }
  if (sign > 0 && at === 1) return `empty ${type}s`;
  const [one, many] =
    type === "string" ? ["character", "characters"] : type === "array" ? ["item", "items"] : ["property", "properties"];
  return `${type}s of ${sign > 0 ? "fewer" : "more"} than ${at} ${at === 1 ? one : many}`;
}

/** The step to a property, in a path such as `input.filter["page size"]`. */
export const propertyStep = (key: string): string =>
  /^[A-Za-z_$][\w$-]{0,199}$/.test(key) ? `.${key}` : `[${quote(key)}]`;
