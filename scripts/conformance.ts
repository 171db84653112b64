/**
 * Runs the official conformance suite: `npm run conformance -- [server | client | bridge] [REVISION] [SCENARIO...]`.
 * The runner forgives warnings, and failures of unscored scenarios. Here every scenario must run and be clean.
 * One whose checks the runner has all skipped proves nothing, and counts as neither passed nor failed.
 * The bridge takes the server's scenarios twice: in front of a modern upstream, and of a legacy one.
 */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";

const RUNNER = "node_modules/@modelcontextprotocol/conformance/dist/index.js";
const SIDES = ["server", "client", "bridge"];
const REVISIONS = ["2025-11-25", "2026-07-28"];

const [LEGACY, MODERN] = REVISIONS;

/** The scenarios that must fail through the bridge, by suite and upstream, and why. */
const EXCUSED: Record<string, string> = {
  [`${LEGACY} to ${LEGACY} server-sse-polling`]: "A tool can end only its own stream, which is the one to the bridge",
  [`${LEGACY} to ${MODERN} server-sse-polling`]: "A tool can end only its own stream, which is the one to the bridge",
  [`${MODERN} to ${LEGACY} input-required-result-basic-elicitation`]:
    "It expects the tool's own key for a question, and a legacy question has none",
  [`${MODERN} to ${LEGACY} input-required-result-ignore-extra-params`]:
    "It answers under the tool's own key before it is asked, and a legacy question has no key",
  [`${MODERN} to ${LEGACY} tasks-required-task-error`]:
    "It expects a refusal, but the bridge follows a legacy task for a client that cannot",
};

interface Check {
  id: string;
  status: string;
  description: string;
  errorMessage?: string;
}

function stop(message: string): never {
  console.error(message);
  process.exit(1);
}

const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : process.env.MCP_NODE;
if (!node) stop("The conformance runner needs Node 22 or later. Run this with one, or set MCP_NODE to its path.");

const args = process.argv.slice(2);
const chosen = (all: string[]) =>
  all.some((each) => args.includes(each)) ? all.filter((each) => args.includes(each)) : all;
const picked = args.filter((arg) => !SIDES.includes(arg) && !REVISIONS.includes(arg));

/** The scenarios of a revision for one side, scored or not. */
function scenariosOf(side: string, revision: string): string[] {
  const list = execFileSync(node as string, [RUNNER, "list", "--requirements", revision], { encoding: "utf8" });
  const scored = list.split("\n\n").find((part) => part.toLowerCase().startsWith(`${side} scenarios`));
  if (!scored) stop(`The runner lists no ${side} scenarios for ${revision}:\n${list}`);
  const lines = [...scored.split("\n"), ...list.split("\n").filter((line) => line.endsWith(`[${side}]`))];
  return lines.flatMap((line) => /^ +- (\S+)/.exec(line)?.[1] ?? []);
}

/** Starts a program that prints its URL on `stream`, and gives that. It runs until `signal` is aborted. */
function serve(args: string[], stream: "stdout" | "stderr", signal: AbortSignal): Promise<string> {
  const env = { ...process.env, PORT: "0" };
  const program = spawn(process.execPath, ["--import", import.meta.resolve("tsx"), ...args], { env });
  signal.addEventListener("abort", () => program.kill());
  let errors = "";
  program.stderr.on("data", (chunk) => {
    errors += chunk;
  });
  return new Promise((resolve, reject) => {
    createInterface(program[stream]).on("line", (line) => /http:\S+$/.exec(line)?.forEach(resolve));
    program.on("close", () => reject(new Error(`${args[0]} did not start:\n${errors}`)));
  });
}

/** The runner's options that name what it tests. With `upstream`, that is the bridge, to a server of that revision. */
async function subject(role: string, upstream: string | undefined, signal: AbortSignal): Promise<string[]> {
  if (role === "client") {
    // Compiled once, since it runs dozens of times.
    const outfile = ".cache/conformance/client.js";
    buildSync({
      entryPoints: ["test/conformance/client.ts"],
      outfile,
      bundle: true,
      packages: "external",
      platform: "node",
      format: "esm",
    });
    return ["--command", `"${process.execPath}" --import ./test/conformance/take-turn.js ${outfile}`];
  }
  const url = await serve(["test/conformance/server.ts", ...(upstream ? [upstream] : [])], "stdout", signal);
  return ["--url", upstream ? await serve(["cli/main.ts", "bridge", "--port", "0", url], "stderr", signal) : url];
}

const NOT_RUN = "was not run";

type Verdict = ["ok" | "skip" | "n/a" | "FAIL", ...reasons: string[]];

/** How a scenario went and why, by the files that the runner has left in `results`. */
function verdictOf(scenario: string, results: string): Verdict {
  const folder = readdirSync(results, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith("checks.json"))
    .map((path) => dirname(path))
    .find((path) => path.replaceAll("\\", "/").replace(/^server-(?=.)|-\d{4}-\d\d-\d\dT.*$/g, "") === scenario);
  if (!folder) return ["FAIL", NOT_RUN];
  const checks: Check[] = JSON.parse(readFileSync(join(results, folder, "checks.json"), "utf8"));
  const having = (...statuses: string[]) =>
    checks
      .filter(({ status }) => statuses.includes(status))
      .map(({ status, id, errorMessage, description }) => `${status} ${id}: ${errorMessage ?? description}`);
  const [faults, skipped] = [having("FAILURE", "WARNING"), having("SKIPPED")];
  const stderr = join(results, folder, "stderr.txt");
  if (faults.length > 0 && existsSync(stderr)) faults.push(readFileSync(stderr, "utf8").slice(0, 500));
  if (faults.length > 0) return ["FAIL", ...faults];
  if (having("SUCCESS").length > 0) return ["ok"];
  return skipped.length > 0 ? ["skip", ...skipped] : ["FAIL", "made no checks"];
}

/** An excuse holds only for a scenario that ran and did not pass. */
function excused(verdict: Verdict, excuse: string | undefined): Verdict {
  if (!excuse || verdict[1] === NOT_RUN) return verdict;
  return verdict[0] === "FAIL" ? ["n/a", excuse] : ["FAIL", `no longer fails, so remove its excuse: ${excuse}`];
}

const seen = new Set<string>();
const counts = { ok: 0, skip: 0, "n/a": 0, FAIL: 0 };

async function runSuite(side: string, revision: string, upstream?: string): Promise<void> {
  const role = side === "client" ? "client" : "server";
  const scenarios = scenariosOf(role, revision).filter((name) => picked.length === 0 || picked.includes(name));
  if (scenarios.length === 0) return;
  const runs =
    picked.length === 0
      ? [["--requirements", revision]]
      : scenarios.map((name) => ["--scenario", name, "--spec-version", revision, "--force"]);
  const results = mkdtempSync(join(tmpdir(), "conformance-"));
  const ending = new AbortController();
  try {
    const tested = await subject(role, upstream, ending.signal);
    for (const run of runs) {
      // The runner starts all of a client's scenarios at once, and they take turns.
      const options = [role, ...tested, ...run, "--timeout", "120000", "--output-dir", results];
      const env = { ...process.env, CONFORMANCE_LOCK: join(results, "turn") };
      await once(spawn(node as string, [RUNNER, ...options], { stdio: "ignore", env }), "exit");
    }
    const suite = upstream ? `${revision} to ${upstream}` : revision;
    for (const scenario of scenarios) {
      const [verdict, ...reasons] = excused(verdictOf(scenario, results), EXCUSED[`${suite} ${scenario}`]);
      console.log([`${verdict.padEnd(4)} ${side} ${suite} ${scenario}`, ...reasons].join("\n     "));
      seen.add(scenario);
      counts[verdict]++;
    }
  } finally {
    ending.abort();
    rmSync(results, { recursive: true });
  }
}

for (const side of chosen(SIDES)) {
  for (const revision of chosen(REVISIONS)) {
    for (const upstream of side === "bridge" ? REVISIONS : [undefined]) await runSuite(side, revision, upstream);
  }
}

for (const name of picked.filter((each) => !seen.has(each))) {
  console.log(`FAIL ${name}: there is no such scenario`);
  counts.FAIL++;
}
if (counts.skip > 0) console.log(`${counts.skip} skipped by the runner`);
if (counts["n/a"] > 0) console.log(`${counts["n/a"]} do not apply to a bridge`);
console.log(`${counts.ok} passed, ${counts.FAIL} failed`);
process.exitCode = counts.FAIL > 0 ? 1 : 0;
