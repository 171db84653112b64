/** Emits the history of the revisions: as a table for `mcpwright/diff`, as a page of the manual, and as a summary. */
import { quote } from "../emit/print.js";
import type { Files } from "../model.js";
import { compare, formatDiff, type History, type Part, type State } from "./compare.js";

function printParts(parts: Part[], indent: string): string {
  const rows = parts.map(({ kind, name, states, parts }) => {
    const inner = parts ? `, parts: ${printParts(parts, `${indent}  `)}` : "";
    const printed = quote(states).replace(/"(\w+)":/g, "$1:");
    return `${indent}  { kind: "${kind}", name: ${quote(name)}, states: ${printed}${inner} },\n`;
  });
  return `[\n${rows.join("")}${indent}]`;
}

export const emitDiff = ({ revisions, extended, parts }: History): Files => ({
  "diff/history.ts": `import type { History } from "./compare.js";

export const HISTORY: History = {
  revisions: ${quote(revisions)},
  extended: ${quote(extended)},
  parts: ${printParts(parts, "  ")},
};
`,
});

/** The guide to each of the `changed` revisions from the one before it. */
export const summaries = (history: History, changed: (revision: string) => boolean): string[] =>
  history.revisions.flatMap((revision, at) => {
    const previous = history.revisions[at - 1];
    return previous && changed(revision) ? [formatDiff(compare(history, previous, revision))] : [];
  });

/** Padded as Biome would format it. */
function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const padded = rows.map((row) => row.map((text, column) => text.padEnd(widths[column] ?? 0)));
  const rule = widths.map((width) => "-".repeat(width));
  return padded
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.join(" | ")} |`)
    .join("\n");
}

function cell(state: State | null, extension?: string): string {
  if (!state) return extension ?? "";
  if (state.as) return "unnamed";
  return state.deprecated ? "deprecated" : state.required ? "required" : "yes";
}

export function manualPage({ revisions, parts, extended }: History): string {
  const cells = ({ name, states }: Part) => states.map((state, at) => cell(state, extended[at]?.[name]));
  const section = (title: string, listed: Part[]) =>
    table([[title, ...revisions], ...listed.map((part) => [`\`${part.name}\``, ...cells(part)])]);
  const varies = (part: Part) => new Set(cells(part)).size > 1;
  const inner = (part: Part): Part[] => part.parts?.flatMap((each) => [each, ...inner(each)]) ?? [];
  const ofKind = (kind: Part["kind"]) => parts.filter((part) => part.kind === kind);
  return `# What exists in which revision

An empty cell means that the revision lacks it. \`mcpwright diff FROM TO\` ([the command](cli.md#diff)) compares any two
revisions, and also shows changes of type and direction.

## Methods

${section("Method", ofKind("method"))}

## Types

Types that are in every revision are left out. \`unnamed\` marks one that is written inline or has another name there.

${section("Type", ofKind("type").filter(varies))}

## Fields, variants and enum values

Those that come and go with their type are left out.

${section("Place", parts.flatMap(inner).filter(varies))}
`;
}
