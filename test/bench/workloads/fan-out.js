import { serverRow, serversFor } from "../harness/rows.js";
import { fanOut } from "../load/fan-out.js";

function row(era, subscribers) {
  const config = { era, transport: "http", handler: "notify", tools: 1, inFlight: 1, subscribers };
  return serverRow({
    name: `server HTTP fan-out to ${subscribers.toLocaleString("en")}, ${era}`,
    config,
    // mcp-lite is set up without sessions, so it has nobody to notify.
    servers: serversFor(config).filter((name) => name !== "mcp-lite"),
    load: fanOut,
  });
}

export default [row("modern", 5000), row("legacy", 1000)];
