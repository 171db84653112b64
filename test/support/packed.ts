import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./system.js";

/** Runs a program to its end, and gives its stdout. */
export function sh(cwd, command, ...args) {
  try {
    return execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw new Error(`${command} ${args.join(" ")} failed:\n${error.stdout}${error.stderr}`);
  }
}

const root = temporaryFolder();

sh(".", "npm", "pack", "--pack-destination", root);
export const tarball = join(root, readdirSync(root)[0]);

/** A new project outside the checkout, with zod and these packages. */
export function project(...packages) {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  sh(folder, "npm", "install", "zod", ...packages);
  return folder;
}
