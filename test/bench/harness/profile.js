import { mkdirSync, writeFileSync } from "node:fs";

/** Writes the profile, and returns its path and the functions with the most self time. */
export function saveProfile(name, profile) {
  const path = `.cache/bench/${name.replace(/\W+/g, "-")}.cpuprofile`;
  mkdirSync(".cache/bench", { recursive: true });
  writeFileSync(path, JSON.stringify(profile));

  const self = new Map();
  let total = 0;
  for (const { callFrame, hitCount = 0 } of profile.nodes) {
    const { functionName, url, lineNumber } = callFrame;
    if (functionName === "(idle)") continue;
    const place = url && `${url.replace(/^.*?\/(dist|node_modules|test)\//, "$1/")}:${lineNumber + 1}`;
    const key = `${functionName || "(anonymous)"} ${place}`;
    self.set(key, (self.get(key) ?? 0) + hitCount);
    total += hitCount;
  }
  const top = [...self].sort((a, b) => b[1] - a[1]).slice(0, 15);
  return [`    ${path}`, ...top.map(([key, hits]) => `${((100 * hits) / total).toFixed(1).padStart(9)}%  ${key}`)].join(
    "\n",
  );
}
