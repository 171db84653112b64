/** Joins the generated descriptors of an era's methods to the code that serves them. */

import { anyResult, modernRequests } from "../../generated/descriptors/server.js";
import type { ServedRequest } from "../../generated/descriptors/types.js";
import { NEWEST, REVISIONS } from "../../generated/revisions.js";
import { methodNotFound } from "../protocol/errors.js";
import { isOfProtocol } from "../protocol/versions.js";
import type { MaybePromise } from "../util/async.js";
import type { Call } from "./call.js";
import type { Run } from "./run.js";
import type { ParamsOf } from "./types.js";

export type Handler<Params> = (params: Params, run: Run) => MaybePromise<object>;

/** Handlers for some of the methods in a table of descriptors, each typed by its descriptor. */
export type Handlers<Table> = { [Method in keyof Table]?: Handler<ParamsOf<Table[Method]>> };

export interface Route {
  readonly descriptor: ServedRequest;
  readonly handler: Handler<never>;
}

type Descriptors = Partial<Record<string, ServedRequest>>;

/** A method that the protocol does not define takes any params, and gives any result. */
export const customDescriptor = (method: string): ServedRequest => ({
  method,
  from: "client",
  revisions: REVISIONS,
  request: { name: "Request", revision: NEWEST, check: () => undefined },
  result: anyResult,
  defaults: { resultType: "complete" },
  cacheable: false,
  mayAsk: false,
});

/** The route of a method that the application serves, which may be one that a newer revision has added. */
export function applicationRoute(method: string, handler: Handler<never>): Route {
  const described: Descriptors = modernRequests;
  return { descriptor: described[method] ?? customDescriptor(method), handler };
}

/** The methods that one era serves: the protocol's, and those that the application has added. */
export class Routes {
  private readonly own = new Map<string, Route>();

  constructor(
    descriptors: Descriptors,
    handlers: Partial<Record<string, Handler<never>>>,
    private readonly added: ReadonlyMap<string, Route>,
  ) {
    for (const [method, handler] of Object.entries(handlers)) {
      const descriptor = descriptors[method];
      if (descriptor && handler) this.own.set(method, { descriptor, handler });
    }
  }

  has(method: string): boolean {
    return this.own.has(method);
  }

  /** Refuses a method that the client's revision lacks, or that the server does not offer. */
  find({ core, method, peer }: Call): Route {
    const own = this.own.get(method);
    const route = own ?? this.added.get(method) ?? (isOfProtocol("client", method) ? undefined : this.added.get("*"));
    const capability = own?.descriptor.capability;
    const offered = !capability || capability === "logging" || core.offers.has(capability);
    if (!offered || !route?.descriptor.revisions.includes(peer.revision)) throw methodNotFound(method);
    return route;
  }
}
