/** `mcpwright diff` on two snapshots of a large server. The start of the process counts. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "../harness/drive.js";
import { COUNT, each, node, tool } from "./api-types.js";

const DIFF = [resolve("dist/cli/main.js"), "diff", "old.json", "new.json", "--json"];

/** Three safe changes, and a new name for the recursive union, so that all of it must be compared. */
function changedTool(n) {
  const copy = JSON.parse(JSON.stringify(tool(n)).replaceAll("Filter", "Condition"));
  copy.inputSchema.properties.limit.type = "number";
  copy.inputSchema.properties.order.enum.push("best");
  copy.outputSchema.properties.total = { type: "integer" };
  return copy;
}

const row = (name, newTool, changes) => ({
  name,
  rounds: 3,
  target: { under: 1e6 },
  fixture(scope) {
    const folder = mkdtempSync(join(tmpdir(), "mcpwright-diff-"));
    scope.defer(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "old.json"), JSON.stringify({ tools: each(tool) }));
    writeFileSync(join(folder, "new.json"), JSON.stringify({ tools: each(newTool) }));
    return { folder };
  },
  contenders: {
    mcpwright: (scope) => ({
      async sample() {
        const began = performance.now();
        const { stdout } = await node(scope.shared.folder, DIFF);
        const value = 1000 * (performance.now() - began);
        expect(JSON.parse(stdout).changes.length, changes);
        return { value };
      },
    }),
  },
});

export default [
  row(`the diff command on ${COUNT} tools, elapsed`, tool, 0),
  row(`the diff command on ${COUNT} tools with every schema changed, elapsed`, changedTool, 3 * COUNT),
];
