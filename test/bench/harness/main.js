import { readdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { judge, measure } from "./measure.js";
import { saveProfile } from "./profile.js";
import { block, machine, tables, writeManual } from "./report.js";

const { values: flags, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", multiple: true },
    time: { type: "string", default: "1" },
    quick: { type: "boolean" },
    profile: { type: "boolean" },
    write: { type: "boolean" },
  },
});

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const folder = new URL("../workloads/", import.meta.url);
const files = await Promise.all(
  readdirSync(folder)
    .sort()
    .map((file) => import(new URL(file, folder).href)),
);
const rows = files.flatMap((file) => file.default);

const only = flags.only?.flatMap((names) => names.split(","));
const everyone = [...new Set(rows.flatMap(({ contenders }) => Object.keys(contenders)))];
const namesOf = ({ contenders }) => Object.keys(contenders).filter((name) => only?.includes(name) ?? true);
const matches = ({ name }) => filters.some((filter) => filter.split(" ").every((word) => name.includes(word)));
const chosen = rows.filter((row) => (filters.length === 0 || matches(row)) && namesOf(row).length > 0);
const full = filters.length === 0 && !only && !flags.quick;
const factor = Number(flags.time);

if (only?.some((name) => !everyone.includes(name))) refuse(`--only takes: ${everyone.join(", ")}`);
if (chosen.length === 0) refuse(`No workload matches. There are:\n${rows.map(({ name }) => name).join("\n")}`);
if (!(factor > 0)) refuse("--time takes a number above 0");
if (flags.write && !full) refuse("--write needs a full run: no filter, --only or --quick");

const plan = flags.quick
  ? { ...flags, warmMs: 0, warmCount: 1, windowMs: 10 }
  : { ...flags, warmMs: 500 * factor, warmCount: 30_000 * factor, windowMs: 100 * factor, rounds: 7 };

console.log(`${machine()}\n`);
const results = [];
let failures = 0;
for (const row of chosen) {
  if (row.skip) {
    console.log(`${row.name}  skipped: ${row.skip}`);
    continue;
  }
  try {
    const { figures, profile } = await measure(row, namesOf(row), plan);
    const result = { ...row, figures, ...judge(row, figures), ...(flags.quick && { met: undefined }) };
    results.push(result);
    console.log(flags.quick ? `${row.name}  ok` : block(result));
    if (profile) console.log(saveProfile(row.name, profile));
  } catch (error) {
    failures++;
    console.log(`${row.name}  FAILED\n    ${error.message}`);
  }
}

const missed = results.filter(({ met }) => met === false).length;
if (!flags.quick) console.log(`\n${tables(results)}`);
const targets = flags.quick ? "" : `, ${missed} missed their target`;
console.log(`\n${results.length} workloads ran${targets}, ${failures} failed, in ${Math.round(process.uptime())} s`);
if (flags.write && failures === 0) writeManual(results);
process.exitCode = failures > 0 || (full && missed > 0) ? 1 : 0;
