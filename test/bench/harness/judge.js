/** Turns the figures of one or more runs into a result for each row. */

/** With an even count, the mean of the middle two. Values that are missing are left out. */
export function median(values) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** The median of each member of some objects. */
function medians(objects) {
  const keys = new Set(objects.flatMap(Object.keys));
  return Object.fromEntries([...keys].map((key) => [key, median(objects.map((object) => object[key]))]));
}

/** The target of a row that has a peer and sets none. One of a target's alternatives must hold. */
export const USUAL_TARGET = { peer: 2, floor: 1.35 };

const isPeer = (name) => !/^(mcpwright|floor|tenth|floor-tenth)$/.test(name);

/** A ratio is NaN or infinite if the run lacks one of its sides. */
function ratiosOf(figures) {
  const value = (name) => figures[name]?.value;
  const ours = value("mcpwright");
  const [growth, floorGrowth] = [ours / value("tenth"), value("floor") / value("floor-tenth")];
  const peers = Object.keys(figures).filter(isPeer);
  const [best] = peers.sort((a, b) => value(a) - value(b));
  return {
    toPeer: value(best) / ours,
    toPeerMemory: figures.mcpwright?.rss / figures[best]?.rss,
    toFloor: ours / value("floor"),
    growth,
    floorGrowth,
    toFloorGrowth: growth / floorGrowth,
  };
}

/**
 * `runs` has the row's figures from each run. A ratio is taken within a run, since the machine's speed differs between
 * runs, and then its median is judged. `met` is undefined without a target, or if a contender was left out.
 */
export function judge(row, runs) {
  const names = Object.keys(row.contenders);
  const measured = names.filter((name) => runs.every((figures) => name in figures));
  const figures = Object.fromEntries(measured.map((name) => [name, medians(runs.map((run) => run[name]))]));
  const ratios = medians(runs.map(ratiosOf));
  const target = row.target ?? (names.some(isPeer) ? USUAL_TARGET : undefined);
  const result = { ...row, figures, ...ratios, target, runs: runs.length };
  if (!target || measured.length < names.length) return result;
  const met =
    ratios.toPeer >= target.peer ||
    ratios.toFloor <= target.floor ||
    ratios.toFloorGrowth <= target.growth ||
    figures.mcpwright.value < target.under;
  return { ...result, met: met && (!target.memory || ratios.toPeerMemory <= target.memory) };
}

/** For each version of Node in the saved runs, oldest first: `{ node, machine, results }`. */
export function judgeSaved(rows, saved) {
  const versions = [...new Set(saved.map(({ node }) => node))];
  return versions
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((node) => {
      const runs = saved.filter((run) => run.node === node);
      const results = rows.flatMap((row) => {
        const figures = runs.flatMap((run) => run.figures[row.name] ?? []);
        return figures.length > 0 ? judge(row, figures) : [];
      });
      return { node, machine: runs.at(-1).machine, results };
    });
}
