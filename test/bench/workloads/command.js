import { execFile } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "../harness/drive.js";

const COMMAND = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));

/** Only reads and parses the lines. Splitting by hand is faster than node:readline. */
const floor = (json) => `
let [rest, count] = ["", 0];
for await (const chunk of (await import("node:fs")).createReadStream(process.argv[1], "utf8")) {
  const lines = (rest + chunk).split("\\n");
  rest = lines.pop();
  for (const line of lines) if (JSON.parse(${json})) count++;
}
console.log("(" + count.toLocaleString("en") + " messages");`;

const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

const raw = (json) => json;
const AFTER = " { metadata: undefined }";
/** A line as Claude Desktop logs it. */
const logged = (json, id, from) =>
  `${new Date(1.8e12 + id).toISOString()} [sums] [info] Message from ${from}: ${json}${AFTER}`;

const exchange = (id, line) =>
  [
    { id, method: "tools/call", params: { name: "add", arguments: { a: id, b: 1 }, _meta } },
    { id, result: { resultType: "complete", content: [{ type: "text", text: `The sum is ${id + 1}` }] } },
  ]
    .map(
      (message) =>
        `${line(JSON.stringify({ jsonrpc: "2.0", ...message }), id, message.method ? "client" : "server")}\n`,
    )
    .join("");

const fixture =
  (calls, line = raw) =>
  (scope) => {
    const folder = mkdtempSync(join(tmpdir(), "mcpwright-bench-"));
    scope.defer(() => rmSync(folder, { recursive: true }));
    const file = join(folder, "transcript.jsonl");
    for (let done = 0; done < calls; done += 100) {
      appendFileSync(file, Array.from({ length: 100 }, (_, at) => exchange(done + at, line)).join(""));
    }
    return { file, said: `(${(2 * calls).toLocaleString("en")} messages` };
  };

const subject = (args) => (scope) => ({
  async sample() {
    const began = performance.now();
    const options = { env: { ...process.env, NODE_OPTIONS: "" } };
    const { stdout } = await promisify(execFile)(process.execPath, [...args, scope.shared.file], options);
    expect(stdout.includes(scope.shared.said), true);
    return { value: 1000 * (performance.now() - began) };
  },
});

const against = (json) => ({
  mcpwright: subject([COMMAND, "validate"]),
  floor: subject(["--input-type=module", "-e", floor(json)]),
});
const contenders = against("line");

export default [
  { name: "the validate command on 200 messages, elapsed", fixture: fixture(100), contenders, rounds: 7 },
  { name: "the validate command on 100 MB, elapsed", fixture: fixture(300_000), contenders, target: { floor: 2 } },
  {
    name: "the validate command on a host's log of 100 MB, elapsed",
    fixture: fixture(200_000, logged),
    contenders: against(`line.slice(line.indexOf("{"), -${AFTER.length})`),
    target: { floor: 2 },
  },
];
