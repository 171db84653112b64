import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CaptureReader } from "../../cli/capture/reader.js";
import { locate } from "../../cli/capture/scanner.js";

/** What the reader finds, each after its line. A fault is "!". */
function read(text, chunkBytes = 7) {
  const found = [];
  const reader = new CaptureReader(({ kind, value, lines, line, revision }) => {
    if (revision) found.push(revision);
    found.push(kind === "value" ? `${lines[0].number} ${JSON.stringify(value)}` : `${line} !`);
  });
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkBytes) reader.push(bytes.subarray(at, at + chunkBytes));
  reader.end();
  return found;
}

const A = '{"jsonrpc":"é"}';
const PRETTY = '{\n  "jsonrpc": "é"\n}';

for (const [behaviour, text, expected] of [
  ["a byte-order mark, CRLF, blank lines and no final newline", `\ufeff${A}\r\n\r\n \r\n${A}`, [`1 ${A}`, `4 ${A}`]],
  ["pretty-printed values in a row", `${PRETTY}\n${PRETTY}${PRETTY}`, [`1 ${A}`, `4 ${A}`, `6 ${A}`]],
  ["a batch with a message on each line", `[\n${A},\n${A}\n]`, [`1 [${A},${A}]`]],
  ["log lines", `ready\n[INFO] up\n{ a: 1 }\n  ${A}`, ["1 !", "2 !", "3 !", `4 ${A}`]],
  ["a line cut where a value could follow", `{"result":\n${A}\n${A}`, ["1 !", `2 ${A}`, `3 ${A}`]],
  ["cut lines at the end", `{"a":[\n{"b":\n${A}`, ["1 !", "2 !", `3 ${A}`]],
  ["a cut line before a pretty-printed value", `{"result":\n${PRETTY}\n${A}`, ["1 !", `2 ${A}`, `5 ${A}`]],
  ["a lone brace", `{\n${A}\n}\n${A}`, ["1 !", `2 ${A}`, "3 !", `4 ${A}`]],
  ["a missing comma, once and at its place", `{\n  "a": 1\n  "b": {\n    "c": 2\n  }\n}\n${PRETTY}`, ["3 !", `7 ${A}`]],
  ["a pretty-printed value that is cut short", `{\n  "a": {\n    "b": 1\n${PRETTY}`, ["1 !", `4 ${A}`]],
  [
    "SSE with comments, ids and a priming event",
    `: hi\n\nid: 1\ndata:\n\nevent: message\ndata: ${A}\n\ndata:${A}`,
    [`7 ${A}`, `9 ${A}`],
  ],
  ["lone CRs and trailing spaces", `event: message \rdata: ${A} \r \r${A}\n${A}`, [`2 ${A}`, `4 ${A}`, `5 ${A}`]],
  ["the endpoint event", `event: endpoint\ndata: /messages\n\ndata: ${A}\n\n`, [`4 ${A}`]],
  ["an event of several lines", `${PRETTY.replace(/^/gm, "data: ")}\n\ndata: oops\n\n`, [`1 ${A}`, "5 !"]],
  [
    "SSE without its blank lines",
    `event: endpoint\ndata: /m\nevent: message\ndata: ${A}\ndata: ${A}\n`,
    [`4 ${A}`, `5 ${A}`],
  ],
  [
    "the output of curl -i, twice",
    `HTTP/2 200 \r\nMCP-Protocol-Version: 2025-06-18\r\n\r\n${A}HTTP/1.1 200 OK\r\nA: b\r\n\r\ndata: ${A}\r\n\r\n`,
    ["2025-06-18", `4 ${A}`, `7 ${A}`],
  ],
  ["a line that is not UTF-8", Buffer.concat([Buffer.from(`${A}\n`, "latin1"), Buffer.from(A)]), ["1 !", `2 ${A}`]],
]) {
  test(`it reads ${behaviour}`, () => assert.equal(read(text), expected));
}

test("any value is found at any indent, and a cut one never swallows the lines after it", () => {
  const property = fc.property(
    fc.dictionary(fc.string(), fc.jsonValue()),
    fc.nat(4),
    fc.nat(),
    (value, indent, cut) => {
      const text = JSON.stringify(value, null, indent);
      const next = text.split("\n").length + 1;
      assert.equal(read(`${text}\n${A}`), [`1 ${JSON.stringify(value)}`, `${next} ${A}`]);
      const head = text.slice(0, 1 + (cut % (text.length - 1))).toWellFormed();
      const after = head.split("\n").length + 1;
      const found = read(`${head}\n${A}\n${A}`);
      assert.match(found[0], /!$/);
      assert.equal(found.slice(1), [`${after} ${A}`, `${after + 1} ${A}`]);
    },
  );
  fc.assert(property, { numRuns: 1000 });
});

test("many lines that each could go on in the next are each reported", () => {
  assert.is(read(`${'{"a":\n'.repeat(50_000)}${A}`, 65_536).length, 50_001);
});

test("a pointer leads to its line, or to the object that lacks the member", () => {
  const text = JSON.stringify({ a: { "b/": 1 }, list: [{ x: '"[' }, { x: 2 }], x: 3 }, null, 2);
  const lines = text.split("\n").map((text, at) => ({ text, number: at + 1 }));
  assert.equal(locate(lines, ["", "/a/b~1", "/list/1/x", "/list/1/y", "/x"]), [1, 3, 10, 9, 13]);
});

test.run();
