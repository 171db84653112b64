/** Runs one row: starts its contenders, warms them up, and samples them in turn. */
const ascending = (values) => Float64Array.from(values.filter((value) => value !== undefined)).sort();
const quantile = (values, share) => {
  const sorted = ascending(values);
  return sorted[Math.floor(sorted.length * share)];
};

const summary = (samples) => ({
  value: quantile(
    samples.map(({ value }) => value),
    0.5,
  ),
  rate: quantile(
    samples.map(({ rate }) => rate),
    0.5,
  ),
  p99Ms: quantile(
    samples.flatMap(({ latencies = [] }) => latencies),
    0.99,
  ),
  rss: ascending(samples.map(({ rss }) => rss)).at(-1),
});

async function run(row, names, plan, scope) {
  const blame = (name) => (cause) => Promise.reject(new Error(`${name}: ${cause.message}`, { cause }));
  const all = (work) => Promise.all(names.map((name, index) => work(name, index)?.catch(blame(name))));
  scope.shared = await row.fixture?.(scope);
  const subjects = await all(async (name) => row.contenders[name](scope));
  // All at once, so that those who reach the count early leave their share of the time to the slow ones.
  await all((_, index) => subjects[index].warm?.({ ms: plan.warmMs * names.length, count: plan.warmCount }));

  const samples = names.map(() => []);
  for (let round = 0; round < (plan.quick ? 1 : (row.rounds ?? plan.rounds)); round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const index = (round + turn) % names.length;
      samples[index].push(await subjects[index].sample({ ms: plan.windowMs }).catch(blame(names[index])));
    }
  }
  return {
    figures: Object.fromEntries(names.map((name, index) => [name, summary(samples[index])])),
    // In a window of its own, since the profiler would raise the figures.
    profile: plan.profile && (await subjects[names.indexOf("mcpwright")]?.profile?.({ ms: 2000 })),
  };
}

export async function measure(row, names, plan) {
  const cleanups = [];
  const deadline = new Promise((_, reject) => {
    const timer = setTimeout(() => reject(new Error("No answer in time")), 120_000 + 30 * plan.warmMs * names.length);
    cleanups.push(() => clearTimeout(timer));
  });
  try {
    return await Promise.race([run(row, names, plan, { defer: (cleanup) => cleanups.push(cleanup) }), deadline]);
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

/** Ratios, and whether one of the target's alternatives holds. `met` is undefined if there is nothing to judge. */
export function judge(row, figures) {
  const { mcpwright, floor, tenth, "floor-tenth": floorTenth } = figures;
  const isPeer = (name) => !/^(mcpwright|floor|tenth|floor-tenth)$/.test(name);
  const target = row.target ?? (Object.keys(row.contenders).some(isPeer) ? { peer: 2, floor: 1.25 } : undefined);
  const ours = mcpwright?.value;
  const best = Math.min(...Object.entries(figures).flatMap(([name, { value }]) => (isPeer(name) ? value : [])));
  const [toPeer, toFloor] = [best / ours, ours / floor?.value];
  const [growth, floorGrowth] = [ours / tenth?.value, floor?.value / floorTenth?.value];
  const judged = target && Object.keys(row.contenders).every((name) => name in figures);
  const met = toPeer >= target?.peer || toFloor <= target?.floor || growth <= target?.growth || ours < target?.under;
  return { target, toPeer, toFloor, growth, floorGrowth, met: judged ? met : undefined };
}
