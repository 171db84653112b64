/** Finding a server's era and a common revision. */
import { abortable, noop, offAbort, onAbort, within } from "../protocol/async.js";
import type { Transport } from "../protocol/channel.js";
import { ConnectionError, HttpError, ProtocolError } from "../protocol/errors.js";
import type { Era } from "../protocol/versions.js";
import { VersionError } from "./errors.js";
import { LegacyWire } from "./legacy.js";
import { ModernWire } from "./modern.js";
import { httpErrorOf, type NotModern, probe, supportedBy } from "./probe.js";
import { Rpc } from "./rpc.js";
import type { Host, Wire } from "./wire.js";

/** How long an unanswered probe has the connection to itself. */
const PROBE_MS = 2500;

type Probing = Promise<ModernWire | NotModern>;

/** The statuses with which an address says that it does not take this kind of request. */
const isWrongKind = (error: unknown) => [400, 404, 405].includes(httpErrorOf(error)?.status as number);

class Negotiation {
  private rpc!: Rpc;

  constructor(
    private readonly host: Host,
    private readonly transport: Transport,
    private readonly signal: AbortSignal,
  ) {}

  private async reopen(transport = this.transport): Promise<void> {
    await this.rpc?.close(new ConnectionError("The connection was replaced"));
    this.signal.throwIfAborted();
    const opening = Rpc.open(transport, this.host.settings);
    this.rpc = await abortable(opening, this.signal).catch((error) => {
      opening.then((late) => late.close(), noop);
      throw error;
    });
  }

  private drop(method: string): void {
    const { rpc } = this;
    for (const pending of rpc.pending.values()) {
      if (pending.method === method) rpc.fail(pending, new ConnectionError("The other era has answered"));
    }
  }

  /** `probing` is a probe that is still unanswered. A server that was only slow to start answers it first. */
  private async handshake(probing?: Probing): Promise<Wire> {
    const { rpc, host } = this;
    const initializing = LegacyWire.initialize(rpc, host);
    const refusal = initializing.then(noop, (error) =>
      error instanceof ProtocolError && probing ? within(PROBE_MS, probing) : undefined,
    );
    const first = await Promise.race([refusal, probing ?? refusal]).catch(noop);
    if (first instanceof ModernWire) {
      this.drop("initialize");
      return first;
    }
    const result = await initializing;
    this.drop("server/discover");
    return LegacyWire.start(rpc, host, result);
  }

  /** Tries the handshake where the probe was, then on a fresh connection or the fallback transport. */
  private async legacy(probed: boolean, probing?: Probing): Promise<Wire> {
    try {
      return await this.handshake(probing);
    } catch (error) {
      const { fallback } = this.transport;
      const supported = supportedBy(error);
      if (supported) throw new VersionError(this.host.settings.versions.revisions, supported, { cause: error });
      if (fallback && isWrongKind(error)) {
        await this.reopen(fallback).catch((second) => {
          // Unless the address is an SSE endpoint after all, the first refusal says more.
          const status = httpErrorOf(second)?.status;
          throw status && status !== 401 && status !== 403 ? httpErrorOf(error) : second;
        });
        return this.handshake();
      }
      // The probe may have killed the server, or left it in a state in which it refuses the handshake.
      const broken =
        error instanceof ProtocolError || (error instanceof ConnectionError && !(error instanceof HttpError));
      if (!probed || !broken || this.rpc.channel.perRequest) throw httpErrorOf(error) ?? error;
      await this.reopen();
      return this.legacy(false);
    }
  }

  /** The probe's outcome, unless the server stays silent. A sign-in that is under way is no silence. */
  private async patiently(probing: Probing): Promise<ModernWire | NotModern | undefined> {
    const { holds } = this.rpc;
    const outcome = await within(PROBE_MS, probing);
    return outcome ?? (holds > 0 || this.rpc.holds > 0 ? this.patiently(probing) : undefined);
  }

  private async modernFirst(): Promise<Wire> {
    const { versions } = this.host.settings;
    const probing = probe(this.rpc, this.host);
    if (versions.inEra("legacy").length > 0) {
      const outcome = await this.patiently(probing);
      return outcome instanceof ModernWire ? outcome : this.legacy(true, outcome ? undefined : probing);
    }
    const outcome = await probing;
    if (outcome instanceof ModernWire) return outcome;
    const { cause } = outcome;
    if (cause && !(cause instanceof ProtocolError) && httpErrorOf(cause)?.status !== 400) throw cause;
    throw new VersionError(versions.revisions, ["only legacy revisions"], { cause });
  }

  private async negotiate(hint: Era | undefined): Promise<Wire> {
    const { versions } = this.host.settings;
    const [modern] = versions.inEra("modern");
    const [legacy] = versions.inEra("legacy");
    await this.reopen();
    if (!modern) return this.legacy(false);
    if (!legacy || (hint ? hint === "modern" : versions.preferred === modern)) return this.modernFirst();
    try {
      return await this.legacy(false);
    } catch (error) {
      if (!(error instanceof VersionError || error instanceof ProtocolError || isWrongKind(error))) throw error;
      return this.negotiate("modern");
    }
  }

  async run(hint: Era | undefined): Promise<Wire> {
    const { signal } = this;
    const abort = () => void this.rpc?.close(signal.reason);
    onAbort(signal, abort);
    try {
      return await this.negotiate(hint);
    } catch (error) {
      await this.rpc?.close(new ConnectionError("Connecting failed"));
      throw signal.aborted ? signal.reason : error;
    } finally {
      offAbort(signal, abort);
    }
  }
}

export const negotiate = (
  host: Host,
  transport: Transport,
  hint: Era | undefined,
  signal: AbortSignal,
): Promise<Wire> => new Negotiation(host, transport, signal).run(hint);
