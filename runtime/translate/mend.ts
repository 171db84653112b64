/** Mends one flaw of a peer's message, if it does not touch the meaning. The generated checks and shapes say how. */
import type { Check } from "../../generated/check-support.js";
import type { Shape } from "../../generated/translation/shapes.js";
import { isObject, type Json, set } from "../util/json.js";
import { pointerKeys, valueAt } from "../util/pointer.js";
import { toFileUri } from "../util/uri.js";
import { expand, matcher, shapeOf } from "./engine.js";

/** Optional members without which a result would say something else. */
const MEANINGFUL =
  /^(isError|nextCursor|structuredContent|content|inputRequests|requestState|result|error|arguments|properties|required)$/;
/** In a request nearly everything steers what is done. These only describe. */
const DESCRIPTIVE = /clientInfo$|apabilities$|^(title|description|icons|annotations|logger|total|message)$/;

/** What stands for a required member that only describes, by its path. */
const IMPLIED: [path: RegExp, value: (given: unknown) => unknown][] = [
  [/(server|client)Info\/version$/, (given) => (typeof given === "number" ? `${given}` : "")],
  [/serverInfo\/name$/, () => ""],
  [/^\/(serverInfo|capabilities)$/, (given) => given ?? {}],
  [/^\/inputSchema\/type$/, (given) => given ?? "object"],
  [/\/roots\/\d+\/uri$/, (given) => typeof given === "string" && toFileUri(given)],
];

interface Place {
  shape: Shape;
  kind: "optional" | "required" | "element";
}

/** What the shapes say of the part of `value` under `key`. They leave out required members that need no attention. */
function placeOf(shape: Shape, value: unknown, key: string): Place {
  if (shape.is) return placeOf(shapeOf(shape.is) ?? {}, value, key);
  if (shape.variants) {
    const variant = Object.entries(shape.variants).find(([name, entry]) => matcher(name, expand(entry))(value));
    return placeOf(expand(variant?.[1] ?? {}), value, key);
  }
  const element = shape.items ?? shape.values;
  if (element !== undefined || Array.isArray(value)) return { shape: expand(element ?? {}), kind: "element" };
  const [name = "", entry = {}] =
    Object.entries(shape.members ?? {}).find(
      ([first, member]) => first.replace("?", "") === key || expand(member).names?.includes(key),
    ) ?? [];
  return { shape: expand(entry), kind: name.endsWith("?") ? "optional" : "required" };
}

/** A copy with another part at the end of `keys`. `undefined` removes a member. */
function replaced(value: unknown, [key, ...rest]: string[], part: unknown): unknown {
  if (key === undefined) return part;
  const inner = replaced(Object(value)[key], rest, part);
  return Array.isArray(value) ? value.with(Number(key), inner) : set(value as Json, key, inner);
}

/** The other ways to write "nothing": PHP writes `[]` for an empty object, Lua the reverse, and Go `null` for both. */
function emptyForms(given: unknown, { kind }: Place): unknown[] {
  if (Array.isArray(given)) return given.length === 0 ? [{}] : [];
  if (kind === "element") return [];
  if (given === null) return [[], {}];
  return isObject(given) && Object.keys(given).length === 0 ? [[]] : [];
}

/** The value without the flaw at `path`, or `undefined` if that would change what it says. */
export function mend(type: string, check: Check, value: unknown, path: string): unknown {
  const keys = pointerKeys(path);
  const places: Place[] = [];
  let holder = value;
  for (const key of keys) {
    places.push(placeOf(places.at(-1)?.shape ?? { is: type }, holder, key));
    holder = Object(holder)[key];
  }
  const given = valueAt(value, path);
  const place = places.at(-1);
  if (!place) return undefined;

  const implied = IMPLIED.filter(([where]) => where.test(path)).map(([, make]) => make(given));
  for (const part of [...implied, ...emptyForms(given, place)]) {
    const candidate = replaced(value, keys, part);
    if (check(candidate)?.path !== path) return candidate;
  }

  const last = places.findLastIndex(({ kind }) => kind === "optional");
  const member = keys.slice(0, last + 1);
  if (last < 0 || MEANINGFUL.test(keys[last] ?? "")) return undefined;
  if (keys.includes("params") && !member.some((key) => DESCRIPTIVE.test(key))) return undefined;
  return replaced(value, member, undefined);
}
