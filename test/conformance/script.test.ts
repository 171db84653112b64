/** scripts/conformance.ts, with a stand-in for the official runner, which needs Node 22. */
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { temporaryFolder } from "../support/system.js";

/** Each scenario is named after the statuses of its checks, unless `STATUS` is set. */
const RUNNER = `const { mkdirSync, writeFileSync } = require("node:fs");
const option = (name) => process.argv[process.argv.indexOf(name) + 1];
if (process.argv[2] === "list") console.log([process.env.ROLE + " scenarios", ...process.env.SCENARIOS.split(" ")].join("\\n  - "));
else for (const name of process.env.SCENARIOS.split(" ")) {
  const checks = (process.env.STATUS ?? name).split("+").map((status) => ({ id: "check", status, description: "why" }));
  mkdirSync(option("--output-dir") + "/" + name);
  writeFileSync(option("--output-dir") + "/" + name + "/checks.json", JSON.stringify(checks));
}`;

const LISTENER = `for (const say of [console.log, console.error]) say("http://127.0.0.1/mcp"); process.stdin.resume();`;

const cwd = temporaryFolder();
for (const [path, text] of [
  ["node_modules/@modelcontextprotocol/conformance/dist/index.js", RUNNER],
  ["test/conformance/client.ts", ""],
  ["test/conformance/server.ts", LISTENER],
  ["cli/main.ts", LISTENER],
]) {
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), text);
}

function runSide(side, given) {
  const args = ["--import", import.meta.resolve("tsx"), resolve("scripts/conformance.ts"), side, "2026-07-28"];
  const env = { ...process.env, MCP_NODE: process.execPath, ...given };
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
  return [status, ...stdout.replaceAll(` ${side} 2026-07-28`, "").trimEnd().split("\n")];
}

const run = (...scenarios) => runSide("client", { ROLE: "Client", SCENARIOS: scenarios.join(" ") });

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

test("an excuse holds for one upstream of the bridge, and only while the scenario fails", () => {
  const verdicts = (STATUS) =>
    runSide("bridge", { ROLE: "Server", SCENARIOS: "tasks-required-task-error", STATUS }).flatMap(
      (line) => /^\S+ +to \S+/.exec(line) ?? [],
    );
  assert.equal(verdicts("FAILURE"), ["n/a  to 2025-11-25", "FAIL to 2026-07-28"]);
  assert.equal(verdicts("SUCCESS"), ["FAIL to 2025-11-25", "ok   to 2026-07-28"]);
});

test.run();
