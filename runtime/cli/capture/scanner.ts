/** Follows the syntax of one JSON value over several lines, which `JSON.parse` cannot. */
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

/** The line of the value at `keys`, or, if that is missing, of the nearest one around it. */
export function lineOf(lines: Line[], keys: string[]): number {
  let [current, best, depth] = [0, 0, -1];
  const scanner = new Scanner(() => {
    const { path } = scanner;
    if (path.length >= depth && path.every((key, at) => String(key) === keys[at]))
      [best, depth] = [current, path.length];
  });
  for (const { text, number } of lines) {
    current = number;
    if (lines.length === 1) return number;
    scanner.scan(text);
  }
  return best;
}
