import { notificationNames } from "../../../generated/descriptors/server.js";
import type { SubscriptionFilter } from "../../../generated/newest/types.js";
import { NEWEST } from "../../../generated/revisions.js";
import { invalidParams } from "../../protocol/errors.js";
import { encodeNotification } from "../../protocol/jsonrpc.js";
import { LISTS, Meta } from "../../protocol/names.js";
import { convert } from "../../translate/convert.js";
import { type Json, merge } from "../../util/json.js";
import { mayFollow } from "../features/readable.js";
import type { Run } from "../run.js";
import { checkSubscriptions, requireRoom, Subscription } from "../subscription.js";
import { grantTasks, pushTask } from "./tasks.js";

type Filter = SubscriptionFilter & { taskIds?: unknown };

async function grantResources(run: Run, wanted: string[] | undefined): Promise<string[] | undefined> {
  if (!wanted || !run.call.core.offers.has("resources")) return undefined;
  checkSubscriptions(run.call.core, wanted);
  const granted: string[] = [];
  for (const uri of wanted) if (!run.aborted && (await mayFollow(uri, run))) granted.push(uri);
  return granted;
}

/** The handler of `subscriptions/listen`. It returns when the subscription ends. */
export async function listen({ notifications: wanted }: { notifications: Filter }, run: Run): Promise<Json> {
  const { call } = run;
  const { core, peer, exchange } = call;
  const _meta = { [Meta.subscriptionId]: call.id };
  const encode = (method: string, params?: Json) => {
    const name = notificationNames[method as keyof typeof notificationNames];
    return encodeNotification(
      method,
      convert(name, { method, params: merge(params ?? {}, { _meta }) }, NEWEST, peer.revision).params,
    );
  };
  const notify = (method: string, params?: Json) => exchange.send(encode(method, params));
  if (!exchange.streams) throw invalidParams("A subscription needs a stream: accept text/event-stream");
  const lists = LISTS.filter((list) => wanted[`${list}ListChanged`] && core.offers.has(list));
  const resourceSubscriptions = await grantResources(run, wanted.resourceSubscriptions);
  const taskIds = await grantTasks(run, wanted.taskIds);
  await core.bus.connect();
  if (call.ended || call.conversation.closing) return { _meta };

  requireRoom(core, exchange, [...lists, ...(resourceSubscriptions ?? []), ...(taskIds ?? [])]);
  const subscription = new Subscription(core, peer, exchange, (text) => exchange.send(text), encode);
  const ended = new Promise<Json>((resolve) => {
    call.wrapUp = () => resolve({ _meta });
    call.onEnd = (answered) => {
      subscription.close();
      resolve({ _meta });
      if (answered && !exchange.perRequest) notify("notifications/cancelled", { requestId: call.id });
    };
  });
  for (const list of lists) subscription.list(list);
  for (const uri of resourceSubscriptions ?? []) subscription.resource(uri);
  for (const taskId of taskIds ?? []) subscription.own(pushTask(call, taskId, notify));
  const granted = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
  notify("notifications/subscriptions/acknowledged", { notifications: { ...granted, resourceSubscriptions, taskIds } });
  subscription.start([]);
  return ended;
}
