import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs a program to its end, and gives its stdout. */
export function sh(cwd, command, ...args) {
  try {
    return execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw new Error(`${command} ${args.join(" ")} failed:\n${error.stdout}${error.stderr}`);
  }
}

const root = mkdtempSync(join(tmpdir(), "mcpwright-"));
process.on("exit", () => rmSync(root, { recursive: true }));

sh(".", "npm", "pack", "--pack-destination", root);
export const tarball = join(root, readdirSync(root)[0]);

/** A new project outside the checkout, with zod and these packages. */
export function project(...packages) {
  const folder = join(mkdtempSync(join(root, "project-")), "app");
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  sh(folder, "npm", "install", "zod", ...packages);
  return folder;
}
