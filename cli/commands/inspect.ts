import { noop } from "../../runtime/util/async.js";
import { isObject, type Json } from "../../runtime/util/json.js";
import { clip } from "../../runtime/util/text.js";
import { type Inspection, inspect } from "../inspect/index.js";
import { clientOptionsOf, parseTarget, TARGET_HELP, TARGET_OPTIONS, transportOf } from "../target.js";
import { count, inWords, json, oneLine, paint, UsageError, write } from "../terminal.js";

export const HELP = `Usage: mcpwright inspect URL [OPTIONS]
       mcpwright inspect [OPTIONS] -- COMMAND...
       mcpwright inspect --config FILE NAME [OPTIONS]

Connects once in each revision. Shows which ones the server accepts, what it offers, and each invalid message that it
sent. It calls no tool.

${TARGET_HELP}

Examples:
  mcpwright inspect http://127.0.0.1:3000/mcp -H "Authorization: Bearer $TOKEN"
  mcpwright inspect --json -- node server.js
`;

/** Rows of a name and the start of its description. */
function section<T>(title: string, items: T[], row: (item: T) => [name: string, description: string | undefined]) {
  const rows = items.map(row);
  const lines = rows.map(([name, description = ""]) => {
    const gist = oneLine(clip(description.trim().split(/\r?\n/, 1)[0] ?? "", 100));
    return `  ${oneLine(name)}${gist && `  ${paint("dim", gist)}`}`;
  });
  return rows.length > 0 ? ["", paint("bold", `${title} (${rows.length})`), ...lines] : [];
}

const signature = (name: string, args: { name: string; required?: boolean }[] = []) =>
  `${name}(${args.map((arg) => (arg.required ? arg.name : `${arg.name}?`)).join(", ")})`;

const argumentsIn = ({ properties, required }: Json) =>
  Object.keys(isObject(properties) ? properties : {}).map((name) => ({
    name,
    required: Array.isArray(required) && required.includes(name),
  }));

function describe({ serverInfo, instructions, revisions, capabilities, ...lists }: Inspection): string {
  const verdicts = revisions.flatMap(({ revision, accepted, reason = "", findings }) => {
    const verdict = accepted ? paint("green", "accepted") : `not accepted: ${oneLine(reason)}`;
    const tally = findings.length > 0 ? `, ${paint("red", count(findings.length, "finding"))}` : "";
    return [`  ${revision}  ${verdict}${tally}`, ...findings.map((finding) => `    ${inWords(finding)}`)];
  });
  const { tools, resources, resourceTemplates, prompts } = lists;
  const lines = [
    paint("bold", oneLine(serverInfo ? `${serverInfo.name} ${serverInfo.version}` : "Unnamed server")),
    ...(instructions ? [oneLine(clip(instructions, 300))] : []),
    "",
    paint("bold", "Revisions"),
    ...verdicts,
    ...section("Capabilities", Object.entries(capabilities), ([name, value]) => [
      name,
      JSON.stringify(value)?.replace(/^\{\}$/, ""),
    ]),
    ...section("Tools", tools, (each) => [signature(each.name, argumentsIn(each.inputSchema)), each.description]),
    ...section("Resources", resources, (each) => [each.uri, each.description ?? each.name]),
    ...section("Resource templates", resourceTemplates, (each) => [each.uriTemplate, each.description ?? each.name]),
    ...section("Prompts", prompts, (each) => [signature(each.name, each.arguments), each.description]),
  ];
  return `${lines.join("\n")}\n`;
}

export async function run(args: string[]): Promise<number> {
  const { values, server, words } = parseTarget(args, TARGET_OPTIONS);
  if (words.length > 0) throw new UsageError("inspect takes one URL, -- COMMAND, or --config FILE NAME.");
  // A command is started once for each revision. If it fails, the error has the end of its stderr.
  const transport = await transportOf(server, values, noop);
  const inspection = await inspect(transport, clientOptionsOf(values));
  process.exitCode = inspection.ok ? 0 : 1;
  await write(values.json ? `${json(inspection)}\n` : describe(inspection));
  return process.exitCode;
}
