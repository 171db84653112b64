/** Says what a file without messages looks like, and what would read it. */
import { REVISIONS } from "../../generated/revisions.js";
import { isObject } from "../../runtime/util/json.js";
import { catalogOf } from "../../runtime/validate/catalog.js";
import { likeness, methodsLike } from "../../runtime/validate/members.js";
import type { Entry } from "./entry.js";
import type { CaptureReader } from "./reader.js";

/** The definitions that people save by themselves, each by a member that gives it away. */
const TYPES = { inputSchema: "Tool", uriTemplate: "ResourceTemplate", uri: "Resource", type: "ContentBlock" };

function typeOf(value: unknown): string | undefined {
  const [method] = methodsLike(value).sort((a, b) => likeness(b, value) - likeness(a, value));
  const results = REVISIONS.map((revision) => catalogOf(revision).methods.get(method)?.result);
  return results.find(Boolean) ?? Object.entries(TYPES).find(([member]) => isObject(value) && member in value)?.[1];
}

function describeValue(value: unknown): string {
  if (isObject(value) && (value.mcpServers ?? value.servers))
    return "It looks like a host's configuration, which mcpwright inspect --config reads";
  if (isObject(value) && (value.$schema ?? value.properties))
    return "It looks like a JSON Schema, which mcpwright generate reads";
  const type = typeOf(Array.isArray(value) ? value[0] : value);
  if (!type)
    return 'It is JSON without a "jsonrpc" member. To check a plain value, give --type NAME and --revision DATE';
  const advice = `--type ${type} --revision DATE`;
  return Array.isArray(value)
    ? `It looks like a list of ${type}. Put each on a line, as jq -c '.[]' does, and give ${advice}`
    : `It looks like a plain ${type}, which ${advice} checks`;
}

export function whyNoMessages({ format, status }: CaptureReader, first: Entry | undefined): string {
  if (format === "har") return "It is a HAR file without the body of any MCP request. Export it with content";
  if (status) return `It is an HTTP response (${status}) without JSON-RPC in its body`;
  if (format === "curl") return "It is the output of curl without a response";
  if (format === "log")
    return "It is a log that does not give them as whole JSON. Capture the traffic itself, as with tee";
  if (!first) return "It is empty";
  if (first.kind === "value") return describeValue(first.value);
  const fault = `Line ${first.line} ${first.message}`;
  return first.message.startsWith("is not JSON")
    ? `It looks like text. A host may log messages only at its debug or trace level. ${fault}`
    : fault;
}
