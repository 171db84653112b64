import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { decodeStrictly } from "../../runtime/transport/text.js";
import { messageOf } from "../../runtime/util/text.js";
import { NOT_UTF8 } from "../capture/reader.js";
import { oneLine, UsageError } from "../terminal.js";
import { type ListName, type Snapshot, snapshotOf } from "./index.js";

function textOf(bytes: Uint8Array): string {
  try {
    return decodeStrictly(bytes);
  } catch {
    throw new Error(`it ${NOT_UTF8}`);
  }
}

/** The file "-" is stdin. */
export async function readSnapshot(file: string, needed?: ListName[]): Promise<Snapshot> {
  try {
    return snapshotOf(JSON.parse(textOf(await (file === "-" ? buffer(process.stdin) : readFile(file)))), needed);
  } catch (error) {
    const cause = error instanceof SyntaxError ? `it is not JSON (${oneLine(error.message)})` : messageOf(error);
    throw new UsageError(`Cannot read the snapshot ${file}: ${cause}.`);
  }
}
