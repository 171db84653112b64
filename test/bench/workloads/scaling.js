import { serverSubject } from "../harness/rows.js";
import { fanOut } from "../load/fan-out.js";
import { callTool, listTools, readTemplate } from "../load/operations.js";

// "About the same" and "about ten times", with room for noise.
const SAME = { growth: 1.25 };
const LINEAR = { growth: 12 };

const NOTIFY = { transport: "http", handler: "notify", inFlight: 1 };

function row(what, key, size, config, load, target, withFloor) {
  const at = (value, name = "mcpwright") =>
    serverSubject(name, { era: "modern", transport: "stdio", ...config, [key]: value }, load);
  return {
    name: `scaling: ${what}, ${(size / 10).toLocaleString("en")} to ${size.toLocaleString("en")} ${key}`,
    contenders: {
      mcpwright: at(size),
      tenth: at(size / 10),
      ...(withFloor && { floor: at(size, "floor"), "floor-tenth": at(size / 10, "floor") }),
    },
    target,
  };
}

export default [
  row("one call", "tools", 2000, {}, callTool, SAME),
  row("tools/list", "tools", 1000, { inFlight: 4, large: true }, listTools, LINEAR),
  row("one read", "templates", 1000, {}, readTemplate, LINEAR),
  row("one call", "sessions", 5000, { era: "legacy", transport: "http" }, callTool, SAME),
  ...[1000, 5000].flatMap((size) => [
    row("fan-out ten times a second", "subscribers", size, { ...NOTIFY, everyMs: 100 }, fanOut, LINEAR, true),
    // Here the smaller server also gets ten times the changes, which keep its caches warm. So this has no target.
    row("fan-out without a pause", "subscribers", size, NOTIFY, fanOut, undefined, true),
  ]),
  row("one call", "bytes", 3e6, { inFlight: 1 }, callTool, LINEAR),
];
