import { diffServers } from "mcpwright/diff";

/** The changes between two versions of a tool's `inputSchema` or `outputSchema`. */
export function changesOf(side, before, after) {
  const list = (schema) => ({ tools: [{ name: "t", inputSchema: { type: "object" }, [`${side}Schema`]: schema }] });
  return diffServers(list(before), list(after)).changes;
}

export const object = (properties, required = [], more = {}) => ({ type: "object", properties, required, ...more });
