import { branded } from "../util/brand.js";
import { quote } from "../util/text.js";

/** The codes of JSON-RPC and MCP errors. */
export const ErrorCode = {
  /** The message is not JSON. */
  ParseError: -32700,
  /** The message is no valid request. */
  InvalidRequest: -32600,
  /** The peer does not serve the method. */
  MethodNotFound: -32601,
  /** The params are wrong, or name something that does not exist. */
  InvalidParams: -32602,
  /** The peer failed. */
  InternalError: -32603,
  /** Legacy only. Modern peers see `InvalidParams`. */
  ResourceNotFound: -32002,
  /** An HTTP header is missing, or differs from the part of the body that it mirrors. */
  HeaderMismatch: -32020,
  /** The request needs a capability that the client has not declared. */
  MissingClientCapability: -32021,
  /** The server does not speak the request's revision. */
  UnsupportedVersion: -32022,
  /** 2025-11-25 only. */
  UrlElicitationRequired: -32042,
} as const;

export interface ErrorBody {
  code: number;
  message: string;
  data?: unknown;
}

/** A JSON-RPC error. Thrown by a handler, it reaches the peer as written; thrown by a call, it is the peer's answer. */
export class ProtocolError extends Error {
  static override [Symbol.hasInstance] = /* @__PURE__ */ branded("ProtocolError");
  override name = "ProtocolError";

  constructor(
    /** One of `ErrorCode`, or a code of the application's. */
    readonly code: number,
    message: string,
    /** More about the error, as JSON. */
    readonly data?: unknown,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** Makes the error from a response's `error` member. */
  static from({ code, message, data }: ErrorBody, options?: ErrorOptions): ProtocolError {
    return new ProtocolError(code, message, data, options);
  }

  /** The error as a response's `error` member. */
  toJSON(): ErrorBody {
    const { code, message, data } = this;
    return data === undefined ? { code, message } : { code, message, data };
  }
}

/** The connection could not be made, or was lost. A request that was under way may or may not have run. */
export class ConnectionError extends Error {
  static override [Symbol.hasInstance] = /* @__PURE__ */ branded("ConnectionError");
  override name = "ConnectionError";
}

/** An HTTP response that is no MCP answer. */
export class HttpError extends ConnectionError {
  static override [Symbol.hasInstance] = /* @__PURE__ */ branded("HttpError");
  override name = "HttpError";

  constructor(
    /** The address that was requested. */
    readonly url: string,
    /** The HTTP status. */
    readonly status: number,
    detail: string,
  ) {
    super(`${url} answered HTTP ${status}${detail && `: ${detail}`}`);
  }
}

/** The network failed an HTTP request. */
export class UnreachableError extends ConnectionError {
  static override [Symbol.hasInstance] = /* @__PURE__ */ branded("UnreachableError");
}

/** The server no longer knows the session, so the request did not run. */
export class SessionEndedError extends HttpError {
  static override [Symbol.hasInstance] = /* @__PURE__ */ branded("SessionEndedError");
}

export const invalidParams = (message: string, data?: unknown): ProtocolError =>
  new ProtocolError(ErrorCode.InvalidParams, message, data);

export const invalidRequest = (message: string): ProtocolError => new ProtocolError(ErrorCode.InvalidRequest, message);

export const internalError = (message: string, options?: ErrorOptions): ProtocolError =>
  new ProtocolError(ErrorCode.InternalError, message, undefined, options);

/** The error for a method that is not served, as a handler of `server.method("*")` may throw it. */
export const methodNotFound = (method: string): ProtocolError =>
  new ProtocolError(ErrorCode.MethodNotFound, `Method not found: ${quote(method)}`);

export const hasCode = (error: unknown, code: number): error is ProtocolError =>
  error instanceof ProtocolError && error.code === code;

/** The server cannot take the request now. HTTP status 503. */
export class UnavailableError extends ProtocolError {
  static override [Symbol.hasInstance] = /* @__PURE__ */ branded("UnavailableError");

  constructor(message: string) {
    super(ErrorCode.InternalError, message);
  }
}

/** The caller's token does not allow the operation. HTTP status 403. */
export class ScopeError extends ProtocolError {
  static override [Symbol.hasInstance] = /* @__PURE__ */ branded("ScopeError");

  constructor(readonly scopes: readonly string[]) {
    super(ErrorCode.InvalidRequest, `This needs a token with the scopes: ${scopes.join(" ")}`, { scopes });
  }
}

export const shuttingDown = (): UnavailableError => new UnavailableError("The server is shutting down");
