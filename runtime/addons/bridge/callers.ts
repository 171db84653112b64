/** What an upstream is told of the callers on a connection, and how its questions and logs get back to them. */
import { type CallOptions, type ConnectOptions, ErrorCode, ProtocolError } from "../../connect.js";
import { type ClientCapabilities, MetaKey } from "../../index.js";
import { type Caller, ProtocolSupport, type SessionContext } from "../../server/index.js";
import { abortable } from "../../util/async.js";
import { isObject, type Json, omit, set } from "../../util/json.js";
import { APP_MIME_TYPE, APPS_EXTENSION } from "../apps.js";

const MODERN: readonly string[] = ProtocolSupport.all().inEra("modern");

export const isModern = ({ revision }: Caller): boolean => MODERN.includes(revision);

export const canBeAsked = ({ clientCapabilities: { elicitation, sampling, roots } }: Caller): boolean =>
  !!(elicitation || sampling || roots);

/** The keys of `_meta` that are about one connection, and mean nothing on the next. */
const PER_HOP = [
  MetaKey.progressToken,
  MetaKey.protocolVersion,
  MetaKey.clientInfo,
  MetaKey.clientCapabilities,
  MetaKey.logLevel,
  MetaKey.relatedTask,
];

/** The `_meta` of these params that goes on, if any does. */
export function metaToPass({ _meta }: { _meta?: unknown }): Json | undefined {
  if (!isObject(_meta) || Object.keys(_meta).every((key) => PER_HOP.includes(key))) return undefined;
  return PER_HOP.reduce(omit, _meta);
}

const toPass = <Params extends object>(params: Params) => set(params as Json, "_meta", metaToPass(params)) as Params;

type Asked = Pick<SessionContext, "elicit" | "sample" | "roots">;

/** Runs a question, which `needs` a capability, on some context of the caller's. `signal` is aborted if the upstream withdraws it. */
export type Asker = <T>(
  needs: "elicitation" | "sampling" | "roots",
  question: (ctx: Asked) => Promise<T>,
  signal?: AbortSignal,
) => Promise<T>;

/** Handlers that pass each kind of question on. */
export const questionsTo = (ask: Asker) =>
  ({
    onElicit: (params, { signal }) =>
      ask(
        "elicitation",
        (ctx) => (params.mode === "url" ? ctx.elicit("visit", params) : ctx.elicit("form", toPass(params))),
        signal,
      ),
    onSample: (params, { signal }) => ask("sampling", (ctx) => ctx.sample("sample", toPass(params)), signal),
    roots: () => ask("roots", (ctx) => ctx.roots()),
  }) satisfies CallOptions;

/** A connection that callers share declares all that any of them might do. */
const EVERYTHING: ClientCapabilities = {
  elicitation: { form: {}, url: {} },
  sampling: { tools: {} },
  roots: {},
  extensions: { [APPS_EXTENSION]: { mimeTypes: [APP_MIME_TYPE] } },
};

const lacking = (name: string) => (): never => {
  const message = `This needs ${name}, which the client does not offer`;
  throw new ProtocolError(ErrorCode.MissingClientCapability, message, { requiredCapabilities: { [name]: {} } });
};

/** For a connection that is no session's. What belongs to no call goes to nobody. */
export const FOR_ANYONE: ConnectOptions = {
  capabilities: EVERYTHING,
  onElicit: lacking("elicitation"),
  onSample: lacking("sampling"),
};

/** For a session's own connection. What belongs to no single call goes to the session, by way of `later`. */
export function forSession(caller: Caller, later: SessionContext["later"]): ConnectOptions {
  const { clientCapabilities: capabilities, clientInfo: info } = caller;
  if (isModern(caller)) return { info, capabilities };
  const { onElicit, onSample, roots } = questionsTo(
    (_, question, signal) =>
      new Promise((resolve, reject) => later((ctx) => abortable(question(ctx), signal).then(resolve, reject))),
  );
  return {
    info,
    capabilities,
    onElicit: capabilities.elicitation && onElicit,
    onSample: capabilities.sampling && onSample,
    roots: capabilities.roots && roots,
    onLog: ({ level, data, logger }) => later((ctx) => ctx.log(level, data, logger)),
    // The session's own level decides what its client gets.
    logLevel: "debug",
  };
}
