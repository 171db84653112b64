/** Ports, folders and programs. This is JavaScript because the benchmark runs under plain `node`. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Makes a server listen on loopback, and gives the port that it got. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const probe = createServer();
  const port = await listen(probe);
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
