/** Output that is safe for a terminal, and plain anywhere else. */
import * as util from "node:util";
import { messageOf, printable } from "../runtime/util/text.js";
import type { Finding } from "../runtime/validate/index.js";

/** Ends the command with an exit code other than 1. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode = 2,
  ) {
    super(message);
  }
}

/** Wrong usage or unreadable input. */
export class UsageError extends CommandError {}

/** Runs something whose failure can only be due to the command line. */
export function asUsage<T>(run: () => T): T {
  try {
    return run();
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

export function portOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new UsageError("--port takes a number below 65536.");
}

// `styleText` came with Node 20.12.
const colours = process.stdout.isTTY && process.stdout.hasColors() && "styleText" in util;

/** For stdout. */
export const paint = (style: "red" | "green" | "bold" | "dim", text: string): string =>
  colours ? util.styleText(style, text) : text;

/** A peer's text that cannot pass for a line of ours. */
export const oneLine = (text: string): string => printable(text).replaceAll("\n", "\\n");

/** JSON leaves DEL and the C1 controls as they are. */
export const json = (value: unknown, indent = 2): string => printable(JSON.stringify(value, null, indent));

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function inWords({ path, message, method, revision }: Finding): string {
  const context = oneLine([method, revision].filter(Boolean).join(", "));
  return [path && paint("red", oneLine(path)), oneLine(message), context && paint("dim", `[${context}]`)]
    .filter(Boolean)
    .join(" ");
}

let showsStatus = false;

/** On a terminal, shows a line that the next status replaces. Without a text, removes it. */
export function status(text = ""): void {
  const { stderr } = process;
  if (!stderr.isTTY || (!text && !showsStatus)) return;
  stderr.write(`\r\x1b[K${oneLine(text).slice(0, (stderr.columns || 80) - 1)}`);
  showsStatus = text !== "";
}

/** Writes a peer's or our own text to stderr. */
export function tell(text: string): void {
  status();
  process.stderr.write(printable(text.replaceAll("\r\n", "\n")));
}

export const warn = (text: string): void => tell(`mcpwright: ${text}\n`);

/** Resolves when stdout has taken the text, so that a slow reader slows the command and nothing piles up. */
export function write(text: string): Promise<unknown> {
  status();
  return new Promise((resolve) => process.stdout.write(text, (error) => error || resolve(undefined)));
}
