import { legacyRequests } from "../../../generated/descriptors/client.js";
import { LISTS } from "../../protocol/names.js";
import { within } from "../../util/async.js";
import type { Connection, Stream } from "../connection.js";
import type { CallOptions, ListenEvent, ListenFilter } from "../types.js";

/** An update may name a part of the resource that was subscribed to. */
const covers = (subscribed: string, uri: string) =>
  uri.startsWith(subscribed) && (subscribed.endsWith("/") || /^([/?#]|$)/.test(uri.slice(subscribed.length)));

function wants(filter: ListenFilter, event: ListenEvent): boolean {
  if (event.method === "gap") return true;
  if (event.method === "notifications/tasks") return filter.taskIds?.includes(event.params.taskId) ?? false;
  if (event.params) return filter.resourceSubscriptions?.some((uri) => covers(uri, event.params.uri)) ?? false;
  return LISTS.some((list) => filter[`${list}ListChanged`] && event.method === `notifications/${list}/list_changed`);
}

/** Makes separate subscriptions out of a legacy session's one flow of notifications. */
export class Subscriptions {
  private readonly listeners = new Set<{ granted: ListenFilter; deliver: (event: ListenEvent) => void }>();
  /** How many listeners want each URI. */
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly connection: Connection,
    /** Whether the server offers a stream for notifications, on a channel that needs one. */
    private readonly streamOffered: Promise<boolean> | undefined,
    private readonly hasTasks: boolean,
    private readonly maySubscribe: boolean,
  ) {}

  deliver(event: ListenEvent): void {
    for (const { granted, deliver } of this.listeners) if (wants(granted, event)) deliver(event);
  }

  private count(uri: string, change: number): number {
    const count = (this.counts.get(uri) ?? 0) + change;
    if (count > 0) this.counts.set(uri, count);
    else this.counts.delete(uri);
    return count;
  }

  async add(filter: ListenFilter, deliver: (event: ListenEvent) => void, options: CallOptions): Promise<Stream> {
    const { connection } = this;
    const { capabilities } = connection.server;
    const granted: ListenFilter = {};
    // Some servers send the stream's headers only with its first event.
    if (!this.streamOffered || (await within(1000, this.streamOffered)) !== false) {
      for (const list of LISTS) {
        if (filter[`${list}ListChanged`] && capabilities[list]?.listChanged) granted[`${list}ListChanged`] = true;
      }
      const { resourceSubscriptions, taskIds } = filter;
      if (resourceSubscriptions && this.maySubscribe) granted.resourceSubscriptions = [...resourceSubscriptions];
      if (taskIds && this.hasTasks) granted.taskIds = [...taskIds];
    }
    const uris = granted.resourceSubscriptions ?? [];
    const listener = { granted, deliver };
    const close = async () => {
      if (!this.listeners.delete(listener)) return;
      const unwanted = uris.filter((uri) => this.count(uri, -1) === 0);
      await Promise.allSettled(
        unwanted.map((uri) => connection.send(legacyRequests["resources/unsubscribe"], { uri }, {})),
      );
    };
    this.listeners.add(listener);
    for (const uri of uris) this.count(uri, 1);
    try {
      await Promise.all(uris.map((uri) => connection.send(legacyRequests["resources/subscribe"], { uri }, options)));
    } catch (error) {
      close();
      throw error;
    }
    return { granted, ended: connection.rpc.ended, close };
  }
}
