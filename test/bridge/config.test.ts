// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files spell their variables so
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readServers, serversOf } from "../../runtime/addons/bridge/config.js";

const folder = mkdtempSync(join(tmpdir(), "mcpwright-config-"));
test.after(() => rmSync(folder, { recursive: true }));
Object.assign(process.env, { CONFIG_TOKEN: "s3cret", CONFIG_EMPTY: "", CONFIG_NESTED: "${CONFIG_TOKEN} $&" });

function save(content, name = "mcp.json") {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return path;
}
const read = async (content, only?) => Object.fromEntries(await readServers(save(content), only));
const entry = async (a, name?) => (await readServers(save({ mcpServers: { a } }, name))).get("a");
const errorOf = (promise) =>
  promise.then(
    () => assert.unreachable("no error"),
    ({ message }) => message.replace(join(folder, "mcp.json"), "FILE"),
  );

test("reads each host's layout, with comments, trailing commas and a byte order mark", async () => {
  const list = `{ // mine\r\n "a": { "command": "node", "args": ["x.js",], }, /* remote */ "b": { "url": "https://b.test/mcp" }, }`;
  const layouts = [
    '{"mcpServers": @}',
    '\ufeff{"servers": @, "inputs": []}',
    '{"x": 1, "x": 2, "mcp": {"servers": @}}',
  ];
  for (const layout of layouts) {
    assert.equal(await read(layout.replace("@", list)), {
      a: { command: "node", args: ["x.js"] },
      b: { url: "https://b.test/mcp" },
    });
  }
});

test("brings other hosts' spellings to one, and ignores what only concerns them", async () => {
  const ignored = {
    autoApprove: ["x"],
    alwaysAllow: [],
    timeout: 60,
    trust: true,
    description: "",
    sandboxEnabled: false,
  };
  assert.equal(await entry({ type: "local", command: "x", tools: ["*"], disabledTools: ["rm"], ...ignored }), {
    type: "stdio",
    command: "x",
    excludeTools: ["rm"],
  });
  assert.equal(await entry({ transport: "streamable_http", serverUrl: "http://a.test", tools: [], env: {} }), {
    type: "http",
    url: "http://a.test",
    includeTools: [],
  });
  assert.equal(await entry({ command: "x", enabled: false }), { disabled: true });
  const agreeing = { type: "stdio", transport: "stdio", enabled: true, disabled: false };
  assert.equal(await entry({ command: "x", ...agreeing }), { type: "stdio", command: "x" });
});

test("a number keeps its digits, null unsets a variable, and __proto__ is a name like any other", async () => {
  const env = '{"ID": 12345678901234567890, "ON": true, "HOME": null, "__proto__": "p"}';
  const servers = await readServers(
    save(`{"servers": {"__proto__": {"command": "x", "args": [1.10], "env": ${env}}}}`),
  );
  assert.equal(servers.get("__proto__").args, ["1.10"]);
  assert.equal(Object.entries(servers.get("__proto__").env), [
    ["ID", "12345678901234567890"],
    ["ON", "true"],
    ["HOME", undefined],
    ["__proto__", "p"],
  ]);
});

test("fills in variables once, in every spelling", async () => {
  const cases = {
    "a${CONFIG_TOKEN}b${env:CONFIG_TOKEN}": "as3cretbs3cret",
    "${CONFIG_UNSET:-http://x:1}": "http://x:1",
    "${CONFIG_EMPTY:-d}${CONFIG_EMPTY}${CONFIG_UNSET:-}": "d",
    "${CONFIG_NESTED}": "${CONFIG_TOKEN} $&",
    "${workspaceFolder}": folder,
    "${userHome}": homedir(),
    "$1 ${1} $HOME": "$1 ${1} $HOME",
  };
  assert.equal((await entry({ command: "x", args: Object.keys(cases) })).args, Object.values(cases));
  assert.equal(await entry({ url: "${CONFIG_UNSET:-https://a.test}/mcp", headers: { A: "Bearer ${CONFIG_TOKEN}" } }), {
    url: "https://a.test/mcp",
    headers: { A: "Bearer s3cret" },
  });
});

test("leaves a variable of the entry's own env in args, for the program to fill in", async () => {
  const given = { command: "mcp-remote", args: ["Authorization:${CONFIG_OWN}"], env: { CONFIG_OWN: "Bearer x" } };
  assert.equal(await entry(given), given);
});

test("paths are relative to the workspace, and env wins over envFile", async () => {
  save('\ufeffA=1\r\n# note\r\nB="two words"\r\n', ".env");
  assert.equal(await entry({ command: "x", envFile: "${workspaceFolder}/.env", env: { A: "0" } }, ".vscode/mcp.json"), {
    command: "x",
    env: { A: "0", B: "two words" },
    cwd: folder,
  });
  assert.is((await entry({ command: "x", cwd: "sub" }, ".cursor/mcp.json")).cwd, join(folder, "sub"));
});

test("a mistake names the file, the entry and the member, and shows no value", async () => {
  const [command, url] = ["x", "https://a.test"];
  const cases = [
    ["s3cret", "it must be an object"],
    [{}, 'it needs a "command" or a "url"'],
    [{ command, url }, 'with both "command" and "url" it needs a "type"'],
    [{ type: "sse", command }, '"url" is missing'],
    [{ type: "s3cret", url }, '"type" must be stdio'],
    [{ command: ["s3cret"] }, '"command" must be a string'],
    [{ command, args: "s3cret" }, '"args" must be an array'],
    [{ command, args: ["s3cret\0"] }, '"args[0]" holds a NUL'],
    [{ command, env: { KEY: ["s3cret"] } }, '"env.KEY" must be a string'],
    [{ command, env: { KEY: "$S3CRET" } }, '"env.KEY" has a variable without braces'],
    [{ command, env: { KEY: "s3cret${CONFIG_UNSET}" } }, '"env.KEY" needs the environment variable CONFIG_UNSET'],
    [{ command, args: ["${toString}"] }, '"args[0]" needs the environment variable toString'],
    [{ command, envFile: "s3cret" }, '"envFile" cannot be read (ENOENT)'],
    [{ command, disabled: "true" }, '"disabled" must be true or false'],
    [{ url: "${CONFIG_TOKEN}" }, '"url" must be a URL'],
    [{ url, httpUrl: `${url}/s3cret` }, '"url" and "httpUrl" mean the same'],
    [{ url, headers: { A: "s3cret\n" } }, '"headers.A" must be printable ASCII'],
    [{ url, headers: { "A: s3cret": "" } }, '"headers" has a member whose name'],
    [{ url, headers: { A: "${input:api-key}" } }, '"headers.A" needs ${input:api-key}'],
    [{ url, excludeTools: ["s3cret*"] }, '"excludeTools" takes whole names'],
    [{ url, excludedTools: ["rm"] }, '"excludedTools" is unknown. Did you mean "excludeTools"?'],
    [{ url, exclude_tools: ["rm"] }, '"exclude_tools" is unknown. Did you mean "excludeTools"?'],
    [{ url, disbaled: true }, '"disbaled" is unknown. Did you mean "disabled"?'],
    [{ url, allowedTools: [] }, '"allowedTools" is unknown. Tools are chosen by'],
    [{ url, headersHelper: "s3cret" }, '"headersHelper" is not supported'],
    [{ command, sandboxEnabled: true }, '"sandboxEnabled" is not supported'],
  ];
  for (const [given, expected] of cases) {
    const message = await errorOf(entry(given));
    assert.match(message, `FILE: server "a": ${expected}`);
    assert.not.match(message, /s3cret/i);
  }
});

test("a fault of the file as a whole is named, a syntax error by its line", async () => {
  const a = '"a": {"command": "x"}';
  const cases = [
    ['{\r\n"servers": {\r\n  "a": s3cret }}', "line 3, column 8: invalid symbol"],
    ["", "line 1, column 1: value expected"],
    [`{${a}}`, 'A config is an object with "mcpServers" or "servers"'],
    ['{"servers": []}', '"servers" must be an object'],
    [`{"servers": {${a}, ${a}}}`, 'server "a": its name is given twice'],
    [`{"servers": {${a}}, "mcpServers": {${a}}}`, 'server "a": its name is given twice'],
    [`{"servers": {${a}}, "servers": {}}`, '"servers" is given twice'],
    ['{"servers": {"a": {"command": "x", "env": {}, "env": {}}}}', 'server "a": "env" is given twice'],
    [`{"servers": {${a}}, "excludeTools": ["rm"]}`, '"excludeTools" is not supported here'],
    [Buffer.from("\ufeff{}", "utf16le"), "The encoded data was not valid for encoding utf-8"],
  ];
  for (const [text, expected] of cases) assert.match(await errorOf(read(text)), `FILE: ${expected}`);
});

test("a disabled entry, and one that is not asked for, may be faulty", async () => {
  const faulty = { command: "${input:x}", args: 1 };
  assert.equal(await entry({ ...faulty, disabled: true }), { disabled: true });
  const config = { servers: { a: faulty, b: { command: "x" } } };
  assert.equal(await read(config, "b"), { b: { command: "x" } });
  assert.is(await errorOf(read(config, "c")), 'FILE: no server is named "c". It has "a", "b"');
});

test("a config in code gets the same checks, and keeps its text", () => {
  const a = { command: "x", args: ["${CONFIG_TOKEN}"], env: { A: undefined }, includeTools: ["t"] };
  assert.equal([...serversOf({ mcpServers: { a } })], [["a", a]]);
  assert.throws(() => serversOf({ servers: { a: { url: "a.test" } } }), /server "a": "url" must be a URL/);
  assert.throws(() => serversOf({ servers: { a: { command: "x", envFile: ".env" } } }), /only for a config file/);
  assert.throws(() => serversOf({ servers: new Map([["a", a]]) }), /"servers" must be an object/);
});

test.run();
