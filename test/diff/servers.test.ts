import { diffServers, formatServerDiff } from "mcpwright/diff";
import { test } from "uvu";
import * as assert from "uvu/assert";

const revisions = (accepted) => Object.entries(accepted).map(([revision, accepted]) => ({ revision, accepted }));
const server = (parts) => ({
  revisions: revisions({ "2025-11-25": true }),
  capabilities: {},
  tools: [],
  prompts: [],
  resources: [],
  resourceTemplates: [],
  ...parts,
});
const told = (before, after) =>
  diffServers(server(before), server(after)).changes.map(({ impact, kind, name, place, message }) =>
    [`${impact}:`, kind, name, place, message].filter(Boolean).join(" "),
  );

const tool = (parts = {}) => ({ tools: [{ name: "t", inputSchema: { type: "object" }, ...parts }] });
const hinted = (annotations) => tool({ annotations });
const task = (taskSupport) => tool({ execution: { taskSupport } });
const prompt = (...list) => ({ prompts: [{ name: "p", arguments: list }] });
const resource = (mimeType) => ({ resources: [{ uri: "a:b", name: "b", mimeType }] });
const template = (uriTemplate) => ({ resourceTemplates: [{ uriTemplate, name: "n" }] });

for (const [before, after, ...expected] of [
  [tool(), tool({ name: "u" }), "breaking: tool t was removed", "safe: tool u was added"],
  [
    hinted({ readOnlyHint: true }),
    tool(),
    "breaking: tool t is no longer read-only",
    "breaking: tool t is now destructive",
  ],
  [
    hinted({ destructiveHint: false }),
    hinted({ idempotentHint: true }),
    "breaking: tool t is now destructive",
    "safe: tool t is now idempotent",
  ],
  [
    tool(),
    hinted({ readOnlyHint: true, destructiveHint: true }),
    "safe: tool t is now read-only",
    "safe: tool t is no longer destructive",
  ],
  [tool(), task("optional"), "safe: tool t can now be called as a task"],
  [task("optional"), task("required"), "breaking: tool t must now be called as a task"],
  [task("optional"), tool(), "breaking: tool t can no longer be called as a task"],
  [tool({ outputSchema: { type: "object" } }), tool(), "breaking: tool t no longer has an output schema"],
  [
    tool(),
    { tools: [...tool().tools, ...tool().tools] },
    "undecided: tool t is listed more than once, so it is unclear which entry counts",
  ],
  [prompt(), {}, "breaking: prompt p was removed"],
  [
    prompt({ name: "a" }, { name: "b" }),
    prompt({ name: "b", required: true }, { name: "c" }),
    "breaking: prompt p arguments.a was removed",
    "breaking: prompt p arguments.b is now required",
    "safe: prompt p arguments.c was added",
  ],
  [resource(), {}, "breaking: resource a:b was removed"],
  [
    resource("text/plain"),
    resource("text/html"),
    'breaking: resource a:b now has the MIME type "text/html", not "text/plain"',
  ],
  [template("n:/{id}{?a}"), template("n:/{key}{?b,a}"), 'safe: template n:/{id}{?a} is now "n:/{key}{?b,a}"'],
  [
    template("n:/{id}{?a}"),
    template("n:/{id}"),
    "breaking: template n:/{id}{?a} was removed",
    "safe: template n:/{id} was added",
  ],
  [
    template("n:/{+id}"),
    template("n:/{id}"),
    "breaking: template n:/{+id} was removed",
    "safe: template n:/{id} was added",
  ],
  [
    { revisions: revisions({ b: true, a: true }) },
    { revisions: revisions({ b: true, a: false }) },
    "breaking: revision a is no longer accepted",
  ],
  [
    { capabilities: { resources: { subscribe: true, listChanged: true } } },
    { capabilities: { resources: {} } },
    "breaking: capability resources.subscribe was removed",
    "safe: capability resources.listChanged was removed",
  ],
  [{}, { instructions: "Hi" }, "description: server gained its instructions"],
]) {
  test(expected[0], () => assert.equal(told(before, after), expected));
}

for (const [name, before, after] of [
  ["a hint's default", tool(), hinted({ readOnlyHint: false, destructiveHint: true, openWorldHint: true })],
  ["the default of task support", tool(), task("forbidden")],
  ["a title that moves out of the annotations", hinted({ title: "T" }), tool({ title: "T" })],
  ["a description's line endings", tool({ description: "a\nb" }), tool({ description: "a\r\nb" })],
  ["a MIME type's parameters", resource("text/plain"), resource("text/plain; charset=utf-8")],
  ["a revision that was not tried", { revisions: revisions({ "2025-11-25": true, a: true }) }, {}],
]) {
  test(`${name} is no change`, () => assert.equal(told(before, after), []));
}

test("a changed description fails only when asked to", () => {
  const pair = [tool({ description: "Reads" }), tool({ description: "Writes" })];
  const { ok, changes } = diffServers(...pair);
  assert.equal([ok, changes[0].before, changes[0].after], [true, "Reads", "Writes"]);
  assert.is(diffServers(...pair, { failOnDescriptions: true }).ok, false);
});

test("a bare list of tools removes no prompts, and the result says what was left out", () => {
  const { ok, notCompared } = diffServers(server({ ...tool(), ...prompt() }), { result: tool() });
  assert.equal([ok, notCompared.includes("prompts")], [true, true]);
});

test("what is no snapshot, or only a page of one, is refused", () => {
  assert.throws(() => diffServers({}, tool()), /old snapshot: it has no "tools"/);
  assert.throws(() => diffServers(tool(), { ...tool(), nextCursor: "2" }), /new snapshot: it has a nextCursor/);
});

test("a server's text stays text, and hidden characters show", () => {
  const hostile = (value, description) =>
    tool({ name: "`a`\n# b\x1b", description, inputSchema: { properties: { x: { const: value } } } });
  const result = diffServers(hostile("@all <b>", "Same\nOld\nEnd"), hostile(1, "Same\n```\nNew\u{e0041}\nEnd"));
  const name = "`a`\\u000a# b\\u001b";
  assert.equal(formatServerDiff(result, "markdown").split("\n").filter(Boolean), [
    "## 1 breaking change, 1 changed description, 1 safe change",
    "### Breaking changes",
    `- tool \`\` ${name} \`\`: \`input.x\` no longer accepts \`"@all <b>"\``,
    "### Changed descriptions",
    `- tool \`\` ${name} \`\` changed its description`,
    ...["```diff", "- Old", "+ ```", "+ New\\u{e0041}", "```"].map((line) => `  ${line}`),
    "### Safe changes",
    `- tool \`\` ${name} \`\`: \`input.x\` now accepts 1`,
  ]);
  assert.match(formatServerDiff(result), `\n  tool ${name}: input.x now accepts 1\n`);
});

test.run();
