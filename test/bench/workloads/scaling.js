import { serverSubject } from "../harness/rows.js";
import { fanOut } from "../load/fan-out.js";
import { callTool, listTools, readTemplate } from "../load/operations.js";

// "About the same" and "about ten times", with room for noise.
const SAME = { growth: 1.25 };
const LINEAR = { growth: 12 };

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
  row("tools/list", "tools", 1000, { inFlight: 4 }, listTools, LINEAR),
  row("one read", "templates", 1000, {}, readTemplate, LINEAR),
  row("one call", "sessions", 5000, { era: "legacy", transport: "http" }, callTool, SAME),
  // With the floor's growth beside it, since each write gets dearer for any server as sockets outgrow the caches.
  ...[1000, 5000].map((size) =>
    row("fan-out", "subscribers", size, { transport: "http", handler: "notify", inFlight: 1 }, fanOut, LINEAR, true),
  ),
  row("one call", "bytes", 3e6, { inFlight: 1 }, callTool, LINEAR),
];
