/** How an upstream is reached, and what must never be shown of that. */
import { type Client, type ConnectOptions, connect, type Transport } from "../../connect.js";
import { stdio } from "../../transport/stdio/index.js";
import { clip, messageOf, printable } from "../../util/text.js";
import type { BridgeEntry } from "./config.js";

/** An entry of a config, or in its place a transport or a `Server`. */
export type Target = BridgeEntry | Transport;

export const isTransport = (target: unknown): target is Transport => typeof Object(target).open === "function";

/** Shorter values are settings such as "true" or "8080", and hiding them would garble every message. */
const SHORTEST_SECRET = 6;
const LONGEST_LINE = 16_384;

/** The parts of a URL that may be a key. Servers repeat them, as in "Cannot POST /path". */
function secretsInUrl(text: string): string[] {
  if (!(text.includes("://") && URL.canParse(text))) return [];
  const { username, password, pathname, search, searchParams } = new URL(text);
  return [password || username, pathname, search.slice(1), ...searchParams.values()];
}

function secretsOf({ env, headers, url = "", args = [] }: BridgeEntry): string[] {
  const values = [...Object.values(env ?? {}), ...Object.values(headers ?? {})].map((value = "") => value);
  // The words of a value count too, as the token after "Bearer" does, and each line of a key.
  return [...values, ...[url, ...args, ...values].flatMap(secretsInUrl)]
    .flatMap((value) => [value, ...value.split(/\s+/)])
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
}

export class Source {
  private readonly secrets: string[];

  constructor(
    readonly target: Target,
    private readonly common: Pick<ConnectOptions, "auth" | "versions">,
    private readonly onStderr: (line: string) => void,
  ) {
    this.secrets = isTransport(target) ? [] : secretsOf(target);
  }

  connect(given: ConnectOptions): Promise<Client> {
    const { target, common } = this;
    const options = { ...given, versions: common.versions };
    if (isTransport(target)) return connect(target, options);
    const { type = "stdio", command, args, env, cwd } = target;
    if (!command || type !== "stdio") return connect(target, { ...options, auth: common.auth });
    return connect(stdio({ command, args, env, cwd, stderr: this.byLine() }), options);
  }

  /** A secret may be split between two chunks of a child's stderr, but not between two lines. */
  private byLine(): (chunk: string) => void {
    let rest = "";
    return (chunk) => {
      const lines = (rest + chunk).split(/\r?\n|\r/);
      rest = (lines.pop() ?? "").slice(0, LONGEST_LINE);
      for (const line of lines) if (line) this.onStderr(this.withoutSecrets(line));
    };
  }

  private withoutSecrets(text: string): string {
    return printable(this.secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text));
  }

  /** An error in one line, without a child's stderr. Of a URL it keeps the origin, since some have a key in the path. */
  describe(error: unknown): string {
    const [line = ""] = this.withoutSecrets(messageOf(error)).split(/\. The end of its stderr|\n/);
    return clip(line.replace(/\b((?:http|ws)s?:\/\/)(?:[^\s/]*@)?([^\s/?#]+)\S*/gi, "$1$2"), 500);
  }
}
