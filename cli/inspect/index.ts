/** `mcpwright/inspect`: what a server offers, and what it gets wrong, in each revision. It calls no tool. */
import { FACTS } from "../../generated/revisions.js";
import { type Transport, VersionError } from "../../runtime/connect.js";
import { HttpError, ProtocolError } from "../../runtime/protocol/errors.js";
import { ProtocolSupport, type Revision } from "../../runtime/protocol/versions.js";
import { transportFor } from "../../runtime/transport/http-client/index.js";
import { messageOf } from "../../runtime/util/text.js";
import type { Finding, Inspection, InspectOptions, RevisionReport } from "./types.js";
import { noOffer, type Visit, visit } from "./visit.js";
import { warningsOf } from "./warnings.js";

export type { Finding, Inspection, InspectOptions, Offer, RevisionReport } from "./types.js";

/** A server that has answered once and then ignores a handshake is given this long, beyond what the first took. */
const PATIENCE_MS = 5000;

/** An answer counts for the revision that it was given in, which may not be the one that was asked for. */
function fileFindings(visits: [asked: Revision | undefined, Visit][], reports: RevisionReport[]): void {
  const reportOf = (date: unknown) => reports.find((report) => report.revision === date);
  const filed = new Set<string>();
  for (const [asked, { findings }] of visits) {
    for (const { revision, path, message, method, entry } of findings) {
      const report = (method && reportOf(revision)) || reportOf(asked);
      const finding: Finding = { path, message, ...(method && { method }), ...(entry !== undefined && { entry }) };
      const key = JSON.stringify([report?.revision, finding]);
      if (!filed.has(key)) report?.findings.push(finding);
      filed.add(key);
    }
  }
}

/** Connects once for each revision, one after another. Throws as `connect` does if the server cannot be reached. */
export async function inspect(target: string | URL | Transport, options: InspectOptions = {}): Promise<Inspection> {
  const transport = transportFor(target, options);
  const { revisions: dates } = ProtocolSupport.of(options.versions ?? ProtocolSupport.all());
  const newestFirst = dates.toSorted().reverse();

  // Offering every revision finds the era quickly, even if the server ignores the other era's opening.
  const began = Date.now();
  const first = await visit(transport, { ...options, versions: newestFirst }, { isThorough: true });
  const handshakeMs = options.timeoutMs ?? Date.now() - began + PATIENCE_MS;
  const refused = first.error instanceof VersionError || first.error instanceof ProtocolError;
  const garbled = !(first.error instanceof HttpError) && first.findings.some(({ method }) => method);
  const spokeMcp = first.offer || refused || garbled;
  if (!spokeMcp) throw first.error;

  const agreed = first.offer?.revision;
  const visits: [Revision | undefined, Visit][] = [[agreed, first]];
  const revisions: RevisionReport[] = [];
  let { offer } = first;
  for (const revision of newestFirst) {
    let reason: string | undefined;
    if (agreed && FACTS[revision].era === "modern" && FACTS[agreed].era === "legacy") {
      reason = "The server does not offer it in answer to server/discover";
    } else if (revision !== agreed) {
      const own = await visit(transport, { ...options, versions: [revision] }, { handshakeMs, isThorough: !offer });
      visits.push([revision, own]);
      // A server may answer a revision that it does not know with its oldest.
      if (own.offer && revision > (offer?.revision ?? "")) offer = own.offer;
      const { error } = own;
      if (error instanceof VersionError) reason = `The server offers ${error.server.join(", ") || "others"}`;
      else if (!own.offer) reason = messageOf(error);
    }
    revisions.push({ revision, accepted: reason === undefined, ...(reason !== undefined && { reason }), findings: [] });
  }

  fileFindings(visits, revisions);
  const ok = offer !== undefined && revisions.every(({ findings }) => findings.length === 0);
  offer ??= noOffer();
  return { ok, revisions, warnings: warningsOf(offer), ...offer };
}
