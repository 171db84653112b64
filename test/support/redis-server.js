/** Programs on free loopback ports, for the cluster checks and the benchmark, which runs under plain `node`. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Removed at exit. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "mcpwright-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const listens = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(socket.destroy())).on("error", () => resolve(false));
  });

/** Starts a program and waits until it listens. `stop` gives its exit code. */
export async function startProgram(command, args, port, signal = "SIGKILL") {
  const child = spawn(command, args);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output = (output + chunk).slice(-20_000);
    });
  }
  await once(child, "spawn");
  const exit = once(child, "exit");
  const kill = () => child.kill(signal);
  process.on("exit", kill);
  exit.then(() => process.off("exit", kill));
  while (!(await listens(port))) {
    if (child.exitCode !== null) throw new Error(`${command} did not start:\n${output}`);
    await sleep(20);
  }
  return {
    child,
    output: () => output,
    async stop(how = signal) {
      child.kill(how);
      return (await exit)[0];
    },
  };
}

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
