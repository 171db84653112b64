/** The parsers that are plain functions, each against an independent account of the right answer. */
import assert from "node:assert/strict";
import { modernRequests } from "../../generated/descriptors/client.js";
import { headerMismatch, mirrorHeaders } from "../../runtime/protocol/mirrored-headers.js";
import { UriTemplate } from "../../runtime/server/features/uri-template.js";
import { LineReader } from "../../runtime/transport/stdio/lines.js";
import { idsAtEdges } from "../../runtime/transport/text.js";
import { pick } from "../support/values.js";
import { measure } from "./gauges.js";
import { held, mib, note, scale, scenario } from "./harness.js";
import { mutateText } from "./mutate.js";

const CASES = scale(100_000, 4000);
const WORDS = ["a", "naïve ☃", "𝄞", "a/b?c#d", " 100% ", '","id":7,"', "=?base64?YQ==?=", "\r\n", "x".repeat(300)];
const word = (random) => pick(WORDS, random) + pick(WORDS, random);

scenario("Fuzz: line framing and the ids of unreadable messages", async (random) => {
  for (let n = 0; n < CASES / 4; n++) {
    const messages = Array.from({ length: 4 }, () => {
      const [id, params] = [
        pick([0, -5, 2 ** 40, "", "a b"], random),
        { id: 99, text: word(random), last: { id: 98 } },
      ];
      return pick(
        [
          { jsonrpc: "2.0", id, method: "m", params },
          { method: "m", params, jsonrpc: "2.0", id },
          { method: "m", params },
        ],
        random,
      );
    });
    const lines = messages.map((message) => JSON.stringify(message) + pick(["", "\r"], random));
    const limit = Buffer.byteLength(pick(lines, random)) - pick([0, 1, 50], random);
    const got = [];
    const reader = new LineReader(
      limit,
      (line) => got.push(`${line}`),
      ({ id, answers }) => got.push({ id: id ?? answers }),
    );
    const bytes = Buffer.from(lines.join("\n") + pick(["", "\n"], random));
    for (let at = 0, most = pick([8, 100, 3000], random); at < bytes.length; ) {
      const size = Math.ceil(random() * most);
      reader.push(bytes.subarray(at, at + size));
      at += size;
    }
    reader.end();
    assert.deepEqual(
      got,
      lines.map((line, index) => (Buffer.byteLength(line) > limit ? { id: messages[index].id } : line)),
    );

    const ids = idsAtEdges(Buffer.from(mutateText(lines[0], random), pick(["utf8", "latin1"], random)));
    const id = ids.id ?? ids.answers;
    assert.ok(id === undefined || typeof id === "string" || Number.isSafeInteger(id));
  }

  const [before, count] = [await measure(), scale(2_000_000, 200_000)];
  let length;
  const reader = new LineReader(count, (line) => (length = line.length), assert.fail);
  for (let n = 0; n < count; n++) reader.push(Buffer.from("x"));
  const grown = held(await measure()) - held(before);
  reader.end();
  note(`a line of ${length} one-byte chunks holds ${mib(grown)}`);
  assert.ok(length === count && grown < 2 ** 20 + 3 * count);
});

scenario("Fuzz: mirrored headers", async (random) => {
  const bindings = [{ header: "mcp-param-x", path: ["x"] }];
  for (let n = 0; n < CASES; n++) {
    const params = { name: mutateText(word(random), random), arguments: { x: pick([word(random), n, true], random) } };
    const headers = mirrorHeaders(modernRequests["tools/call"], params, bindings);
    const fault = (given) => headerMismatch(modernRequests["tools/call"], params, (name) => given[name], bindings);
    assert.equal(fault(headers), undefined);
    assert.match(Object.values(headers).join(""), /^[ -~]*$/);
    const name = pick(["mcp-method", "mcp-name"], random);
    const changed = mutateText(headers[name], random);
    const same = changed.replace(/^[ \t]+|[ \t]+$/g, "") === headers[name];
    assert.equal(fault({ ...headers, [name]: changed }) === undefined, same, `${headers[name]} and ${changed}`);
  }
});

scenario("Fuzz: URI templates", async (random) => {
  const encode = encodeURIComponent;
  const forms = [
    (name, value) => [`/{${name}}`, `/${encode(value)}`],
    (name, value) => [`/in{/${name}}`, `/in/${encode(value)}`],
    (name, value) => [`/at{;${name}}`, `/at;${name}=${encode(value)}`],
    (name, value) => [`/to/{+${name}}/end`, `/to/${encode(value)}/end`],
  ];
  for (let n = 0; n < CASES / 4; n++) {
    const values = { a: word(random), b: word(random), q: word(random) };
    const parts = ["a", "b"].map((name) => pick(forms, random)(name, values[name]));
    const template = `x:/${parts[0][0]}${parts[1][0]}{?p,q}`;
    const uri = `x:/${parts[0][1]}${parts[1][1]}?q=${encode(values.q)}`;
    assert.deepEqual(new UriTemplate(template).match(uri), values, `${template} ${uri}`);
    const source = mutateText(template, random);
    let damaged;
    try {
      damaged = new UriTemplate(source);
    } catch (error) {
      assert.match(error.message, /^Malformed URI template/);
    }
    for (const name in damaged?.match(mutateText(uri, random))) assert.ok(source.includes(name));
  }

  // Each variable could end at each dash, and only the last character shows that none of it matches.
  const ambiguous = new UriTemplate("x://{a}-{b}-{+c}-{d}-{e}!");
  const costs = [20_000, 200_000, 2_000_000].map((length) => {
    const start = process.cpuUsage();
    assert.equal(ambiguous.match(`x://${"-".repeat(length / scale(1, 4))}`), undefined);
    return process.cpuUsage(start).user;
  });
  note(`10 times the length of an ambiguous URI costs ${(costs[2] / costs[1]).toFixed(1)} times the CPU`);
  assert.ok(costs[2] < 40 * Math.max(costs[1], 10_000));
});
