/** What `inspect`, `call` and `types` share: the server to reach, and how. */
import { type ParseArgsConfig, parseArgs } from "node:util";
import type { ServerEntry } from "../runtime/connect.js";
import type { Transport } from "../runtime/protocol/channel.js";
import { ProtocolSupport, type Revision } from "../runtime/protocol/versions.js";
import { messageOf, quote } from "../runtime/util/text.js";
import { authOf, SIGN_IN_HELP, SIGN_IN_OPTIONS, signsIn } from "./sign-in.js";
import { asUsage, CommandError, UsageError } from "./terminal.js";

export const TARGET_HELP = `      --config FILE       take the server from this file of mcpServers; its name stands in place of a URL
  -r, --revision DATE     speak only this revision; may be repeated
  -H, --header "N: V"     send this HTTP header; may be repeated
      --timeout SECONDS   how long the server may stay silent (60)
      --json              print one JSON document

${SIGN_IN_HELP}`;

export const TARGET_OPTIONS = {
  config: { type: "string" },
  revision: { type: "string", short: "r", multiple: true },
  header: { type: "string", short: "H", multiple: true },
  ...SIGN_IN_OPTIONS,
  timeout: { type: "string" },
  json: { type: "boolean" },
} as const;

type Values = ReturnType<typeof parseArgs<{ options: typeof TARGET_OPTIONS }>>["values"];

/** Our own arguments, and the server's command line after `--`. */
export function splitAtDashes(args: string[]): [own: string[], command: string[] | undefined] {
  const at = args.indexOf("--");
  return at < 0 ? [args, undefined] : [args.slice(0, at), args.slice(at + 1)];
}

export function headerOf(text: string): [string, string] {
  const [, name, value = ""] = /^([\w!#$%&'*+.^`|~-]+):([\t -~]*)$/.exec(text) ?? [];
  // The text is not shown, since it may be a secret.
  if (!name) throw new UsageError('--header takes "Name: value", in printable ASCII.');
  return [name, value.trim()];
}

export const isUrl = (text: string): boolean => /^(https?|wss?):\/\//i.test(text);

const NAME_THE_SERVER =
  "Name the server: a URL that starts with http://, https://, ws:// or wss://, -- COMMAND, or --config FILE NAME.";

/**
 * Parses a command line whose first positional names the server, unless a command follows `--`. `isServer` says what
 * else than a URL that positional may be.
 */
export function parseTarget<const Options extends ParseArgsConfig["options"]>(
  args: string[],
  options: Options,
  isServer: (word: string, isLast: boolean) => boolean = isUrl,
): {
  values: ReturnType<typeof parseArgs<{ options: Options }>>["values"];
  server: string | string[] | undefined;
  words: string[];
} {
  const [own, command] = splitAtDashes(args);
  // Without `--`, the options of a server's command would be refused as ours.
  const loose = parseArgs({ args: own, options: { ...options }, strict: false });
  const [first, ...others] = loose.positionals;
  if (first && !command && !("config" in loose.values) && !isServer(first, others.length === 0)) {
    throw new UsageError(
      `${quote(first)} is no URL. Is the -- missing before the server's command?\n${NAME_THE_SERVER}`,
    );
  }
  const { values, positionals } = parseArgs({ args: own, options, allowPositionals: true });
  return { values, server: command ?? positionals.shift(), words: positionals };
}

/** The entry that `name` picks from a config file. A file with one server needs no name. */
async function entryIn(file: string, name: string | undefined): Promise<ServerEntry> {
  const { readServers, serverNames } = await import("../runtime/addons/bridge/config.js");
  try {
    const [chosen, ...others] = name === undefined ? await serverNames(file) : [name];
    if (chosen === undefined) throw new Error(`${file} has no servers.`);
    if (others.length > 0) throw new Error(`Name one server of ${file}: ${[chosen, ...others].map(quote).join(", ")}.`);
    const entry = (await readServers(file, chosen)).get(chosen);
    if (!entry || entry.disabled) throw new Error(`${file}: the server ${quote(chosen)} is disabled.`);
    return entry;
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

async function entryOf(server: string | string[] | undefined, config: string | undefined): Promise<ServerEntry> {
  if (Array.isArray(server)) {
    const [command, ...args] = server;
    if (config !== undefined) throw new UsageError("Give either --config or -- COMMAND, not both.");
    if (!command) throw new UsageError("The server's command is missing after --.");
    // The user typed the command, so it gets the environment that their shell would give it.
    return { command, args, env: process.env };
  }
  if (config !== undefined) return entryIn(config, server);
  if (!server || !isUrl(server) || !URL.canParse(server)) throw new UsageError(NAME_THE_SERVER);
  return { url: server };
}

/** `server` is a URL, a command line, or with --config a name. `onStderr` gets what a command writes there. */
export async function transportOf(
  server: string | string[] | undefined,
  values: Values,
  onStderr: (text: string) => void,
): Promise<Transport> {
  const entry = await entryOf(server, values.config);
  const { command, args, env, cwd } = entry;
  if (command) {
    if (values.header || signsIn(values)) throw new UsageError("Headers and signing in need a URL, not a command.");
    const { stdio } = await import("../runtime/transport/stdio/spawn.js");
    return stdio({ command, args, env, cwd, stderr: onStderr });
  }
  const headers = Object.fromEntries(values.header?.map(headerOf) ?? []);
  const { transportForEntry } = await import("../runtime/transport/server-entry.js");
  return transportForEntry(entry, { headers, auth: signsIn(values) ? await authOf(values) : undefined });
}

/** The first Ctrl-C cancels the work and stops the server's process. The second exits at once. */
export function clientOptionsOf({ revision, timeout }: Values) {
  const timeoutMs = timeout === undefined ? undefined : 1000 * Number(timeout);
  if (timeoutMs !== undefined && !(timeoutMs > 0)) throw new UsageError("--timeout takes a number of seconds above 0.");
  const versions = revision && asUsage(() => ProtocolSupport.of(revision as Revision[]));
  const interrupted = new AbortController();
  for (const [name, exitCode] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
    process.on(name, () => {
      if (interrupted.signal.aborted) process.exit(exitCode);
      interrupted.abort(new CommandError("Interrupted", exitCode));
    });
  }
  return { versions, timeoutMs, signal: interrupted.signal };
}
