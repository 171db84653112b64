import { drive, expect } from "../harness/drive.js";
import { start } from "../harness/rows.js";
import { callTool } from "./operations.js";
import { openSession } from "./session.js";

/** One call makes the server announce a change. The operation ends when every subscriber has heard of it. */
async function subscribeAll(open, { era, subscribers }) {
  const heard = [];
  let round = 0;
  let left;
  let finish;

  function subscribe(index) {
    heard[index] = 0;
    return new Promise((resolve, reject) => {
      function onMessage({ method }) {
        if (method === "notifications/subscriptions/acknowledged") resolve();
        if (method !== "notifications/tools/list_changed") return;
        heard[index]++;
        if (--left === 0) finish();
      }
      const listen = ({ request, openStream }) =>
        era === "modern"
          ? request("subscriptions/listen", { notifications: { toolsListChanged: true } })
          : openStream().then(resolve);
      open({ onMessage }).then(listen).catch(reject);
    });
  }

  await drive(subscribe, 32, { ms: 60_000, count: subscribers });
  const call = await callTool(open, {});
  return async (index) => {
    round++;
    left = subscribers;
    const everyone = new Promise((resolve) => {
      finish = resolve;
    });
    await Promise.all([call(index), everyone]);
    expect(heard.filter((count) => count === round).length, subscribers);
  };
}

export default async (config) => ({
  op: await subscribeAll((options) => openSession({ ...config, defer() {}, ...options }), config),
});

/** Each server's subscribers live in a process of their own, since one may not have files enough for them all. */
export async function fanOut(_, config, scope) {
  const subscribers = start({ ...config, program: import.meta.url }, scope);
  await subscribers.ready;
  return () => subscribers.ask("drive", { ms: 0 });
}
