import type { Readable, Writable } from "node:stream";
import { invalidRequest, type ProtocolError } from "../../protocol/errors.js";
import { tooLarge } from "../../protocol/limits.js";
import { hostOf, newSource } from "../../server/host.js";
import type { Server } from "../../server/index.js";
import { type MaybePromise, noop, within } from "../../util/async.js";
import { MiB } from "../../util/bytes.js";
import { Intake } from "../intake.js";
import { Outbox, pauser } from "../outbox.js";
import { decodeStrictly, idsAtEdges } from "../text.js";
import { isBlank, LineReader, lineSink } from "./lines.js";

/** The options of `serveStdio`. */
export interface StdioServerOptions {
  /** Other byte streams to serve on, such as a socket. */
  input?: Readable;
  /** Where to write, in place of stdout. */
  output?: Writable;
  /** Runs when the connection has ended, and gets the grace period to finish. */
  onClose?: () => MaybePromise<void>;
  /** Whether the process exits when its client has gone. True on the process's own stdin. */
  exit?: boolean;
}

/** Serves one client on stdin and stdout. Anything else that the process writes to stdout goes to stderr. */
export function serveStdio(server: Server, options: StdioServerOptions = {}): { close(): Promise<void> } {
  const host = hostOf(server);
  const { input = process.stdin, output = process.stdout, exit = !options.input, onClose } = options;
  const { messageBytes = 64 * MiB, queuedBytes, graceMs } = host.limits;

  const source = newSource();
  const outbox = new Outbox(lineSink(output, stalled), { queuedBytes, claim: host.budget.claim(source) });
  const pause = pauser(input);
  if (output === process.stdout) {
    process.stdout.write = process.stderr.write.bind(process.stderr);
    // A client that has closed our stderr must not end the process with EPIPE.
    process.stderr.on("error", noop);
  }

  function send(text: string): void {
    outbox.push(text);
    pause(outbox.backlog());
  }

  const duplex = host.accept({ send, pause, backlog: () => outbox.backlog(), close: release }, { local: true, source });

  async function release(): Promise<void> {
    input.off("data", read);
    pause(new Promise(noop));
    intake.end();
    await within(graceMs, outbox.flushed());
    if (output !== process.stdout) output.end();
    if (input === process.stdin) input.destroy();
    await within(graceMs, (async () => onClose?.())()).catch((error) => host.report(error));
  }

  async function finish(drained: Promise<void>): Promise<void> {
    await drained;
    if (!exit) return;
    await server.close({ graceMs: 0 });
    process.stderr.write("", () => process.exit());
    setTimeout(() => process.exit(), 200);
  }

  function gone(): void {
    outbox.stop();
    duplex.close();
    finish(duplex.drain(0));
  }

  function stalled(reason: Error): void {
    host.report(reason);
    output.destroy();
    gone();
  }

  function receive(line: Buffer): void {
    intake.end();
    let text: string;
    try {
      text = decodeStrictly(line);
    } catch (error) {
      duplex.refuse(error as ProtocolError, idsAtEdges(line));
      return;
    }
    if (!isBlank(text)) duplex.message(text);
  }

  let noRoom: ProtocolError | undefined;
  const lines = new LineReader(messageBytes, receive, (ids) => {
    duplex.refuse(noRoom ?? invalidRequest(tooLarge(messageBytes)), ids);
    noRoom = undefined;
  });
  const intake = new Intake(host.budget, source, (error) => {
    noRoom = error;
    lines.skip();
  });

  function read(chunk: Buffer | string): void {
    lines.push(typeof chunk === "string" ? Buffer.from(chunk) : chunk);
    if (lines.pending > 0) pause(intake.reach(lines.pending));
    else intake.end();
  }

  function ended(): void {
    lines.end();
    finish(duplex.inputEnded());
  }

  input.on("data", read).on("end", ended).on("error", ended);
  output.on("error", gone).on("close", gone);
  return { close: () => duplex.drain(graceMs) };
}
