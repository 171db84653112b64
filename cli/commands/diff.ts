import { REVISIONS, type Revision } from "../../generated/revisions.js";
import { noop } from "../../runtime/util/async.js";
import { diff, formatDiff, formatServerDiff } from "../diff/index.js";
import { compareSnapshots } from "../diff/servers.js";
import { readSnapshot } from "../snapshot/file.js";
import type { Snapshot } from "../snapshot/index.js";
import { clientOptionsOf, isUrl, parseTarget, TARGET_HELP, TARGET_OPTIONS, transportOf } from "../target.js";
import { asUsage, json, paint, UsageError, write } from "../terminal.js";

export const HELP = `Usage: mcpwright diff OLD NEW [OPTIONS]
       mcpwright diff OLD [OPTIONS] -- COMMAND...
       mcpwright diff REVISION REVISION [--markdown | --json]

Compares two versions of a server, and exits with 1 if the new one may break users of the old. It calls no tool.
OLD is a file with the output of mcpwright inspect --json, or with a tools/list result; - is stdin. NEW is such a file,
or the URL of a running server.

Or lists the methods, types, fields, union variants and enum values that differ between two revisions of the protocol.
These are any of ${REVISIONS.join(", ")}, in either order.

      --fail-on-descriptions  also exit with 1 if a description changed
      --markdown          print Markdown
${TARGET_HELP}

Examples:
  mcpwright diff released.json -- node server.js
  mcpwright diff released.json https://example.com/mcp --fail-on-descriptions
  mcpwright diff old.json new.json --markdown > comment.md
  mcpwright diff 2025-11-25 2026-07-28
`;

const OPTIONS = {
  ...TARGET_OPTIONS,
  markdown: { type: "boolean" },
  "fail-on-descriptions": { type: "boolean" },
} as const;

const USAGE = `diff takes two snapshot files; a snapshot and then a URL, -- COMMAND or --config FILE NAME; or two revisions out of ${REVISIONS.join(", ")}.`;

/** Also a mistyped one, which should not be taken for a missing file. */
const isDate = (word: unknown) => typeof word === "string" && /^\d{4}[\d-]*$/.test(word);

export async function run(args: string[]): Promise<number> {
  const { values, server, words } = parseTarget(args, OPTIONS, () => true);
  const [old, next, ...extra] = Array.isArray(server) ? [...words, server] : [server, ...words];
  if (typeof old !== "string" || !(next || values.config) || extra.length > 0) throw new UsageError(USAGE);
  if (values.json && values.markdown) throw new UsageError("Give either --json or --markdown.");

  function print<T>(result: T, format: (result: T, as?: "markdown") => string): Promise<unknown> {
    if (values.json) return write(`${json(result)}\n`);
    if (values.markdown) return write(format(result, "markdown"));
    return write(format(result).replace(/^\S.*/gm, (heading) => paint("bold", heading)));
  }

  async function newSide(before: Snapshot): Promise<Snapshot> {
    if (typeof next === "string" && !isUrl(next) && !values.config) return readSnapshot(next);
    const { liveSnapshot } = await import("../diff/live.js");
    return liveSnapshot(await transportOf(next, values, noop), clientOptionsOf(values), before);
  }

  if (isDate(old)) {
    if (typeof next !== "string") throw new UsageError(USAGE);
    await print(
      asUsage(() => diff(old as Revision, next as Revision)),
      formatDiff,
    );
    return 0;
  }
  if (isUrl(old)) throw new UsageError("The old server must be a file. Save one with mcpwright inspect --json URL.");
  if (old === "-" && next === "-") throw new UsageError("Only one of the snapshots can come from stdin.");
  const before = await readSnapshot(old);
  const result = compareSnapshots(before, await newSide(before), {
    failOnDescriptions: values["fail-on-descriptions"],
  });
  process.exitCode = result.ok ? 0 : 1;
  await print(result, formatServerDiff);
  return process.exitCode;
}
