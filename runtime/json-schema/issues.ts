import type { Issue } from "../../generated/check-support.js";
import { pointerKeys } from "../util/pointer.js";
import { clip } from "../util/text.js";
import { leftAfter } from "../util/weight.js";

export const MAX_ISSUES = 10;

export const TOO_DEEP: Issue = { path: "", message: "is too large or too deeply nested to be checked" };

/** Whether a value has few values in it: by default, so few that all its faults can be collected at little cost. */
export const isSmall = (value: unknown, maxValues = 200): boolean => leftAfter(value, maxValues, 1, 0) >= 0;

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
