import type { ChildProcessWithoutNullStreams as Child } from "node:child_process";
import { once } from "node:events";
import type { Channel, ClientReceiver, Transport } from "../../protocol/channel.js";
import { ConnectionError } from "../../protocol/errors.js";
import { tooLarge } from "../../protocol/limits.js";
import { noop, sleep, within } from "../../util/async.js";
import { decode } from "../../util/bytes.js";
import { messageOf, quote } from "../../util/text.js";
import { Outbox } from "../outbox.js";
import { environmentWith } from "./environment.js";
import { endWithHost, forget } from "./host-exit.js";
import { isBlank, LineReader, lineSink } from "./lines.js";
import { PATIENCE_MS, ProcessTree, wantsOwnGroup } from "./process-tree.js";
import { Stderr } from "./stderr.js";

/** The options of `stdio`. */
export interface StdioOptions {
  /** Run directly, with no shell. */
  command: string;
  /** The command's arguments, each passed as it is. */
  args?: readonly string[];
  /** Added to a minimal environment, which has the proxy and certificate variables. Nothing else of this process's is passed on. */
  env?: Record<string, string | undefined>;
  /** The folder to run in. By default, this process's. */
  cwd?: string;
  /** Where the server's stderr goes. By default, to this process's. */
  stderr?: "inherit" | "ignore" | ((text: string) => void);
}

async function stop(child: Child, tree: ProcessTree, exited: Promise<unknown>): Promise<void> {
  tree.findDescendants();
  child.stdin.end();
  await within(PATIENCE_MS, exited);
  if (tree.signal("SIGTERM")) {
    for (let waited = 0; waited < PATIENCE_MS && tree.signal(0); waited += 20) await sleep(20);
    tree.signal("SIGKILL");
  }
  // A child of another user, as under sudo, cannot be signalled.
  await within(5 * PATIENCE_MS, exited);
  child.unref();
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  forget(tree);
}

async function start({ command, args = [], env, cwd }: StdioOptions): Promise<[Child, ProcessTree]> {
  const { default: spawn } = await import("cross-spawn");
  const detached = wantsOwnGroup();
  try {
    const child = spawn(command, args, { cwd, env: environmentWith(env), detached, windowsHide: true }) as Child;
    await once(child, "spawn");
    const tree = new ProcessTree(child, detached);
    endWithHost(tree);
    return [child, tree];
  } catch (cause) {
    const place = cwd ? ` in ${quote(cwd)}` : "";
    throw new ConnectionError(`Cannot start ${quote(command)}${place}: ${messageOf(cause)}`, { cause });
  }
}

async function open(options: StdioOptions, receiver: ClientReceiver): Promise<Channel> {
  const [child, tree] = await start(options);
  const { stderr: sink = "inherit" } = options;
  // For a missing command on Windows, cross-spawn emits "error" in place of "exit".
  const exited = once(child, "exit").catch(noop);
  const streamsClosed = new Promise((resolve) => child.once("close", resolve));

  const stderr = new Stderr((text) => {
    try {
      if (sink === "inherit") process.stderr.write(text);
      else if (sink !== "ignore") sink(text);
    } catch (error) {
      receiver.report(error as Error);
    }
  });
  let inLine = false;
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    inLine = !text.endsWith("\n");
    stderr.push(text);
  });
  // A child's last words often say why it has ended. They must not run into the next child's first.
  child.stderr.on("end", () => inLine && stderr.push("\n"));

  const lines = new LineReader(
    receiver.messageBytes,
    (line) => {
      const text = decode(line);
      if (!isBlank(text)) receiver.message(text);
    },
    ({ answers }) => receiver.report(new ConnectionError(tooLarge(receiver.messageBytes)), answers),
  );
  child.stdout.on("data", (chunk) => lines.push(chunk));
  child.stdin.on("error", noop);
  const outbox = new Outbox(lineSink(child.stdin, noop));

  let stopped: Promise<void> | undefined;
  const close = () => {
    stopped ??= within(100, outbox.flushed()).then(() => stop(child, tree, exited));
    return stopped;
  };

  // A grandchild may hold the streams open after the exit, and a server may close stdout and live on.
  const outputEnded = new Promise((resolve) => child.stdout.once("close", resolve));
  Promise.race([exited, outputEnded]).then(async () => {
    await within(200, streamsClosed);
    lines.end();
    const { exitCode, signalCode } = child;
    const how =
      exitCode !== null
        ? `exited with code ${exitCode}`
        : signalCode
          ? `was ended by ${signalCode}`
          : "closed its stdout";
    const said = stderr.ending && `. The end of its stderr:\n${stderr.ending}`;
    receiver.close(new ConnectionError(`The server ${quote(options.command)} ${how}${said}`));
    await close();
  });

  return { send: (text) => outbox.push(text), close, child: { pid: child.pid, stderr } };
}

/** A transport that runs the server as a child process. */
export const stdio = (options: StdioOptions): Transport => ({ open: (receiver) => open(options, receiver) });
