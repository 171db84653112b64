/** The names under which several servers' tools and prompts are served. Each depends on nothing but its two parts. */
import { createHash } from "node:crypto";

const SEPARATOR = "__";
/** What models' APIs take as a tool's name. */
const LONGEST_NAME = 64;
const LONGEST_PREFIX = 48;

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 8);

const shorten = (text: string, length: number) =>
  text.length <= length ? text : `${text.slice(0, length - 9).replace(/[\ud800-\udbff]$/, "")}-${digest(text)}`;

/** A prefix holds no separator and does not end in half of one, so a name shows where its prefix ends. */
export function prefixOf(server: string): string {
  const plain = server.replace(/[^A-Za-z\d-]+/g, "_").replace(/^_|_$/g, "");
  return plain ? shorten(plain, LONGEST_PREFIX) : digest(server);
}

export const prefixed = (prefix: string, name: string): string => shorten(prefix + SEPARATOR + name, LONGEST_NAME);

export function splitName(name: string): [prefix: string, rest: string] | undefined {
  const at = name.indexOf(SEPARATOR);
  return at < 0 ? undefined : [name.slice(0, at), name.slice(at + SEPARATOR.length)];
}
