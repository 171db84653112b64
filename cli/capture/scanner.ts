/** Follows the syntax of one JSON value over several lines, which `JSON.parse` cannot. */
import { toPointer } from "../../runtime/util/pointer.js";

const NEXT = /[ \t\r]*([{}[\],:"]|[^ \t\r{}[\],:"]+)/y;

/** The index after the closing quote. A regular expression would overflow on a long string with many escapes. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

export const NOT_JSON = Symbol("not JSON");

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return NOT_JSON;
  }
}

export class Scanner {
  /** The member's name in each open object, and the item's index in each open array. */
  readonly path: (string | number)[] = [];
  private expects: "value" | "name" | ":" | "," = "value";
  private justOpened = false;

  constructor(private readonly onValue?: () => void) {}

  /** Gives the index at which the whole value ends in this line, or whether it can go on in the next. */
  scan(text: string): number | "open" | "broken" {
    for (let at = 0; ; ) {
      NEXT.lastIndex = at;
      let token = NEXT.exec(text)?.[1];
      if (token === undefined) return "open";
      const start = NEXT.lastIndex - token.length;
      if (token === '"') token = text.slice(start, endOfString(text, start));
      at = start + token.length;
      if (!this.take(token)) return "broken";
      if (this.path.length === 0) return at;
    }
  }

  private take(token: string): boolean {
    const { path, expects, justOpened } = this;
    const place = path.at(-1);
    const inArray = typeof place === "number";
    this.justOpened = false;
    if (token === (inArray ? "]" : "}") && (justOpened || expects === ",")) {
      path.pop();
      this.expects = ",";
    } else if (expects === "," || expects === ":") {
      if (inArray) path[path.length - 1] = place + 1;
      this.expects = expects === "," && !inArray ? "name" : "value";
      return token === expects;
    } else if (expects === "name") {
      const name = parsed(token);
      if (typeof name !== "string") return false;
      path[path.length - 1] = name;
      this.expects = ":";
    } else {
      this.onValue?.();
      this.justOpened = token === "{" || token === "[";
      if (this.justOpened) path.push(token === "{" ? "" : 0);
      this.expects = token === "{" ? "name" : token === "[" ? "value" : ",";
      return this.justOpened || parsed(token) !== NOT_JSON;
    }
    return true;
  }
}

export interface Line {
  text: string;
  number: number;
}

const parentOf = (pointer: string) => pointer.slice(0, Math.max(0, pointer.lastIndexOf("/")));

/** For each pointer, the line of its value or, if that is missing, of the nearest one around it. */
export function locate(lines: Line[], pointers: string[]): number[] {
  let current = (lines[0] as Line).number;
  if (lines.length === 1) return pointers.map(() => current);
  const numbers = new Map<string, number | undefined>();
  for (const pointer of pointers)
    for (let at = pointer; !numbers.has(at); at = parentOf(at)) numbers.set(at, undefined);
  const depth = pointers.reduce((most, pointer) => Math.max(most, pointer.split("/").length), 0);
  const scanner = new Scanner(() => {
    if (scanner.path.length >= depth) return;
    const pointer = toPointer(scanner.path);
    if (numbers.has(pointer)) numbers.set(pointer, current);
  });
  for (const { text, number } of lines) {
    current = number;
    scanner.scan(text);
  }
  const nearest = (pointer: string): number => numbers.get(pointer) ?? (pointer ? nearest(parentOf(pointer)) : current);
  return pointers.map(nearest);
}
