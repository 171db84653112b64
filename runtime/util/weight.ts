/** Estimates of the memory that text and parsed JSON take in V8, in bytes. */
import { isObject } from "./json.js";

const CONTAINER_BYTES = 48;
const MEMBER_BYTES = 64;
/** A key that is a number makes V8 keep a sparse array: `{"34":0}` takes 360 bytes. */
const NUMBERED_MEMBER_BYTES = 288;
const VALUE_BYTES = 24;

/** One character beyond Latin-1 makes V8 keep the whole string at two bytes for each. */
export const weighText = (text: string): number =>
  text.length < 1024 || /[\u0100-\uffff]/.test(text) ? 2 * text.length : text.length;

/** By the first character of its key. An escape may stand for a digit. */
const weighMember = (first: number): number =>
  (first >= 48 && first <= 57) || first === 92 ? NUMBERED_MEMBER_BYTES : MEMBER_BYTES;

export function weighValue(value: unknown): number {
  if (typeof value === "string") return VALUE_BYTES + weighText(value);
  if (typeof value !== "object" || value === null) return VALUE_BYTES;
  let bytes = VALUE_BYTES + CONTAINER_BYTES;
  if (Array.isArray(value)) for (const item of value) bytes += weighValue(item);
  else for (const key in value) bytes += weighMember(key.charCodeAt(0)) + key.length + weighValue(Object(value)[key]);
  return bytes;
}

/** What is left of an allowance once each value, and each character of a string, has taken its part. It stops below zero. */
export function leftAfter(value: unknown, allowance: number, perValue: number, perCharacter: number): number {
  let left = allowance - perValue;
  if (typeof value === "string") return left - perCharacter * value.length;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && left >= 0; at++) left = leftAfter(value[at], left, perValue, perCharacter);
  } else if (isObject(value)) {
    for (const key in value) {
      if (left < 0) break;
      left = leftAfter(value[key], left, perValue, perCharacter);
    }
  }
  return left;
}

/** What a scan of a message's text shows. For text that is no JSON, the figures mean nothing. */
export interface Outline {
  values: number;
  depth: number;
  /** Of the text and the parsed value together. */
  weight: number;
  /** The text of the top-level `id`, and whether there is a top-level `method`. */
  id: string | undefined;
  hasMethod: boolean;
}

/** The index of the quote that ends the string which starts at `start`. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end > 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === 92) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

/** Sizes up JSON without building it: `[{},{},...]` takes over twenty times its text once it is parsed. */
export function outline(text: string): Outline {
  let [values, containers, memberBytes, level, depth] = [1, 0, 0, 0, 0];
  let [key, memberStart, hasMethod] = [0, 0, false];
  let id: string | undefined;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 34) {
      key = at;
      at = endOfString(text, at);
    } else if (code === 58) {
      memberBytes += weighMember(text.charCodeAt(key + 1));
      if (level !== 1) continue;
      hasMethod ||= text.startsWith('"method"', key);
      memberStart = text.startsWith('"id"', key) ? at + 1 : 0;
    } else if (code === 91 || code === 123) {
      containers++;
      // "]" and "}" are two after their openers. A container that is not empty has one more value than commas.
      if (text.charCodeAt(at + 1) !== code + 2) values++;
      if (++level > depth) depth = level;
    } else if (code === 44 || code === 93 || code === 125) {
      if (level === 1 && memberStart > 0) [id, memberStart] = [text.slice(memberStart, at), 0];
      if (code === 44) values++;
      else level--;
    }
  }
  const textBytes = weighText(text);
  // Python sends all that is not ASCII as escapes, so a narrow text can give wide strings.
  const stringBytes = text.includes("\\u") ? 2 * text.length : textBytes;
  const weight = textBytes + stringBytes + VALUE_BYTES * values + CONTAINER_BYTES * containers + memberBytes;
  return { values, depth, weight, id, hasMethod };
}
