/** `mcpwright bridge`: serves a command, a URL or the servers of a config, on stdio or over HTTP. */
import { createHash, timingSafeEqual } from "node:crypto";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { type Bridge, type BridgeConfig, bridge } from "../../runtime/addons/bridge/index.js";
import type { ServerAuth } from "../../runtime/server/index.js";
import { isLoopbackHost } from "../../runtime/util/loopback.js";
import { messageOf } from "../../runtime/util/text.js";
import { authOf, SIGN_IN_HELP, SIGN_IN_OPTIONS, signsIn } from "../sign-in.js";
import { headerOf, isUrl, splitAtDashes } from "../target.js";
import { CommandError, portOf, UsageError, warn } from "../terminal.js";

const TOKEN = "MCPWRIGHT_BRIDGE_TOKEN";

export const HELP = `Usage: mcpwright bridge [OPTIONS] -- COMMAND...
       mcpwright bridge [OPTIONS] URL
       mcpwright bridge [OPTIONS] --config FILE

Serves any MCP server, or several as one, to clients of every revision: on stdio, or with --port over HTTP.

      --config FILE          a file with "mcpServers" or "servers"; edits apply as they are made
  -H, --header "N: V"        send this HTTP header to the URL; may be repeated
      --shared               give all callers one connection to each server
      --idle SECONDS         end a connection that has been unused for this long (600, and on stdio never)
      --max-connections N    the most connections or processes for one server (100)

Over HTTP:
  -p, --port PORT            serve /mcp and /health on this port; 0 takes a free one
      --host ADDRESS         listen here (127.0.0.1). Beyond loopback this needs a token, OAuth or --allow-anonymous
      --oauth-issuer URL     take this authorization server's tokens; needs --public-url
      --public-url URL       the address of /mcp as clients know it, for which those tokens must be issued
      --allow-anonymous      let anyone who reaches the address use the servers
      --allow-origin ORIGIN  let web pages of this origin call; may be repeated
      --allow-host NAME      take this Host header, as behind a proxy; may be repeated
  If ${TOKEN} is set, every request needs "Authorization: Bearer" with its value.

${SIGN_IN_HELP.replace(/.*--port PORT.*\n/, "")}

Examples:
  mcpwright bridge --port 3000 -- npx -y some-server
  mcpwright bridge https://example.com/mcp --sign-in
  mcpwright bridge --port 3000 --config mcp.json
`;

const OPTIONS = {
  ...SIGN_IN_OPTIONS,
  config: { type: "string" },
  header: { type: "string", short: "H", multiple: true },
  shared: { type: "boolean" },
  idle: { type: "string" },
  "max-connections": { type: "string" },
  port: { type: "string", short: "p" },
  host: { type: "string" },
  "oauth-issuer": { type: "string" },
  "public-url": { type: "string" },
  "allow-anonymous": { type: "boolean" },
  "allow-origin": { type: "string", multiple: true },
  "allow-host": { type: "string", multiple: true },
} as const;

const HTTP_ONLY = ["host", "oauth-issuer", "public-url", "allow-anonymous", "allow-origin", "allow-host"];

type Values = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

function positive(flag: string, text: string | undefined): number | undefined {
  if (text !== undefined && !(Number(text) > 0)) throw new UsageError(`--${flag} takes a number above 0.`);
  return text === undefined ? undefined : Number(text);
}

async function configOf(
  values: Values,
  words: string[],
  command: string[] | undefined,
): Promise<string | BridgeConfig> {
  const [url, extra] = words;
  if (extra !== undefined || (url !== undefined && !isUrl(url))) {
    throw new UsageError("A server's command goes after --, as in: mcpwright bridge --port 3000 -- npx -y some-server");
  }
  if ([url, command, values.config].filter((each) => each !== undefined).length !== 1) {
    throw new UsageError("Name one source: -- COMMAND, a URL, or --config FILE. See mcpwright bridge --help.");
  }
  if (values.header && !url) throw new UsageError('--header needs a URL. In a config, give the entry "headers".');
  if (url && !URL.canParse(url)) throw new UsageError("The URL is not valid.");
  if (url)
    return {
      mcpServers: { [new URL(url).hostname]: { url, headers: Object.fromEntries(values.header?.map(headerOf) ?? []) } },
    };
  if (values.config !== undefined) return values.config;
  const [program, ...args] = command ?? [];
  if (!program) throw new UsageError("The server's command is missing after --.");
  const { stdio } = await import("../../runtime/transport/stdio/spawn.js");
  // The user typed the command, so it gets the environment that their shell would give it.
  return { mcpServers: { [basename(program)]: stdio({ command: program, args, env: process.env }) } };
}

/** All who have the token are one principal. */
function tokenAuth(token: string): ServerAuth {
  const digest = (text = "") => createHash("sha256").update(text).digest();
  const wanted = digest(token);
  return {
    authenticate: (request) =>
      timingSafeEqual(wanted, digest(/^bearer +(.*)/i.exec(request.header("authorization") ?? "")?.[1]))
        ? { principal: "token", scopes: [] }
        : { status: 401, headers: { "www-authenticate": "Bearer" }, body: "This needs the bridge's token" },
  };
}

async function guardOf(values: Values, token: string | undefined): Promise<ServerAuth | undefined> {
  const { "oauth-issuer": issuer, "public-url": resource, host = "127.0.0.1" } = values;
  if (token?.trim() === "") throw new UsageError(`${TOKEN} is set, but empty.`);
  if (token && issuer) throw new UsageError(`Give either ${TOKEN} or --oauth-issuer.`);
  if (token) return tokenAuth(token.trim());
  if (!issuer !== !resource) throw new UsageError("--oauth-issuer and --public-url go together.");
  if (issuer && resource)
    return (await import("../../runtime/addons/auth/index.js")).resourceServer({ issuer, resource });
  if (values["allow-anonymous"] || isLoopbackHost(host === "::1" ? "[::1]" : host)) return undefined;
  throw new UsageError(
    `Anyone who reaches ${host} could use the servers. Set ${TOKEN}, give --oauth-issuer, or pass --allow-anonymous.`,
  );
}

async function listen(server: Bridge, port: number, values: Values, auth: ServerAuth | undefined): Promise<void> {
  const { serveHttp } = await import("../../runtime/transport/http-server/node.js");
  const { host, "public-url": resource, "allow-host": hosts } = values;
  const { url } = await serveHttp(server, {
    port,
    host,
    auth,
    allowedOrigins: values["allow-origin"],
    allowedHosts: resource ? [new URL(resource).hostname, ...(hosts ?? [])] : hosts,
    health: () => ({ upstreams: server.status() }),
  });
  warn(`listening on ${url}`);
}

/** The first signal lets running calls finish and ends the children. The second ends all at once. */
function closeOnSignals(server: Bridge): void {
  let closing = false;
  for (const [name, exitCode] of Object.entries({ SIGINT: 130, SIGTERM: 143, SIGHUP: 129 })) {
    process.on(name, async () => {
      if (!closing) {
        closing = true;
        await server.close();
      }
      process.exit(exitCode);
    });
  }
}

export async function run(args: string[]): Promise<number> {
  const [own, command] = splitAtDashes(args);
  const { values, positionals } = parseArgs({ args: own, options: OPTIONS, allowPositionals: true });
  const { port: portText, ...others } = values;
  const port = portOf(portText);
  const misplaced = port === undefined && HTTP_ONLY.find((name) => name in values);
  if (misplaced) throw new UsageError(`--${misplaced} needs --port.`);
  if (command && signsIn(others)) throw new UsageError("Signing in needs a URL, not a command.");
  // No child and no `${VAR}` gets it.
  const token = process.env[TOKEN];
  delete process.env[TOKEN];

  let server: Bridge | undefined;
  try {
    const auth = port === undefined ? undefined : await guardOf(values, token);
    const idleSeconds = positive("idle", values.idle) ?? (port === undefined ? Number.POSITIVE_INFINITY : undefined);
    server = await bridge(await configOf(values, positionals, command), {
      shared: values.shared,
      idleMs: idleSeconds && 1000 * idleSeconds,
      maxConnections: positive("max-connections", values["max-connections"]),
      upstreamAuth: signsIn(others) ? await authOf(others) : undefined,
    });
    closeOnSignals(server);
    if (port !== undefined) await listen(server, port, values, auth);
    else (await import("../../runtime/transport/stdio/serve.js")).serveStdio(server);
    return 0;
  } catch (error) {
    await server?.close();
    throw error instanceof CommandError
      ? error
      : new CommandError(messageOf(error), error instanceof TypeError ? 2 : 1);
  }
}
