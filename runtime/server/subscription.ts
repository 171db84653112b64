import { invalidParams } from "../protocol/errors.js";
import { encodeNotification } from "../protocol/jsonrpc.js";
import { overLimit } from "../protocol/limits.js";
import { LISTS, type List } from "../protocol/names.js";
import type { Claim } from "../store/budget.js";
import type { BusEvent } from "../store/event-bus.js";
import type { Json } from "../util/json.js";
import { canonicalUri } from "../util/uri.js";
import { callerOf } from "./context.js";
import type { Core } from "./core.js";
import { findEntry, hasScopes, resourcesOf } from "./features/entries.js";
import {
  type Exchange,
  ownerOf,
  type Peer,
  type Session,
  type SessionFeed,
  type SessionSignal,
  sessionTopic,
} from "./host.js";

export const resourceTopic = (uri: string): string => `resource:${canonicalUri(uri)}`;

/** The mean length of a URI that a full subscription has room for. */
const MEAN_LENGTH = 256;

/** Refuses a subscription that would hold too much memory. */
export function checkSubscriptions({ limits }: Core, names: readonly string[]): void {
  if (names.length > limits.subscriptions) {
    throw invalidParams(overLimit("Too many subscriptions", "subscriptions", limits.subscriptions));
  }
  if (names.reduce((length, name) => length + name.length, 0) > limits.subscriptions * MEAN_LENGTH) {
    const problem = `The URIs are too long: ${MEAN_LENGTH} characters for each subscription allowed, in all`;
    throw invalidParams(overLimit(problem, "subscriptions", limits.subscriptions));
  }
}

/** What following one list, resource or task holds, beside its name. */
const TOPIC_BYTES = 704;

const weighTopics = (names: readonly string[]) => names.reduce((sum, name) => sum + TOPIC_BYTES + 2 * name.length, 0);

/** Refuses a subscription for which the caller has no room. */
export function requireRoom({ budget }: Core, exchange: Exchange, names: readonly string[]): void {
  if (!budget.fits(ownerOf(exchange), weighTopics(names))) throw budget.refusal("this subscription");
}

type Subject = { list: List } | { uri: string };

/** What one client follows, and the notifications that come of it. */
export class Subscription implements SessionFeed {
  private readonly topics = new Map<string, { subject: Subject; stops: ((() => void) | undefined)[] }>();
  private readonly owned: (() => void)[] = [];
  /** The changes that are yet to be announced. */
  private due: BusEvent[] = [];
  private started = false;
  private announcing = false;
  /** While the reader is behind: the topics that are due, of which a further change needs no announcement of its own. */
  private merged: Set<string> | undefined;
  private readonly claim: Claim;

  constructor(
    private readonly core: Core,
    private readonly peer: Peer,
    private readonly exchange: Exchange,
    private readonly send: (text: string, eventId: string | undefined) => void,
    private readonly encode: (method: string, params?: Json) => string = encodeNotification,
  ) {
    this.claim = core.budget.claim(ownerOf(exchange));
  }

  list(list: List): void {
    this.follow(list, { list });
  }

  resource(uri: string): void {
    this.follow(resourceTopic(uri), { uri });
  }

  private follow(topic: string, subject: Subject): void {
    if (this.topics.has(topic)) return;
    const { bus, providers } = this.core;
    const stops: ((() => void) | undefined)[] = [bus.on(topic, this.hear)];
    this.topics.set(topic, { subject, stops });
    this.claim.add(weighTopics([topic]));
    for (const provider of providers) {
      const watch = () => provider.watch?.(subject, callerOf(this.peer, this.exchange), () => this.hear({ topic }));
      stops.push(this.core.guard(watch));
    }
  }

  unfollow(topic: string): void {
    for (const stop of this.topics.get(topic)?.stops ?? []) if (typeof stop === "function") this.core.guard(stop);
    if (this.topics.delete(topic)) this.claim.add(-weighTopics([topic]));
  }

  private readonly hear = (event: BusEvent): void => {
    if (this.merged?.has(event.topic)) return;
    this.merged?.add(event.topic);
    this.due.push(event);
    if (this.started && !this.announcing) this.announce();
  };

  start(missed: BusEvent[] | undefined): void {
    const replayed = new Set(missed?.map(({ id }) => id));
    const since = this.due.filter(({ id }) => !replayed.has(id));
    this.due = [...(missed ?? Array.from(this.topics.keys(), (topic) => ({ topic }))), ...since];
    this.started = true;
    if (!this.announcing) this.announce();
  }

  /** In order, since a client resumes from the id of the last change that it got. */
  private async announce(): Promise<void> {
    this.announcing = true;
    while (this.due.length > 0) {
      const backlog = this.exchange.backlog?.();
      if (backlog) {
        this.merged = new Set();
        await backlog;
        this.merged = undefined;
      }
      for (const { topic, id } of this.due.splice(0)) {
        const subject = this.topics.get(topic)?.subject;
        try {
          if (subject && "list" in subject) this.send(this.encode(`notifications/${subject.list}/list_changed`), id);
          else if (subject && (await this.mayHearOf(subject.uri)) && this.topics.has(topic)) {
            this.send(this.encode("notifications/resources/updated", subject), id);
          }
        } catch (error) {
          this.core.report(error);
        }
      }
    }
    this.announcing = false;
  }

  /** Access is judged at each update, since it may have been taken away. */
  private async mayHearOf(uri: string): Promise<boolean> {
    const entry = await findEntry(this.core, resourcesOf, uri, callerOf(this.peer, this.exchange));
    return !entry || (!entry.hidden && hasScopes(entry, this.exchange));
  }

  /** Has `stop` called when the subscription is closed. */
  own(stop: () => void): void {
    this.claim.add(2 * TOPIC_BYTES);
    this.owned.push(stop);
  }

  close(): void {
    for (const stop of this.owned.splice(0)) stop();
    for (const topic of this.topics.keys()) this.unfollow(topic);
    this.claim.release();
  }
}

/** What a legacy session follows: every list, and the resources that it subscribes to on any instance. */
export function followSession(
  core: Core,
  session: Session,
  exchange: Exchange,
  send: (text: string, eventId?: string) => void,
): Subscription {
  if (session.subscriptions.length > 0) requireRoom(core, exchange, session.subscriptions);
  const subscription = new Subscription(core, session, exchange, send);
  for (const list of LISTS) if (core.offers.has(list)) subscription.list(list);
  for (const uri of session.subscriptions) subscription.resource(uri);
  const hear = ({ subscribe, unsubscribe, tell }: SessionSignal = {}) => {
    if (subscribe !== undefined) subscription.resource(subscribe);
    if (unsubscribe !== undefined) subscription.unfollow(resourceTopic(unsubscribe));
    if (tell !== undefined) send(tell);
  };
  subscription.own(core.bus.on(sessionTopic(session.id), ({ data }) => hear(data as SessionSignal | undefined)));
  return subscription;
}
