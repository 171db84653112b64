/** Reads a server's lists from a file: the output of `inspect --json`, or an answer to `tools/list`. */
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { decodeStrictly } from "../../runtime/transport/text.js";
import { isObject, type Json } from "../../runtime/util/json.js";
import { messageOf } from "../../runtime/util/text.js";
import { NOT_UTF8 } from "../capture/reader.js";
import { oneLine, UsageError } from "../terminal.js";
import type { Lists } from "./index.js";

const objectsIn = (list: unknown): Json[] => (Array.isArray(list) ? list.filter(isObject) : []);

/** `inspect` gives an empty list for one that it could not get, and that must not pass for a server without tools. */
function gapIn(snapshot: Json): string | undefined {
  if (snapshot.nextCursor) return "it has a nextCursor, so it is only one page of the list";
  if (!Array.isArray(snapshot.revisions)) return undefined;
  const used = objectsIn(snapshot.revisions).find(({ accepted }) => accepted);
  if (!used) return "the server accepted no revision";
  const failed = objectsIn(used.findings).find(({ method }) => {
    const list = /^(tools|prompts)\/list$/.exec(String(method))?.[1];
    return list && objectsIn(snapshot[list]).length === 0;
  });
  return failed && `the server's answer to ${failed.method} is missing from it`;
}

function listsIn(bytes: Uint8Array): Lists {
  let text: string;
  try {
    text = decodeStrictly(bytes);
  } catch {
    throw new Error(`it ${NOT_UTF8}`);
  }
  const document: unknown = JSON.parse(text);
  const snapshot = isObject(document) ? (document.result ?? document) : undefined;
  if (!isObject(snapshot) || !Array.isArray(snapshot.tools)) {
    throw new Error('it has no "tools" array, as the output of mcpwright inspect --json and a tools/list result have');
  }
  const gap = gapIn(snapshot);
  if (gap) throw new Error(gap);
  return { tools: snapshot.tools, prompts: Array.isArray(snapshot.prompts) ? snapshot.prompts : undefined };
}

/** The file "-" is stdin. */
export async function readSnapshot(file: string): Promise<Lists> {
  try {
    return listsIn(await (file === "-" ? buffer(process.stdin) : readFile(file)));
  } catch (error) {
    const cause = error instanceof SyntaxError ? `it is not JSON (${oneLine(error.message)})` : messageOf(error);
    throw new UsageError(`Cannot read the snapshot ${file}: ${cause}.`);
  }
}
