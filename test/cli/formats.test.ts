/** Captures as hosts, browsers and curl write them. The samples are written here, after those programs' formats. */
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { run } from "../../cli/commands/validate.js";
import { AUDIO, handshake, modernRequest, request, response } from "../support/messages.js";
import { jsonLines, mcpwright, saved } from "./support.js";

/** Runs the command in this process, which is far quicker than a child for each case. */
async function validate(texts, ...options) {
  const files = [texts].flat().map((text, at) => saved(`capture-${at}`, text));
  const { stdout, stderr } = process;
  const writes = [stdout.write, stderr.write];
  let output = "";
  stdout.write = (text, done) => {
    output += text;
    done();
  };
  stderr.write = () => true;
  try {
    const code = await run(["--json", ...options, ...files]);
    const { findings, files: summaries } = JSON.parse(output);
    const found = findings.map(({ line, at, path }) => [line, at, path].filter(Boolean).join(" "));
    return { code, found, files: summaries, ...summaries[0] };
  } finally {
    [stdout.write, stderr.write] = writes;
    process.exitCode = undefined;
  }
}

const json = JSON.stringify;
const pretty = (value) => json(value, null, 2);
const lineOf = (text, part) => text.split("\n").findIndex((line) => line.includes(part)) + 1;
const call = (id) => request(id, "tools/call", { name: "t" });
const TEXT = { content: [{ type: "text", text: 'a {"b"} }' }] };
const session = (result, revision = "2024-11-05") => [...handshake(revision), call(1), response(1, result)];
const FAULTY = session({ content: [AUDIO] });
const FAULT = "/result/content/0/type";
const side = (message) => (message.method ? "client" : "server");
const lines = (messages, write) => messages.map((message) => `${write(message)}\n`).join("");

const claude = (message, name = "notes") =>
  `2026-03-01T10:00:00.000Z [${name}] [info] Message from ${side(message)}: ${json(message)} { metadata: undefined }`;
const CHATTER = `[notes] [info] Starting { metadata: {\n  paths: [\n    '/bin'\n  ]\n} }\n{"level":30,"id":1,"method":"GET"}\n`;

for (const [logger, write] of Object.entries({
  "Claude Desktop": claude,
  "VS Code": (m) =>
    `2026-03-01 10:00:00.000 [debug] [${m.method ? "editor -> server" : "server -> editor"}] ${json(m)}`,
  arrows: (m) => `${m.method ? "-->" : "<--"} ${json(m)}`,
  "threads, colours and a context": (m) => `\x1b[32mINFO\x1b[0m [pool-${side(m)}] {"user":1} ${json(m)} (${m.id} ms)`,
  "a pretty-printer": (m) => `[10:00:00] got ${pretty(m)}`,
  "a JSON logger": (m) => json({ level: 30, data: { message: m } }),
  "a JSON logger with the message in its text": (m) => json({ level: 30, msg: `got ${json(m)}` }),
})) {
  test(`a log of ${logger} is checked, and its other lines are no findings`, async () => {
    const valid = await validate(CHATTER + lines(session(TEXT), write) + CHATTER);
    assert.equal([valid.code, valid.messages, valid.format], [0, 5, "log"]);
    const log = CHATTER + lines(FAULTY, write);
    assert.equal((await validate(log)).found, [`${lineOf(log, "audio")} ${FAULT}`]);
  });
}

test("a server that logs messages to stdout is at fault, unless the file is said to be a log", async () => {
  const text = `Received: ${json(FAULTY[0])}\n${jsonLines([FAULTY[1]])}`;
  assert.equal((await validate(text)).found, ["1"]);
  assert.is((await validate(text, "--format", "log")).code, 0);
  assert.is((await validate(lines(FAULTY, claude) + jsonLines(FAULTY), "--format", "raw")).found.length, 6);
});

test("the servers in one log have their own ids and revisions", async () => {
  const other = [...handshake("2025-06-18"), request(1, "tools/list"), response(1, { tools: [] })];
  const log = FAULTY.map((message, at) => `${claude(message, "old")}\n${claude(other[at], "new")}\n`).join("");
  const { found, revisions } = await validate(log);
  assert.equal([found, revisions], [[`9 ${FAULT}`], ["2024-11-05", "2025-06-18"]]);
});

test("a server's own echo of a message is not a second answer, but a second answer is", async () => {
  const messages = session(TEXT);
  const echoed = lines(messages, (each) => `[warning] [server stderr] saw ${json(each)}\n${claude(each, "info")}`);
  assert.is((await validate(echoed)).code, 0);
  assert.equal((await validate(lines([...messages, messages[4]], claude))).found, ["6 /id"]);
});

test("a logged message without its jsonrpc member is a finding", async () => {
  const log = lines([...handshake("2025-06-18"), { id: 1, method: "ping" }, { id: 1, result: {} }], claude);
  assert.equal((await validate(log)).found, ["4 /jsonrpc", "5 /jsonrpc"]);
});

test("a message that the log cut or summed up is not checked, and is neither valid nor a finding", async () => {
  const whole = session(TEXT).map((message) => claude(message));
  for (const [at, line] of [
    [3, whole[3].slice(0, -40)],
    [3, 'sent {"method":"tools/call","params":{"na...'],
    [4, whole[4].replace('"type":"text","text":"a', '"type":"te[8123 chars truncated]')],
    [4, whole[4].replace('"content":[', '"cont[8123 chars truncated]":"a"}]')],
    [4, "[notes] [info] Message from server: id=1 result(1 blocks)"],
    [4, "[notes] got {'jsonrpc': '2.0', 'id': 1, 'result': {}}"],
  ]) {
    const { code, found, gaps } = await validate(whole.with(at, line).join("\n"));
    assert.equal([code, found, gaps.map((gap) => gap.line)], [2, [], [at + 1]], line);
  }
});

test("a line of many records counts each message once", async () => {
  const records = Array.from({ length: 500 }, (_, id) => json({ msg: json(modernRequest(id, "tools/list")) }));
  const { code, messages } = await validate(records.join(" "));
  assert.equal([code, messages], [0, 500]);
});

test("a log's other lines may be in another encoding", async () => {
  assert.is((await validate(Buffer.from(`démarré\n${lines(session(TEXT), claude)}`, "latin1"))).code, 0);
});

const sse = (...messages) => messages.map((message) => `event: message\r\ndata: ${json(message)}\r\n\r\n`).join("");
const headers = (id) => (id ? [{ name: "Mcp-Session-Id", value: id }] : []);
const URL = "http://localhost:3000/mcp";
const post = (message, content, { id, status = 200, url = URL } = {}) => ({
  request: {
    method: "POST",
    url,
    headers: headers(message.method !== "initialize" && id),
    postData: { text: json(message) },
  },
  response: { status, headers: headers(id), content },
});
const get = (url, content, rest) => ({ request: { method: "GET", url }, response: { status: 200, content }, ...rest });
const har = (entries) => ({
  log: { version: "1.2", entries: entries.map((each, at) => ({ startedDateTime: new Date(at * 1000), ...each })) },
});
const exchanges = ([initialize, agreed, initialized, asked, answer], body, id) => [
  post(initialize, body(agreed), { id }),
  post(initialized, { text: "Accepted" }, { id, status: 202 }),
  post(asked, body(answer), { id }),
];
const asJson = (message) => ({ text: json(message) });
const asBase64 = (message) => ({ text: Buffer.from(sse(message)).toString("base64"), encoding: "base64" });

test("a HAR file has sessions side by side, bodies of each kind, and other traffic", async () => {
  const others = [
    get("http://localhost:3000/", { mimeType: "text/html", text: "<p>" }),
    post(request(1, "eth_call", [1]), asJson(response(1, "0x1")), { url: "http://localhost:8545/" }),
    post(handshake("2025-06-18")[0], { text: "Unauthorized" }, { status: 401 }),
  ];
  const [a, b] = [
    exchanges(FAULTY, asBase64, "a"),
    exchanges(session({ content: [AUDIO] }, "2025-06-18"), asJson, "b"),
  ];
  const archive = har(a.flatMap((each, at) => [each, others[at], b[at]]));
  const text = pretty(archive);
  const line = text.slice(0, [...text.matchAll(/"response"/g)][6].index).split("\n").length;
  const { found, messages } = await validate(text);
  assert.equal([found, messages], [[`${line} /log/entries/6/response ${FAULT}`], 11]);
  archive.log.entries.reverse();
  assert.equal((await validate(json(archive))).found, [`1 /log/entries/2/response ${FAULT}`]);
});

test("in a HAR file of HTTP+SSE, the results on the stream meet the requests after it", async () => {
  const results = session({}).filter((message) => !message.method);
  const posts = session({})
    .filter(({ method }) => method)
    .map((message) => post(message, {}, { status: 202, url: "http://localhost:3000/messages?s=1" }));
  const mimeType = "text/event-stream";
  const _eventSourceMessages = [
    { eventName: "endpoint", data: "/messages?s=1" },
    ...results.map((each) => ({ eventName: "message", data: json(each) })),
  ];
  for (const stream of [
    get(URL, { mimeType, text: `event: endpoint\ndata: /messages?s=1\n\n${sse(...results)}` }),
    get(URL, { mimeType }, { _eventSourceMessages }),
  ]) {
    assert.equal((await validate(json(har([stream, ...posts])))).found, ["1 /log/entries/0/response /result/content"]);
  }
  const lost = await validate(json(har([get(URL, { mimeType }), ...posts])));
  assert.equal([lost.code, lost.unchecked], [2, 2]);
});

test("a HAR file that was saved without the responses is not valid", async () => {
  const { code, gaps } = await validate(json(har(exchanges(FAULTY, () => ({ size: 90 }), "a"))));
  assert.equal([code, gaps.map(({ at }) => at)], [2, ["/log/entries/0/response", "/log/entries/2/response"]]);
});

test("no JSON in the place of a HAR file's parts makes it throw", async () => {
  const [entry] = exchanges(FAULTY, asBase64, "a");
  const or = (value) => fc.oneof(fc.constant(value), fc.jsonValue());
  const damaged = (part) => fc.record(Object.fromEntries(Object.entries(part).map(([key, value]) => [key, or(value)])));
  const entries = fc.array(
    fc.oneof(fc.jsonValue(), fc.record({ request: damaged(entry.request), response: damaged(entry.response) })),
  );
  const ends = async (each) => [0, 1, 2].includes((await validate(pretty({ log: { entries: each } }))).code);
  await fc.assert(fc.asyncProperty(entries, ends), { seed: 1, numRuns: 100 });
});

const METER = "\r100    47    0    45  100     2     37      1  0:00:02  0:00:01  0:00:01    39";
const verbose = (body, header = "Accept: */*") =>
  `  % Total    % Received % Xferd  Average Speed\n${METER}*   Trying 127.0.0.1:3000...\n> POST /mcp HTTP/1.1\r\n> MCP-Protocol-Version: 2024-11-05\r\n> ${header}\r\n> \r\n} [2 bytes data]\n< HTTP/1.1 200 OK\r\n< \r\n{ [46 bytes data]\n${body}`;

test("curl -v is read wherever its remarks interrupt the body", async () => {
  for (const body of [json(FAULTY[4]), sse(FAULTY[4])]) {
    for (const remark of [METER, `${METER}\n`, "{ [5 bytes data]\n", "* Connection #0 to host a left intact\n"]) {
      for (const at of [0, 30, body.length]) {
        const { findings, format } = await validate(verbose(body.slice(0, at) + remark + body.slice(at)));
        assert.equal([format, findings], ["curl", 1]);
      }
    }
  }
  assert.equal((await validate(verbose(json(FAULTY[4])))).found, [`11 ${FAULT}`]);
});

test("the Mcp-Method header says what a result answers", async () => {
  assert.equal((await validate(verbose(json(response(1, {})), "Mcp-Method: tools/list"))).found, ["11 /result/tools"]);
});

test("an array that is the whole file is a conversation, unless it could be a batch", async () => {
  const text = pretty(FAULTY);
  assert.equal((await validate(text)).found, [`${lineOf(text, '"audio"')} /4 ${FAULT}`]);
  assert.equal((await validate(json(FAULTY))).found, [`1 /4 ${FAULT}`]);
  assert.equal((await validate(`[${FAULTY.map((each) => json(each)).join(",\n")}]`)).found, [`5 /4 ${FAULT}`]);
  assert.is((await validate(json(session(TEXT)))).code, 0);
  const batch = json([call(1), call(2)]);
  assert.is((await validate(batch, "-r", "2025-03-26")).code, 0);
  assert.equal((await validate(batch, "-r", "2025-06-18")).found, ["1"]);
  const [initialize, agreed] = handshake("2025-03-26");
  assert.equal((await validate(jsonLines([[initialize], agreed]))).found, ["1 /0/method"]);
});

const apart = (messages) => ["client", "server"].map((each) => jsonLines(messages.filter((m) => side(m) === each)));

test("two directions are one conversation in either order, also over several sessions", async () => {
  const modern = [modernRequest(1, "tools/list"), response(1, { resultType: "complete" })];
  const files = apart([...session(TEXT), call(2), ...session({ contents: [] }, "2025-06-18"), ...modern]);
  for (const each of [files, files.toReversed()]) {
    const { code, found, files: summaries } = await validate(each);
    assert.equal([code, found], [1, ["4 /result/content", "5 /result/cacheScope"]]);
    assert.equal(
      summaries.map(({ from }) => from),
      ["client", "server"],
    );
  }
});

test("two directions may use the same ids, answer out of order, and be longer than the checker's memory", async () => {
  const [initialize, agreed, initialized] = handshake("2025-06-18");
  const ids = Array.from({ length: 30_000 }, (_, at) => at + 1);
  const client = [initialize, initialized, call(0), response(0, {}), ...ids.map(call)];
  const answers = ids.map((id) => response(id % 2 ? id + 1 : id - 1, id === 30_000 ? {} : TEXT));
  const server = [agreed, request(0, "roots/list"), response(0, TEXT), response("stray", TEXT), ...answers];
  const { found, files } = await validate([jsonLines(server), jsonLines(client)]);
  assert.equal([found.sort(), files[1].unpaired], [["30004 /result/content", "4 /id", "4 /result/roots"], 0]);
});

test("two whole conversations stay apart", async () => {
  const { found, files } = await validate([jsonLines(FAULTY), jsonLines(session(TEXT))]);
  assert.equal([found, files.map(({ from }) => from)], [[`5 ${FAULT}`], [undefined, undefined]]);
});

test("a result that nothing tells the method of is not valid", async () => {
  const [, results] = apart(session({ contnet: [] }));
  const { code, stdout } = await mcpwright(["validate"], results);
  assert.is(code, 2);
  assert.match(
    stdout,
    /^<stdin>:2: not checked: .*--method\n<stdin>: 1 message not checked \(2 messages, 2024-11-05\)/,
  );
  assert.equal((await validate(results, "-m", "tools/call")).found, ["2 /result/content"]);
});

for (const [what, text, advice] of [
  ["a plain result", pretty(TEXT), "--type CallToolResult"],
  ["a list of tools", json([{ name: "t", inputSchema: {} }]), "--type Tool"],
  ["a configuration", pretty({ mcpServers: {} }), "inspect --config"],
  ["other JSON", '{"a":1}', "--type NAME"],
  ["a log without traffic", "[info] Starting server\n[info] Running\n", "debug or trace level"],
  ["a log of summaries", '[a] [info] Message from client: method="initialize" id=0 params\n', "whole JSON"],
  ["a HAR file of other traffic", json(har([get(URL, {})])), "HAR file without"],
  ["a refusal", 'HTTP/1.1 401 Unauthorized\r\n\r\n{"error":"invalid_token"}', "401 Unauthorized"],
  ["broken JSON", '{\n  "jsonrpc": "2.0"\n  "id": 1\n}', "Line 3 is not valid JSON"],
]) {
  test(`${what} holds no messages, and the error says what to do`, async () => {
    const { code, found, error } = await validate(text);
    assert.equal([code, found], [2, []]);
    assert.match(error, advice);
  });
}

test.run();
