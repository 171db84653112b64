/** Type-checks generated text in memory, so that code which does not compile is never written. */
import { fileURLToPath } from "node:url";
import { Project, ts } from "ts-morph";
import type { Files } from "./model.js";
import { UsageError } from "./output.js";

const MOST_SHOWN = 10;

/** The files are never saved. The disk is read only for what they import from the installed package. */
const FOLDER = "/mcpwright-output/";

/** Where the compiler finds each entry point of this package that `files` import, wherever the package is installed. */
function ownEntryPoints(files: Files): Record<string, string[]> {
  const specifiers = Object.values(files).flatMap(
    (text) => text.match(/(?<=^(import.*|\}) from ")mcpwright\/[^"]+/gm) ?? [],
  );
  const pathOf = (specifier: string) => fileURLToPath(import.meta.resolve(specifier)).replace(/\.[jt]s$/, "");
  return Object.fromEntries(specifiers.map((specifier) => [specifier, [pathOf(specifier)]]));
}

export function requireCompiles(files: Files): void {
  const project = new Project({
    compilerOptions: {
      target: ts.ScriptTarget.ES2023,
      lib: ["lib.es2023.d.ts"],
      module: ts.ModuleKind.ESNext,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      paths: ownEntryPoints(files),
      types: [],
      strict: true,
      noUncheckedIndexedAccess: true,
      verbatimModuleSyntax: true,
      skipLibCheck: true,
      noEmit: true,
    },
  });
  for (const [path, text] of Object.entries(files)) project.createSourceFile(FOLDER + path, text, { overwrite: true });
  const errors = ts.getPreEmitDiagnostics(project.getProgram().compilerObject);
  if (errors.length === 0) return;
  const lines = errors.slice(0, MOST_SHOWN).map(({ file, start = 0, messageText }) => {
    const line = file?.text.split("\n")[file.getLineAndCharacterOfPosition(start).line] ?? "";
    return `  ${file?.fileName.split(FOLDER).at(-1)}: ${ts.flattenDiagnosticMessageText(messageText, " ")}\n    ${line.trim()}`;
  });
  throw new UsageError(`Nothing was written, because the generated code would not compile:\n${lines.join("\n")}`);
}
