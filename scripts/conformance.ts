/**
 * Runs the official conformance suite: `npm run conformance -- [server | client] [REVISION] [SCENARIO...]`.
 * The runner forgives warnings, and failures of unscored scenarios. Here every scenario must run and be clean.
 * One whose checks the runner has all skipped proves nothing, and counts as neither passed nor failed.
 */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";

const RUNNER = "node_modules/@modelcontextprotocol/conformance/dist/index.js";
const SIDES = ["server", "client"];
const REVISIONS = ["2025-11-25", "2026-07-28"];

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

/** The runner's options that name what it tests, and a way to stop that. */
async function subject(side: string): Promise<{ options: string[]; stop?: () => void }> {
  if (side === "client") {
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
    return { options: ["--command", `"${process.execPath}" --import ./test/conformance/take-turn.js ${outfile}`] };
  }
  const env = { ...process.env, PORT: "0" };
  const server = spawn(process.execPath, ["--import", "tsx", "test/conformance/server.ts"], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  for await (const url of createInterface(server.stdout)) return { options: ["--url", url], stop: () => server.kill() };
  stop("The conformance server did not start");
}

/** How a scenario went and why, by the files that the runner has left in `results`. */
function verdictOf(scenario: string, results: string): ["ok" | "skip" | "FAIL", ...reasons: string[]] {
  const folder = readdirSync(results, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith("checks.json"))
    .map((path) => dirname(path))
    .find((path) => path.replaceAll("\\", "/").replace(/^server-(?=.)|-\d{4}-\d\d-\d\dT.*$/g, "") === scenario);
  if (!folder) return ["FAIL", "was not run"];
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

const seen = new Set<string>();
const counts = { ok: 0, skip: 0, FAIL: 0 };

for (const side of chosen(SIDES)) {
  for (const revision of chosen(REVISIONS)) {
    const scenarios = scenariosOf(side, revision).filter((name) => picked.length === 0 || picked.includes(name));
    if (scenarios.length === 0) continue;
    const runs =
      picked.length === 0
        ? [["--requirements", revision]]
        : scenarios.map((name) => ["--scenario", name, "--spec-version", revision, "--force"]);
    const results = mkdtempSync(join(tmpdir(), "conformance-"));
    const tested = await subject(side);
    try {
      for (const run of runs) {
        // The runner starts all of a client's scenarios at once, and they take turns.
        const options = [side, ...tested.options, ...run, "--timeout", "120000", "--output-dir", results];
        const env = { ...process.env, CONFORMANCE_LOCK: join(results, "turn") };
        await once(spawn(node, [RUNNER, ...options], { stdio: "ignore", env }), "exit");
      }
      for (const scenario of scenarios) {
        const [verdict, ...reasons] = verdictOf(scenario, results);
        console.log([`${verdict.padEnd(4)} ${side} ${revision} ${scenario}`, ...reasons].join("\n     "));
        seen.add(scenario);
        counts[verdict]++;
      }
    } finally {
      tested.stop?.();
      rmSync(results, { recursive: true });
    }
  }
}

for (const name of picked.filter((each) => !seen.has(each))) {
  console.log(`FAIL ${name}: there is no such scenario`);
  counts.FAIL++;
}
if (counts.skip > 0) console.log(`${counts.skip} skipped by the runner`);
console.log(`${counts.ok} passed, ${counts.FAIL} failed`);
process.exitCode = counts.FAIL > 0 ? 1 : 0;
