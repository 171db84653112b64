/** Generates the types of `mcpwright/apps`. MCP Apps publishes its schema on npm, so package.json pins it. */
import { createRequire } from "node:module";
import { APPS_SUMMARIES } from "../schema/apps.js";
import { commentsFrom } from "./emit/own-comments.js";
import { emitTypes } from "./emit/types.js";
import { parseSchemaFile } from "./front/definitions.js";
import { withMethods } from "./front/methods.js";
import { readSchemaFile } from "./front/sources.js";
import { uncorrected } from "./load.js";
import type { Files } from "./model.js";
import { signed } from "./output.js";

const SCHEMA = "@modelcontextprotocol/ext-apps/schema.json";

export async function generateApps(): Promise<Files> {
  const source = await readSchemaFile(createRequire(import.meta.url).resolve(SCHEMA));
  const model = withMethods(uncorrected("ext-apps", parseSchemaFile(source)));
  const summaries = new Map(Object.entries(APPS_SUMMARIES));
  for (const { name, kind, message, result } of model.methods) {
    summaries.set(message, `The \`${name}\` ${kind}, between a view and its host.`);
    if (result) summaries.set(result, `The result of \`${name}\`.`);
  }
  const comments = commentsFrom((...path) => summaries.get(path.join(".")) ?? "");
  return signed({ [`${model.name}/types.ts`]: await emitTypes(model, comments) }, SCHEMA);
}
