/** The handshake era: a session says who the client is, and asking it takes real requests. */
import { legacyRequests } from "../../../generated/descriptors/server.js";
import type { InitializeRequestParams } from "../../../generated/legacy/types.js";
import type { ClientCapabilities } from "../../../generated/newest/types.js";
import { FACTS, NEWEST, NEWEST_LEGACY, REVISIONS } from "../../../generated/revisions.js";
import { missingMeta, unsupportedVersion } from "../../protocol/eras.js";
import { invalidParams, invalidRequest, methodNotFound } from "../../protocol/errors.js";
import type { Request } from "../../protocol/jsonrpc.js";
import { convert } from "../../translate/convert.js";
import type { Json } from "../../util/json.js";
import type { Call } from "../call.js";
import type { Core } from "../core.js";
import { callTool } from "../features/call-tool.js";
import { FEATURE_HANDLERS, resourceNotFound } from "../features/handlers.js";
import { mayFollow } from "../features/readable.js";
import type { Peer, Session, SessionKeeper } from "../host.js";
import type { ServedEra } from "../pipeline.js";
import { type Handlers, type Route, Routes } from "../routes.js";
import type { Run } from "../run.js";
import { checkSubscriptions, requireRoom } from "../subscription.js";
import { LegacyCarrier } from "./carrier.js";
import { TASK_HANDLERS, taskCapability, taskRule } from "./tasks.js";

/** A session keeps the client's capabilities and name, and there may be thousands of sessions. */
const LONGEST_HANDSHAKE = 16_384;

function capabilitiesFor(call: Call): Json {
  const { logging, tools, prompts, resources, ...rest } = call.core.capabilities();
  // Without a session there is no stream to notify on, and nowhere to keep a log level or a subscription.
  const offered = call.conversation.sessions?.forgetful
    ? { ...rest, tools: tools && {}, prompts: prompts && {}, resources: resources && {} }
    : { ...rest, tools, prompts, resources, logging };
  return { ...convert("ServerCapabilities", offered, NEWEST, call.peer.revision), ...taskCapability(call) };
}

async function initialize({ capabilities, clientInfo }: InitializeRequestParams, { call }: Run): Promise<Json> {
  const { core, exchange, conversation } = call;
  const { revision } = call.peer;
  // Down and up again, which leaves only what the client can be asked for in its revision.
  const usable = convert<Json>("ClientCapabilities", capabilities, NEWEST_LEGACY, revision);
  const session: Omit<Session, "id"> = {
    principal: exchange.auth?.principal,
    revision,
    capabilities: convert<ClientCapabilities>("ClientCapabilities", usable, NEWEST_LEGACY, NEWEST),
    info: { name: clientInfo.name, version: clientInfo.version, title: clientInfo.title },
    logLevel: "info",
    announcesRoots: capabilities.roots?.listChanged,
    subscriptions: [],
  };
  if (JSON.stringify(session).length > LONGEST_HANDSHAKE) {
    throw invalidParams(`The client's capabilities and name may take ${LONGEST_HANDSHAKE} characters at most`);
  }
  await conversation.sessions?.start(session);
  return {
    protocolVersion: revision,
    capabilities: capabilitiesFor(call),
    serverInfo: convert("Implementation", core.info, NEWEST, revision),
    instructions: core.options.instructions,
  };
}

/** For the methods that change the session. */
function sessionsOf({ call: { conversation, method } }: Run): SessionKeeper {
  if (!conversation.sessions || conversation.sessions.forgetful) throw methodNotFound(method);
  return conversation.sessions;
}

const without = (session: Session, uri: string) => session.subscriptions.filter((other) => other !== uri);

const HANDLERS: Handlers<typeof legacyRequests> = {
  ...FEATURE_HANDLERS,
  ...TASK_HANDLERS,
  "tools/call": callTool(taskRule),
  initialize,
  ping: () => ({}),

  async "logging/setLevel"({ level }, run) {
    await sessionsOf(run).update((session) => ({ ...session, logLevel: level }), { logLevel: level });
    return {};
  },

  async "resources/subscribe"({ uri }, run) {
    const sessions = sessionsOf(run);
    if (!(await mayFollow(uri, run))) throw resourceNotFound(uri);
    requireRoom(run.call.core, run.call.exchange, [uri]);
    const change = (session: Session) => {
      const subscriptions = [...without(session, uri), uri];
      checkSubscriptions(run.call.core, subscriptions);
      return { ...session, subscriptions };
    };
    await sessions.update(change, { subscribe: uri });
    return {};
  },

  async "resources/unsubscribe"({ uri }, run) {
    const change = (session: Session) => ({ ...session, subscriptions: without(session, uri) });
    await sessionsOf(run).update(change, { unsubscribe: uri });
    return {};
  },
};

/** A client that has no session yet, or starts another. It gets the revision that it names, or else the newest. */
function newcomer({ versions }: Core, { method, params }: Request): Peer {
  const enabled = REVISIONS.filter((each) => versions.has(each) && FACTS[each].era === "legacy");
  const revision = enabled.find((each) => each === params?.protocolVersion) ?? enabled[0];
  if (revision && (method === "initialize" || method === "ping")) return { revision, capabilities: {} };
  if (method === "initialize") throw unsupportedVersion(versions, params?.protocolVersion);
  throw versions.inEra("modern").length > 0 ? missingMeta() : invalidRequest("Send initialize first");
}

export const legacyEra = (core: Core, added: ReadonlyMap<string, Route>): ServedEra => ({
  routes: new Routes(legacyRequests, HANDLERS, added),
  identify: (request, _, sessions) => (request.method !== "initialize" && sessions?.session) || newcomer(core, request),
  carrierFor: (call) => new LegacyCarrier(call),
});
