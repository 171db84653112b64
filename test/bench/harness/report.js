/** Results as text: a block for each row as it ends, and the tables and chart of the manual. */
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem, type } from "node:os";
import { USUAL_TARGET } from "./judge.js";

const LABELS = {
  mcpwright: "mcpwright",
  tenth: "At a tenth",
  floor: "Floor",
  "floor-tenth": "Floor at a tenth",
  sdk2: "SDK 2.6",
  sdk1: "SDK 1.32",
};
const label = (name) => LABELS[name] ?? name;

const digits = (value) => (+value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });
const known = (value, format) => (Number.isFinite(value) ? format(value) : "");
const times = (ratio) => known(ratio, () => `${digits(ratio)}x`);
const time = (us) =>
  us >= 1000 ? `${digits(us / 1000)} ms` : us >= 1 ? `${digits(us)} µs` : `${digits(us * 1000)} ns`;
const amount = (value, unit) => known(value, unit === "bytes" ? () => `${digits(value / 1000)} KB` : time);
const verdict = (met) => (met === undefined ? "" : met ? "met" : "MISSED");

const details = ({ rate, p99Ms, rss } = {}) => [
  known(rate, () => `${digits(rate)}/s`),
  known(p99Ms * 1000, time),
  known(rss, () => `${Math.round(rss / 1e6)} MB`),
];

function goal({ target = {}, unit }) {
  if (target === USUAL_TARGET) return "usual";
  const alternatives = [
    target.peer && `${target.peer}x peer`,
    target.floor && `≤ ${target.floor}x floor`,
    target.growth && `≤ ${target.growth}x the floor's`,
    target.under && `< ${amount(target.under, unit)}`,
  ];
  const memory = target.memory ? `, and ≤ ${times(target.memory)} its memory` : "";
  return alternatives.filter(Boolean).join(" or ") + memory;
}

export const machine = () =>
  `${type()} ${process.arch}, ${cpus()[0]?.model.trim()}, ` +
  `${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, ${new Date().toISOString().slice(0, 10)}.`;

export function block(result) {
  const lines = Object.entries(result.figures).map(([name, figure]) => {
    const [rate, p99, rss] = details(figure);
    const cells = [amount(figure.value, result.unit), rate, p99 && `p99 ${p99}`, rss];
    return `    ${label(name).padEnd(17)}${cells.map((cell) => cell.padStart(14)).join("")}`.trimEnd();
  });
  return [`${result.name}  ${verdict(result.met)}`.trim(), ...lines].join("\n");
}

function table(head, rows) {
  const used = head.map((_, column) => rows.some((row) => row[column]));
  const line = (cells) => `| ${cells.filter((_, column) => used[column]).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

const RATIOS = { toPeer: "Best peer ÷ ours", toFloor: "Ours ÷ floor" };
const GROWTHS = { growth: "Growth", floorGrowth: "The floor's", toFloorGrowth: "Ours ÷ the floor's" };

function ratiosFor({ contenders, target }) {
  if (contenders.tenth) return GROWTHS;
  return target?.memory ? { ...RATIOS, toPeerMemory: "Our memory ÷ the best peer's" } : RATIOS;
}

function comparison(results, ratios) {
  const names = [...new Set([...Object.keys(LABELS), ...results.flatMap(({ figures }) => Object.keys(figures))])];
  return table(
    ["Workload", ...names.map(label), ...Object.values(ratios), "Target", "Result"],
    results.map((result) => [
      result.name.replace(/^(server|client|bridge|schemas:|scaling:) /, ""),
      ...names.map((name) => amount(result.figures[name]?.value, result.unit)),
      ...Object.keys(ratios).map((key) => times(result[key])),
      ...[goal(result), verdict(result.met)],
    ]),
  );
}

/** A row goes into the first table whose pattern its name matches. */
const TABLES = {
  "Tool calls": /^server (?!.*(Redis|authenticated)).* call,/,
  "Input rounds and tasks": /^server stdio (input round|task)/,
  "Auth, Redis and fan-out": /^server .*(authenticated|Redis|instances|fan-out)/,
  "Lists, resources and prompts": /^server /,
  Clients: /^client /,
  Bridges: /^bridge /,
  "Schema libraries": /^schemas: /,
  "Validators and builders": /^(validate|build|translate) /,
  Growth: /^scaling: /,
  "Start-up, size and commands": /./,
};

export function tables(results) {
  const titles = Object.keys(TABLES);
  const titleOf = ({ name }) => titles.find((title) => TABLES[title].test(name));
  return titles
    .flatMap((title) => {
      const rows = results.filter((result) => titleOf(result) === title);
      return rows.length > 0 ? [`#### ${title}`, comparison(rows, ratiosFor(rows[0]))] : [];
    })
    .join("\n\n");
}

function detailTable(results) {
  const rows = results
    .filter(({ figures }) => figures.mcpwright.rss && !figures.tenth)
    .map(({ name, figures: { mcpwright, floor: _, ...peers } }) => {
      const [best, figure] = Object.entries(peers).sort((a, b) => a[1].value - b[1].value)[0] ?? [""];
      return [name, ...details(mcpwright), label(best), ...details(figure)];
    });
  const columns = ["Throughput", "p99", "Peak RSS"];
  return table(["Workload", ...columns, "Best peer", ...columns], rows);
}

const COLOURS = ["#2b6cb0", "#90cdf4", "#718096"];

/** For each row, one bar for each version of Node, on a logarithmic scale that starts from the best peer. */
function chart(versions) {
  const names = versions[0].results.filter(({ toPeer }) => Number.isFinite(toPeer)).map(({ name }) => name);
  const x = (ratio) => Math.round(480 + 55 * Math.log2(Math.min(128, Math.max(0.25, ratio))));
  const rowHeight = 6 + 12 * versions.length;
  const height = 80 + rowHeight * names.length;
  const text = (left, top, anchor, words) =>
    `<text x="${left}" y="${top}" text-anchor="${anchor}">${words.replace(/[&<]/g, (c) => `&#${c.charCodeAt(0)};`)}</text>`;
  const bar = (from, to, y, version) =>
    `<path d="M${from} ${y}H${to}" stroke="${COLOURS[version % COLOURS.length]}" stroke-width="10"/>`;
  const legend = versions.map(({ node }, version) => {
    const left = x(1) + 130 * version;
    return bar(left, left + 20, 34, version) + text(left + 25, 38, "start", `Node ${node}`);
  });
  const grid = [0.5, 1, 2, 5, 10, 20, 50, 100].map(
    (ratio) => `<path d="M${x(ratio)} 66V${height - 8}" stroke="#ddd"/>${text(x(ratio), 60, "middle", times(ratio))}`,
  );
  const rows = names.map((name, index) => {
    const top = 78 + rowHeight * index;
    const bars = versions.map(({ results }, version) => {
      const { toPeer, met } = results.find((result) => result.name === name);
      const y = top + 12 * version;
      const figure = `${times(toPeer)}${met === false ? ", missed" : ""}`;
      return bar(x(1), x(toPeer), y, version) + text(Math.max(x(1), x(toPeer)) + 5, y + 4, "start", figure);
    });
    return text(360, top + 6 * versions.length - 2, "end", name) + bars.join("");
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 920 ${height}" font-family="sans-serif" font-size="12">`,
    `<title>Benchmark results</title><rect width="920" height="${height}" fill="#fff"/>`,
    text(460, 18, "middle", "The best peer's cost divided by mcpwright's. Longer is better."),
    ...legend,
    ...grid,
    ...rows,
    "</svg>\n",
  ].join("\n");
}

/** `versions` is what `judgeSaved` gives. */
export function writeManual(versions) {
  const path = "docs/benchmarks.md";
  const markers = /(<!-- results -->\n).*(<!-- \/results -->)/s;
  const page = readFileSync(path, "utf8");
  if (!markers.test(page)) throw new Error(`${path} has lost its <!-- results --> and <!-- /results --> markers`);
  const parts = [
    "![The best peer's cost divided by mcpwright's](benchmarks.svg)",
    ...versions.flatMap(({ node, machine, results }) => [`### Node ${node}`, machine, tables(results)]),
    `<details><summary>Throughput, latency and memory on Node ${versions[0].node}</summary>`,
    detailTable(versions[0].results),
    "</details>",
  ];
  writeFileSync(
    path,
    page.replace(markers, (_, open, close) => `${open}\n${parts.join("\n\n")}\n\n${close}`),
  );
  writeFileSync("docs/benchmarks.svg", chart(versions));
}
