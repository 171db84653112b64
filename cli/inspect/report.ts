/** An inspection as text. Entries are as the server sent them, so nothing here counts on their types. */

import { isObject, type Json } from "../../runtime/util/json.js";
import { clip, quote } from "../../runtime/util/text.js";
import { grouped } from "../grouped.js";
import { count, inWords, json, oneLine, paint } from "../terminal.js";
import { listOf } from "./lists.js";
import type { Finding, Inspection } from "./types.js";

/** How many entries a warning names. `--json` has them all. */
const MOST_NAMED = 5;

export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

export const section = (title: string, lines: string[], size = lines.length): string[] =>
  size > 0 ? ["", paint("bold", `${title} (${size})`), ...lines] : [];

/** A name and the start of its description. */
function row(name: string, description: unknown): string {
  const gist = oneLine(clip(textOf(description).trim().split(/\r?\n/, 1)[0] ?? "", 100));
  return `  ${oneLine(name)}${gist && `  ${paint("dim", gist)}`}`;
}

function signature(name: string, args: unknown): string {
  const listed = Array.isArray(args) ? args.filter(isObject) : [];
  return `${name}(${listed.map((arg) => textOf(arg.name) + (arg.required ? "" : "?")).join(", ")})`;
}

function argumentsIn(schema: unknown) {
  const { properties, required }: Json = Object(schema);
  const needed = new Set(Array.isArray(required) ? required : []);
  return Object.keys(isObject(properties) ? properties : {}).map((name) => ({ name, required: needed.has(name) }));
}

/** Such as `Tool "search"`. */
const entryOf = ({ method, entry = "" }: Finding) => `${listOf(method)?.item.name} ${quote(entry)}`;

export const findingInWords = (finding: Finding): string =>
  finding.entry === undefined
    ? inWords(finding)
    : `${entryOf(finding)} ${inWords({ path: finding.path, message: finding.message })}`;

/** Each finding once, with its revisions unless it is in all that were accepted. */
function findingLines({ revisions }: Inspection): string[] {
  const all = revisions.flatMap(({ revision, findings }) => findings.map((finding) => ({ revision, finding })));
  const accepted = revisions.flatMap((report) => (report.accepted ? [report.revision] : [])).join(", ");
  return [...grouped(all, ({ finding }) => findingInWords(finding))].map(([words, found]) => {
    const dates = found.map(({ revision }) => revision).join(", ");
    return `  ${words}${dates === accepted ? "" : paint("dim", ` (in ${dates})`)}`;
  });
}

/** Each warning once, with the places that it is about. */
export function warningSection(warnings: Finding[]): string[] {
  const lines = [...grouped(warnings, ({ message }) => message)].flatMap(([message, found]) => [
    `  ${message}`,
    ...found.slice(0, MOST_NAMED).map((each) => `    ${entryOf(each)} ${paint("dim", oneLine(each.path))}`),
    ...(found.length > MOST_NAMED ? [`    and ${found.length - MOST_NAMED} more`] : []),
  ]);
  return section("Warnings", lines, warnings.length);
}

export function describe(inspection: Inspection): string[] {
  const { serverInfo, instructions, revisions, capabilities, tools, resources, resourceTemplates, prompts } =
    inspection;
  const verdicts = revisions.map(({ revision, accepted, reason = "", findings }) => {
    const verdict = accepted ? paint("green", "accepted") : `not accepted: ${oneLine(reason)}`;
    return `  ${revision}  ${verdict}${findings.length > 0 ? `, ${paint("red", count(findings.length, "finding"))}` : ""}`;
  });
  const rows = {
    Capabilities: Object.entries(capabilities).map(([name, value]) => row(name, json(value, 0).replace(/^\{\}$/, ""))),
    Tools: tools.map((tool) => row(signature(tool.name, argumentsIn(tool.inputSchema)), tool.description)),
    Resources: resources.map(({ uri, description, name }) => row(uri, description ?? name)),
    "Resource templates": resourceTemplates.map((each) => row(each.uriTemplate, each.description ?? each.name)),
    Prompts: prompts.map((prompt) => row(signature(prompt.name, prompt.arguments), prompt.description)),
  };
  return [
    paint("bold", oneLine(`${textOf(serverInfo?.name) || "Unnamed server"} ${textOf(serverInfo?.version)}`.trim())),
    ...(instructions ? [oneLine(clip(instructions.replace(/\s+/g, " ").trim(), 300))] : []),
    "",
    paint("bold", "Revisions"),
    ...verdicts,
    ...Object.entries(rows).flatMap(([title, lines]) => section(title, lines)),
    ...warningSection(inspection.warnings),
    ...section("Findings", findingLines(inspection)),
  ];
}
