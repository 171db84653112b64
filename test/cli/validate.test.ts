import { test } from "uvu";
import * as assert from "uvu/assert";
import { AUDIO, handshake, request, response } from "../support/messages.js";
import { until } from "../support/wait.js";
import { folder, jsonLines, mcpwright, saved, start } from "./support.js";

const session = [
  ...handshake("2024-11-05"),
  request(1, "tools/call", { name: "é" }),
  response(1, { content: [AUDIO] }),
];
const CAUSE = 'must be "text", "image" or "resource" (audio needs 2025-03-26)';

test("a finding has file, line, pointer, cause and the revision that has the feature", async () => {
  const file = saved("session.jsonl", jsonLines(session));
  assert.equal(await mcpwright(["validate", file], "", { env: { FORCE_COLOR: "1" } }), {
    code: 1,
    stdout: `${file}:5: /result/content/0/type ${CAUSE} [tools/call, 2024-11-05]\n${file}: 1 finding (5 messages, 2024-11-05)\n`,
    stderr: "",
  });
});

test("files as people save them give the same finding, at their own line", async () => {
  const pretty = session.map((message) => JSON.stringify(message, null, 2)).join("\n");
  const forms = [
    [`\ufeff${jsonLines(session).replaceAll("\n", "\r\n\r\n").trimEnd()}`, 9],
    [pretty, pretty.split("\n").findIndex((line) => line.includes('"audio"')) + 1],
    [
      `HTTP/1.1 200 OK\r\n\r\n${[session[1], session[4]].map((each) => `data: ${JSON.stringify(each)}\n\n`).join("")}`,
      5,
    ],
  ];
  const files = forms.map(([text], at) => saved(`form-${at}`, text));
  const { findings, ok } = JSON.parse((await mcpwright(["validate", "--json", ...files])).stdout);
  const common = { path: "/result/content/0/type", message: CAUSE, revision: "2024-11-05", method: "tools/call" };
  assert.equal([ok, findings], [false, forms.map(([, line], at) => ({ file: files[at], line, ...common }))]);
});

test("a log line is reported with its control characters escaped, and the rest is checked", async () => {
  const { code, stdout } = await mcpwright(["validate"], `\x1b[31mup\x9b\n${jsonLines(session)}`);
  assert.is(code, 1);
  assert.match(stdout, /^<stdin>:1: is not JSON: "\\u001b\[31mup\\u009b"\n<stdin>:6: /);
});

test("--type checks plain values", async () => {
  const args = ["validate", "--type", "CallToolResult", "-r"];
  const value = JSON.stringify({ content: [AUDIO] }, null, 2);
  assert.is((await mcpwright([...args, "2025-03-26"], value)).stdout, "<stdin>: valid (1 value, 2025-03-26)\n");
  assert.match((await mcpwright([...args, "2024-11-05"], value)).stdout, `<stdin>:4: /content/0/type ${CAUSE}\n`);
});

for (const [what, args, input, message] of [
  ["traffic that does not tell its revision", [], jsonLines(session.slice(3)), /cannot be told.*--revision/],
  ["a type without a revision", ["--type", "Tool"], "{}", /does not tell its revision.*--revision/],
  ["a mistyped type", ["--type", "calltoolresutl", "-r", "2025-06-18"], "{}", /Did you mean "CallToolResult"\?/],
  ["a mistyped method", ["--method", "tool/call"], "{}", /Did you mean "tools\/call"\?/],
  ["an unknown revision", ["-r", "2025"], "{}", /Unknown revision "2025". Known: /],
  ["an unknown option", ["--strict"], "", /Unknown option '--strict'. See mcpwright validate --help/],
  ["UTF-16", [], Buffer.from(`\ufeff${jsonLines(session)}`, "utf16le"), /not UTF-8.*UTF-16/],
  ["UTF-16 without its mark", [], Buffer.from(jsonLines(session), "utf16le").swap16(), /not UTF-8.*UTF-16/],
  ["Latin-1", [], Buffer.from(jsonLines(session), "latin1"), /line 4 is not UTF-8.*Latin-1/],
  ["an empty input", [], "\n", /holds no messages. It is empty/],
  ["a folder", [folder], "", /cannot be read/],
]) {
  test(`${what} exits with 2 and one line that names the cause`, async () => {
    const { code, stderr } = await mcpwright(["validate", ...args], input);
    assert.match(stderr, message);
    assert.equal([code, stderr.split("\n").length], [2, 2]);
  });
}

test("a missing file does not stop the next, and the JSON stays whole", async () => {
  const { code, stdout } = await mcpwright(["validate", "--json", `${folder}/none`, "-"], jsonLines(session));
  const { files, findings } = JSON.parse(stdout);
  assert.equal([code, files[0].error, findings.length], [2, "cannot be read: no such file or directory", 1]);
});

test("a transcript larger than the heap streams, although nothing is answered and every line has a finding", async () => {
  const lines = Array.from({ length: 150_000 }, (_, at) => request(String(at).padEnd(300), "tools/call", {}));
  const file = saved("large.jsonl", jsonLines([...handshake("2025-11-25"), ...lines]));
  const { code, stdout } = await mcpwright(["validate", file], "", { node: ["--max-old-space-size=40"] });
  assert.is(code, 1);
  assert.match(stdout.slice(-100), "150,000 findings (150,003 messages, 2025-11-25)");
});

test("findings come while the input is open, and a closed pipe ends the command quietly", async () => {
  const { child, output, done } = start(["validate"]);
  child.stdin.write(jsonLines(session));
  await until(() => output.stdout.includes(":5:"));
  child.stdout.destroy();
  child.stdin.write(jsonLines(session));
  const { code, stderr } = await done;
  assert.equal([code, stderr], [1, ""]);
});

test.run();
