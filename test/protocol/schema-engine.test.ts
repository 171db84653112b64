import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";

const root = mkdtempSync(join(tmpdir(), "schema-engine-"));

test.before(() => {
  const entryPoints = readdirSync("runtime/protocol", { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join("runtime/protocol", name));
  buildSync({
    entryPoints: [...entryPoints, "generated/*.ts"],
    outbase: ".",
    outdir: join(root, "dist"),
    logLevel: "error",
  });
  copyFileSync("package.json", join(root, "package.json"));
  symlinkSync(resolve("node_modules"), join(root, "node_modules"), "junction");
});
test.after(() => rmSync(root, { recursive: true }));

function firstMessage(...flags) {
  const script = `import { prepareSchema } from "./dist/runtime/protocol/user-schema/index.js";
    console.log((await prepareSchema({ type: "string" }, "input").check(1)).issues[0].message);`;
  return execFileSync(process.execPath, [...flags, "--input-type=module", "-e", script], {
    cwd: root,
    encoding: "utf8",
    stdio: "pipe",
  });
}

test("the built package uses ajv by default", () => {
  assert.throws(() => firstMessage("--disallow-code-generation-from-strings"), /Code generation from strings/);
  assert.is(firstMessage(), "must be string\n");
});

test("the built package needs no eval under the workerd and browser conditions", () => {
  for (const condition of ["workerd", "browser"]) {
    assert.is(firstMessage(`--conditions=${condition}`, "--disallow-code-generation-from-strings"), "must be string\n");
  }
});

test.run();
