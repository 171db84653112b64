/** The life of a request, in both eras. */
import { ProtocolError } from "../protocol/errors.js";
import type { Request } from "../protocol/jsonrpc.js";
import { through } from "../util/async.js";
import type { Json } from "../util/json.js";
import type { Call } from "./call.js";
import { InvalidResultError, ToolError } from "./errors.js";
import type { Exchange, Peer, SessionKeeper } from "./host.js";
import { parseParams } from "./params.js";
import { checkResult, describeException, errorResult, isInputRequired, toClientError } from "./results.js";
import type { Route, Routes } from "./routes.js";
import { type Carrier, type Earlier, Run } from "./run.js";

/** What differs between the eras. */
export interface Era {
  readonly routes: Routes;
  /** Tells who is calling, and in which revision. Throws if the request cannot be served at all. */
  identify(request: Request, exchange: Exchange, sessions: SessionKeeper | undefined): Peer;
  /** Gives what a retry brings along, or "joined" if it has joined a run that was waiting for it. */
  resume?(call: Call, route: Route, params: Json): Promise<Earlier | "joined" | undefined>;
  carrierFor(call: Call): Carrier;
}

/** Serves one request. Resolves when its handler has returned, which may be long after the response. Never rejects. */
export async function serve(era: Era, call: Call): Promise<void> {
  let run: Run | undefined;
  try {
    const route = era.routes.find(call);
    const params = parseParams(call, route.descriptor);
    const earlier = era.resume && (await era.resume(call, route, params));
    if (earlier === "joined" || call.ended) return;

    run = new Run(call, route.descriptor, params, era.carrierFor(call), earlier);
    let result = checkResult(run, await runMiddleware(run, route));
    // A legacy client and a task cannot be handed an InputRequiredResult, so the server does what a client would.
    while (isInputRequired(result) && !run.carrier.returnsQuestions) {
      await run.restart(result);
      result = checkResult(run, await runMiddleware(run, route));
    }
    while (call.core.pacer.holdsBack(result)) await call.core.pacer.wait();
    await run.complete(result);
  } catch (thrown) {
    if (run?.isEcho(thrown)) return;
    const error = toClientError(thrown, call, run);
    if (run) run.fail(error);
    else call.end({ error });
  } finally {
    run?.finish();
  }
}

/** Runs the route's handler inside the server's middleware. */
export async function runMiddleware(run: Run, { handler }: Route): Promise<unknown> {
  const { context, call } = run;
  // Middleware may have replaced the params, and answers for their shape.
  const runHandler = () => handler(context.params as never, run);
  try {
    const { middleware } = call.core;
    if (middleware.length === 0) return run.unlessInterrupted(await runHandler());
    const next = async () => run.unlessInterrupted(await runHandler());
    return run.unlessInterrupted(await through(middleware, context, next));
  } catch (error) {
    if (call.method !== "tools/call") throw error;
    if (error instanceof ToolError) return errorResult(error.message);
    if (error instanceof ProtocolError || error instanceof InvalidResultError || run.aborted) throw error;
    // Hosts keep a JSON-RPC error from the model, which would not learn that the tool has failed.
    return errorResult(describeException(error, call, run));
  }
}
