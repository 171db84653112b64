/** Prints the changes between two servers. Whatever a server wrote stays text, in a terminal and in Markdown. */
import { IMPACTS, type ServerChange, type ServerDiff } from "./change.js";

const HEADINGS = {
  breaking: "Breaking changes",
  undecided: "Cannot be decided, so counted as breaking",
  description: "Changed descriptions",
  safe: "Safe changes",
};
const NOUNS = {
  breaking: "breaking change",
  undecided: "undecided change",
  description: "changed description",
  safe: "safe change",
};

/** Also escapes the characters that show as nothing, in which a description could hide words meant for a model. */
const visible = (text: string) =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => {
    const code = (char.codePointAt(0) as number).toString(16).padStart(4, "0");
    return code.length > 4 ? `\\u{${code}}` : `\\u${code}`;
  });

function codeSpan(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const [fence, gap] = ["`".repeat(longest + 1), longest > 0 || text === "" ? " " : ""];
  return fence + gap + text + gap + fence;
}

/** A message has the server's words in JSON quotes. Code spans keep those from becoming links, mentions or HTML. */
const inMarkdown = (message: string) =>
  message.replace(/"(?:[^"\\]|\\.)*"?|[\\`*_[\]<>&~$@#]/g, (found) =>
    found.startsWith('"') ? codeSpan(found) : `\\${found}`,
  );

/** The lines of a text that changed, without those at the start and the end that stayed. */
function changedLines({ before, after }: ServerChange): string[] {
  const [olds, news] = [before?.split("\n") ?? [], after?.split("\n") ?? []];
  while (olds.length > 0 && olds.at(-1) === news.at(-1)) for (const lines of [olds, news]) lines.pop();
  const start = olds.findIndex((line, index) => line !== news[index]);
  const marked = (mark: string, lines: string[]) =>
    lines.slice(start < 0 ? olds.length : start).map((line) => `${mark} ${visible(line)}`);
  return [...marked("-", olds), ...marked("+", news)];
}

function linesOf(change: ServerChange, isMarkdown: boolean): string[] {
  const code = (text: string) => (isMarkdown ? codeSpan(visible(text)) : visible(text));
  const { kind, name, place } = change;
  const subject = kind === "server" ? "the server" : `${kind} ${code(name)}${place && `: ${code(place)}`}`;
  const [message, texts] = [visible(change.message), changedLines(change)];
  if (!isMarkdown) return [`  ${subject} ${message}`, ...texts.map((line) => `    ${line}`)];
  // Each line starts with its mark, so none can close the fence.
  const block = texts.length > 0 ? ["```diff", ...texts, "```"] : [];
  return [`- ${subject} ${inMarkdown(message)}`, ...block.map((line) => `  ${line}`)];
}

/** The result of `diffServers` as text, or as Markdown for a pull request. */
export function formatServerDiff({ changes, notCompared }: ServerDiff, format: "text" | "markdown" = "text"): string {
  const isMarkdown = format === "markdown";
  const groups = IMPACTS.map((impact) => ({ impact, own: changes.filter((each) => each.impact === impact) })).filter(
    ({ own }) => own.length > 0,
  );
  const counts = groups.map(({ impact, own }) => `${own.length} ${NOUNS[impact]}${own.length > 1 ? "s" : ""}`);
  const lines = [
    `${isMarkdown ? "## " : ""}${counts.join(", ") || "No changes"}`,
    ...groups.flatMap(({ impact, own }) => [
      "",
      isMarkdown ? `### ${HEADINGS[impact]}\n` : HEADINGS[impact],
      ...own.flatMap((change) => linesOf(change, isMarkdown)),
    ]),
    ...(notCompared.length > 0
      ? ["", `Not compared, since one side lacks them or is of another revision: ${notCompared.join(", ")}`]
      : []),
  ];
  return `${lines.join("\n")}\n`;
}
