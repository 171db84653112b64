import { after, background, type Timer } from "../protocol/async.js";
import { ErrorCode, ProtocolError } from "../protocol/errors.js";
import type { RequestId } from "../protocol/jsonrpc.js";
import type { Spliced } from "../protocol/spliced.js";

const strict = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true });

/** For servers: a request with broken bytes is refused, since a tool would otherwise act on altered text. */
export function decodeStrictly(bytes: Uint8Array | ArrayBuffer): string {
  try {
    return strict.decode(bytes);
  } catch {
    throw new ProtocolError(ErrorCode.ParseError, "The message is not valid UTF-8");
  }
}

const lenient = /* @__PURE__ */ new TextDecoder();

export const decode = (bytes: Uint8Array): string => lenient.decode(bytes);

/** JSON as it goes on a wire. Some readers split lines at U+2028 and U+2029, which JSON leaves as they are. */
export const forWire = (json: string): string =>
  json.includes("\u2028") || json.includes("\u2029")
    ? json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")
    : json;

export const encoder = /* @__PURE__ */ new TextEncoder();

/** The same for a message around a shared text, as the pieces to write. */
export function piecesForWire({ before, shared, after }: Spliced): [string, Uint8Array, string] {
  shared.bytes ??= encoder.encode(forWire(shared.text));
  return [forWire(before), shared.bytes, forWire(after)];
}

const LARGE_BYTES = 256 * 1024;
/** The room for one large message. Fresh memory for each would cost page faults, and bring on full collections. */
let scratch: Uint8Array | undefined;
let release: Timer | undefined;
const SCRATCH_MS = 500;

function room(length: number): Uint8Array {
  if (length < LARGE_BYTES) return globalThis.Buffer?.allocUnsafe(length) ?? new Uint8Array(length);
  if (!scratch || scratch.length < length) {
    scratch = globalThis.Buffer?.allocUnsafeSlow(length + (length >> 3)) ?? new Uint8Array(length);
  }
  // Smaller messages do not keep the room of a far larger one.
  if (length > scratch.length / 4) {
    clearTimeout(release);
    release = background(
      after(SCRATCH_MS, () => {
        scratch = undefined;
      }),
    );
  }
  return scratch.subarray(0, length);
}

/**
 * Takes the chunks out of the array, as one. Decode it at once: a large result is overwritten by the next. Chunks that
 * were still reachable while their message is parsed would outlive young collections, and bring on full ones.
 */
export function concat<Bytes extends Uint8Array>(chunks: Bytes[]): Bytes {
  if (chunks.length === 1) return chunks.pop() as Bytes;
  const bytes = room(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks.splice(0)) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes as Bytes;
}

const CRUMB_BYTES = 4096;

/** Adds a chunk to a message, and joins crumbs: each holds some hundred bytes of memory, however little it carries. */
export function gather(chunks: Uint8Array[], chunk: Uint8Array): void {
  let joined = chunk;
  while (joined.length < CRUMB_BYTES && (chunks.at(-1)?.length ?? CRUMB_BYTES) <= joined.length) {
    joined = concat([chunks.pop() as Uint8Array, joined]);
  }
  chunks.push(joined);
}

/** How much of each end of an unreadable message `idAtEdges` needs. */
export const EDGE_BYTES = 256;

const ID = String.raw`"id"\s*:\s*(-?(?:0|[1-9]\d{0,14})|"[ !#-[\]-~]*")\s*`;
const OTHERS = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*`;
const FIRST = /* @__PURE__ */ new RegExp(String.raw`^\s*\{\s*(?:${OTHERS},\s*)*${ID},`);
const LAST = /* @__PURE__ */ new RegExp(String.raw`,\s*${ID}(?:,\s*${OTHERS})*\}\s*$`);

/** The id of a message that cannot be parsed, if it stands before or after the payload, where peers put it. */
export function idAtEdges(head: Uint8Array, tail = head): RequestId | undefined {
  const match = FIRST.exec(decode(head.subarray(0, EDGE_BYTES))) ?? LAST.exec(decode(tail.subarray(-EDGE_BYTES)));
  return match ? JSON.parse(match[1] as string) : undefined;
}
