import { fileURLToPath } from "node:url";
import { bridge } from "mcpwright/bridge";
import { connect } from "mcpwright/client";
import { serveHttp } from "mcpwright/node";
import { test } from "uvu";
import { NEWEST_LEGACY, NEWEST_MODERN } from "../../generated/revisions.js";
import { textOf } from "../support/messages.js";

export const LEGACY = { versions: [NEWEST_LEGACY] };
export const MODERN = { versions: [NEWEST_MODERN] };

export const OLD_SERVER = fileURLToPath(new URL("fixtures/old-server.js", import.meta.url));

export const old = (label = "old", more = {}) => ({ command: process.execPath, args: [OLD_SERVER, label], ...more });

const closers = [];
test.after.each(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** Has it closed when the test is over. */
export function closing(thing) {
  closers.push(() => thing.close({ graceMs: 0 }));
  return thing;
}

/** Takes any bearer token as the name of a principal. */
export const BY_NAME = {
  authenticate: (request) => ({ principal: request.header("authorization").slice(7), scopes: [] }),
};

/** A bridge over HTTP. `join` gives a client of it, and `lines` is what it has logged. */
export async function served(servers, options = {}, httpOptions = {}) {
  const lines = [];
  const config = typeof servers === "string" ? servers : { mcpServers: servers };
  const server = closing(await bridge(config, { log: (line) => lines.push(line), ...options }));
  const { url } = await serveHttp(server, httpOptions);
  const join = async (clientOptions = {}) => closing(await connect(url, { onError() {}, ...clientOptions }));
  return { server, url, lines, join };
}

export const say = async (client, tool, args = {}, options = {}) => textOf(await client.callTool(tool, args, options));

export const namesOf = (items) => items.map(({ name }) => name);

export function isAlive(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

/** The changes that a client hears of. */
export async function hearing(client, filter) {
  const events = [];
  await client.listen(filter, (event) => events.push(event));
  return events;
}
