// The generator uses this module, and copies it into generated/ for the checks of all revisions. So it imports nothing.

/** The first fault in a value. */
export interface Issue {
  /** A JSON Pointer to the cause; empty for the value itself. */
  path: string;
  message: string;
}

/** Gives the first fault in a value, or undefined if it is valid. */
export type Check = (value: unknown) => Issue | undefined;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isNumber = (value: unknown): value is number => Number.isFinite(value);

export const isInteger = (value: unknown): value is number => Number.isInteger(value);

export const fault = (path: string, message: string): Issue => ({ path, message });

export const mismatch = (value: unknown, path: string, expected: string): Issue =>
  fault(path, value === undefined ? "is required" : `must be ${expected}`);

/** Places the issue of a part in its whole. */
export const within = (path: string, issue: Issue): Issue => fault(path + issue.path, issue.message);

/** Escapes a key for a JSON Pointer. */
export const token = (key: string): string => key.replaceAll("~", "~0").replaceAll("/", "~1");

/**
 * Checks a union that has no tag. Each branch comes with the required members that set it apart. If none passes, the
 * issue is that of the branch with most of those members present, then the deepest, then one that is no absence.
 */
export function closest(value: unknown, ...branches: [Check, ...string[]][]): Issue | undefined {
  let best: Issue | undefined;
  let bestScore = -1;
  for (const [check, ...members] of branches) {
    const issue = check(value);
    if (!issue) return undefined;
    const present = members.filter((member) => isObject(value) && value[member] !== undefined).length;
    const score = present * 1e6 + issue.path.split("/").length * 2 + Number(issue.message !== "is required");
    if (score > bestScore) [best, bestScore] = [issue, score];
  }
  return best;
}

const MAX_DEPTH = 1000;
let depth = 0;

/** Runs a check that can lead back to itself, and stops well before the stack would overflow. */
export function nested(check: Check, value: unknown): Issue | undefined {
  if (depth >= MAX_DEPTH) return fault("", `must not be nested more than ${MAX_DEPTH} levels deep`);
  depth++;
  try {
    return check(value);
  } finally {
    depth--;
  }
}

// No pattern below repeats a group, so each takes linear time and constant stack on strings of many megabytes.

/** Standard base64. Padding may be left out, and lines may be wrapped as MIME encoders do. */
export function isBase64(text: string): boolean {
  // V8 tests this class through a table. With fewer members it branches, which is ten times slower on random data.
  if (/[^A-Za-z0-9+/=\r\n]/.test(text)) return false;
  const data = text.includes("\n") || text.includes("\r") ? text.replace(/[\r\n]/g, "") : text;
  const padding = data.indexOf("=");
  if (padding < 0) return data.length % 4 !== 1;
  return data.length % 4 === 0 && padding >= data.length - 2 && data.endsWith("=");
}

/** A scheme, then anything but control characters: peers send file URIs with spaces and accents unescaped. */
export const isUri = (text: string): boolean => /^[A-Za-z][A-Za-z\d+.-]*:[ -~\x80-\uffff]*$/.test(text);

/** Every brace belongs to an RFC 6570 expression. Variable names may also hold hyphens. */
export const isUriTemplate = (text: string): boolean =>
  !/\{(?![+#./;?&]?[\w%][\w%.:*,-]*\})|(?:^|\})[^{}]*\}/.test(text);
