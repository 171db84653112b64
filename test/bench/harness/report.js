/** Results as text: a block for each row as it ends, and the tables and chart of the manual. */
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem, type } from "node:os";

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

const goal = ({ target = {}, unit }) =>
  [
    target.peer && `${target.peer}x peer`,
    target.floor && `≤ ${target.floor}x floor`,
    target.growth && `≤ ${target.growth}x`,
    target.under && `< ${amount(target.under, unit)}`,
  ]
    .filter(Boolean)
    .join(" or ");

export const machine = () =>
  `Node ${process.versions.node} on ${type()} ${process.arch}, ${cpus()[0]?.model.trim()}, ` +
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
const GROWTHS = { growth: "Growth", floorGrowth: "The floor's" };

function comparison(results, ratios) {
  const names = [...new Set([...Object.keys(LABELS), ...results.flatMap(({ figures }) => Object.keys(figures))])];
  return table(
    ["Workload", ...names.map(label), ...Object.values(ratios), "Target", "Result"],
    results.map((result) => [
      result.name,
      ...names.map((name) => amount(result.figures[name]?.value, result.unit)),
      ...Object.keys(ratios).map((key) => times(result[key])),
      ...[goal(result), verdict(result.met)],
    ]),
  );
}

export function tables(results) {
  const scaling = results.filter(({ contenders }) => contenders.tenth);
  const others = results.filter((result) => !scaling.includes(result));
  return [others.length && comparison(others, RATIOS), scaling.length && comparison(scaling, GROWTHS)]
    .filter(Boolean)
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

/** One bar a row, on a logarithmic scale that starts from the best peer. */
function chart(results) {
  const rows = results.filter(({ toPeer }) => Number.isFinite(toPeer));
  const x = (ratio) => Math.round(480 + 55 * Math.log2(Math.min(128, Math.max(0.25, ratio))));
  const height = 60 + 18 * rows.length;
  const text = (left, top, anchor, words) =>
    `<text x="${left}" y="${top}" text-anchor="${anchor}">${words.replace(/[&<]/g, (c) => `&#${c.charCodeAt(0)};`)}</text>`;
  const grid = [0.5, 1, 2, 5, 10, 20, 50, 100].map(
    (ratio) => `<path d="M${x(ratio)} 46V${height - 8}" stroke="#ddd"/>${text(x(ratio), 40, "middle", times(ratio))}`,
  );
  const bars = rows.map(({ name, toPeer, met }, index) => {
    const y = 58 + 18 * index;
    const bar = `<path d="M${x(1)} ${y}H${x(toPeer)}" stroke="${met ? "#2b6cb0" : "#dd6b20"}" stroke-width="12"/>`;
    return text(360, y + 4, "end", name) + bar + text(Math.max(x(1), x(toPeer)) + 5, y + 4, "start", times(toPeer));
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 920 ${height}" font-family="sans-serif" font-size="12">`,
    `<title>Benchmark results</title><rect width="920" height="${height}" fill="#fff"/>`,
    text(460, 18, "middle", "The best peer's cost divided by mcpwright's. Longer is better; orange misses its target."),
    ...grid,
    ...bars,
    "</svg>\n",
  ].join("\n");
}

export function writeManual(results) {
  const path = "docs/benchmarks.md";
  const markers = /(<!-- results -->\n).*(<!-- \/results -->)/s;
  const page = readFileSync(path, "utf8");
  if (!markers.test(page)) throw new Error(`${path} has lost its <!-- results --> and <!-- /results --> markers`);
  const image = "![The best peer's cost divided by mcpwright's](benchmarks.svg)";
  const parts = [machine(), image, tables(results), "### Throughput, latency and memory", detailTable(results)];
  writeFileSync(
    path,
    page.replace(markers, (_, open, close) => `${open}\n${parts.join("\n\n")}\n\n${close}`),
  );
  writeFileSync("docs/benchmarks.svg", chart(results));
}
