/** Compiles the package: `tsx scripts/build.ts [DIR [TSC FLAG...]]`, into dist/ by default. */
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { writeCommonJs } from "./build/commonjs.js";
import { linkDeclarations } from "./build/declarations.js";
import { joinRuntime } from "./build/join.js";

const [folder = "dist", ...flags] = process.argv.slice(2);
const dist = resolve(folder);

rmSync(dist, { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
const output = ["--outDir", dist, "--declarationDir", join(dist, "cjs")];
execFileSync(process.execPath, [tsc, "-p", "tsconfig.build.json", ...output, ...flags], { stdio: "inherit" });

await joinRuntime(dist);
cpSync("codegen/copied", join(dist, "codegen/copied"), { recursive: true });
await writeCommonJs(dist);
linkDeclarations(dist);
