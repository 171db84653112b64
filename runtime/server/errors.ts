import { ErrorCode, ProtocolError } from "../protocol/errors.js";

/** A failure that the model should read. From a tool it becomes an `isError` result with this text. */
export class ToolError extends Error {
  override name = "ToolError";
}

/** The server cannot take the request now. HTTP status 503. */
export class UnavailableError extends ProtocolError {
  constructor(message: string) {
    super(ErrorCode.InternalError, message);
  }
}

/** The caller's token does not allow the operation. HTTP status 403. */
export class ScopeError extends ProtocolError {
  constructor(readonly scopes: readonly string[]) {
    super(ErrorCode.InvalidRequest, `This needs a token with the scopes: ${scopes.join(" ")}`, { scopes });
  }
}

export const shuttingDown = (): UnavailableError => new UnavailableError("The server is shutting down");
