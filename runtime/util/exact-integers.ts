/**
 * Lets an integer beyond 2^53 pass through a process with all its digits. Code sees the nearest number as usual, while
 * the object or array that holds it remembers how it was written, and `stringify` writes it that way again.
 */
type Holder = Record<string, unknown>;

/** How each holder's large numbers were written, by key. Absent until one is seen, so that others pay nothing. */
let literalsOf: WeakMap<object, Map<string, string>> | undefined;

/** While `stringify` runs: the literals that it has met. Each is first written as a string that no peer can guess. */
let met: string[] | undefined;
const MARK = /* @__PURE__ */ Math.random().toString(36).slice(2);

function toJSON(this: Holder): unknown {
  if (!met) return this;
  const copy: Holder = Object.assign(Array.isArray(this) ? [] : Object.create(null), this);
  for (const [key, literal] of literalsOf?.get(this) ?? []) {
    if (this[key] === Number(literal)) copy[key] = `${MARK}${met.push(literal) - 1}`;
  }
  return copy;
}

function remember(holder: object, key: string, literal: string): void {
  literalsOf ??= new WeakMap();
  literalsOf.set(holder, (literalsOf.get(holder) ?? new Map()).set(key, literal));
  if (!Object.hasOwn(holder, "toJSON")) Object.defineProperty(holder, "toJSON", { value: toJSON, writable: true });
}

/** Has a shallow copy remember what its original does. */
export function carryIntegers(original: object, copy: object): void {
  const literals = literalsOf?.get(original);
  if (literals) for (const [key, literal] of literals) remember(copy, key, literal);
}

/** `JSON.stringify`, with each remembered number as it was written. */
export function stringify(value: unknown): string {
  if (!literalsOf) return JSON.stringify(value);
  const outer = met;
  const literals: string[] = [];
  met = literals;
  try {
    const text = JSON.stringify(value);
    return literals.length === 0 ? text : text.replace(RegExp(`"${MARK}(\\d+)"`, "g"), (_, at) => `${literals[at]}`);
  } finally {
    met = outer;
  }
}

const isLarge = (value: unknown) => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;

function countLarge(value: unknown): number {
  if (typeof value !== "object" || value === null) return isLarge(value) ? 1 : 0;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countLarge(item);
  else for (const key in value) count += countLarge((value as Holder)[key]);
  return count;
}

/** The memory that it takes to remember a value's large numbers, if each is alone in its holder. */
export const weighIntegers = (value: unknown): number => 300 * countLarge(value);

/** The same JSON, with each number in quotes. */
function quoteNumbers(text: string): string {
  let inString = false;
  return text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : `"${token}"`;
  });
}

function rememberAll(holder: Holder, quoted: Holder): void {
  for (const [key, value] of Object.entries(holder)) {
    if (isLarge(value)) remember(holder, key, quoted[key] as string);
    else if (typeof value === "object" && value !== null) rememberAll(value as Holder, quoted[key] as Holder);
  }
}

/** Has each object and array of a value remember how its large numbers were written in its text. */
export function rememberIntegers(value: unknown, text: string): void {
  rememberAll(value as Holder, JSON.parse(quoteNumbers(text)));
}

/** `JSON.parse`, with large numbers remembered. */
export function parseExactly<T>(text: string): T {
  const value = JSON.parse(text);
  if (countLarge(value) > 0) rememberIntegers(value, text);
  return value;
}

/** Reads a text of `stringify` again, so that it loses nothing. */
export const parseOwn = <T>(text: string): T => (literalsOf ? parseExactly : JSON.parse)(text);
