import { spawnSync } from "node:child_process";
import { startRedis } from "../../support/redis-server.js";
import { ERAS, serverRow } from "../harness/rows.js";
import { callTool } from "../load/operations.js";

export async function options({ redisUrl }) {
  const [{ redisStore }, { createClient }] = await Promise.all([import("mcpwright/redis"), import("redis")]);
  return { server: { store: redisStore(await createClient({ url: redisUrl }).connect()) } };
}

async function fixture(scope) {
  const redis = await startRedis();
  scope.defer(() => redis.stop());
  return { redisUrl: redis.url };
}

const skip = spawnSync("redis-server", ["--version"]).error && "redis-server is not installed";

// The figure is the server's CPU time alone, to set beside "server HTTP call". The floor uses no store.
export default ERAS.map((era) =>
  serverRow({
    name: `server HTTP call, Redis store, ${era}`,
    config: { era, transport: "http", options: import.meta.url },
    servers: ["mcpwright", "floor"],
    load: callTool,
    fixture,
    skip,
  }),
);
