/** The package as a user gets it: installed outside the checkout, from a tarball and from git. */
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { REVISIONS } from "mcpwright";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bundle } from "../support/built.js";
import { installed } from "../support/install.js";
import { commonJsProject, project, sh, tarball } from "../support/packed.js";

const bin = (name) => resolve("node_modules/.bin", name);

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.keys(manifest.exports)
  .filter((entry) => entry !== "./package.json")
  .flatMap((entry) => (entry.includes("*") ? REVISIONS.map((revision) => entry.replace("20*", revision)) : entry));
const specifiers = entries.map((entry) => `mcpwright${entry.slice(1)}`);

/** The README's first example, as a newcomer would save it. */
const example = /^```ts\n(.*?)^```/ms.exec(readFileSync("README.md", "utf8"))[1];

function install(...packages) {
  const folder = project(...packages);
  writeFileSync(join(folder, "example.js"), example);
  return folder;
}

test("publint passes, and attw in every mode", () => {
  assert.match(sh(".", bin("publint"), "run", tarball, "--strict"), "All good");
  assert.match(sh(".", bin("attw"), tarball, "--entrypoints", ...entries), "No problems found");
});

test("from the tarball, the README's example runs, and every entry point loads and has sound types", () => {
  const folder = install(tarball, "@types/node@20", ...Object.keys(manifest.peerDependencies ?? {}));
  assert.match(sh(folder, process.execPath, "example.js"), "{ sum: 3 }");

  const imports = specifiers.map((specifier, index) => `export * as entry${index} from "${specifier}";\n`).join("");
  writeFileSync(join(folder, "all.js"), `${imports}console.log("loaded");`);
  assert.is(sh(folder, process.execPath, "all.js"), "loaded\n");

  // With `declaration`, an exported value's inferred type must be nameable from outside the package.
  writeFileSync(
    join(folder, "typed.ts"),
    `${imports}${example}\nexport const tools = await client.listTools();\nexport { server, client };`,
  );
  const flags = ["--strict", "--module", "nodenext", "--types", "node", "--declaration", "--outDir", "out"];
  sh(folder, bin("tsc"), ...flags, "typed.ts");
  assert.match(readFileSync(join(folder, "out/typed.d.ts"), "utf8"), /const tools: .*Tool\[\]/);
});

const peers = Object.keys(manifest.peerDependencies).filter((name) => name !== "zod");
const commonJs = commonJsProject(tarball, "zod@3", "jest@30", "uvu", "typescript@5", "@types/node@20", ...peers);
cpSync("test/package/commonjs", commonJs, { recursive: true });
writeFileSync(join(commonJs, "entries.json"), JSON.stringify(specifiers));

test("in a CommonJS project with zod 3, Jest runs with no configuration", () => {
  const { numPassedTests, numTotalTests } = JSON.parse(sh(commonJs, "npx", "--no", "--", "jest", "--json"));
  assert.ok(numTotalTests > 0);
  assert.is(numPassedTests, numTotalTests);
});

test("a process that loads both forms can mix them", () => {
  // Node before 20.19 cannot require an ES module.
  const flags = process.features.require_module ? ["--no-experimental-require-module"] : [];
  assert.match(sh(commonJs, process.execPath, ...flags, "both-forms.mjs"), /Passed: +[1-9]/);
});

for (const [resolution, module, ...files] of [
  ["node10", "commonjs"],
  ["node16", "node16", "both-forms.mts"],
  ["bundler", "preserve"],
]) {
  test(`in a CommonJS project, the types are sound with ${resolution} resolution`, () => {
    const imports = specifiers.map((specifier, index) => `export * as entry${index} from "${specifier}";\n`);
    writeFileSync(join(commonJs, "all.ts"), imports.join(""));
    const flags = ["--strict", "--esModuleInterop", "--target", "es2022", "--types", "node", "--declaration"];
    const mode = ["--module", module, "--moduleResolution", resolution, "--outDir", resolution];
    sh(commonJs, "npx", "--no", "--", "tsc", ...flags, ...mode, "all.ts", "typed.ts", ...files);
    assert.match(readFileSync(join(commonJs, resolution, "typed.d.ts"), "utf8"), /listTools\(\): .*Tool\[\]/);
  });
}

test("a bundler that meets `require` takes the ES modules, and so the platform's own", async () => {
  const code = await bundle(commonJs, 'console.log(require("mcpwright/client"), require("mcpwright/server"));');
  assert.match(code, "http-client/web.js");
  assert.not.match(code, "dist/cjs");
});

test("from the tarball, npx runs each command", () => {
  const folder = install(tarball);
  const npx = (...args) => sh(folder, "npx", "--no", "--", "mcpwright", ...args);
  const server = ["--", process.execPath, "server.js"];
  writeFileSync(join(folder, "ping.json"), '{ "jsonrpc": "2.0", "id": 1, "method": "ping" }');
  writeFileSync(
    join(folder, "server.js"),
    `import { Server } from "mcpwright/server";
    import { serveStdio } from "mcpwright/stdio";
    serveStdio(new Server({ name: "packed", version: "1" }).tool("hello", {}, () => "Hello"));`,
  );
  assert.is(npx("--version"), `${manifest.version}\n`);
  assert.is(npx("validate", "ping.json", "-r", "2025-11-25"), "ping.json: valid (1 message, 2025-11-25)\n");
  assert.match(npx("diff", "2025-11-25", "2026-07-28"), /removed +ping\n/);
  assert.match(npx("inspect", ...server), "2024-11-05  accepted");
  assert.is(npx("call", "hello", ...server), "Hello\n");
});

test("generate says how to install its peers, and then writes code that needs mcpwright alone", () => {
  const $ref = "https://modelcontextprotocol.io/schema/2025-11-25/schema.json#/$defs/Tool";
  const properties = { tool: { $ref }, stars: { type: "integer", maximum: 5 } };
  const schema = { title: "tool listing", type: "object", properties, required: ["tool"] };
  const command = "--no -- mcpwright generate --schema listing.json --revision shop --out mcp".split(" ");
  const folder = installed({ type: "module" }, [tarball]);
  writeFileSync(join(folder, "listing.json"), JSON.stringify(schema));

  const refusal = spawnSync("npx", command, { cwd: folder, encoding: "utf8" });
  assert.is(refusal.status, 2);
  const generatorPeers = /npm install --save-dev (.*)/.exec(refusal.stderr)[1].split(" ");
  sh(folder, "npm", "install", "--save-dev", ...generatorPeers);
  assert.match(sh(folder, "npx", ...command), "is named ToolListing");
  assert.match(sh(folder, "npx", ...command, "--check"), "0 files changed");
  sh(folder, "npm", "uninstall", ...generatorPeers);

  writeFileSync(
    join(folder, "use.ts"),
    `import { Tool } from "mcpwright/2025-11-25";
    import { ToolListing } from "./mcp/shop/index.js";
    import { isToolListing } from "./mcp/shop/validate.js";
    const listing = ToolListing.new(Tool.new("add", { type: "object" }));
    // @ts-expect-error The core type is checked.
    const nameless = ToolListing.new({ inputSchema: { type: "object" } });
    console.log([listing.withStars(5), listing.withStars(6), nameless].map(isToolListing).join());`,
  );
  for (const [resolution, module] of [
    ["node16", "node16"],
    ["bundler", "esnext"],
  ]) {
    const mode = ["--module", module, "--moduleResolution", resolution, "--outDir", resolution];
    sh(folder, bin("tsc"), "--strict", "--target", "es2022", "--declaration", ...mode, "use.ts");
    assert.is(sh(folder, process.execPath, join(resolution, "use.js")), "true,false,false\n");
  }
});

test("from a git URL, it builds itself and the example runs", () => {
  const folder = install(`git+${pathToFileURL(resolve("."))}`);
  assert.match(sh(folder, process.execPath, "example.js"), "{ sum: 3 }");
});

test.run();
