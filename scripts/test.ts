/**
 * Runs uvu suites, each file in its own process: `tsx scripts/test.ts [--suffix .check.ts] [--serial] [PATH...]`.
 * uvu alone exits 0 when no test ran and hangs on a leaked handle; here both fail.
 */
import { execFile } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { parseArgs, stripVTControlCharacters } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    suffix: { type: "string", default: ".test.ts" },
    seconds: { type: "string", default: "400" },
    // For suites that build into the checkout's dist/.
    serial: { type: "boolean" },
  },
});

const suitesAt = (path: string): string[] =>
  statSync(path).isDirectory()
    ? readdirSync(path, { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(values.suffix))
        .map((name) => join(path, name))
    : [path];

const waiting = (positionals.length > 0 ? positionals : ["test"]).flatMap(suitesAt).sort();
let passed = 0;
let failed = 0;

function run(file: string): Promise<void> {
  const uvu = ["--import", "tsx", "node_modules/uvu/bin.js", "--no-color", dirname(file), `^${basename(file)}$`];
  const options = { timeout: Number(values.seconds) * 1000, killSignal: "SIGKILL", maxBuffer: 2 ** 28 } as const;
  return new Promise((done) => {
    execFile(process.execPath, uvu, options, (error, stdout, stderr) => {
      const count = (label: string) =>
        Number(new RegExp(`^ +${label}: +(\\d+)$`, "m").exec(stripVTControlCharacters(stdout))?.[1] ?? 0);
      const [total, good] = [count("Total"), count("Passed")];
      passed += good;
      if (!error && total > 0 && good === total && count("Skipped") === 0) {
        console.log(`ok   ${file} (${total})`);
      } else {
        failed += Math.max(1, total - good);
        const cause = error?.killed ? "did not exit: a hang or a leaked handle" : `${good} of ${total} passed`;
        console.log(`FAIL ${file} (${cause})\n${stdout}${stderr}`);
      }
      done();
    });
  });
}

await Promise.all(
  Array.from({ length: values.serial ? 1 : Math.min(4, availableParallelism()) }, async () => {
    for (let file = waiting.shift(); file; file = waiting.shift()) await run(file);
  }),
);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
