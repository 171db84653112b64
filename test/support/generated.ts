/** Generates from a user's schema file, and judges the output as its user would. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { build } from "esbuild";
import { CORE } from "../../cli/commands/generate.js";
import { generateDraft, loadDraft } from "../../codegen/draft.js";
import { valueAt } from "../../runtime/util/pointer.js";
import { scratch, snapshot } from "../codegen/support.js";
import { typeErrors } from "./compiler.js";
import { assertAgreement, FORMATS } from "./oracle.js";

/** What `tsc --init` and Vite's template switch on beyond `strict`. */
const STRICTEST = {
  exactOptionalPropertyTypes: true,
  isolatedModules: true,
  erasableSyntaxOnly: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  noFallthroughCasesInSwitch: true,
};

/** Writes the output, checks that it compiles, and loads it. */
export async function generated(schema) {
  const out = scratch();
  writeFileSync(join(out, "package.json"), '{"type":"module"}');
  const options = { schema, revision: "own", core: CORE };
  const { notes } = await generateDraft({ ...options, out });
  const files = snapshot(join(out, "own"));
  const sources = Object.keys(snapshot(out)).filter((path) => path.endsWith(".ts"));
  assert.equal(
    typeErrors(
      sources.map((path) => join(out, path)),
      STRICTEST,
    ),
    "",
  );

  const contents = 'export * from "./index.js"; export * from "./validate.js";';
  const stdin = { contents, resolveDir: join(out, "own") };
  const alias = Object.fromEntries(CORE.revisions.map((date) => [`mcpwright/${date}`, `./generated/${date}`]));
  const { outputFiles } = await build({ stdin, alias, bundle: true, format: "esm", write: false });
  const module = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  return { files, notes, module, pointers: (await loadDraft(options)).pointers };
}

export const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/**
 * Compares every definition's guard with ajv on `root`, the file as it is written. Gives the verdicts' counts, and the
 * definitions for which no value was valid.
 */
export function agreement(root, { module, pointers, notes }, rounds) {
  const options = { strict: false, logger: false, inlineRefs: false, formats: FORMATS, code: { optimize: false } };
  const ajv = new (/draft-07/.test(root.$schema) ? Ajv : Ajv2020)(options).addSchema(root, "file");
  const totals = { valid: 0, invalid: 0 };
  const neverValid = [];
  for (const [name, pointer] of Object.entries(pointers)) {
    const theirs = ajv.getSchema(`file#${encodeURI(pointer)}`);
    const { valid, invalid } = assertAgreement(name, root, valueAt(root, pointer), theirs, module[`is${name}`], rounds);
    if (valid === 0) neverValid.push(name);
    if (notes.some((note) => note.includes(`#${pointer}: no value is valid`))) assert.equal(valid, 0, name);
    totals.valid += valid;
    totals.invalid += invalid;
  }
  assert.ok(Math.min(totals.valid, totals.invalid) > (totals.valid + totals.invalid) / 10, JSON.stringify(totals));
  return { ...totals, neverValid };
}
