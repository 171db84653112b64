/** Finds the bytes of a pinned schema: in a given folder, else in the cache, else at its URL. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { SchemaError } from "../model.js";

export interface Source {
  name: string;
  url: string;
  sha256: string;
}

export interface SchemaFile {
  file: string;
  bytes: Uint8Array;
}

export async function readSchemaFile(file: string): Promise<SchemaFile> {
  try {
    return { file, bytes: await readFile(file) };
  } catch (error) {
    throw new SchemaError(file, "", `cannot be read (${(error as Error).message})`);
  }
}

function verified(source: Source, found: SchemaFile, remedy: string): SchemaFile {
  const actual = createHash("sha256").update(found.bytes).digest("hex");
  if (actual === source.sha256) return found;
  const problem = `checksum mismatch: its SHA-256 is ${actual}, but schema/sources.json pins ${source.sha256}`;
  throw new SchemaError(found.file, "", `${problem}. ${remedy}`);
}

async function download({ url }: Source): Promise<SchemaFile> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return { file: url, bytes: new Uint8Array(await response.arrayBuffer()) };
  } catch (error) {
    const { message, cause } = error as Error;
    const reason = cause instanceof Error ? cause.message : message;
    throw new SchemaError(url, "", `download failed (${reason}). Pass --from DIR to read local copies.`);
  }
}

export async function readPinned(
  source: Source,
  { from, cache }: { from?: string; cache: string },
): Promise<SchemaFile> {
  const file = join(from ?? cache, source.name, "schema.json");
  if (from !== undefined) return verified(source, await readSchemaFile(file), "Restore the file, or update the pin.");
  if (existsSync(file)) return verified(source, await readSchemaFile(file), "Delete the file to download it again.");

  const { bytes } = verified(source, await download(source), "Update the pin if the change is expected.");
  await mkdir(dirname(file), { recursive: true });
  // An interrupted run must not leave half a file in the cache.
  await writeFile(`${file}.${process.pid}`, bytes);
  await rename(`${file}.${process.pid}`, file);
  return { file, bytes };
}
