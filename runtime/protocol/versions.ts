import { FACTS, METHODS, REVISIONS, type Revision } from "../../generated/revisions.js";
import { branded } from "../util/brand.js";

export type { Revision };
/** `legacy` revisions start with an `initialize` handshake; `modern` ones are stateless. */
export type Era = "legacy" | "modern";

// Written out, so that generating another revision does not change what an application speaks.
const DEFAULT_VERSIONS: readonly Revision[] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

export const isRevision = (date: unknown): date is Revision => REVISIONS.some((revision) => revision === date);

export const hasMethod = (revision: Revision, from: "client" | "server", method: string): boolean =>
  METHODS[revision][from].includes(method);

/** Whether any revision has the method. */
export const isOfProtocol = (from: "client" | "server", method: string): boolean =>
  REVISIONS.some((revision) => hasMethod(revision, from, method));

/** An exact allowlist of revisions, most preferred first. */
export class ProtocolSupport {
  static [Symbol.hasInstance] = /* @__PURE__ */ branded("ProtocolSupport");

  /** Most preferred first. */
  readonly revisions: readonly Revision[];
  /** The first of `revisions`. */
  readonly preferred: Revision;

  private constructor(dates: readonly string[]) {
    this.revisions = Object.freeze(
      (Array.isArray(dates) ? dates : []).map((date, index) => {
        if (!isRevision(date)) throw new RangeError(`Unknown revision "${date}". Known: ${REVISIONS.join(", ")}`);
        if (dates.indexOf(date) !== index) throw new RangeError(`Revision ${date} is listed twice`);
        return date;
      }),
    );
    const [preferred] = this.revisions;
    if (!preferred) throw new RangeError("versions must list at least one revision");
    this.preferred = preferred;
  }

  /** Throws a `RangeError` for an empty list, a duplicate or an unknown date. */
  static of(revisions: ProtocolSupport | readonly Revision[]): ProtocolSupport {
    return revisions instanceof ProtocolSupport ? revisions : new ProtocolSupport(revisions);
  }

  /** The default of servers and clients, newest first. */
  static all(): ProtocolSupport {
    return new ProtocolSupport(DEFAULT_VERSIONS);
  }

  /** The default revisions that start with `initialize`. */
  static legacy(): ProtocolSupport {
    return new ProtocolSupport(ProtocolSupport.all().inEra("legacy"));
  }

  /** The default revisions that are stateless. */
  static modern(): ProtocolSupport {
    return new ProtocolSupport(ProtocolSupport.all().inEra("modern"));
  }

  /** Whether the list has this date. */
  has(date: unknown): date is Revision {
    return this.revisions.includes(date as Revision);
  }

  /** The listed revisions of one era, in order of preference. */
  inEra(era: Era): Revision[] {
    return this.revisions.filter((revision) => FACTS[revision].era === era);
  }

  /** The revisions, for a message. */
  toString(): string {
    return this.revisions.join(", ");
  }
}
