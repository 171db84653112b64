import { modernAsks } from "../../generated/descriptors/client.js";
import type * as mcp from "../../generated/newest/types.js";
import { describeIssues } from "../json-schema/issues.js";
import { ErrorCode, ProtocolError } from "../protocol/errors.js";
import { formatIssues } from "../protocol/formats.js";
import { capabilityName, missingCapabilities } from "../protocol/input.js";
import { parse } from "../translate/lenient.js";
import { abortable } from "../util/async.js";
import { quote } from "../util/text.js";
import type { Settings } from "./settings.js";
import type { CallOptions, Handlers } from "./types.js";

const invalid = (method: string, fault: string) =>
  new TypeError(`This client's answer to ${method} is invalid: ${fault}`);

/** A form that is accepted is checked against its formats, and gets the defaults of the fields that were left out. */
function completeForm(params: mcp.ElicitRequestParams, result: mcp.ElicitResult): mcp.ElicitResult {
  if (result?.action !== "accept" || params.mode === "url") return result;
  const issues = formatIssues(params.requestedSchema.properties, result.content);
  if (issues.length > 0) throw invalid("elicitation/create", describeIssues(issues));
  const left = Object.entries(params.requestedSchema.properties).filter(
    ([name, field]) => field.default !== undefined && result.content?.[name] == null,
  );
  const given = Object.entries(result.content ?? {}).filter(([, value]) => value !== undefined);
  return { ...result, content: Object.fromEntries([...given, ...left.map(([name, field]) => [name, field.default])]) };
}

async function runHandler(
  { options }: Settings,
  request: mcp.InputRequest,
  call: Handlers,
  signal: AbortSignal,
): Promise<unknown> {
  const { onElicit = options.onElicit, onSample = options.onSample, roots = options.roots } = call;
  if (request.method === "elicitation/create" && onElicit) {
    const result = await onElicit(request.params, { signal });
    return options.verbatim ? result : completeForm(request.params, result);
  }
  if (request.method === "sampling/createMessage" && onSample) return onSample(request.params, { signal });
  if (request.method === "roots/list" && roots) {
    const list = typeof roots === "function" ? await roots() : roots;
    const bad = list.find(({ uri }) => !/^file:\/\//i.test(uri));
    if (bad) throw new TypeError(`A root must be a file:// URI, unlike ${quote(String(bad.uri))}`);
    return { roots: list };
  }
  throw new ProtocolError(ErrorCode.MethodNotFound, `This client has no handler for ${request.method}`);
}

/** Has the caller's handler answer a request for input, whichever way it came. */
export async function answer(
  settings: Settings,
  request: mcp.InputRequest,
  call: Handlers,
  signal: AbortSignal,
): Promise<mcp.InputResponse> {
  const capabilities = settings.capabilitiesWith(call);
  const missing = missingCapabilities(request, capabilities);
  if (missing) {
    const code = Object.keys(missing).some((name) => capabilities[name])
      ? ErrorCode.InvalidParams
      : ErrorCode.MethodNotFound;
    throw new ProtocolError(code, `The server asked for ${capabilityName(missing)}, which this client does not offer`);
  }
  const { method } = request;
  const refuse = (fault: string) => invalid(method, fault);
  return parse<mcp.InputResponse>(modernAsks[method].result, await runHandler(settings, request, call, signal), refuse);
}

/** Answers one round. If one handler fails, or the caller gives up, the others are told to stop. */
export async function answerAll(
  settings: Settings,
  requests: mcp.InputRequests,
  call: CallOptions,
  closed: AbortSignal,
): Promise<mcp.InputResponses> {
  const controller = new AbortController();
  const answering = Object.entries(requests).map(async ([key, request]) => [
    key,
    await answer(settings, request, call, controller.signal),
  ]);
  try {
    return Object.fromEntries(await abortable(Promise.all(answering), call.signal, closed));
  } catch (error) {
    controller.abort(error);
    throw error;
  }
}
