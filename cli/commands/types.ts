import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { noop } from "../../runtime/util/async.js";
import { messageOf } from "../../runtime/util/text.js";
import { apiSource, type Lists } from "../api-types/index.js";
import { USUAL_CLIENT } from "../inspect/usual-client.js";
import { readSnapshot } from "../snapshot/file.js";
import { clientOptionsOf, isUrl, parseTarget, TARGET_HELP, TARGET_OPTIONS, transportOf } from "../target.js";
import { json, oneLine, UsageError, warn, write } from "../terminal.js";

export const HELP = `Usage: mcpwright types URL [OPTIONS]
       mcpwright types SNAPSHOT [OPTIONS]
       mcpwright types [OPTIONS] -- COMMAND...
       mcpwright types --config FILE NAME [OPTIONS]

Writes "export type Api" for a server's tools and prompts, so that connect<Api>(...) checks each call. It calls no tool.
A SNAPSHOT is a file with the output of mcpwright inspect --json, or with a tools/list result; - is stdin.

  -o, --out FILE          write to this file, not to stdout
      --check             write nothing, and fail if the file of --out is out of date
${TARGET_HELP}

Examples:
  mcpwright types --out src/notes-api.ts -- python server.py
  mcpwright types https://example.com/mcp --sign-in --out src/api.ts
  mcpwright types snapshot.json --out src/api.ts --check
`;

const OPTIONS = { ...TARGET_OPTIONS, out: { type: "string", short: "o" }, check: { type: "boolean" } } as const;

/** Git may have checked the file out with CRLF. */
async function isCurrent(file: string, source: string): Promise<boolean> {
  const saved = await readFile(file, "utf8").catch(noop);
  return saved?.replaceAll("\r\n", "\n") === source;
}

async function save(file: string, source: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, source);
  } catch (error) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}

export async function run(args: string[]): Promise<number> {
  const { values, server, words } = parseTarget(args, OPTIONS, (word, isLast) => isLast || isUrl(word));
  const { out, check, config } = values;
  if (!(server || config) || words.length > 0) {
    throw new UsageError("types takes one URL, one snapshot file, -- COMMAND, or --config FILE NAME.");
  }
  if (check && !out) throw new UsageError("--check needs --out FILE, the file to compare with.");

  const warnings: string[] = [];
  const note = (text: string) => {
    warnings.push(text);
    warn(oneLine(text));
  };
  let lists: Lists;
  if (typeof server === "string" && !isUrl(server) && !config) lists = await readSnapshot(server, ["tools", "prompts"]);
  else {
    const { askForLists } = await import("../api-types/live.js");
    lists = await askForLists(
      await transportOf(server, values, noop),
      { ...USUAL_CLIENT, ...clientOptionsOf(values) },
      note,
    );
  }
  const source = apiSource(lists, note);

  const isStale = out !== undefined && !(await isCurrent(out, source));
  if (isStale && check) warn(`${out} is missing or out of date. Run the same command without --check.`);
  else if (isStale) await save(out, source);
  const ok = !(isStale && check);
  process.exitCode = ok ? 0 : 1;
  if (values.json) await write(`${json({ ok, source, warnings })}\n`);
  else if (out === undefined) await write(source);
  return process.exitCode;
}
