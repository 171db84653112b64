import { diff, formatDiff } from "mcpwright/diff";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { mcpwright } from "./support.js";

test("every command has help with examples", async () => {
  for (const name of ["validate", "diff", "inspect", "call", "types"]) {
    const { code, stdout } = await mcpwright([name, "--help"]);
    assert.is(code, 0);
    assert.match(stdout, new RegExp(`^Usage: mcpwright ${name}.*--json.*Examples:\n  mcpwright ${name}`, "s"));
  }
});

test("help about help is the general help", async () => {
  const { code, stdout } = await mcpwright(["help", "--help"]);
  assert.is(code, 0);
  assert.match(stdout, /^Usage: mcpwright COMMAND/);
});

test("diff prints the library's result in each format", async () => {
  const pair = ["2025-11-25", "2026-07-28"];
  const printed = async (...flags) => (await mcpwright(["diff", ...pair, ...flags])).stdout;
  assert.is(await printed(), formatDiff(diff(...pair)));
  assert.is(await printed("--markdown"), formatDiff(diff(...pair), "markdown"));
  assert.equal(JSON.parse(await printed("--json")), diff(...pair));
});

for (const [args, message] of [
  [[], /A command is needed/],
  [["valdiate"], /Did you mean "validate"\?/],
  [["diff", "2025-11-25"], /diff takes two/],
  [["diff", "2025-11-25", "2026"], /Unknown revision "2026"/],
  [["inspect", "node"], /Name the server/],
  [["inspect", "-H", "A: b", "--", "node"], /need a URL/],
  [["inspect", "--timeout", "soon", "--", "node"], /--timeout takes a number/],
  [["call", "--", "node"], /Name the tool/],
  [["call", "add", "{a:1}", "--", "node"], /not a valid JSON object/],
]) {
  test(`"${args.join(" ")}" is wrong usage`, async () => {
    const { code, stdout, stderr } = await mcpwright(args);
    assert.match(stderr, message);
    assert.not.match(stderr, /^\s+at /m);
    assert.equal([code, stdout], [2, ""]);
  });
}

test.run();
