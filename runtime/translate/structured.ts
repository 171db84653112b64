/** Moves structured output into the JSON text block that every revision can read. */
import { stringify } from "../util/exact-integers.js";
import { equal, isObject, type Json, omit } from "../util/json.js";
import { type Conversion, TranslationError } from "./conversion.js";

function holds(content: unknown[], json: string): boolean {
  let wanted: unknown;
  return content.some((block) => {
    if (!isObject(block) || block.type !== "text" || typeof block.text !== "string") return false;
    if (block.text === json) return true;
    if (block.text.trimStart()[0] !== json[0]) return false;
    try {
      wanted ??= JSON.parse(json);
      return equal(JSON.parse(block.text), wanted);
    } catch {
      return false;
    }
  });
}

export function asJsonText(result: Json, conversion: Conversion, key: string, feature: string): Json {
  const value = result[key];
  if (value === undefined || !Array.isArray(result.content)) return result;
  let text: string;
  try {
    text = stringify(value) ?? "null";
  } catch {
    throw new TranslationError(conversion.pointer([key]), `${key} cannot be written as JSON`);
  }
  conversion.lose(feature, "its JSON is in a text block", key);
  const rest = omit(result, key);
  if (!holds(result.content, text)) rest.content = [...result.content, { type: "text", text }];
  return rest;
}
