/** What every reader of a capture gives. */
import { isObject } from "../../runtime/util/json.js";
import type { Side } from "../../runtime/validate/message.js";
import type { Line } from "./scanner.js";

/** What the capture says about a message, apart from the message. */
export interface Context {
  from?: Side | undefined;
  /** Tells apart the conversations in one file. */
  connection?: string | undefined;
  /** From an `MCP-Protocol-Version` header. */
  revision?: string | undefined;
  /** From an `Mcp-Method` header. */
  method?: string | undefined;
  /** A JSON Pointer to the place in a HAR file or an array, where a line may hold many messages. */
  at?: string;
}

export interface Value extends Context {
  kind: "value";
  value: unknown;
  lines: Line[];
}

/** A "fault" is the peer's. A "gap" is the capture's: it has lost a message, which may have been right. */
export interface Flaw extends Context {
  kind: "fault" | "gap";
  line: number;
  message: string;
}

export type Entry = Value | Flaw;
export type Emit = (entry: Entry) => void;

export interface LineSink {
  push(line: Line): void;
  end(): void;
}

/** Whether a value is meant as a message or a batch, right or wrong. A `method` alone is too common in other JSON. */
export function isMessage(value: unknown): boolean {
  const first: unknown = Array.isArray(value) ? value.flat()[0] : value;
  if (!isObject(first)) return false;
  return (
    first.jsonrpc !== undefined || (first.id !== undefined && (first.result !== undefined || isObject(first.error)))
  );
}

/** The objects in a message or a batch. */
export const messagesIn = (value: unknown) => (Array.isArray(value) ? value : [value]).filter(isObject);

/** Whether a message starts a conversation. */
export const isOpening = (value: unknown): boolean =>
  isObject(value) && (value.method === "initialize" || value.method === "server/discover");

export const answersOpening = (value: unknown): boolean =>
  isObject(value) &&
  isObject(value.result) &&
  (value.result.protocolVersion !== undefined || value.result.supportedVersions !== undefined);
