/** How `inspect`, `call` and `types` are told which server to reach. */
import { serveHttp } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../support/demo-server.js";
import { mcpwright, program, saved } from "./support.js";

const authenticate = (head) =>
  head.header("x-key") === "k" && head.header("x-team") === "blue"
    ? { principal: "me", scopes: [] }
    : { status: 401, headers: {} };
const server = demoServer();
const { url } = await serveHttp(server, { auth: { authenticate } });
test.after(() => server.close());

const [command, ...args] = program("../support/demo-stdio.ts");
const mcpServers = {
  local: { command, args },
  remote: { type: "http", url, headers: { "X-Key": `\${KEY}`, "X-Team": "red" } },
  off: { command, disabled: true },
  broken: { command: `\${input:path}` },
};
const config = saved("mcp.json", JSON.stringify({ mcpServers }));

test("--config gives a server by its name, whatever is wrong with the others", async () => {
  assert.is((await mcpwright(["call", "--config", config, "local", "add", "a=1", "b=2"])).stdout, '{"sum":3}\n');
  const types = await mcpwright(["types", "--config", config, "remote", "-H", "x-team: blue"], "", {
    env: { KEY: "k" },
  });
  assert.match(types.stdout, "export type Api");
});

test("a file with one server needs no name", async () => {
  const single = saved("single.json", JSON.stringify({ servers: { local: mcpServers.local } }));
  const { stdout } = await mcpwright(["inspect", "--config", single, "-r", "2026-07-28", "--json"]);
  assert.is(JSON.parse(stdout).serverInfo.name, "demo");
});

test("a server that is not named rightly is wrong usage, with the way out", async () => {
  for (const [words, expected] of [
    [["inspect", "--config", config], /Name one server of .*: "local", "remote", "off", "broken"/],
    [["inspect", "--config", config, "off"], /"off" is disabled/],
    [["inspect", "--config", config, "--", "node"], /not both/],
    [["inspect", "npx", "-y", "pkg"], /"npx" is no URL. Is the -- missing/],
    [["call", "add", "a=1", "npx", "-y", "pkg"], /Is the -- missing/],
    [["types", "-o", "api.ts", "npx", "-y", "pkg"], /Is the -- missing/],
  ]) {
    const { code, stderr } = await mcpwright(words);
    assert.match(stderr, expected);
    assert.is(code, 2);
  }
});

test.run();
