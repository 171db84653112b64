import { stringify } from "../util/exact-integers.js";
import { isObject, type Json } from "../util/json.js";
import { type ErrorBody, ErrorCode, ProtocolError } from "./errors.js";

export type RequestId = string | number;

export interface Notification {
  method: string;
  params?: Json;
}
export interface Request extends Notification {
  id: RequestId;
}
export interface Response {
  id?: RequestId | null;
  result?: unknown;
  error?: ErrorBody;
}

const isId = (id: unknown): id is RequestId => typeof id === "string" || Number.isSafeInteger(id);

/** The id to answer under, if one can be read. */
export const idOf = (message: unknown): RequestId | undefined =>
  isObject(message) && isId(message.id) ? message.id : undefined;

export const metaOf = (holder: unknown): Json | undefined =>
  isObject(holder) && isObject(holder._meta) ? holder._meta : undefined;

/** The error in a response, however the peer wrote it. */
export function errorOf({ error }: Response, options?: ErrorOptions): ProtocolError | undefined {
  if (error == null) return undefined;
  const code = Number.isInteger(error.code) ? error.code : ErrorCode.InternalError;
  const message = typeof error.message === "string" ? error.message : typeof error === "string" ? error : "No message";
  return new ProtocolError(code, message, error.data, options);
}

/**
 * Replaces each half of a character that was cut in two with U+FFFD: peers in Python and Rust cannot parse one.
 * `JSON.stringify` writes an escape only for a surrogate that stands alone.
 */
export const wellFormed = (json: string): string =>
  json.includes("\\ud")
    ? json.replace(/\\(?:\\|ud[89a-f]..)/g, (escaped) => (escaped.length > 2 ? "\\ufffd" : escaped))
    : json;

export const encodeNotification = (method: string, params?: object): string =>
  wellFormed(stringify({ jsonrpc: "2.0", method, params }));

export const encodeRequest = (id: RequestId, method: string, params?: object): string =>
  wellFormed(stringify({ jsonrpc: "2.0", id, method, params }));

/** `wellFormed` makes V8 copy a joined string into one piece. Run on the whole message, it leaves no second copy to make. */
export function encodeResult(id: RequestId, resultJson: string): string {
  const idJson = typeof id === "number" ? `${id}` : JSON.stringify(id);
  const head = `{"jsonrpc":"2.0","id":${idJson},"result":`;
  // An id goes back as it came, even if it is not well formed.
  return idJson.includes("\\ud") ? `${head}${wellFormed(resultJson)}}` : wellFormed(`${head}${resultJson}}`);
}

export const encodeError = (id: RequestId | null | undefined, error: ErrorBody): string =>
  `{"jsonrpc":"2.0",${id === undefined ? "" : `"id":${JSON.stringify(id)},`}"error":${wellFormed(stringify(error))}}`;
