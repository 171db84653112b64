/**
 * The runner starts dozens of clients at once, and some scenarios time the client. Loaded before each, this has them
 * run one after the other.
 */
import { mkdirSync, rmdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const lock = process.env.CONFORMANCE_LOCK;

function take() {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
    return false;
  }
}

while (!take()) await sleep(100);
process.on("exit", () => rmdirSync(lock));
