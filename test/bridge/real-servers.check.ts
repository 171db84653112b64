/** The official clients use server-filesystem and a Python server through the command. MCP_PYTHON is a Python that has `mcp`. */
import { mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { installed } from "../support/install.js";
import { until } from "../support/wait.js";
import { CLIENTS, cleanUp, EVERYTHING, serve, throughBridge, useEverything, WAYS } from "./real-peers.js";

test.after.each(cleanUp);

const NOTES = [process.env.MCP_PYTHON ?? "python3", resolve("test/bridge/fixtures/notes.py")] as const;

const PACKAGE = "@modelcontextprotocol/server-filesystem";
const project = installed({}, ["--ignore-scripts", PACKAGE]);
const filesystem = (folder) => [process.execPath, join(project, "node_modules", PACKAGE, "dist/index.js"), folder];

const newFolder = () => realpathSync(mkdtempSync(join(project, "files-")));

async function useFiles({ client, isModern, roots, call, say }, folder, prefix = "") {
  const [path, content] = [join(folder, "notes é.txt"), "línea\r\n".repeat(100_000)];
  await call(`${prefix}write_file`, { path, content });
  assert.is(readFileSync(path, "utf8"), content);
  assert.is((await call(`${prefix}read_text_file`, { path })).content[0].text, content);
  assert.match(await say(`${prefix}list_directory`, { path: folder }), "notes é.txt");
  const next = newFolder();
  assert.match(await say(`${prefix}list_directory`, { path: next }), "Access denied");

  // This server asks for roots outside any call, which the modern era cannot do.
  if (isModern) return;
  roots[0] = { uri: `${pathToFileURL(next)}` };
  await client.sendRootsListChanged();
  await until(async () => (await say(`${prefix}list_allowed_directories`)).includes(next));
}

async function useNotes(
  { client, isModern, elicits, roots, logs, updates, call, say, runTask, subscribe },
  prefix = "",
) {
  await client.listTools();
  const sum = await call(`${prefix}add`, { a: 1, b: 2 });
  // The oldest revision gets structured content as more text.
  assert.equal([sum.content[0].text, sum.structuredContent ?? JSON.parse(sum.content[1].text)], ["3", { result: 3 }]);
  assert.match(await say(`${prefix}refuse`), "Not today");
  if (elicits) assert.match(await say(`${prefix}interview`), "Hello, Ada");
  else assert.is((await call(`${prefix}interview`)).isError, true);
  assert.match(await say(`${prefix}survey`), "Roses");
  assert.match(await say(`${prefix}where`), roots[0].uri);

  const steps = [];
  const _meta = isModern ? { "io.modelcontextprotocol/logLevel": "info" } : undefined;
  await call(`${prefix}count`, {}, { onprogress: ({ progress }) => steps.push(progress), _meta });
  assert.is(steps[0], 1);
  await until(() => logs.some(({ data }) => data === "Step 2"));

  assert.match(await runTask(`${prefix}job`), "Worked");

  assert.is((await client.readResource({ uri: "note://7" })).contents[0].text, "Note 7");
  await subscribe("note://7");
  await until(() => updates.some(({ uri }) => uri === "note://7"));
  const { messages } = await client.getPrompt({ name: `${prefix}review`, arguments: { lang: "Go" } });
  assert.is(messages[0].content.text, "Review this Go");
}

for (const client of CLIENTS) {
  for (const way of WAYS) {
    test(`${client.name} uses server-filesystem over ${way}`, async () => {
      const folder = newFolder();
      const args = ["--", ...filesystem(folder)];
      await useFiles(await throughBridge(client, way, args, `${pathToFileURL(folder)}`), folder);
    });

    test(`${client.name} uses a Python server over ${way}`, async () => {
      // Each time, the bridge changes the transport.
      const args = way === "HTTP" ? ["--", ...NOTES, "stdio"] : [`${await serve(...NOTES, "streamable-http")}/mcp`];
      await useNotes(await throughBridge(client, way, args));
    });

    test(`${client.name} uses three servers behind one config over ${way}`, async () => {
      const [folder, config] = [newFolder(), join(newFolder(), "mcp.json")];
      const entry = ([command, ...args]) => ({ command, args });
      const mcpServers = { all: entry(EVERYTHING), files: entry(filesystem(folder)), py: entry([...NOTES, "stdio"]) };
      writeFileSync(config, JSON.stringify({ mcpServers }));
      const user = await throughBridge(client, way, ["--config", config], `${pathToFileURL(folder)}`);
      // A server that is slow to start joins the list later.
      const listed = async () => (await user.client.listTools()).tools.map(({ name }) => name.split("__")[0]);
      await until(async () => new Set(await listed()).size === 3, 60_000);
      await useEverything(user, "all__");
      await useNotes(user, "py__");
      await useFiles(user, folder, "files__");
    });
  }
}

test.run();
