/** Resuming the stream of a legacy POST, on any instance. */
import { FACTS } from "../../../generated/revisions.js";
import { internalError, invalidRequest } from "../../protocol/errors.js";
import { encodeError, type RequestId } from "../../protocol/jsonrpc.js";
import { overLimit } from "../../protocol/limits.js";
import type { Host, Session } from "../../server/host.js";
import { doesNotFit, retryWrite, writeIfFits } from "../../store/shared-state.js";
import { noop } from "../../util/async.js";
import { shortId } from "../../util/id.js";
import type { EventLog, Reply, Site } from "./reply.js";

const KEEP_MS = 10 * 60_000;

interface Entry {
  stream: string;
  place: number;
  /** Empty for the priming event, and for the end of a cancelled request. */
  text: string;
  last: boolean;
  /** The instance that serves the stream, and the requests that it owes an answer. */
  owner: string;
  requests: RequestId[];
}

export const eventsKey = (session: string): string => `events:${session}`;

/** The set of a session's streams that were closed before their response, and the record that holds each one's. */
const owedKey = (session: string, stream?: string) => `owed:${session}${stream === undefined ? "" : `:${stream}`}`;

/** Forgets the responses that a session's client has not come back for. */
export async function forgetOwed({ state }: Host, session: string): Promise<void> {
  const streams = await state.members(owedKey(session));
  await Promise.all([undefined, ...streams].map((stream) => state.delete(owedKey(session, stream))));
}

/**
 * Numbers the events of one stream, and keeps them in the session's history, which drops its oldest. The response of a
 * stream that was closed early is not dropped: it has a record of its own until it has been delivered.
 */
export class StoredEvents implements EventLog {
  private stream: string | undefined;
  private places = 0;
  private release: (() => void) | undefined;
  /** Set once the stream has been closed early. Tells whether it has a record. */
  private owed: Promise<boolean> | undefined;

  /** `holder` is whose share of the memory budget such a response uses. */
  constructor(
    private readonly site: Site,
    private readonly session: Session,
    private readonly requests: RequestId[],
    private readonly holder: unknown,
  ) {}

  get primes(): boolean {
    return FACTS[this.session.revision].ssePolling;
  }

  get started(): boolean {
    return this.places > 0;
  }

  private entry(place: number, text: string, last: boolean): Entry {
    this.stream ??= shortId();
    return { stream: this.stream, place, text, last, owner: this.site.host.lease.instance, requests: this.requests };
  }

  detach(): void {
    if (this.started) this.owed ??= this.startOwing(this.entry(0, "", false)).catch(() => false);
  }

  private async startOwing(placeholder: Entry): Promise<boolean> {
    const { state, limits } = this.site.host;
    const { id } = this.session;
    if ((await state.add(owedKey(id), placeholder.stream, KEEP_MS)) > limits.inFlight) {
      await state.remove(owedKey(id), placeholder.stream);
      return false;
    }
    await state.set(owedKey(id, placeholder.stream), placeholder, KEEP_MS, this.holder);
    return true;
  }

  record(text: string, last = false): string {
    const { lease } = this.site.host;
    if (!last) this.release ??= lease.hold();
    const entry = this.entry(this.places++, text, last);
    if (last) this.keepLast(entry).then(this.release);
    else addToHistory(this.site.host, this.session.id, entry).catch(noop);
    return `${entry.stream}-${entry.place}`;
  }

  /** Without a last entry, a client that resumes would wait for as long as this instance is busy. */
  private async keepLast(entry: Entry): Promise<void> {
    const deadline = Date.now() + KEEP_MS;
    const wanted = () => !this.site.closing && Date.now() < deadline;
    const removeNothing = () => this.site.host.state.remove(owedKey(this.session.id), "");
    const tooLong = await writeIfFits(entry.text, () => this.writeLast(entry), removeNothing, wanted);
    if (tooLong === undefined) return;
    const errors = this.requests.map((id) =>
      encodeError(id, doesNotFit("The response of this call, which has run,", tooLong)),
    );
    entry.text = entry.text.startsWith("[") ? `[${errors}]` : errors.join();
    await retryWrite(() => this.writeLast(entry), wanted);
  }

  private async writeLast(entry: Entry): Promise<void> {
    const { host } = this.site;
    const { id } = this.session;
    const isKept =
      this.owed && (await this.owed) && (await host.state.update(owedKey(id, entry.stream), () => entry, KEEP_MS));
    if (!isKept) return addToHistory(host, id, entry);
    await Promise.all([host.state.add(owedKey(id), entry.stream, KEEP_MS), host.state.publish(eventsKey(id), entry)]);
  }
}

const addToHistory = ({ state, limits }: Host, session: string, entry: Entry) =>
  state.publish(eventsKey(session), entry, { ms: KEEP_MS, length: limits.queuedBytes });

/** Moves a response that has been delivered from its record to the history. */
async function settleOwed(host: Host, session: string, entry: Entry): Promise<void> {
  if (!(await host.state.remove(owedKey(session), entry.stream))) return;
  await addToHistory(host, session, entry);
  await host.state.delete(owedKey(session, entry.stream));
}

/** Sends what followed `lastEventId` on its stream, and then the rest as it comes. */
export async function resume(host: Host, session: Session, lastEventId: string, reply: Reply): Promise<void> {
  const { state, lease, limits } = host;
  const [stream = "", seen] = lastEventId.split("-");
  let place = Number(seen);
  let early: Entry[] | undefined = [];

  function pass(entry: Entry): void {
    if (entry.stream !== stream) return;
    if (entry.text && entry.place > place) reply.event(entry.text, `${stream}-${entry.place}`);
    place = Math.max(place, entry.place);
    if (entry.last && !reply.gone) settleOwed(host, session.id, entry).catch(noop);
    if (entry.last) reply.finish();
  }

  const unsubscribe = await state.subscribe<Entry>(eventsKey(session.id), {
    message: (entry) => (early ? early.push(entry) : pass(entry)),
    // The client resumes again, from the history.
    gap: () => early || reply.finish(),
  });
  try {
    const owed = stream.length <= 64 ? await state.get<Entry>(owedKey(session.id, stream)) : undefined;
    const history = await state.history<Entry>(eventsKey(session.id));
    const entries = [...history, ...early, ...(owed?.last ? [owed] : [])].filter((entry) => entry.stream === stream);
    early = undefined;
    // An event reaches the client before the store, so the history may be behind, or stay so if its instance dies.
    const latest = entries.at(-1);
    const behind = latest && !latest.last && latest.place < place ? latest : undefined;
    const link = entries.find((entry) => entry.place === place || entry.place === place + 1) ?? behind ?? owed;
    if (!link) {
      const cause = overLimit("The events after this Last-Event-ID are not kept", "queuedBytes", limits.queuedBytes);
      return reply.fail(400, invalidRequest(cause));
    }
    // 204 tells an SSE client to stop reconnecting.
    if (link.last && (link.place === place || !link.text)) return reply.answer({ status: 204, headers: {} });
    reply.openStream();
    for (const entry of entries) pass(entry);

    const stopWatching = lease.watch(link.owner, () => {
      const error = internalError("The server instance that ran this request has stopped");
      for (const id of link.requests) reply.event(encodeError(id, error));
      reply.finish();
    });
    await reply.whenGone();
    stopWatching();
    reply.finish();
  } finally {
    unsubscribe();
  }
}
