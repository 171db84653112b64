/** Finding a server's era and a common revision. */
import type { InitializeResult } from "../../generated/2025-11-25/types.js";
import { noop, within } from "../protocol/async.js";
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
/** How long a server that has ignored the probe may ignore the handshake too, before a second connection is tried. */
const SILENCE_MS = 1000;

type Probing = Promise<ModernWire | NotModern>;

/** The statuses with which an address says that it does not take this kind of request. */
const isWrongKind = (error: unknown) => [400, 404, 405].includes(httpErrorOf(error)?.status as number);

function drop(rpc: Rpc, method: string): void {
  for (const pending of rpc.pending.values()) {
    if (pending.method === method) rpc.fail(pending, new ConnectionError("The other era has answered"));
  }
}

class Negotiation {
  private readonly opened: Rpc[] = [];
  private over = false;

  constructor(
    private readonly host: Host,
    private readonly transport: Transport,
  ) {}

  private async open(replaced?: Rpc, transport = this.transport): Promise<Rpc> {
    await replaced?.close(new ConnectionError("The connection was replaced"));
    this.host.signal.throwIfAborted();
    if (this.over) throw new ConnectionError("Another connection has answered");
    const rpc = new Rpc(this.host.settings, this.host.connections);
    this.opened.push(rpc);
    await rpc.open(transport);
    return rpc;
  }

  /** The probe has won, but the server has seen `initialize` too, and may keep the connection to the legacy era now. */
  private async stillModern(rpc: Rpc, wire: Wire, initializing: Promise<InitializeResult>): Promise<Wire> {
    const accepted = !rpc.channel.perRequest && (await within(SILENCE_MS, initializing).catch(noop));
    drop(rpc, "initialize");
    if (!accepted) return wire;
    const again = await within(PROBE_MS, probe(rpc, this.host)).catch(noop);
    return again instanceof ModernWire ? again : this.modernOnly(await this.open(rpc));
  }

  /** `probing` is a probe that is still unanswered. A server that was only slow to start answers it first. */
  private async handshake(rpc: Rpc, probing?: Probing, onAnswer = noop): Promise<Wire> {
    const initializing = LegacyWire.initialize(rpc, this.host);
    const refusal = initializing.then(noop, (error) =>
      error instanceof ProtocolError && probing ? within(PROBE_MS, probing) : undefined,
    );
    const first = await Promise.race([refusal, probing ?? refusal]).catch(noop);
    if (!(first instanceof ModernWire)) await initializing;
    onAnswer();
    if (first instanceof ModernWire) return this.stillModern(rpc, first, initializing);
    drop(rpc, "server/discover");
    return LegacyWire.start(rpc, this.host, await initializing);
  }

  /**
   * A silent server may be starting, or the probe may have wedged it. Nothing tells the two apart, so the first
   * connection is kept while a second one, without the probe, races it.
   */
  private async hedged(rpc: Rpc, probing?: Probing): Promise<Wire> {
    let answered = false;
    let spare: Rpc | undefined;
    const first = this.handshake(rpc, probing, () => {
      answered = true;
      spare?.close();
    });
    await within(probing ? SILENCE_MS : PROBE_MS, first);
    if (answered) return first;
    const second = this.open().then((fresh) => {
      spare = fresh;
      return answered ? first : this.handshake(fresh, undefined, () => void rpc.close());
    });
    return Promise.any([first, second]).catch(() => first);
  }

  /** Tries the handshake where the probe was, then on a fresh connection or the fallback transport. */
  private async legacy(rpc: Rpc, probed: boolean, probing?: Probing): Promise<Wire> {
    const tainted = probed && !rpc.channel.perRequest;
    try {
      return await (tainted ? this.hedged(rpc, probing) : this.handshake(rpc, probing));
    } catch (error) {
      const { fallback } = this.transport;
      const supported = supportedBy(error);
      if (supported) throw new VersionError(this.host.settings.versions.revisions, supported, { cause: error });
      if (fallback && isWrongKind(error)) {
        const other = await this.open(rpc, fallback).catch((second) => {
          // Unless the address is an SSE endpoint after all, the first refusal says more.
          const status = httpErrorOf(second)?.status;
          throw status && status !== 401 && status !== 403 ? httpErrorOf(error) : second;
        });
        return this.handshake(other);
      }
      // The probe may have killed the server, or left it in a state in which it refuses the handshake.
      const broken =
        error instanceof ProtocolError || (error instanceof ConnectionError && !(error instanceof HttpError));
      if (!tainted || !broken) throw httpErrorOf(error) ?? error;
      return this.legacy(await this.open(rpc), false);
    }
  }

  private async modernOnly(rpc: Rpc): Promise<Wire> {
    const outcome = await probe(rpc, this.host);
    if (outcome instanceof ModernWire) return outcome;
    const { cause } = outcome;
    if (cause && !(cause instanceof ProtocolError) && httpErrorOf(cause)?.status !== 400) throw cause;
    throw new VersionError(this.host.settings.versions.revisions, ["only legacy revisions"], { cause });
  }

  private async modernFirst(rpc: Rpc): Promise<Wire> {
    const probing = probe(rpc, this.host);
    const outcome = await rpc.patiently(PROBE_MS, probing);
    if (outcome instanceof ModernWire) return outcome;
    return this.legacy(rpc, true, outcome ? undefined : probing).catch((error) => {
      // A server that names a modern revision of ours has no quarrel over versions: the probe's failure is the cause.
      const modern = this.host.settings.versions.inEra("modern");
      const shared = error instanceof VersionError && modern.some((each) => error.server.includes(each));
      throw (shared && outcome?.cause) || error;
    });
  }

  private async negotiate(hint: Era | undefined): Promise<Wire> {
    const { versions } = this.host.settings;
    const [modern] = versions.inEra("modern");
    const rpc = await this.open(this.opened.at(-1));
    if (!modern) return this.legacy(rpc, false);
    if (versions.inEra("legacy").length === 0) return this.modernOnly(rpc);
    if (hint ? hint === "modern" : versions.preferred === modern) return this.modernFirst(rpc);
    return this.legacy(rpc, false).catch((error) => {
      if (!(error instanceof VersionError || error instanceof ProtocolError || isWrongKind(error))) throw error;
      return this.negotiate("modern");
    });
  }

  async run(hint: Era | undefined): Promise<Wire> {
    let wire: Wire | undefined;
    try {
      wire = await this.negotiate(hint);
      return wire;
    } finally {
      this.over = true;
      // The caller need not wait for these to end: closing the client does.
      for (const rpc of this.opened) if (rpc !== wire?.rpc) rpc.close(new ConnectionError("Connecting has ended"));
    }
  }
}

export const negotiate = (host: Host, transport: Transport, hint: Era | undefined): Promise<Wire> =>
  new Negotiation(host, transport).run(hint);
