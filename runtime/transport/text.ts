import { ErrorCode, ProtocolError } from "../protocol/errors.js";
import type { Ids } from "../protocol/incoming.js";
import { decode } from "../util/bytes.js";

const strict = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true });

/** For servers: a request with broken bytes is refused, since a tool would otherwise act on altered text. */
export function decodeStrictly(bytes: Uint8Array | ArrayBuffer): string {
  try {
    return strict.decode(bytes);
  } catch {
    throw new ProtocolError(ErrorCode.ParseError, "The message is not valid UTF-8");
  }
}

/** JSON as it goes on a wire. Some readers split lines at U+2028 and U+2029, which JSON leaves as they are. */
export const forWire = (json: string): string =>
  json.includes("\u2028") || json.includes("\u2029")
    ? json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")
    : json;

/** How much of each end of an unreadable message `idsAtEdges` needs. */
export const EDGE_BYTES = 256;

const ID = String.raw`"id"\s*:\s*(-?(?:0|[1-9]\d{0,14})|"[ !#-[\]-~]*")\s*`;
const OTHERS = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*`;
const FIRST = /* @__PURE__ */ new RegExp(String.raw`^\s*\{\s*(?:${OTHERS},\s*)*${ID},`);
const LAST = /* @__PURE__ */ new RegExp(String.raw`,\s*${ID}(?:,\s*${OTHERS})*\}\s*$`);
const RESPONSE = /^\s*\{(?:\s*"(?:jsonrpc|id)"\s*:[^,]*,)*\s*"(?:result|error)"/;

/** The id of a message that cannot be parsed, if it stands before or after the payload, where peers put it. */
export function idsAtEdges(bytes: Uint8Array): Ids {
  const head = decode(bytes.subarray(0, EDGE_BYTES));
  const [, text] = FIRST.exec(head) ?? LAST.exec(decode(bytes.subarray(-EDGE_BYTES))) ?? [];
  const id = text && JSON.parse(text);
  return RESPONSE.test(head) ? { answers: id } : { id };
}
