/** What `inspect`, `call` and `types` share: the server to reach, and how. */
import type { parseArgs } from "node:util";
import type { Transport } from "../runtime/protocol/channel.js";
import { ProtocolSupport, type Revision } from "../runtime/protocol/versions.js";
import { authOf, SIGN_IN_HELP, SIGN_IN_OPTIONS, signsIn } from "./sign-in.js";
import { asUsage, CommandError, UsageError } from "./terminal.js";

export const TARGET_HELP = `  -r, --revision DATE     speak only this revision; may be repeated
  -H, --header "N: V"     send this HTTP header; may be repeated
      --timeout SECONDS   how long the server may stay silent (60)
      --json              print one JSON document

${SIGN_IN_HELP}`;

export const TARGET_OPTIONS = {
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

function headerOf(text: string): [string, string] {
  const [, name, value = ""] = /^([\w!#$%&'*+.^`|~-]+):([\t -~]*)$/.exec(text) ?? [];
  // The text is not shown, since it may be a secret.
  if (!name) throw new UsageError('--header takes "Name: value", in printable ASCII.');
  return [name, value.trim()];
}

export const isUrl = (text: string): boolean => /^(https?|wss?):\/\//i.test(text);

/** `server` is a URL or a command line. `onStderr` gets what a command writes there. */
export async function transportOf(
  server: string | string[] | undefined,
  values: Values,
  onStderr: (text: string) => void,
): Promise<Transport> {
  if (Array.isArray(server)) {
    const [command, ...args] = server;
    if (!command) throw new UsageError("The server's command is missing after --.");
    if (values.header || signsIn(values)) throw new UsageError("Headers and signing in need a URL, not a command.");
    const { stdio } = await import("../runtime/transport/stdio/spawn.js");
    // The user typed the command, so it gets the environment that their shell would give it.
    return stdio({ command, args, env: process.env, stderr: onStderr });
  }
  if (!server || !isUrl(server) || !URL.canParse(server)) {
    throw new UsageError("Name the server: a URL that starts with http://, https://, ws:// or wss://, or -- COMMAND.");
  }
  const headers = Object.fromEntries(values.header?.map(headerOf) ?? []);
  const { transportFor } = await import("../runtime/transport/http-client/index.js");
  return transportFor(server, { headers, auth: signsIn(values) ? await authOf(values) : undefined });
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
