/** Finds the request that a response answers, when nothing says who sent either and both sides use the same ids. */
import type { Revision } from "../../generated/revisions.js";
import type { Side } from "./message.js";

export interface Session {
  revision: Revision | undefined;
}

export interface OpenRequest {
  method: string;
  /** Undefined if either side may have sent it. */
  from: Side | undefined;
  /** A legacy session's revision is settled only by the answer to `initialize`, which requests may overtake. */
  session: Session;
}

const MOST_PER_ID = 4;
const LONGEST_NAME = 1000;

/** The unanswered requests under one id, newest first. An error does not show which it ends, so `owed` may be fewer. */
interface SameId {
  id: unknown;
  requests: OpenRequest[];
  owed: number;
}

/** Remembers at least the last `limit` unanswered ids, and about twice as many at most. */
export class OpenRequests {
  /** Whether any request has been forgotten. */
  lossy = false;
  /** Most requests are answered before the next, and a map that empties each time is slow. */
  #latest: SameId | undefined;
  #recent = new Map<unknown, SameId>();
  #older = new Map<unknown, SameId>();

  constructor(private readonly limit: number) {}

  #open(id: unknown): SameId | undefined {
    if (this.#latest?.id === id) return this.#latest;
    return this.#recent.get(id) ?? this.#older.get(id);
  }

  #drop(id: unknown): void {
    if (this.#latest?.id === id) this.#latest = undefined;
    else if (!this.#recent.delete(id)) this.#older.delete(id);
  }

  add(id: unknown, request: OpenRequest): void {
    if (
      request.method.length > LONGEST_NAME ||
      (typeof id === "string" ? id.length > LONGEST_NAME : typeof id === "object")
    ) {
      this.lossy = true;
      return;
    }
    const open = this.#open(id);
    const added = { id, requests: [request], owed: 1 };
    if (open) {
      // A side that uses an id again has given up on its earlier request.
      const rivals = open.requests.filter(({ from }) => !from || from !== request.from).slice(0, MOST_PER_ID - 1);
      added.requests.push(...rivals);
      added.owed += Math.min(open.owed, rivals.length);
      this.#drop(id);
    }
    if (this.#latest) this.#recent.set(this.#latest.id, this.#latest);
    this.#latest = added;
    if (this.#recent.size >= this.limit) {
      this.lossy ||= this.#older.size > 0;
      [this.#older, this.#recent] = [this.#recent, new Map()];
    }
  }

  requests(id: unknown): OpenRequest[] {
    return this.#open(id)?.requests ?? [];
  }

  /** Notes one response under `id`, and which request it answered if that is known. */
  answer(id: unknown, request: OpenRequest | undefined): void {
    const open = this.#open(id);
    if (!open) return;
    if (--open.owed === 0) this.#drop(id);
    else open.requests = open.requests.filter((each) => each !== request);
  }
}
