/** One call on its way through: its turn, its reports and questions, and its failure. */
import { type CallOptions, type Client, ErrorCode, ProtocolError, type Task } from "../../connect.js";
import { type LoggingLevel, MetaKey } from "../../index.js";
import { type Context, TASKS_EXTENSION } from "../../server/index.js";
import { after, background, type MaybePromise } from "../../util/async.js";
import { isObject, type Json, merge } from "../../util/json.js";
import { type Asker, canBeAsked, isModern, metaToPass, questionsTo } from "./callers.js";
import type { Link } from "./link.js";
import type { Turns } from "./turns.js";
import type { Upstream } from "./upstream.js";

/** How long a question may keep other callers from their turn. A modern client that goes away says nothing. */
const PATIENCE_MS = 30_000;
/** Where the connection stays, a cancelled call keeps its turn this long, since its handler may go on. */
const AFTER_CANCEL_MS = 1000;

function unlessOthersWait<T>(answer: Promise<T>, turns: Turns): Promise<T> {
  return new Promise((resolve, reject) => {
    const message = `The question was not answered in ${PATIENCE_MS / 1000} s, and other calls wait for their turn`;
    const giveUp = () => turns.hasQueue && reject(new ProtocolError(ErrorCode.InternalError, message));
    const timer = setInterval(giveUp, PATIENCE_MS).unref();
    answer.then(resolve, reject).finally(() => clearInterval(timer));
  });
}

/** Told that the upstream runs the call as a task. The call's questions wait for what it gives. */
export type OnTask = () => MaybePromise<void>;

function optionsFor(link: Link, ctx: Context, onTask: OnTask | undefined): CallOptions {
  let progressed = 0;
  let ready: MaybePromise<void>;
  const { _meta } = ctx.params;
  // A legacy session's own level decides what its client gets.
  const logLevel = isModern(ctx) ? (isObject(_meta) ? (_meta[MetaKey.logLevel] as LoggingLevel) : undefined) : "debug";
  const ask: Asker = async (needs, question) => {
    // The server may keep the answer, and show it to whoever uses the connection next.
    if (link.isForStrangers && ctx.clientCapabilities[needs]) await link.takeOver(ctx.method);
    await ready;
    return unlessOthersWait(question(ctx), link.turns);
  };
  const options: CallOptions = {
    signal: ctx.signal,
    onBehalfOf: ctx,
    meta: metaToPass(ctx.params),
    // How long to wait is the caller's choice.
    timeoutMs: Number.POSITIVE_INFINITY,
    totalTimeoutMs: Number.POSITIVE_INFINITY,
    onProgress({ progress, total, message }) {
      progressed = progress;
      ctx.progress(progress, total, message);
    },
    onStatus({ statusMessage }: Task) {
      ready ??= onTask?.();
      if (statusMessage) ctx.progress(progressed, undefined, statusMessage);
    },
    logLevel,
    onLog: logLevel && (({ level, data, logger }) => ctx.log(level, data, logger)),
  };
  return canBeAsked(ctx) ? merge(options, questionsTo(ask)) : options;
}

const needsTasks = (error: unknown) =>
  error instanceof ProtocolError &&
  error.code === ErrorCode.MissingClientCapability &&
  !!Object(error.data).requiredCapabilities?.extensions?.[TASKS_EXTENSION];

/** A modern task has no progress or logs, so for a legacy caller the bridge follows one only if the tool insists. */
async function toModern(client: Client, ctx: Context, params: Json, options: CallOptions): Promise<Json> {
  try {
    return await client.request<Json>(ctx.method, params, options);
  } catch (error) {
    if (!needsTasks(error)) throw error;
    const { revision, clientCapabilities: own } = ctx;
    const clientCapabilities = { ...own, extensions: { ...own.extensions, [TASKS_EXTENSION]: {} } };
    return client.request<Json>(ctx.method, params, { ...options, onBehalfOf: { revision, clientCapabilities } });
  }
}

/**
 * A legacy server's questions and logs do not say which call they are for, so a call that wants them runs alone.
 * Gives nothing if the link is retired before the call is sent.
 */
async function sendInTurn(link: Link, client: Client, ctx: Context, params: Json, options: CallOptions) {
  const { turns, isForStrangers } = link;
  const listens = !!options.onElicit || (isModern(ctx) && !!options.logLevel);
  const waiting = turns.enter(listens, ctx.signal);
  if (waiting) await waiting;
  if (isForStrangers && listens && link.hasCancelled) link.retire();
  if (link.retired.aborted) return undefined;
  let hasTurn = true;
  const leave = () => {
    if (hasTurn) turns.leave();
    hasTurn = false;
  };
  // If this server does say, nobody need wait for a person's answer. A question that it leaves in doubt is refused.
  if (!isForStrangers) options.onOwnQuestion = leave;
  try {
    return await client.request<Json>(ctx.method, params, options);
  } finally {
    link.hasCancelled ||= ctx.signal.aborted;
    if (ctx.signal.aborted && !isForStrangers) background(after(AFTER_CANCEL_MS, leave));
    else leave();
  }
}

function send(
  link: Link,
  client: Client,
  ctx: Context,
  params: Json,
  onTask: OnTask | undefined,
): Promise<Json | undefined> {
  const options = optionsFor(link, ctx, onTask);
  if (client.era === "legacy") {
    return link.isSessions
      ? client.request<Json>(ctx.method, params, options)
      : sendInTurn(link, client, ctx, params, options);
  }
  if (!isModern(ctx)) return toModern(client, ctx, params, options);
  // Between two modern peers, each round of questions crosses as it is, and the bridge holds nothing meanwhile.
  const { inputResponses, requestState } = ctx;
  const round = inputResponses || requestState !== undefined ? merge(params, { inputResponses, requestState }) : params;
  return client.step(ctx.method as "tools/call", round as never, options);
}

/** Sends the caller's request to an upstream, with these params in place of its own. */
export const relay = (upstream: Upstream, ctx: Context, params: Json, onTask?: OnTask): Promise<Json> =>
  upstream
    .withLink(ctx, (link) => link.use((client) => send(link, client, ctx, params, onTask), ctx.signal))
    .then((result) => result ?? relay(upstream, ctx, params, onTask));
