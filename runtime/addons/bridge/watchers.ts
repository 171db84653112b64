/** Who follows which list or resource. A change on one caller's connection is told to that caller alone. */
import { ErrorCode, ProtocolError } from "../../connect.js";
import type { Caller } from "../../server/index.js";
import { abortable, backoff, noop, sleep, within } from "../../util/async.js";
import { KeyedQueue } from "../../util/keyed-queue.js";
import type { Directory } from "./directory.js";
import type { Link } from "./link.js";
import { WAIT_MS } from "./link-lists.js";
import type { Offer } from "./lists.js";

const identityOf = ({ session, auth }: Caller) => session ?? auth?.principal;

export class Watchers {
  private readonly ofLists = new Set<{ list: Offer; caller: Caller; changed(): void }>();
  /** The subscriptions that upstreams have yet to agree to, by caller. */
  private readonly beginning = new KeyedQueue();

  constructor(private readonly directory: Directory) {}

  add(subject: { list: Offer } | { uri: string }, caller: Caller, changed: () => void): () => void {
    if ("uri" in subject) {
      const stop = new AbortController();
      this.follow(subject.uri, caller, changed, stop.signal).catch(noop);
      return () => stop.abort();
    }
    const watcher = { list: subject.list, caller, changed };
    this.ofLists.add(watcher);
    for (const upstream of this.directory.upstreams.values()) upstream.followed();
    return () => this.ofLists.delete(watcher);
  }

  changed(list: Offer, concerns: (caller: Caller) => boolean): void {
    for (const watcher of this.ofLists) if (watcher.list === list && concerns(watcher.caller)) watcher.changed();
  }

  get hasListeners(): boolean {
    return this.ofLists.size > 0;
  }

  subscribing(caller: Caller): Promise<unknown> | undefined {
    return this.beginning.latest.get(identityOf(caller));
  }

  /** Goes on with the next connection when one ends or is retired. An upstream's refusal is final. */
  private async follow(uri: string, caller: Caller, changed: () => void, until: AbortSignal): Promise<void> {
    const subscribe = async (isFirst: boolean) => {
      const [upstream, inner = uri] = (await this.directory.placeOfUri(uri, caller, isFirst)) ?? [];
      if (!upstream) throw new Error("No upstream has the resource yet");
      until.throwIfAborted();
      return upstream.withLink(caller, (link) => link.follow(inner, changed, until).then(() => link));
    };
    let failures = 0;
    let last: Link | undefined;
    for (let isFirst = true; ; isFirst = false) {
      const subscribing = subscribe(isFirst);
      if (isFirst) {
        const begun = within(WAIT_MS, subscribing).catch(noop);
        this.beginning.run(identityOf(caller), () => begun);
      }
      try {
        const link = await subscribing;
        failures = 0;
        // An update leads to a read. If that is what retired the last link, it would retire this one too, and so on.
        if (!isFirst && last?.takenBy !== "resources/read") changed();
        last = link;
        await abortable(new Promise(noop), link.signal, link.retired, until);
      } catch (error) {
        if (error instanceof ProtocolError && error.code !== ErrorCode.InternalError) return;
      }
      await sleep(backoff(failures++), until);
    }
  }
}
