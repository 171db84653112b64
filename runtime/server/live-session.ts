import type { Root } from "../../generated/newest/types.js";

/** A client that the server knows again from one request to the next. */
export interface ClientSession {
  /** Unique among all sessions, and the same on every instance. It gives no access, so it may be logged. */
  readonly id: string;
  /** Aborted when the session ends, or this instance shuts down. */
  readonly signal: AbortSignal;
}

/** What one instance holds of a legacy session or a two-way connection. */
export class LiveSession {
  readonly handle: ClientSession;
  /** The client's roots, once they are known. It is replaced when they change, so a late answer goes nowhere. */
  roots: { known?: Root[] } = {};
  private readonly ending = new AbortController();

  constructor(id: string) {
    const { ending } = this;
    this.handle = {
      id,
      get signal() {
        return ending.signal;
      },
    };
  }

  end(): void {
    this.ending.abort(new DOMException("The session has ended", "AbortError"));
  }
}
