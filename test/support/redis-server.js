import { freePort, startProgram, temporaryFolder } from "./system.js";

/** With `keepsData`, each write is in a file before it is acknowledged, so `stop` and `start` lose nothing. */
export async function startRedis({ keepsData = false } = {}) {
  const port = await freePort();
  const config = { port, bind: "127.0.0.1", dir: temporaryFolder(), save: "", appendfsync: "no" };
  const args = Object.entries({ ...config, appendonly: keepsData ? "yes" : "no" }).flatMap(([name, value]) => [
    `--${name}`,
    `${value}`,
  ]);
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    start: async () => Object.assign(redis, await startProgram("redis-server", args, port)),
  };
  return redis.start();
}
