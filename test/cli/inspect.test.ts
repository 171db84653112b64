import { REVISIONS } from "mcpwright";
import { inspect } from "mcpwright/inspect";
import { serveHttp } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../support/demo-server.js";
import { child, TRANSPORTS } from "../support/transports.js";
import { mcpwright, program } from "./support.js";

const accepted = ({ revisions }) => revisions.filter((each) => each.accepted).map(({ revision }) => revision);

for (const name of ["in process", "Streamable HTTP", "WebSocket"]) {
  test(`${name}: a sound server shows its revisions and its offer, and no tool is called`, async () => {
    const methods = new Set();
    const versions = ["2026-07-28", "2025-06-18", "2024-11-05"];
    const server = demoServer({ versions }).use((call, next) => {
      methods.add(call.method);
      return next();
    });
    const found = await inspect(await TRANSPORTS[name](server)).finally(() => server.close());
    assert.equal([found.ok, accepted(found)], [true, versions]);
    assert.is(found.revisions[1].reason, "The server offers 2025-06-18");
    const names = [found.serverInfo, found.tools[0], found.prompts[0], found.resources[0], found.resourceTemplates[0]];
    assert.equal(
      names.map((each) => each.name),
      ["demo", "add", "review", "logo", "note"],
    );
    assert.equal([methods.has("tools/list"), methods.has("tools/call")], [true, false]);
  });
}

test("a modern-only server refuses the rest, and asking only for those is no success", async () => {
  const server = demoServer({ versions: ["2026-07-28"] });
  assert.equal(accepted(await inspect(server)), ["2026-07-28"]);
  const found = await inspect(server, { versions: ["2025-11-25"] });
  assert.equal([found.ok, accepted(found)], [false, []]);
  await server.close();
});

test("the official server is sound in every revision", async () => {
  const found = await inspect(child("fixtures/sdk-server.ts", import.meta.url));
  assert.equal([found.ok, accepted(found)], [true, [...REVISIONS]]);
});

test("what the server really sent is shown for each revision, with control characters escaped", async () => {
  const { code, stdout } = await mcpwright(["inspect", "--", ...program("fixtures/flawed-server.ts")]);
  assert.is(code, 1);
  assert.is(
    stdout,
    `flawed\\u001b[2J 1

Revisions
  2026-07-28  not accepted: The server does not offer it in answer to server/discover
  2025-11-25  not accepted: The server offers 2025-06-18
  2025-06-18  accepted, 2 findings
  2025-03-26  not accepted: The server offers 2025-06-18
  2024-11-05  accepted, 1 finding

Capabilities (2)
  tools
  prompts

Tools (1)
  t()  Clears\\u001b[2J

Warnings (1)
  OpenAI's API refuses an input without "properties". Give it {}
    Tool "t" /inputSchema

Findings (3)
  sent output that is not JSON: "listing" (in 2025-06-18)
  failed: Down [prompts/list] (in 2025-06-18)
  /result/nextCursor must be a string [tools/list] (in 2024-11-05)
`,
  );
});

test("headers go with every connection, and a refusal is one line", async () => {
  const authenticate = (head) =>
    head.header("x-key") === "a: b" ? { principal: "me", scopes: [] } : { status: 401, headers: {} };
  const server = demoServer();
  const { url } = await serveHttp(server, { auth: { authenticate } });
  const [refused, allowed] = [
    await mcpwright(["inspect", url]),
    await mcpwright(["inspect", url, "-H", "X-Key: a: b", "--json"]),
  ];
  await server.close();
  assert.equal([refused.code, allowed.code, accepted(JSON.parse(allowed.stdout))], [1, 0, [...REVISIONS]]);
  assert.match(refused.stderr, /^mcpwright: .* answered HTTP 401.*--sign-in.*\n$/);
});

test("a command that fails gives its exit code and the end of its stderr", async () => {
  const { code, stderr } = await mcpwright([
    "inspect",
    "--",
    process.execPath,
    "-e",
    "console.error('No key'); process.exit(3)",
  ]);
  assert.is(code, 1);
  assert.match(stderr, /exited with code 3.*No key/s);
});

test.run();
