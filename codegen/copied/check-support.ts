// The generator uses this module, and copies it into generated/ for the checks of all revisions. So it imports nothing.

/** A fault in a value. */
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

export const notString = (value: unknown, path: string): Issue => mismatch(value, path, "a string");

export const notBoolean = (value: unknown, path: string): Issue => mismatch(value, path, "a boolean");

export const notObject = (value: unknown, path: string): Issue => mismatch(value, path, "an object");

export const notArray = (value: unknown, path: string): Issue => mismatch(value, path, "an array");

/** Places the issue of a part in its whole. */
export const within = (path: string, issue: Issue): Issue => fault(path + issue.path, issue.message);

/** What a collecting check gives: its first issue, which is all that the helpers here look at, and the later ones. */
export interface Issues extends Issue {
  later?: Issue[];
}

/** A collecting check stops at this many issues, so that their cost does not grow with the value. */
export const MAX_ISSUES = 100;

/** Adds the issues of the part at `path` to those found. */
export function collect(found: Issue[], issues: Issues | undefined, path = ""): void {
  if (!issues) return;
  for (const issue of [issues, ...(issues.later ?? [])].slice(0, MAX_ISSUES - found.length)) {
    found.push(within(path, issue));
  }
}

/** The verdict of a collecting check. */
export function collected(found: Issue[], last?: Issues): Issues | undefined {
  collect(found, last);
  const [first, ...later] = found;
  return first && { ...first, later };
}

export const isFull = (found: Issue[]): boolean => found.length >= MAX_ISSUES;

/** Escapes a key for a JSON Pointer. */
export const token = (key: string): string => key.replaceAll("~", "~0").replaceAll("/", "~1");

const MAX_DEPTH = 1000;
let depth = 0;

// These two say that a value was not judged, so `not` and `oneOf` must not take them for a mismatch.
const TOO_DEEP = `must not be nested more than ${MAX_DEPTH} levels deep`;
const TOO_LARGE = "is too large to be checked";

const isUnjudged = ({ message }: Issue) => message.endsWith(TOO_DEEP) || message.endsWith(TOO_LARGE);

/** Runs a check that can lead back to itself, and stops well before the stack would overflow. */
export function nested(check: Check, value: unknown): Issue | undefined {
  if (depth >= MAX_DEPTH) return fault("", TOO_DEEP);
  depth++;
  try {
    return check(value);
  } finally {
    depth--;
  }
}

/** A variant of a union that has no tag, with the required members that set it apart. */
type Branch = [Check, ...string[]];

/**
 * Checks `anyOf`. If no branch passes, the issue is that of the branch with most of its members present, then the
 * deepest, then one that is no absence.
 */
export function closest(value: unknown, ...branches: Branch[]): Issue | undefined {
  let best: Issue | undefined;
  let bestScore = -1;
  for (const [check, ...members] of branches) {
    const issue = check(value);
    if (!issue) return undefined;
    const present = members.filter((member) => isObject(value) && value[member] !== undefined).length;
    const score = present * 1e6 + issue.path.split("/").length * 2 + Number(issue.message !== "is required");
    if (!best || (!isUnjudged(best) && (score > bestScore || isUnjudged(issue)))) [best, bestScore] = [issue, score];
  }
  return best;
}

/** Checks `oneOf`. Each branch runs once, or a recursive union would take exponential time. */
export function exactlyOne(value: unknown, ...branches: Branch[]): Issue | undefined {
  const issues = branches.map(([check]) => check(value));
  const passed = issues.filter((issue) => !issue).length;
  if (passed > 1) return fault("", `must match exactly one variant, not ${passed}`);
  if (passed === 1) return issues.find((issue) => issue && isUnjudged(issue));
  return closest(value, ...branches.map(([, ...members], index): Branch => [() => issues[index], ...members]));
}

/** Checks `not`. */
export function excluding(value: unknown, check: Check, message: string): Issue | undefined {
  const issue = check(value);
  if (!issue) return fault("", message);
  return isUnjudged(issue) ? issue : undefined;
}

/** The names of the members that are present. */
export const keysOf = (value: Record<string, unknown>): string[] =>
  Object.keys(value).filter((key) => value[key] !== undefined);

/** Checks `propertyNames`. */
export function named(value: Record<string, unknown>, check: Check): Issue | undefined {
  for (const key of keysOf(value)) {
    const issue = check(key);
    if (issue) return fault(`/${token(key)}`, `has a name that ${issue.message}`);
  }
  return undefined;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** Checks `uniqueItems`. It sorts the items' JSON, as comparing every pair would take quadratic time. */
export function distinct(items: unknown[]): Issue | undefined {
  let texts: string[];
  try {
    texts = items.map((item) => JSON.stringify(item, withSortedKeys));
  } catch {
    return fault("", TOO_LARGE);
  }
  const repeated = [...texts].sort().find((text, index, sorted) => text === sorted[index + 1]);
  if (repeated === undefined) return undefined;
  const first = texts.indexOf(repeated);
  return fault(`/${texts.indexOf(repeated, first + 1)}`, `must differ from item ${first}`);
}

/** Checks `pattern`. One that repeats a group overflows the engine's stack on a string of some megabytes. */
export function matching(text: string, pattern: RegExp): Issue | undefined {
  try {
    return pattern.test(text) ? undefined : fault("", `must match /${pattern.source}/`);
  } catch {
    return fault("", TOO_LARGE);
  }
}

/** JSON Schema measures a string in code points, each of which is one or two of the units that `length` counts. */
export function isShorter(text: string, limit: number): boolean {
  if (text.length < limit) return true;
  let count = 0;
  for (const _ of text) if (++count >= limit) break;
  return count < limit;
}

export const isLonger = (text: string, limit: number): boolean => !isShorter(text, limit + 1);

/** A fraction may be off by its rounding, because 0.07 / 0.01 is not quite 7 in binary. */
export function isMultiple(value: number, factor: number): boolean {
  if (Number.isInteger(factor)) return value % factor === 0;
  const ratio = value / factor;
  return Math.abs(ratio - Math.round(ratio)) <= Math.abs(ratio) * 2 * Number.EPSILON;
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
