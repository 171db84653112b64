import { modernRequests } from "../../generated/descriptors/client.js";
import type { Channel } from "../protocol/channel.js";
import { ErrorCode, hasCode } from "../protocol/errors.js";
import { Meta } from "../protocol/names.js";
import { type Json, omit } from "../util/json.js";
import { descriptorOf } from "./translator.js";
import type { CallOptions, ListenEvent } from "./types.js";

interface Cached {
  /** The list, or the resource's URI, whose change drops this. */
  topic: string;
  json: string;
  expiresAt: number;
  /** Absent for a public result. */
  credential: string | undefined;
}

/** What a map entry costs beyond its text. */
const OVERHEAD = 200;

const isTraceKey = (key: string) => key === Meta.traceparent || key === Meta.tracestate;

/** A list or a read changes nothing, unless it goes on from a person's answer. */
export const isRepeatable = (method: string, { inputResponses, requestState }: Json): boolean =>
  descriptorOf(modernRequests, method).cacheable && !inputResponses && requestState === undefined;

/** The caller's own `_meta` may change what the server returns. */
export const isCacheable = (method: string, params: Json): boolean =>
  isRepeatable(method, params) && Object.keys(params._meta ?? {}).every(isTraceKey);

/** Results for as long as their `ttlMs` allows, least recently used first out. They are kept as JSON, so each hit is a copy. */
export class Cache {
  private readonly entries = new Map<string, Cached>();
  private readonly topics = new Map<string, Set<string>>();
  private size = 0;
  /** Rises with each change, so that a result which was under way then is not kept. */
  private generation = 0;

  constructor(private readonly limit: number) {}

  private delete(key: string): void {
    const entry = this.entries.get(key);
    if (!entry) return;
    this.entries.delete(key);
    this.size -= key.length + entry.json.length + OVERHEAD;
    const keys = this.topics.get(entry.topic);
    if (keys?.delete(key) && keys.size === 0) this.topics.delete(entry.topic);
  }

  private add(key: string, entry: Cached): void {
    this.delete(key);
    const size = key.length + entry.json.length + OVERHEAD;
    if (size > this.limit) return;
    for (const oldest of this.entries.keys()) {
      if (this.size + size <= this.limit) break;
      this.delete(oldest);
    }
    this.entries.set(key, entry);
    this.topics.set(entry.topic, (this.topics.get(entry.topic) ?? new Set()).add(key));
    this.size += size;
  }

  /** A fresh result for the channel's credential, or else that of `send`, which is then kept if it may be. */
  async getOrSend(method: string, params: Json, options: CallOptions, channel: Channel, send: () => Promise<Json>) {
    const topic =
      method === "resources/read"
        ? `resource:${params.uri}`
        : (descriptorOf(modernRequests, method).capability ?? method);
    const key = `${method} ${JSON.stringify(omit(params, "_meta"))}`;
    const credential = () => (channel.credential ? channel.credential() : "");
    const caller = await credential();
    options.signal?.throwIfAborted();
    const hit = options.cache === false ? undefined : this.entries.get(key);
    if (hit && performance.now() < hit.expiresAt && (hit.credential ?? caller) === caller) {
      this.add(key, hit);
      return JSON.parse(hit.json) as Json;
    }
    const { generation } = this;
    const result = await send().catch((error) => {
      // The pages that led to a refused cursor are no good either.
      if (params.cursor !== undefined && hasCode(error, ErrorCode.InvalidParams)) this.drop(topic);
      throw error;
    });
    const ttlMs = result.resultType === "complete" ? Number(result.ttlMs) : 0;
    const isPublic = result.cacheScope === "public";
    if (!(ttlMs > 0) || (!isPublic && caller === undefined)) {
      this.delete(key);
    } else if (caller === (await credential()) && generation === this.generation) {
      const owner = isPublic ? undefined : caller;
      this.add(key, { topic, json: JSON.stringify(result), expiresAt: performance.now() + ttlMs, credential: owner });
    }
    return result;
  }

  private drop(topic: string): void {
    this.generation++;
    for (const key of this.topics.get(topic) ?? []) this.delete(key);
  }

  changed({ method, params }: ListenEvent): void {
    if (method === "notifications/resources/updated") {
      this.drop(`resource:${params.uri}`);
    } else if (method === "gap") {
      this.generation++;
      for (const key of this.entries.keys()) this.delete(key);
    } else if (method !== "notifications/tasks") {
      const [, list = ""] = method.split("/");
      // A resource that was removed or replaced shows only as a change of the list.
      const read = list === "resources" ? [...this.topics.keys()].filter((topic) => topic.startsWith("resource:")) : [];
      for (const topic of [list, ...read]) this.drop(topic);
    }
  }
}
