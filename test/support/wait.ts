import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `look` gives something truthy, and gives that. */
export async function until(look, ms = 20_000) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(5)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Still waiting for ${look}`);
}

/** What the promise rejects with. */
export const rejection = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a rejection, got ${JSON.stringify(value)}`)),
    (error) => error,
  );
