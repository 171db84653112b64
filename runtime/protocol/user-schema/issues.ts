import type { Issue } from "../../../generated/check-support.js";
import { clip } from "../errors.js";

export const MAX_ISSUES = 10;

export const toPointer = (keys: readonly PropertyKey[]): string =>
  keys.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");

const pointerKeys = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));

/** What a JSON Pointer leads to. Inherited members are not followed, since the pointer may be a peer's. */
export const valueAt = (root: unknown, pointer: string): unknown =>
  pointerKeys(pointer).reduce((part, key) => (Object.hasOwn(Object(part), key) ? Object(part)[key] : undefined), root);

/** One line that a model can act on, such as `items[0].size: must be one of "s", "m"; name: is required`. */
export function describeIssues(issues: Issue[]): string {
  const lines = issues.slice(0, MAX_ISSUES).map(({ path, message }) => {
    const name = pointerKeys(clip(path, 100))
      .map((key, depth) => (/^\d+$/.test(key) ? `[${key}]` : depth > 0 ? `.${key}` : key))
      .join("");
    return `${name && `${name}: `}${clip(message, 300)}`;
  });
  return [...new Set(lines)].join("; ") + (issues.length > MAX_ISSUES ? "; and more" : "");
}
