/** The places where a definition or a result names a resource. Text and structured content are never touched. */
import { isObject, set } from "../../util/json.js";

type Outer = (uri: string) => string;

/** Paths to URIs, with `[]` for each item of a list. The first two are the spellings of MCP Apps. */
const PLACES = [
  ["_meta", "ui", "resourceUri"],
  ["_meta", "ui/resourceUri"],
  ["contents", "[]", "uri"],
  ["content", "[]", "uri"],
  ["content", "[]", "resource", "uri"],
  ["messages", "[]", "content", "uri"],
  ["messages", "[]", "content", "resource", "uri"],
];

function rewriteAt(value: unknown, path: string[], outer: Outer, depth = 0): unknown {
  const step = path[depth];
  if (step === undefined) return typeof value === "string" ? outer(value) : value;
  const next = (inner: unknown) => rewriteAt(inner, path, outer, depth + 1);
  if (step !== "[]") return isObject(value) && value[step] ? set(value, step, next(value[step])) : value;
  if (!Array.isArray(value)) return value;
  const items = value.map(next);
  return items.every((item, index) => item === value[index]) ? value : items;
}

/** The value itself, if `outer` changes none of its URIs. */
export const withUris = <T extends object>(value: T, outer: Outer): T =>
  PLACES.reduce((rest, path) => rewriteAt(rest, path, outer) as T, value);

export const namesResources = (value: object): boolean => withUris(value, (uri) => `${uri}.`) !== value;
