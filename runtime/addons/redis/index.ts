/** `mcpwright/redis`: a store that several instances of a server share. */
import type { Store, Subscriber } from "../../server/index.js";
import { noop } from "../../util/async.js";
import { MiB } from "../../util/bytes.js";
import { parseExactly, stringify } from "../../util/exact-integers.js";
import { KeyedQueue } from "../../util/keyed-queue.js";
import { Connection } from "./connection.js";
import type { RedisClient, RedisSentinel } from "./node-redis.js";
import { ADD, DELETE, KEEP_AND_PUBLISH, MEMBERS, REMOVE, SET, SWAP } from "./scripts.js";

export type { RedisClient, RedisSentinel };

/** The options of `redisStore`. */
export interface RedisStoreOptions {
  /** Goes before every key and channel. "mcpwright:" by default. */
  prefix?: string;
  /** How long Redis has to answer. 2 s by default. */
  timeoutMs?: number;
  /** The most that sessions, tasks and undelivered responses take, in all. 1 GiB by default. Past it, they are refused. */
  recordBytes?: number;
  /** The most that histories for replay take, in all. 256 MiB by default. Past it, the quietest are forgotten. */
  historyBytes?: number;
}

const finite = (bound: number) => `${Math.min(bound, Number.MAX_SAFE_INTEGER)}`;

type ChannelName = (node: RedisClient, channel: string) => string;

/** Subscriptions, on a second connection that exists while there are any. */
function subscriptions(commands: Connection, open: () => Connection, nameOf: ChannelName): Store["subscribe"] {
  const members = new Set<{ subscriber: Subscriber; join(node: RedisClient): Promise<void> }>();
  let current: Connection | undefined;
  let interrupted = false;

  // Subscribers read the store when they hear of a gap, so both connections must be back.
  function recovered(): void {
    if (!interrupted || !commands.isReady || !current?.isReady) return;
    interrupted = false;
    for (const { subscriber } of members) subscriber.gap();
  }
  commands.onRecovered = recovered;

  function listen(): Connection {
    const connection = open();
    connection.restore = (node) => Promise.all([...members].map(({ join }) => join(node)));
    connection.onRecovered = () => {
      interrupted = true;
      recovered();
    };
    return connection;
  }

  return async (channel, subscriber) => {
    current ??= listen();
    const connection = current;
    const hear = (message: string) => members.has(member) && subscriber.message(message);
    const member = { subscriber, join: (node: RedisClient) => node.subscribe(nameOf(node, channel), hear) };
    const unsubscribe = () => {
      if (!members.delete(member)) return;
      if (members.size > 0)
        return void connection.run((node) => node.unsubscribe(nameOf(node, channel), hear)).catch(noop);
      connection.close();
      current = undefined;
      interrupted = false;
    };
    members.add(member);
    await connection.run(member.join).catch((error) => {
      unsubscribe();
      throw error;
    });
    return unsubscribe;
  };
}

/**
 * A store on a connected node-redis 5 or 6 client, from `createClient` or `createSentinel`, for Redis 6 or later.
 * Closing the client is left to the caller, and closes the store's own connections too.
 */
export function redisStore(client: RedisClient | RedisSentinel, options: RedisStoreOptions = {}): Store {
  const { prefix = "mcpwright:", timeoutMs = 2000, recordBytes = 1024 * MiB, historyBytes = 256 * MiB } = options;
  if (!(recordBytes > 0 && historyBytes > 0)) throw new RangeError("recordBytes and historyBytes must be above 0");
  if (!client?.isOpen) throw new TypeError("redisStore needs a connected node-redis client: await client.connect()");
  const commands = new Connection(client, "commands", timeoutMs);
  const send = <T>(...args: string[]) => commands.send<T>(() => args);
  const script = <T>(lua: string, key: string, ...args: string[]) => send<T>("EVAL", lua, "1", prefix + key, ...args);
  const lengthKey = (key: string) => `${prefix}#length:${key}`;
  const ledger = (name: string) => [`${prefix}#${name}:sizes`, `${prefix}#${name}:expiries`];
  const [records, histories] = [ledger("records"), ledger("histories")];
  const writeRecord = (lua: string, key: string, ...args: string[]) =>
    send("EVAL", lua, "3", prefix + key, ...records, finite(recordBytes), ...args);
  // Channels, unlike keys, are shared by all of a Redis's databases.
  const channelName: ChannelName = (node, channel) => `${prefix}${node.options?.database ?? 0}:${channel}`;
  // One update of a key waits for the other, since racing here would only cause retries.
  const updates = new KeyedQueue();

  async function swap(key: string, change: (value: unknown) => unknown, ttlMs?: number): Promise<unknown> {
    for (;;) {
      const json = await send<string | null>("GET", prefix + key);
      if (json === null) return undefined;
      const value = parseExactly(json);
      const changed = change(value);
      if (changed === undefined) return value;
      const expiry = ttlMs === undefined ? ["KEEPTTL"] : ["PX", `${ttlMs}`];
      if (await writeRecord(SWAP, key, json, stringify(changed), ...expiry)) return changed;
    }
  }

  return {
    get: (key) =>
      send<string | null>("GET", prefix + key).then((json) => (json === null ? undefined : parseExactly(json))),
    set: (key, value, ttlMs) => writeRecord(SET, key, stringify(value), `${ttlMs}`).then(noop),
    update: (key, change, ttlMs) => updates.run(key, () => swap(key, change, ttlMs)),
    delete: (key) => send("EVAL", DELETE, "6", prefix + key, lengthKey(key), ...records, ...histories).then(noop),

    add: (key, member, ttlMs) => script(ADD, key, member, `${ttlMs}`),
    remove: (key, member) => script(REMOVE, key, member).then(Boolean),
    members: (key, limit = -1) => script(MEMBERS, key, `${limit}`),

    async publish(channel, message, keep) {
      await commands.send((node) => {
        const name = channelName(node, channel);
        if (!keep) return ["PUBLISH", name, message];
        const keys = [prefix + channel, ...histories, lengthKey(channel)];
        const args = [finite(historyBytes), name, message, `${keep.ms}`, finite(keep.length), prefix];
        return ["EVAL", KEEP_AND_PUBLISH, "4", ...keys, ...args];
      });
    },
    history: (channel) => send("LRANGE", prefix + channel, "0", "-1"),
    subscribe: subscriptions(commands, () => new Connection(client, "subscriptions", timeoutMs), channelName),
  };
}
