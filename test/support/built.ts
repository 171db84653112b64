import { execFile } from "node:child_process";
import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { temporaryFolder } from "./system.js";

const inRepo = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/**
 * Builds the package into a temporary folder, which is removed at exit. Code there that imports "mcpwright/..." goes
 * through the real `exports` and `imports`, whose conditions tsconfig's `paths` override in the checkout.
 */
export async function builtPackage(): Promise<string> {
  const folder = temporaryFolder();
  copyFileSync(inRepo("package.json"), join(folder, "package.json"));
  symlinkSync(inRepo("node_modules"), join(folder, "node_modules"), "junction");
  // Checking types is the job of `npm run lint`, and would take most of the time.
  const script = ["--import", "tsx", "scripts/build.ts", join(folder, "dist"), "--noCheck"];
  await promisify(execFile)(process.execPath, script, { cwd: inRepo("") });
  return folder;
}

/** Bundles a module that imports the package in `folder`. For a browser, unless esbuild's `options` say otherwise. */
export async function bundle(folder: string, contents: string, options = {}): Promise<string> {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    format: "esm",
    platform: "browser",
    tsconfigRaw: {},
    logLevel: "silent",
    ...options,
    write: false,
  });
  return outputFiles[0].text;
}
