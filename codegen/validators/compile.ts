/** Runs ajv standalone, and rewrites its tests of types and formats as calls of the shared helpers. */
import { _, Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { FORMATS, KEYWORDS, type Lowered } from "./keywords.js";

const IDIOMS: [RegExp, string][] = [
  [/(data\d*) && typeof \1 == "object" && !Array\.isArray\(\1\)/g, "isObject($1)"],
  [/!(data\d*) \|\| typeof \1 != "object"/g, "!isObject($1) && !Array.isArray($1)"],
  [/\(\(typeof (data\d*) == "number"\) && \(!\(\1 % 1\) && !isNaN\(\1\)\)\) && \(isFinite\(\1\)\)/g, "isInteger($1)"],
  [/\(typeof (data\d*) == "number"\) && \(isFinite\(\1\)\)/g, "isNumber($1)"],
  [/ \|\| isNaN\(data\d*\)/g, ""],
];

/** Makes a function that gives ajv's module for a schema. */
export function createCompiler(): (schema: Lowered) => string {
  const ajv = new Ajv({
    // With all errors ajv's code is flat. Tidying then turns each error into a return.
    allErrors: true,
    // Puts the faulty value's expression into each error.
    verbose: true,
    messages: false,
    inlineRefs: false,
    meta: false,
    validateSchema: false,
    strictTypes: false,
    loopEnum: Number.POSITIVE_INFINITY,
    keywords: KEYWORDS,
    formats: Object.fromEntries(Object.keys(FORMATS).map((name) => [name, () => true])),
    code: { source: true, esm: true, formats: _`formats` },
  });
  return (schema) => {
    let code = standalone.default(ajv, ajv.compile(schema));
    if (code.includes("require(")) throw new Error(`ajv's output needs a module at run time: ${code}`);
    for (const [, name, format] of code.matchAll(/const (formats\d+) = formats\W+([\w-]+)/g)) {
      code = code.replaceAll(`${name}(`, `${FORMATS[format as string]?.test}(`);
    }
    return IDIOMS.reduce((text, [idiom, helper]) => text.replace(idiom, helper), code);
  };
}
