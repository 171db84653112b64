/** Follows docs/tutorial.md from top to bottom, in an empty folder, with the packed package. */
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { connect } from "mcpwright/client";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { tarball } from "../support/packed.js";
import { temporaryFolder } from "../support/system.js";

const folder = join(temporaryFolder(), "my notes");
mkdirSync(folder);
// The page's `node` is the one that runs this check.
const env = { ...process.env, PATH: dirname(process.execPath) + delimiter + process.env.PATH };

const page = readFileSync("docs/tutorial.md", "utf8")
  .replace("git+file:///path/to/mcpwright", tarball)
  .replace(/\/path\/to\/project|\$\{workspaceFolder\}/g, folder);

/** The page shows whole lines of output, and "…" for whatever it leaves out. */
function patternOf(shown) {
  const parts = shown.split(/\s*…\s*/).map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "ms");
}

const FOLLOW = {
  /** A file, or more of one. The first line names it. */
  js: (code) => appendFileSync(join(folder, /^\/\/ ([\w.]+)/.exec(code)[1]), code),

  console(session) {
    for (const [, command, shown] of session.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      const { status, stdout, stderr } = spawnSync(command, { cwd: folder, env, shell: true, encoding: "utf8" });
      const report = `$ ${command}\n${stdout}${stderr}`;
      assert.is(status, command.endsWith("# fails") ? 1 : 0, report);
      if (shown) assert.match(stdout + stderr, patternOf(shown.trim()), report);
    }
  },

  /** A host's config. Like a host, this starts the server from another directory, and it can show no forms. */
  async json(config) {
    const { servers, mcpServers } = JSON.parse(config);
    const client = await connect({ ...(servers ?? mcpServers).notes, env }, { versions: ["2025-06-18"] });
    try {
      await client.callTool("add_note", { name: "shopping", text: "Oat milk" });
      assert.is((await client.callTool("delete_note", { name: "shopping" })).isError, true);
      assert.match(readFileSync(join(folder, "notes/shopping.md"), "utf8"), "Oat milk");
    } finally {
      await client.close();
    }
  },
};

test("the tutorial's files, commands and host configs do what it says", async () => {
  const blocks = [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)];
  assert.equal([...new Set(blocks.map(([, language]) => language))].sort(), Object.keys(FOLLOW).sort());
  for (const [, language, text] of blocks) await FOLLOW[language](text);
});

test.run();
