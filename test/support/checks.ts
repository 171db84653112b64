import { buildSync } from "esbuild";
import { CORE } from "../../cli/commands/generate.js";
import { loadDraft } from "../../codegen/draft.js";
import { emitChecks } from "../../codegen/validators/index.js";
import { schemaFile } from "../codegen/support.js";

/** The model of a schema file with these definitions. */
export const modelOf = (definitions, options = {}) =>
  loadDraft({ schema: schemaFile(definitions), revision: "draft", core: CORE, ...options });

/** Generates and imports the checks, or the collectors, of a model. */
export function checksOf(model, module = "checks") {
  const stdin = { contents: emitChecks(model, module), loader: "ts", resolveDir: "generated/2026-07-28" };
  const [{ text }] = buildSync({ stdin, bundle: true, format: "esm", write: false, logLevel: "error" }).outputFiles;
  return import(`data:text/javascript,${encodeURIComponent(text)}`);
}

/** Whether all but the last step of a pointer exist: the last may name a missing member. */
export function leadsInto(value, path) {
  const steps = path.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.slice(1, -1).reduce((at, step) => at?.[step], value) !== undefined;
}
