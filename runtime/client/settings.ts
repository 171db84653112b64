import type * as mcp from "../../generated/newest/types.js";
import { withDefaults } from "../protocol/limits.js";
import { checkExtensionId } from "../protocol/names.js";
import { type Era, ProtocolSupport, type Revision } from "../protocol/versions.js";
import { MiB } from "../util/bytes.js";
import type { Json } from "../util/json.js";
import { messageOf, printable } from "../util/text.js";
import type { CallOptions, ClientMiddleware, Handlers, StateChange } from "./types.js";

const DEFAULT_LIMITS = {
  /** The largest incoming message. */
  messageBytes: 64 * MiB,
  /** What one list may hold over its pages, and what a legacy server's unanswered requests may hold. */
  memoryBytes: 256 * MiB,
  /** Numbers, strings, arrays, objects and other JSON values in one message. */
  values: 2_000_000,
  /** Levels of nesting in a message's data. */
  nesting: 500,
  /** Requests under way at once. Further ones wait their turn. */
  inFlight: 1000,
  /** Rounds of input in one call. */
  inputRounds: 100,
  /** Pages of one list. */
  pages: 10_000,
  /** The cached results' JSON, in characters. */
  cacheBytes: 16 * MiB,
};

/** The most that a server can make a client hold or do. */
export type ClientLimits = typeof DEFAULT_LIMITS;

const capabilitiesOf = ({ onElicit, onSample, roots }: Handlers): mcp.ClientCapabilities => ({
  ...(onElicit && { elicitation: { form: {}, url: {} } }),
  ...(onSample && { sampling: { tools: {} } }),
  ...(roots && { roots: {} }),
});

export interface ClientOptions extends Handlers {
  /** The name and version that servers see. */
  info?: mcp.Implementation;
  /** The revisions to speak, most preferred first. */
  versions?: ProtocolSupport | readonly Revision[];
  /** `client.era` from an earlier connection, which saves the probe. A wrong one costs only time. */
  era?: Era;

  /** False closes the client when its connection is lost, so that a child is never restarted. */
  reconnect?: boolean;
  /** Hears of each change of `client.state`. */
  onStateChange?: (change: StateChange) => void;

  /** Replaces, member by member, what `onElicit`, `onSample` and `roots` declare. */
  capabilities?: mcp.ClientCapabilities;
  /** Extensions to declare, with their settings. */
  extensions?: Record<string, mcp.JSONObject>;
  /** False keeps servers from running calls as tasks. */
  tasks?: boolean;
  /**
   * For a client that passes messages on for others. Results are not checked against output schemas, answers to forms
   * are sent as they are, tools keep their `execution`, and integers beyond 2^53 keep their digits when sent on.
   */
  verbatim?: boolean;

  /** The lowest level that `onLog` gets. "info" by default. */
  logLevel?: mcp.LoggingLevel;
  /** Gets notifications that the protocol does not define. */
  onNotification?: (notification: { method: string; params?: Json }) => void;
  /** Gets problems that fail no call, such as a stray line on a child's stdout. By default they go to stderr. */
  onError?: (error: Error) => void;
  /** Wraps each request. The first is the outermost. */
  middleware?: readonly ClientMiddleware[];

  /** Gives up on connecting. */
  signal?: AbortSignal;
  /** How long a request may go without an answer or progress. 60 s by default. */
  timeoutMs?: number;
  /** How long a request may take in all. 10 minutes by default, or `timeoutMs` if that is longer. */
  totalTimeoutMs?: number;
  /** Changes single limits. */
  limits?: Partial<ClientLimits>;
}

/** A client's options, with their defaults. */
export class Settings {
  readonly info: mcp.Implementation;
  readonly versions: ProtocolSupport;
  readonly limits: ClientLimits;
  readonly capabilities: mcp.ClientCapabilities;
  readonly timeoutMs: number;
  logLevel: mcp.LoggingLevel | undefined;

  constructor(readonly options: ClientOptions) {
    const { extensions } = options;
    for (const id of Object.keys(extensions ?? {})) checkExtensionId(id);
    for (const name of ["timeoutMs", "totalTimeoutMs"] as const) {
      if (!((options[name] ?? 1) > 0)) throw new RangeError(`${name} must be a number above 0, or Infinity`);
    }
    this.timeoutMs = options.timeoutMs ?? 60_000;
    this.info = options.info ?? { name: "mcpwright", version: "0" };
    this.versions = ProtocolSupport.of(options.versions ?? ProtocolSupport.all());
    this.limits = withDefaults(DEFAULT_LIMITS, options.limits);
    this.logLevel = options.logLevel ?? (options.onLog && "info");
    this.capabilities = {
      ...capabilitiesOf(options),
      ...(extensions && { extensions }),
      ...options.capabilities,
    };
  }

  /** The client's capabilities, and those of a call's own handlers. */
  capabilitiesWith(call: Handlers, declared = this.capabilities): mcp.ClientCapabilities {
    return { ...capabilitiesOf(call), ...declared };
  }

  /** The lowest level that a call asks for itself. */
  logLevelOf({ logLevel, onLog }: CallOptions): mcp.LoggingLevel | undefined {
    return logLevel ?? (onLog && (this.logLevel ?? "info"));
  }

  private readonly logged = new Set<string>();

  readonly report = (error: unknown): void => {
    const log = (cause: unknown) => {
      // A server with a flaw repeats it in every answer.
      const text = printable(messageOf(cause));
      if (this.logged.has(text)) return;
      if (text.startsWith("Mended") && this.logged.size < 1000) this.logged.add(text);
      console.error(`mcpwright: ${text}`);
    };
    const { onError = log } = this.options;
    (async () => onError(error instanceof Error ? error : new Error(String(error))))().catch(log);
  };

  /** Runs one of the caller's listeners. Its failure is reported, and disturbs nothing else. */
  tell<T>(listener: ((value: T) => unknown) | undefined, value: T): void {
    if (listener) (async () => listener(value))().catch(this.report);
  }
}
