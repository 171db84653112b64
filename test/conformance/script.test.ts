/** scripts/conformance.ts, with a stand-in for the official runner, which needs Node 22. */
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { temporaryFolder } from "../support/system.js";

/** Each scenario is named after the statuses of its checks. */
const RUNNER = `const { mkdirSync, writeFileSync } = require("node:fs");
const option = (name) => process.argv[process.argv.indexOf(name) + 1];
if (process.argv[2] === "list") console.log(["Client scenarios", ...process.env.SCENARIOS.split(" ")].join("\\n  - "));
else for (const name of process.env.SCENARIOS.split(" ")) {
  const checks = name.split("+").map((status) => ({ id: "check", status, description: "why" }));
  mkdirSync(option("--output-dir") + "/" + name);
  writeFileSync(option("--output-dir") + "/" + name + "/checks.json", JSON.stringify(checks));
}`;

const cwd = temporaryFolder();
for (const [path, text] of [
  ["node_modules/@modelcontextprotocol/conformance/dist/index.js", RUNNER],
  ["test/conformance/client.ts", ""],
]) {
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), text);
}

function run(...scenarios) {
  const args = ["--import", import.meta.resolve("tsx"), resolve("scripts/conformance.ts"), "client", "2026-07-28"];
  const env = { ...process.env, MCP_NODE: process.execPath, SCENARIOS: scenarios.join(" ") };
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
  return [status, ...stdout.replaceAll(" client 2026-07-28", "").trimEnd().split("\n")];
}

test("a scenario whose checks were all skipped is shown so, and neither passes nor fails", () => {
  assert.equal(run("INFO+SKIPPED", "SKIPPED+SUCCESS"), [
    0,
    "skip INFO+SKIPPED",
    "     SKIPPED check: why",
    "ok   SKIPPED+SUCCESS",
    "1 skipped by the runner",
    "1 passed, 0 failed",
  ]);
});

test("a scenario fails with a warning, or if it judged nothing", () => {
  assert.equal(run("SKIPPED+WARNING", "INFO"), [
    1,
    "FAIL SKIPPED+WARNING",
    "     WARNING check: why",
    "FAIL INFO",
    "     made no checks",
    "0 passed, 2 failed",
  ]);
});

test.run();
