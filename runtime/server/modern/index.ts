/** The stateless era: each request says who sends it, and asking the client ends the request. */
import { modernRequests } from "../../../generated/descriptors/server.js";
import type { ServedRequest } from "../../../generated/descriptors/types.js";
import type * as mcp from "../../../generated/newest/types.js";
import { FACTS, NEWEST, type Revision } from "../../../generated/revisions.js";
import { missingMeta, unsupportedVersion } from "../../protocol/eras.js";
import { ErrorCode, ProtocolError } from "../../protocol/errors.js";
import { metaOf, type Request } from "../../protocol/jsonrpc.js";
import { type HeaderBinding, headerMismatch } from "../../protocol/mirrored-headers.js";
import { Meta } from "../../protocol/names.js";
import { convert } from "../../translate/convert.js";
import type { MaybePromise } from "../../util/async.js";
import { isObject, type Json } from "../../util/json.js";
import { quote } from "../../util/text.js";
import { onWorkers } from "../../util/workers.js";
import type { Call } from "../call.js";
import { callerOf } from "../context.js";
import type { Core } from "../core.js";
import { callTool } from "../features/call-tool.js";
import { findEntry, scopeError, toolsOf } from "../features/entries.js";
import { FEATURE_HANDLERS } from "../features/handlers.js";
import { bindingsOf } from "../features/header-bindings.js";
import type { Exchange, Peer } from "../host.js";
import type { ServedEra } from "../pipeline.js";
import { type Handlers, type Route, Routes } from "../routes.js";
import type { Earlier } from "../run.js";
import type { Requests } from "../types.js";
import { ModernCarrier, type ModernServices } from "./carrier.js";
import { listen } from "./listen.js";
import { passOn, takeRetries } from "./relay.js";
import { openState } from "./request-state.js";
import { Rounds } from "./rounds.js";
import { Sealer } from "./sealer.js";
import { TASK_HANDLERS, taskRule, UPDATE_TASK, withTaskCapability } from "./tasks.js";

const HANDLERS: Handlers<Requests> = {
  ...FEATURE_HANDLERS,
  ...TASK_HANDLERS,
  "tools/call": callTool(taskRule),
  "subscriptions/listen": listen,
  "server/discover": (_, { call: { core } }) => ({
    supportedVersions: core.versions.revisions,
    capabilities: withTaskCapability(core, core.capabilities()),
    instructions: core.options.instructions,
    _meta: { [Meta.serverInfo]: core.info },
  }),
};

/** The headers are compared before the request is checked, by the names that descriptors and bindings use. */
function checkHeaders(request: Request, revision: Revision, exchange: Exchange, bindings?: HeaderBinding[]): void {
  const described: Partial<Record<string, ServedRequest>> = modernRequests;
  const descriptor = described[request.method];
  const known = descriptor?.revisions.includes(revision) ? descriptor : undefined;
  const { params } = known ? convert(known.request.name, request, revision, NEWEST) : request;
  const fault = headerMismatch(known ?? { method: request.method }, params, (name) => exchange.header(name), bindings);
  if (fault) throw new ProtocolError(ErrorCode.HeaderMismatch, fault);
}

/** Compares the headers that a tool binds to its arguments. */
async function checkBindings({ core, peer, exchange, request }: Call, { name }: Json): Promise<void> {
  const tool = await findEntry(core, toolsOf, `${name}`, callerOf(peer, exchange));
  const bindings = tool && bindingsOf(tool.definition);
  if (bindings?.length) checkHeaders(request, peer.revision, exchange, bindings);
}

/** A run cannot wait where nothing outlives a request: on Workers, and on instances that share only a secret. */
function asksMode({ options: { asks, secret, store } }: Core): ModernServices["asks"] {
  if (asks === "wait" || asks === "replay") return asks;
  if (asks !== undefined) throw new TypeError('asks must be "wait" or "replay"');
  return onWorkers() || ([secret ?? []].flat().length > 0 && !store) ? "replay" : "wait";
}

export class ModernEra implements ServedEra, ModernServices {
  readonly routes: Routes;
  readonly asks: ModernServices["asks"];
  /** Icons and descriptions are left to `server/discover`. */
  readonly signature: Json;
  readonly sealer: Sealer;
  private own: Rounds | undefined;

  constructor(
    private readonly core: Core,
    added: ReadonlyMap<string, Route>,
  ) {
    this.routes = new Routes({ ...modernRequests, "tasks/update": UPDATE_TASK }, HANDLERS, added);
    this.asks = asksMode(core);
    this.signature = { [Meta.serverInfo]: { name: core.info.name, version: core.info.version } };
    this.sealer = new Sealer(core.state, core.options.secret, core.limits.inputTimeoutMs);
  }

  identify(request: Request, exchange: Exchange): Peer {
    const { versions } = this.core;
    const meta: Partial<mcp.RequestMetaObject> = metaOf(request.params) ?? {};
    const revision = meta[Meta.protocolVersion];
    const declared = meta[Meta.clientCapabilities];
    // PHP writes an empty object as `[]`.
    const capabilities = Array.isArray(declared) && declared.length === 0 ? {} : declared;
    if (typeof revision !== "string" || !isObject(capabilities)) throw missingMeta();
    if (exchange.perRequest && exchange.header("mcp-protocol-version") !== revision) {
      const message = `The MCP-Protocol-Version header must be ${quote(revision)}, as in the body`;
      throw new ProtocolError(ErrorCode.HeaderMismatch, message);
    }
    if (!versions.has(revision) || FACTS[revision].era !== "modern") throw unsupportedVersion(versions, revision);
    if (exchange.perRequest) checkHeaders(request, revision, exchange);
    return {
      revision,
      capabilities: convert("ClientCapabilities", capabilities, revision, NEWEST),
      info: convert("Implementation", meta[Meta.clientInfo] ?? undefined, revision, NEWEST),
      logLevel: meta[Meta.logLevel] ?? undefined,
    };
  }

  beforeRun(call: Call, { descriptor }: Route, params: Json): MaybePromise<Earlier | "joined" | undefined> {
    const { requestState, inputResponses }: Partial<mcp.InputResponseRequestParams> = params;
    const resume = () => {
      if (!descriptor.mayAsk) return undefined;
      return requestState === undefined ? { inputResponses } : this.retry(call, params, requestState, inputResponses);
    };
    return call.exchange.perRequest && call.method === "tools/call"
      ? checkBindings(call, params).then(resume)
      : resume();
  }

  private async retry(
    call: Call,
    params: Json,
    requestState: string,
    inputResponses: mcp.InputResponses | undefined,
  ): Promise<Earlier | "joined"> {
    const { core, exchange } = call;
    const opened = await openState(this.sealer, requestState, inputResponses, call, params);
    if (!("owner" in opened)) return opened;
    const refusal = scopeError(opened, exchange);
    if (refusal) throw refusal;
    if (call.ended) return "joined";
    const answers = inputResponses ?? {};
    if (opened.owner === core.lease.instance) call.onCancel = this.own?.join(opened.round, call, answers);
    else await passOn(call, opened, answers);
    return "joined";
  }

  async rounds(): Promise<Rounds> {
    if (!this.own) {
      this.own = new Rounds(this.core);
      takeRetries(this.core, this.own);
    }
    await this.core.bus.connect();
    return this.own;
  }

  carrierFor(call: Call): ModernCarrier {
    return new ModernCarrier(this, call);
  }
}
