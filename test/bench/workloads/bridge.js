/** `mcpwright bridge` beside other bridges, all in front of the same legacy server. Only the bridge's process counts. */
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { nodeArgs, serverProgram } from "../harness/process.js";
import { byName, serverSubject, start } from "../harness/rows.js";
import { REVISION } from "../load/envelope.js";
import { callTool, listTools, readResource } from "../load/operations.js";

const inRepo = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** They take over 100 MB, so they are no devDependencies. */
const PEERS = ["mcp-proxy@6.11.8", "supergateway@4.0.0", "mcp-remote@0.18.3"];
const FOLDER = inRepo(`.cache/bench/${PEERS.join("+")}`);

async function installPeers() {
  // npm writes this file last.
  if (existsSync(join(FOLDER, "package-lock.json"))) return;
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, "package.json"), "{}");
  await promisify(execFile)("npm", ["install", "--ignore-scripts", ...PEERS], { cwd: FOLDER });
}

const OURS = [inRepo("dist/cli/main.js"), "bridge"];
const peer = (name, ...args) => [join(FOLDER, "node_modules/.bin", name), ...args];
const supergateway = (...args) => peer("supergateway", "--logLevel", "none", ...args);
const forShell = (words) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

/** By the transport that a bridge serves, its command line for an upstream on the other one. Peers' logs are off. */
const COMMANDS = {
  http: {
    mcpwright: (command) => [...OURS, "--port", "0", "--", ...command],
    "mcp-proxy": (command) => peer("mcp-proxy", "--host", "127.0.0.1", "--", ...command),
    supergateway: (command) =>
      supergateway("--stdio", forShell(command), "--outputTransport", "streamableHttp", "--stateful"),
  },
  stdio: {
    mcpwright: (url) => [...OURS, url],
    supergateway: (url) => supergateway("--streamableHttp", url),
    "mcp-remote": (url) => peer("mcp-remote", url, "--transport", "http-only", "--no-oauth", "--silent"),
  },
};

const programOf = (name) => new URL(`../bridges/${name}.js`, import.meta.url).href;

const contender = (name, config, load) => async (scope) => {
  const served = { ...config, program: serverProgram("mcpwright"), serverOptions: { versions: [REVISION.legacy] } };
  const upstream =
    config.transport === "http"
      ? [process.execPath, ...nodeArgs({ ...served, transport: "stdio" })]
      : (await start({ ...served, transport: "http" }, scope).ready).url;
  const argv = COMMANDS[config.transport][name]?.(upstream);
  const bridge = argv
    ? { program: programOf("command"), argv, env: { MCP_REMOTE_CONFIG_DIR: FOLDER } }
    : { program: programOf("floor"), upstream };
  return serverSubject(name, { ...config, ...bridge }, load)(scope);
};

function row(what, config, load, names = ["floor", ...Object.keys(COMMANDS[config.transport])]) {
  const way = config.transport === "http" ? "stdio to HTTP" : "HTTP to stdio";
  return {
    name: `bridge ${way}, ${what}, ${config.era}`,
    contenders: byName(names, (name) => contender(name, config, load)),
    fixture: installPeers,
    target: { peer: 5, memory: 2 / 3 },
  };
}

export default [
  ...["http", "stdio"].flatMap((transport) => [
    row("call", { era: "legacy", transport }, callTool),
    row("1 MB result", { era: "legacy", transport, resourceBytes: 1e6, inFlight: 1 }, readResource),
    row("list of 500 tools", { era: "legacy", transport, tools: 500, inFlight: 1, large: true }, listTools),
  ]),
  // The others cannot serve a modern client from a legacy server.
  row("call", { era: "modern", transport: "http" }, callTool, ["mcpwright", "mcp-proxy"]),
];
