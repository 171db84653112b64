import { parseArgs } from "node:util";
import { REVISIONS, type Revision } from "../../generated/revisions.js";
import { RESULT_MEMBERS } from "../../generated/validators.js";
import { catalogOf } from "../../runtime/validate/catalog.js";
import { didYouMean, withHint } from "../../runtime/validate/hints.js";
import type { Finding } from "../../runtime/validate/index.js";
import { ASK, Connections, FileCheck, type Located } from "../capture/check.js";
import { asDirections, Interleaver } from "../capture/directions.js";
import { Source } from "../capture/source.js";
import { asUsage, count, inWords, json, oneLine, paint, UsageError, warn, write } from "../terminal.js";

export const HELP = `Usage: mcpwright validate [FILE...] [OPTIONS]

Checks MCP traffic: JSON Lines, pretty-printed JSON, a JSON array, a host's log, a HAR file, an SSE stream, or the
output of curl -i or -v. Two files that each have one direction are checked as one conversation. Without a file, or
for "-", it reads stdin. Each finding gives the file, the line, a JSON Pointer and the cause.

  -r, --revision DATE   hold everything to this revision; by default it is learned from the traffic
  -t, --type NAME       check plain values of this type, not messages; needs --revision
  -m, --method NAME     what the results answer, if their requests are not in the capture
      --format FORMAT   "log" passes over lines without a message, "raw" reports them; by default the file tells
      --json            print one JSON document

Exits with 0 if all is valid, 1 for findings, and 2 if something could not be read or checked.

Revisions: ${REVISIONS.join(", ")}

Examples:
  mcpwright validate session.jsonl
  mcpwright validate to-server.jsonl from-server.jsonl
  mcpwright validate result.json --type CallToolResult --revision 2025-06-18
  curl -si -d @request.json http://127.0.0.1:3000/mcp | mcpwright validate -r 2025-11-25 -m tools/call
`;

const OPTIONS = {
  revision: { type: "string", short: "r" },
  type: { type: "string", short: "t" },
  method: { type: "string", short: "m" },
  format: { type: "string" },
  json: { type: "boolean" },
} as const;

type Options = Partial<Record<"revision" | "type" | "method", string>>;
type Summary = ReturnType<FileCheck["summary"]>;

function typeChecker(type: string, revision: string | undefined): (value: unknown) => Finding[] {
  if (!revision) {
    // A mistyped name is the likelier mistake to hear of first.
    if (!REVISIONS.some((each) => catalogOf(each).checks.has(type))) catalogOf(REVISIONS[0]).check(type);
    throw new UsageError(`A plain value does not tell its revision. ${ASK}.`);
  }
  const check = catalogOf(revision).check(type);
  return (value) => {
    const issue = check(value);
    const inOther = (other: Revision) => (catalogOf(other).checks.get(type) ?? (() => issue))(value);
    return issue ? [withHint(issue, value, revision, inOther)] : [];
  };
}

/** Checks one file, or the client's and the server's of one conversation. */
async function checkFiles(
  sources: Source[],
  { revision, type, method }: Options,
  report: (found: Located[]) => Promise<unknown>,
): Promise<Summary[]> {
  const checkValue = type === undefined ? undefined : asUsage(() => typeChecker(type, revision));
  const connections = new Connections(checkValue ? {} : { revision: revision as Revision, method });
  const interleaver = new Interleaver(asUsage(() => connections.get()));
  const checks = sources.map((source, index) => {
    const other = sources[1 - index]?.name;
    const pair = other === undefined ? undefined : ({ side: index === 0 ? "client" : "server", other } as const);
    return new FileCheck(source, { connections, revision: revision as Revision, checkValue, pair });
  });
  const [first, second] = checks as [FileCheck, FileCheck?];
  /** The file whose entry comes next, unless one must be read further to tell. */
  function due(): FileCheck | undefined {
    const [ours, theirs] = [first.source.head, second?.source.head];
    if (ours && theirs) return interleaver.next(ours, theirs) === "client" ? first : second;
    if (ours) return !second || second.source.ended ? first : undefined;
    return theirs && first.source.ended ? second : undefined;
  }
  for (;;) {
    for (let check = due(); check; check = due()) check.step();
    const found = checks.flatMap((check) => check.takeFindings());
    if (found.length > 0) await report(found);
    const empty = sources.find(({ head, ended }) => !head && !ended);
    if (!empty || connections.hopeless) break;
    await empty.fill();
  }
  for (const source of sources) await source.stop();
  return checks.map((check) => check.summary());
}

const place = (file: string, { line, at }: Pick<Located, "line" | "at">) =>
  `${paint("bold", `${oneLine(file)}:${line}:`)}${at ? ` ${paint("dim", `in ${at}:`)}` : ""}`;

const describe = (finding: Located) => `${place(finding.file, finding)} ${inWords(finding)}\n`;

function summarise(summary: Summary, { type, method }: Options): string {
  const { file, format, from, pairedWith, revisions, messages, findings, unpaired, unchecked, beforeRevision } =
    summary;
  const faults = [
    findings > 0 && count(findings, "finding"),
    unchecked > 0 && `${count(unchecked, "message")} not checked`,
  ];
  const verdict = faults.some(Boolean) ? paint("red", faults.filter(Boolean).join(", ")) : paint("green", "valid");
  const lines = [
    ...summary.gaps.map((gap) => `${place(file, gap)} not checked: ${gap.message}`),
    `${oneLine(file)}: ${verdict} (${[count(messages, type ? "value" : "message"), ...revisions].join(", ")})`,
    format === "log" && "  Read as a log: lines without a message were passed over.",
    pairedWith && `  Read as the ${from}'s side of a conversation with ${oneLine(pairedWith)}.`,
    unpaired > 0 &&
      !method &&
      `  No request was seen for ${count(unpaired, "result")}; --method says what they answer.`,
    beforeRevision > 0 &&
      `  ${count(beforeRevision, "message")} came before the revision showed, and could pass in any.`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}

function exitCodeOf(files: Summary[]): number {
  if (files.some(({ error }) => error)) return 2;
  if (files.some(({ findings }) => findings > 0)) return 1;
  return files.some(({ unchecked }) => unchecked > 0) ? 2 : 0;
}

export async function run(args: string[]): Promise<number> {
  const { values: options, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { type, method, format } = options;
  if (positionals.length === 0 && process.stdin.isTTY) throw new UsageError("Name a file, or pipe the traffic in.");
  if (type !== undefined && method !== undefined) throw new UsageError("Give either --type or --method.");
  if (format !== undefined && format !== "log" && format !== "raw") throw new UsageError('--format is "log" or "raw".');
  if (type !== undefined && format !== undefined) throw new UsageError("Give either --type or --format.");
  if (method !== undefined && !Object.hasOwn(RESULT_MEMBERS, method)) {
    throw new UsageError(`No revision has the request "${method}".${didYouMean(method, Object.keys(RESULT_MEMBERS))}`);
  }

  // The findings are written as they come, also in JSON: there may be more than memory holds.
  let opened = false;
  const inJson = (finding: Located) => {
    const lead = opened ? "," : '{"findings":[';
    opened = true;
    return `${lead}\n${json(finding, 0)}`;
  };
  const report = (found: Located[]) => {
    process.exitCode ??= 1;
    return write(found.map(options.json ? inJson : describe).join(""));
  };
  const paths = positionals.length > 0 ? positionals : ["-"];
  const sources = paths.map((path) => new Source(path, type === undefined ? format : "values"));
  const pair = sources.length === 2 && !type ? await asDirections(...(sources as [Source, Source])) : undefined;
  const files: Summary[] = [];
  for (const group of pair ? [pair] : sources.map((source) => [source])) {
    for (const summary of await checkFiles(group, options, report)) {
      files.push(summary);
      process.exitCode = exitCodeOf(files) || undefined;
      if (summary.error) warn(`${summary.file}: ${summary.error}.`);
      else if (!options.json) await write(summarise(summary, options));
    }
  }
  const code = exitCodeOf(files);
  if (options.json) await write(`${opened ? "\n" : '{"findings":['}],"files":${json(files, 0)},"ok":${code === 0}}\n`);
  return code;
}
