/** Sorts what a peer sends by its JSON-RPC envelope, for both sides. */
import { rememberIntegers, weighIntegers } from "../util/exact-integers.js";
import { isObject, type Json } from "../util/json.js";
import { messageOf } from "../util/text.js";
import { type Outline, outline } from "../util/weight.js";
import { ErrorCode, invalidRequest, ProtocolError } from "./errors.js";
import { idOf, type Notification, type Request, type RequestId, type Response } from "./jsonrpc.js";
import { overLimit } from "./limits.js";

/** Which request an unusable message concerns. */
export interface Ids {
  /** The id to send the error under, if the message seems to be a request. */
  id?: RequestId | undefined;
  /** The id of one of our requests, if the message seems to be its response. */
  answers?: RequestId | undefined;
}

/** A message that cannot be used. */
export interface Invalid extends Ids {
  kind: "invalid";
  error: ProtocolError;
  /** True if it was over a limit, and so was not parsed. */
  unread?: true;
  /** The message, if it is JSON. */
  value?: unknown;
}

export type Message =
  | { kind: "request"; message: Request; weight?: number }
  | { kind: "notification"; message: Notification }
  | { kind: "response"; message: Response }
  | Invalid;

export type Incoming = Message | { kind: "batch"; messages: Message[] };

function invalid(value: unknown, problem: string): Invalid {
  const error = invalidRequest(problem);
  const isResponse = isObject(value) && value.method == null && ("result" in value || "error" in value);
  // The id of a response is one of ours, and may equal that of a request from the peer.
  return { kind: "invalid", error, value, ...(isResponse ? { answers: idOf(value) } : { id: idOf(value) }) };
}

function classify(value: unknown): Message {
  if (!isObject(value)) return invalid(value, "A message must be a JSON object");
  if (value.jsonrpc !== "2.0") return invalid(value, 'A message must have "jsonrpc": "2.0"');
  if (typeof value.method !== "string") {
    const answers = value.method == null && (value.result !== undefined || value.error !== undefined);
    if (answers) return { kind: "response", message: value };
    return invalid(value, 'A message must have a string "method", a "result" or an "error"');
  }
  const message = value as Json & Request;
  if (message.id === undefined) return { kind: "notification", message };
  if (idOf(message) === undefined) return invalid(value, "A request id must be a string or an integer below 2^53");
  return { kind: "request", message };
}

// limits.nesting counts the levels of users' data, which starts this deep at most.
const ENVELOPE_LEVELS = 16;

/** Shorter texts are not scanned, and count as the most that they can weigh for each character. */
const SHORT_LENGTH = 1000;
const MOST_BYTES_EACH = 32;

export interface ReadLimits {
  nesting: number;
  /** Also the longest batch. */
  inFlight: number;
  values: number;
}

function idIn(text: string | undefined): RequestId | undefined {
  try {
    return idOf({ id: JSON.parse(text ?? "") });
  } catch {
    return undefined;
  }
}

/** The limit that a message is over, if any. */
function excessOf({ depth, values }: Outline, limits: ReadLimits): ProtocolError | undefined {
  if (depth > limits.nesting + ENVELOPE_LEVELS) {
    return invalidRequest(overLimit("The message is nested too deeply", "nesting", limits.nesting));
  }
  if (values <= limits.values) return undefined;
  return invalidRequest(overLimit("The message has too many values", "values", limits.values));
}

/**
 * Parses and sorts one message or batch. Never throws. One that is over a limit is not parsed, and nor is one for whose
 * weight `refuseWeight` gives an error.
 */
export function readIncoming(
  text: string,
  limits: ReadLimits,
  refuseWeight?: (bytes: number) => ProtocolError | undefined,
  exactIntegers = false,
): Incoming {
  const scanned = text.length > Math.min(SHORT_LENGTH, 2 * limits.nesting, limits.values) && outline(text);
  const excess = scanned && (excessOf(scanned, limits) ?? refuseWeight?.(scanned.weight));
  if (excess) {
    return { kind: "invalid", error: excess, unread: true, [scanned.hasMethod ? "id" : "answers"]: idIn(scanned.id) };
  }
  let value: unknown;
  let weight = scanned ? scanned.weight : MOST_BYTES_EACH * text.length;
  try {
    value = JSON.parse(text);
    const integerBytes = exactIntegers ? weighIntegers(value) : 0;
    if (integerBytes > 0) {
      weight += integerBytes;
      const error = refuseWeight?.(weight);
      if (error) return { ...invalid(value, error.message), error };
      rememberIntegers(value, text);
    }
  } catch (error) {
    return { kind: "invalid", error: new ProtocolError(ErrorCode.ParseError, `Not valid JSON: ${messageOf(error)}`) };
  }
  if (Array.isArray(value) && value.length > limits.inFlight) {
    return invalid(undefined, overLimit("The batch is too long", "inFlight", limits.inFlight));
  }
  if (Array.isArray(value)) return { kind: "batch", messages: value.map(classify) };
  const message = classify(value);
  if (message.kind === "request") message.weight = weight;
  return message;
}

export const messagesOf = (incoming: Incoming): Message[] =>
  incoming.kind === "batch" ? incoming.messages : [incoming];

export const methodOf = (incoming: Incoming | undefined): string | undefined =>
  incoming?.kind === "request" || incoming?.kind === "notification" ? incoming.message.method : undefined;

/** The id under which to refuse a message. */
export const requestIdOf = (incoming: Incoming | undefined): RequestId | undefined =>
  incoming?.kind === "request" ? incoming.message.id : incoming?.kind === "invalid" ? incoming.id : undefined;
