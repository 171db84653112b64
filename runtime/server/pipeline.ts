/** The life of a request, in both eras. */
import { ProtocolError } from "../protocol/errors.js";
import type { Request } from "../protocol/jsonrpc.js";
import { type MaybePromise, through } from "../util/async.js";
import type { Json } from "../util/json.js";
import type { Call } from "./call.js";
import { InvalidResultError, ToolError } from "./errors.js";
import type { Exchange, Peer, SessionKeeper } from "./host.js";
import { parseParams } from "./params.js";
import { checkResult, describeException, errorResult, isInputRequired, toClientError } from "./results.js";
import type { Route, Routes } from "./routes.js";
import { type Carrier, type Earlier, Run } from "./run.js";

/** What differs between the eras. */
export interface ServedEra {
  readonly routes: Routes;
  /** Tells who is calling, and in which revision. Throws if the request cannot be served at all. */
  identify(request: Request, exchange: Exchange, sessions: SessionKeeper | undefined): Peer;
  /**
   * The era's part before a run starts: it checks what only the params can show, and takes up a retry. Gives what the
   * retry brings along, or "joined" if it has joined a run that was waiting for it.
   */
  beforeRun?(call: Call, route: Route, params: Json): MaybePromise<Earlier | "joined" | undefined>;
  carrierFor(call: Call): Carrier;
}

/**
 * Serves one request, until its handler has returned, which may be long after the response. Never rejects.
 * The outcome goes from the `Run` to its `Carrier`, which puts it in the client's revision, to the `Call`, which adds
 * the envelope, and to the transport's `Exchange`.
 */
export async function serve(era: ServedEra, call: Call): Promise<void> {
  let run: Run | undefined;
  try {
    const route = era.routes.find(call);
    const params = parseParams(call, route.descriptor);
    const earlier = era.beforeRun && (await era.beforeRun(call, route, params));
    if (earlier === "joined" || call.ended) return;

    run = new Run(call, route.descriptor, params, era.carrierFor(call), earlier);
    let result: Json;
    for (;;) {
      let returned: unknown;
      try {
        returned = run.unlessInterrupted(await runMiddleware(run, route));
      } catch (error) {
        returned = toolFailure(error, run);
      }
      result = checkResult(run, returned);
      if (!isInputRequired(result) || run.carrier.returnsQuestions) break;
      // A legacy client and a task cannot be handed an InputRequiredResult, so the server does what a client would.
      await run.restart(result);
    }
    while (call.core.pacer.holdsBack(result)) await call.core.pacer.wait();
    const sending = run.complete(result);
    if (sending) await sending;
  } catch (thrown) {
    if (run?.isEcho(thrown)) return;
    const error = toClientError(thrown, call, run);
    if (run) run.fail(error);
    else call.end({ error });
  } finally {
    run?.finish();
    call.served();
  }
}

/** Runs the route's handler inside the server's middleware. */
export function runMiddleware(run: Run, { handler }: Route): unknown {
  const { context, call } = run;
  const { middleware } = call.core;
  // Middleware may have replaced the params, and answers for their shape.
  const runHandler = () => handler(context.params as never, run);
  if (middleware.length === 0) return runHandler();
  return through(middleware, context, async () => run.unlessInterrupted(await runHandler()));
}

/** The result for an exception in a tool: hosts keep a JSON-RPC error from the model. Any other is thrown again. */
function toolFailure(error: unknown, run: Run): Json {
  if (run.call.method !== "tools/call" || run.isEcho(error)) throw error;
  if (error instanceof ToolError) return errorResult(error.message);
  if (error instanceof ProtocolError || error instanceof InvalidResultError || run.aborted) throw error;
  return errorResult(describeException(error, run.call, run));
}
