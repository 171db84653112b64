import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { temporaryFolder } from "../support/system.js";

const root = temporaryFolder();

/** An empty folder outside the repository. */
export const scratch = () => mkdtempSync(join(root, "case-"));

/** Writes definitions, or raw text, as a schema file. */
export function schemaFile(content) {
  const file = join(scratch(), "schema.json");
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify({ $defs: content }, null, 2));
  return file;
}

export function generate(args, cwd = ".") {
  return spawnSync(process.execPath, ["--import", "tsx", "scripts/generate.ts", ...args], { cwd, encoding: "utf8" });
}

/** The text of every file under a folder, by relative path. */
export function snapshot(folder) {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "utf8")]));
}

export const ref = (name) => ({ $ref: `#/$defs/${name}` });
export const string = { type: "string" };
export const constant = (value) => ({ type: "string", const: value });

/** An object schema in the official style. A key that ends in `?` is optional. */
export const object = (members) => ({
  type: "object",
  properties: Object.fromEntries(Object.entries(members).map(([key, schema]) => [key.replace("?", ""), schema])),
  required: Object.keys(members)
    .filter((key) => !key.endsWith("?"))
    .sort(),
});

/** A small invented revision. */
export const DRAFT = {
  Block: { anyOf: [ref("NoteBlock"), ref("StarChartBlock")] },
  ClientRequest: { anyOf: [ref("ObserveRequest")] },
  NoteBlock: object({ type: constant("note"), text: string, "default?": { type: "boolean" } }),
  ObserveRequest: object({
    id: string,
    jsonrpc: constant("2.0"),
    method: constant("sky/observe"),
    params: ref("Target"),
  }),
  ObserveResult: object({ resultType: string, blocks: { type: "array", items: ref("Block") } }),
  StarChartBlock: object({ type: constant("star_chart"), zoom: { type: "integer" }, area: string }),
  Target: { ...object({ name: string, "_meta?": { type: "object" } }), description: "What to look at." },
  Tool: object({ name: string, inputSchema: { type: "object" }, author: string }),
};
