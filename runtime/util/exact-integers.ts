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

function holdsLarge(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return isLarge(value);
  if (Array.isArray(value)) return value.some(holdsLarge);
  for (const key in value) if (holdsLarge((value as Holder)[key])) return true;
  return false;
}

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

/** `JSON.parse`, after which each object and array remembers how its large numbers were written. */
export function parseExactly(text: string): unknown {
  const value = JSON.parse(text);
  if (holdsLarge(value)) rememberAll(value, JSON.parse(quoteNumbers(text)));
  return value;
}

/** Reads a text of `stringify` again, so that it loses nothing. */
export const parseOwn = <T>(text: string): T => (literalsOf ? parseExactly : JSON.parse)(text);
