/** What the text before a message in a log says about it. */
import { stripVTControlCharacters } from "node:util";
import type { Side } from "../../runtime/validate/message.js";

export interface Prefix {
  /** The prefix without its numbers, which is the same for all lines from one place in a program. */
  wording: string;
  from: Side | undefined;
  /** The words in square brackets that may name a server or a session. */
  tags: string;
}

const ARROW = String.raw`\s?(?:-{1,2}>|=>|→)\s?`;
const sentBy = (sender: string, receiver: string) =>
  new RegExp(String.raw`\bfrom ${sender}\b|\bto ${receiver}\b|\b${sender}${ARROW}${receiver}\b`, "i");
const CLIENT = "(?:client|editor|host)";
const BY_CLIENT = sentBy(CLIENT, "server");
const BY_SERVER = sentBy("server", CLIENT);
/** A time, a level or a direction. */
const NO_NAME =
  /^[^a-z]*$|\d:\d\d|[<>→←]|\bstd(in|out|err)\b|^\s*(trace|debug|info|notice|warn|warning|error|in|out|send|sent|recv|received|request|response|client|server)\s*$/i;

function read(text: string): Prefix {
  const plain = stripVTControlCharacters(text);
  const [byClient, byServer] = [BY_CLIENT.test(plain), BY_SERVER.test(plain)];
  const tags = [...plain.matchAll(/\[([^[\]]*)\]/g)].map(([, tag]) => tag as string);
  return {
    wording: plain.replace(/\d+/g, ""),
    from: byClient === byServer ? undefined : byClient ? "client" : "server",
    tags: tags.filter((tag) => !NO_NAME.test(tag)).join(" "),
  };
}

const LONGEST = 500;
const LEADING_TIME = /[\d\s:.,/TZ+-]*(?:\[[\d\s:.,/TZ+-]*\])?/y;
/** Without their times, a log has few different prefixes. A map would have to hash each line's. */
const recent: { text: string; prefix: Prefix }[] = [];
const MOST_RECENT = 32;

export function prefixOf(before: string): Prefix {
  LEADING_TIME.lastIndex = 0;
  LEADING_TIME.test(before);
  const text = before.slice(Math.max(LEADING_TIME.lastIndex, before.length - LONGEST));
  for (const each of recent) if (each.text === text) return each.prefix;
  const prefix = read(text);
  if (recent.unshift({ text, prefix }) > MOST_RECENT) recent.pop();
  return prefix;
}
