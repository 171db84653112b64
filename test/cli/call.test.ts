import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serveHttp } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { argumentsOf } from "../../cli/arguments.js";
import { demoServer } from "../support/demo-server.js";
import { until } from "../support/wait.js";
import { folder, mcpwright, program, saved, start } from "./support.js";

const server = demoServer();
const { url } = await serveHttp(server);
test.after(() => server.close());

const call = (...args) => mcpwright(["call", url, ...args]);

test("a percent-encoded reference gives an argument its type", () => {
  const named = { $defs: { "zip code": { type: "string" } }, properties: { zip: { $ref: "#/$defs/zip%20code" } } };
  assert.equal(argumentsOf(["zip=12345"])(named), { zip: "12345" });
});

const schema = {
  $defs: { size: { type: "integer" }, nested: { type: "array", items: { $ref: "#/$defs/nested" } } },
  properties: {
    text: { type: "string" },
    size: { $ref: "#/$defs/size" },
    nested: { $ref: "#/$defs/nested" },
    maybe: { anyOf: [{ type: "boolean" }, { type: "null" }] },
    level: { enum: [1, "high"] },
    list: { type: "array", items: { type: "number" } },
    any: {},
  },
};
const typed = (...words) => argumentsOf(words)(schema);

test("each value gets the type that the schema asks for", () => {
  assert.equal(typed("text=007", "size=7", "maybe=null", "level=1", "any={}"), {
    text: "007",
    size: 7,
    maybe: null,
    level: 1,
    any: {},
  });
  assert.equal(typed("text=true", "level=high", "any=a=b", "list=1"), {
    text: "true",
    level: "high",
    any: "a=b",
    list: [1],
  });
  assert.equal([typed("list=1", "list=2"), typed("list=[1,2]")], [{ list: [1, 2] }, { list: [1, 2] }]);
  assert.equal(typed('{"text":"a","size":1}', "size=2"), { text: "a", size: 2 });
});

test("a value that cannot be meant is refused", () => {
  assert.throws(() => typed("size=1.5"), /size must be of type integer, not "1.5"/);
  assert.throws(() => typed("size=9007199254740993"), /too large to be sent exactly/);
  assert.throws(() => typed("text=a", "text=b"), /more than once/);
  assert.throws(() => typed("nested=x"), /must be of type array/);
  assert.throws(() => typed("txet=a"), /Did you mean "text"\?/);
  assert.throws(() => typed("text"), /Expected name=value/);
});

test("a tool of a command is called, and its result printed", async () => {
  const result = await mcpwright(["call", "add", "a=1", "b=-2.5", "--", ...program("../support/demo-stdio.ts")]);
  assert.equal(result, { code: 0, stdout: '{"sum":-1.5}\n', stderr: "" });
});

test("--json prints the whole result, also that of a task", async () => {
  assert.equal(JSON.parse((await call("report", "--json")).stdout).structuredContent, { pages: 3 });
});

test("media is described, and control characters are escaped", async () => {
  assert.is((await call("media")).stdout, "hi\n[audio audio/wav, 3 bytes]\n[link note://7]\n");
  assert.is((await call("echo", "text=a\x1b[2J\nb")).stdout, "a\\u001b[2J\nb\n");
});

test("a resource is read, and a prompt is got with its arguments as text", async () => {
  assert.equal(await call("--resource", "note://7?rev=2"), { code: 0, stdout: "note 7 2\n", stderr: "" });
  assert.equal(await call("--prompt", "review", "lang=1"), { code: 0, stdout: "[user]\nReview this 1\n", stderr: "" });
  assert.is((await call("--resource", "note://missing")).code, 1);
  assert.match((await call("--prompt", "review", "lnag=c")).stderr, 'Did you mean "lang"?');
  assert.is((await call("--resource", "note://7", "add")).code, 2);
});

test("--save writes each medium to a new file in the folder, whatever the server names it", async () => {
  const resource = (uri, more) => ({ type: "resource", resource: { uri, ...more } });
  server.tool("files", {}, () => ({
    content: [
      { type: "text", text: "not saved" },
      { type: "image", data: "AQID", mimeType: "image/svg+xml" },
      { type: "audio", data: "AQID", mimeType: "audio/../x" },
      resource("x://a/..%2F..%5Cup.txt", { text: "a\r\n" }),
      resource("x://a/..", { blob: "AQID", mimeType: "application/pdf" }),
      resource("file:///my%20notes?v=1", { text: "b", mimeType: "text/markdown; charset=utf-8" }),
    ],
  }));
  const out = join(folder, "new/out");
  const first = await call("files", "--save", out, "--json");
  assert.equal([first.code, JSON.parse(first.stdout).content.length], [0, 6]);
  assert.match(first.stderr, `Saved ${join(out, "1-image.svg")}\n`);
  assert.equal(readdirSync(out), ["1-image.svg", "2-audio.bin", "3-.._.._up.txt", "4-...pdf", "5-my_notes.md"]);
  assert.is(readFileSync(join(out, "3-.._.._up.txt"), "utf8"), "a\r\n");

  const mine = saved("1-logo.png", "mine");
  await call("--resource", "file:///logo.png", "--save", folder);
  assert.equal([readFileSync(mine, "utf8"), [...readFileSync(join(folder, "2-logo.png"))]], ["mine", [1, 2, 3]]);
  const refused = await call("files", "--save", mine);
  assert.equal([refused.code, refused.stdout], [2, ""]);
});

test("progress and logs go to stderr", async () => {
  assert.equal(await call("chatter"), { code: 0, stdout: "done\n", stderr: "warning: loud\n50% half\n100%\n" });
});

test("a tool's error and an unknown tool exit with 1, and a wrong argument with 2", async () => {
  assert.equal(await call("refuse"), { code: 1, stdout: "No\n", stderr: "" });
  const unknown = await call("ad", "--json");
  assert.equal([unknown.code, JSON.parse(unknown.stdout).error.code], [1, -32602]);
  assert.match(unknown.stderr, 'Did you mean "add"?');
  assert.is((await call("add", "a=one")).code, 2);
});

for (const revision of ["2026-07-28", "2025-06-18"]) {
  test(`${revision}: without a terminal a question is cancelled, unless --answer answers it`, async () => {
    const deploy = (...args) => call("deploy", "env=prod", "-r", revision, ...args);
    const cancelled = await deploy();
    assert.match(cancelled.stdout, "cancel undefined");
    assert.match(cancelled.stderr, /Deploy prod\?\n.*needs a terminal, or --answer ok=VALUE/);
    assert.match((await deploy("--answer", "ok=no")).stdout, "accept false");
    assert.match((await deploy("--answer", "oks=no")).stderr, 'no field "oks". Did you mean "ok"?');
    const wrong = await deploy("--answer", "ok=7");
    assert.equal([wrong.code, wrong.stdout, wrong.stderr.match(/ok must be/g).length], [2, "", 1]);
  });
}

test("at a terminal, each field is asked for until it fits", async () => {
  const properties = {
    age: { type: "integer", minimum: 18 },
    colour: { type: "string", oneOf: [{ const: "r", title: "Red" }] },
    pet: { type: "string", enum: ["p1", "p2"], enumNames: ["Cat", "Dog"] },
    mail: { type: "string", format: "email" },
    news: { type: "boolean", default: true },
  };
  server.tool("form", {}, async (_, ctx) => {
    const form = { message: "You?", schema: { type: "object", properties, required: ["age"] } };
    return JSON.stringify(await ctx.elicit("you", form));
  });
  const node = ["--import", "data:text/javascript,process.stdin.isTTY=process.stderr.isTTY=true"];
  const { child, output, done } = start(["call", url, "form"], { node });
  for (const [prompt, typed] of [
    [/\[c\]ancel: /, "y"],
    [/age \(integer\): /, "7"],
    [/>= 18.*age \(/s, "30"],
    [/r = Red; optional/, "blue"],
    [/one of r.*colour \(/s, "r"],
    [/p1 = Cat \| p2 = Dog/, "Dog"],
    [/mail \(email; optional/, "me"],
    [/must be an email address.*mail \(/s, "me@example.com"],
    [/default true/, ""],
  ]) {
    await until(() => prompt.test(output.stderr));
    child.stdin.write(`${typed}\n`);
  }
  child.stdin.end();
  assert.equal(JSON.parse((await done).stdout), {
    action: "accept",
    content: { age: 30, colour: "r", pet: "p2", mail: "me@example.com", news: true },
  });
});

test("an interrupt cancels the call at the server", async () => {
  const { child, output, done } = start(["call", url, "wait"]);
  await until(() => output.stderr.includes("Progress 0"));
  child.kill("SIGINT");
  assert.is((await done).code, 130);
  await until(async () => (await call("cancelled")).stdout === "1\n");
});

test.run();
