import { connect } from "mcpwright/client";
import { stdio } from "mcpwright/stdio";
import { REVISION } from "../load/envelope.js";

export default async function (config) {
  const { transport, era, url, command } = config;
  const local = transport === "in process" && (await import("../servers/mcpwright.js")).build(config);
  const client = await connect(local || (url ?? stdio(command)), { versions: [REVISION[era]] });
  return (params) => client.callTool(params.name, params.arguments);
}
