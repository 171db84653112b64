import { UnavailableError } from "../protocol/errors.js";
import { overLimit } from "../protocol/limits.js";
import { ChurnSet, Tally } from "../util/churn.js";

/** An owner may hold this many times what stays free: three quarters if alone, and never so much that none is left. */
const SHARE = 3;
// How far past the limit the total may go. What is not counted, such as sockets and their buffers, must fit below 1.25.
/** For any result, since its work has been done. */
const RESULTS_UP_TO = 1.1;
/** For what stays for long, of an owner who holds next to nothing. */
const LASTING_UP_TO = 1.13;
/** For the requests of such an owner, so that a full server still serves them. */
const REQUESTS_UP_TO = 1.15;
/** Next to nothing is this much at most, and an eighth of the room that is left. */
const LITTLE_BYTES = 256 * 1024;
/** A result of this weight takes no more than its refusal would. */
const REFUSAL_BYTES = 512;

/** Some bytes of the budget. */
export class Claim {
  bytes = 0;
  /** Frees what the claim stands for, if that can be done now, and tells whether it was. */
  reclaim: (() => boolean) | undefined;

  constructor(
    private readonly budget: Budget,
    public owner: unknown,
  ) {}

  /** Changes the size, whether or not there is room. */
  add(bytes: number): this {
    this.bytes += bytes;
    this.budget.count(this.owner, bytes);
    return this;
  }

  passTo(owner: unknown): this {
    const { bytes } = this;
    this.add(-bytes);
    this.owner = owner;
    return this.add(bytes);
  }

  /** Lets the budget take the claim back when it needs room. Claims are asked in the order of this call. */
  offer(reclaim: () => boolean): this {
    this.reclaim = reclaim;
    this.budget.offered.delete(this);
    this.budget.offered.add(this);
    return this;
  }

  /** For what has been delivered: it no longer counts against its owner, and goes first. */
  spare(forget: () => void): this {
    return this.passTo(undefined).offer(() => {
      forget();
      return true;
    });
  }

  /** The claim can be used again afterwards. */
  release(): void {
    if (this.reclaim) this.budget.offered.delete(this);
    this.reclaim = undefined;
    if (this.bytes !== 0) this.add(-this.bytes);
  }
}

/** Counts the memory that peers make a server hold, in all and by owner: a principal, or an anonymous connection. */
export class Budget {
  readonly offered = new ChurnSet<Claim>();
  private used = 0;
  private readonly byOwner = new Tally();

  constructor(private readonly limit: number) {}

  /** Counts the bytes without asking whether they fit. */
  claim(owner: unknown, bytes = 0): Claim {
    return new Claim(this, owner).add(bytes);
  }

  count(owner: unknown, bytes: number): void {
    this.used += bytes;
    if (owner !== undefined && bytes !== 0) this.byOwner.add(owner, bytes);
  }

  /** Whether the owner may hold this much more for long. */
  fits(owner: unknown, bytes: number, upTo = LASTING_UP_TO): boolean {
    const held = this.byOwner.of(owner) + bytes;
    return this.makeRoom(this.limit - bytes - held / SHARE) || this.isLittle(held, upTo);
  }

  /** Whether the owner may start a request of this weight. A small one that is `finishing` earlier work needs no share. */
  fitsRequest(owner: unknown, bytes: number, finishing = false): boolean {
    return this.fits(owner, bytes, REQUESTS_UP_TO) || (finishing && this.isLittle(bytes, RESULTS_UP_TO));
  }

  fitsResult(owner: unknown, bytes: number): boolean {
    if (bytes <= REFUSAL_BYTES || this.makeRoom(this.limit - bytes)) return true;
    return this.used + bytes <= this.limit * RESULTS_UP_TO || this.fitsRequest(owner, bytes);
  }

  private isLittle(bytes: number, upTo: number): boolean {
    return bytes <= LITTLE_BYTES && this.used + 8 * bytes <= this.limit * upTo;
  }

  /** Takes back offered claims until no more than `most` is used, and tells whether that worked. */
  makeRoom(most = this.limit): boolean {
    if (this.used <= most) return true;
    if (most < 0) return false;
    // Somewhat more than is needed, so that the next caller need not search again.
    const target = most - this.limit / 32;
    for (const claim of this.offered) {
      if (this.used <= target) break;
      if (claim.reclaim?.()) claim.release();
    }
    return this.used <= most;
  }

  /** The error for something that does not fit. */
  refusal(what: string): UnavailableError {
    return new UnavailableError(overLimit(`There is no room for ${what}`, "memoryBytes", this.limit));
  }
}
