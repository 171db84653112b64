import type { Transport } from "../../runtime/connect.js";
import { noop } from "../../runtime/util/async.js";
import { quote } from "../../runtime/util/text.js";
import { didYouMean } from "../../runtime/validate/hints.js";
import { type Finding, type InspectOptions, inspect } from "../inspect/index.js";
import { describe, findingInWords, section, warningSection } from "../inspect/report.js";
import { describeTool } from "../inspect/tool-report.js";
import { visit } from "../inspect/visit.js";
import { warningsOf } from "../inspect/warnings.js";
import { clientOptionsOf, parseTarget, TARGET_HELP, TARGET_OPTIONS, transportOf } from "../target.js";
import { json, UsageError, write } from "../terminal.js";

export const HELP = `Usage: mcpwright inspect URL [OPTIONS]
       mcpwright inspect [OPTIONS] -- COMMAND...
       mcpwright inspect --config FILE NAME [OPTIONS]

Connects once in each revision. Shows which ones the server accepts, what it offers, and what it gets wrong. A finding
gives exit code 1, and a warning does not. It calls no tool.

  -t, --tool NAME         show only this tool, with its arguments and result
${TARGET_HELP}

Examples:
  mcpwright inspect http://127.0.0.1:3000/mcp -H "Authorization: Bearer $TOKEN"
  mcpwright inspect --json -- node server.js > snapshot.json
  mcpwright inspect --config .vscode/mcp.json github --tool search_issues
`;

/** One connection is enough to show a tool. */
async function inspectTool(name: string, transport: Transport, options: InspectOptions) {
  const { offer, error, findings: all } = await visit(transport, options);
  if (!offer) throw error;
  const tool = offer.tools.find((each) => each.name === name);
  const concernsIt = ({ method, entry = name }: Finding) => method === "tools/list" && entry === name;
  const findings = all.filter(concernsIt);
  if (!tool) {
    const names = offer.tools.map((each) => each.name);
    const causes = findings.map((finding) => `\n  ${findingInWords(finding)}`).join("");
    throw new Error(`The server lists no tool ${quote(name)}.${didYouMean(name, names)}${causes}`);
  }
  return { ok: findings.length === 0, tool, findings, warnings: warningsOf(offer).filter(concernsIt) };
}

export async function run(args: string[]): Promise<number> {
  const { values, server, words } = parseTarget(args, { ...TARGET_OPTIONS, tool: { type: "string", short: "t" } });
  if (words.length > 0) throw new UsageError("inspect takes one server. To see one tool, add --tool NAME.");
  // A command is started once for each revision. If it fails, the error has the end of its stderr.
  const transport = await transportOf(server, values, noop);
  const options = clientOptionsOf(values);
  const found = await (values.tool ? inspectTool(values.tool, transport, options) : inspect(transport, options));
  process.exitCode = found.ok ? 0 : 1;
  const lines = () =>
    "tool" in found
      ? [
          ...describeTool({ ...found.tool }),
          ...warningSection(found.warnings),
          ...section(
            "Findings",
            found.findings.map((finding) => `  ${findingInWords(finding)}`),
          ),
        ]
      : describe(found);
  await write(`${values.json ? json(found) : lines().join("\n")}\n`);
  return process.exitCode;
}
