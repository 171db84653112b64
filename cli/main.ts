#!/usr/bin/env node
/** The `mcpwright` command. Each of its commands is loaded only when it is asked for. */
import { readFileSync } from "node:fs";
import { HttpError } from "../runtime/protocol/errors.js";
import { messageOf } from "../runtime/util/text.js";
import { CommandError, UsageError, warn } from "./terminal.js";

const COMMANDS = new Map<string, () => Promise<{ HELP: string; run(args: string[]): Promise<number> }>>([
  ["bridge", () => import("./commands/bridge.js")],
  ["validate", () => import("./commands/validate.js")],
  ["diff", () => import("./commands/diff.js")],
  ["inspect", () => import("./commands/inspect.js")],
  ["call", () => import("./commands/call.js")],
  ["types", () => import("./commands/types.js")],
  ["generate", () => import("./commands/generate.js")],
]);

const HELP = `Usage: mcpwright COMMAND [OPTIONS]

  validate   check MCP messages, transcripts and SSE captures
  diff       find the breaking changes between two versions of a server, or two revisions
  inspect    show what a server offers, and what it gets wrong, in each revision
  call       call one tool
  bridge     serve any server, or several as one, to clients of every revision
  types      write the TypeScript types of a server's tools and prompts
  generate   write types, builders and validators for a JSON Schema

Every command takes --help, and all but bridge take --json. The exit code is 0 for success, 1 for findings or a failed
call, and 2 for wrong usage or unreadable input.

Examples:
  mcpwright validate session.jsonl
  mcpwright diff released.json -- node server.js
  mcpwright inspect -- node server.js
  mcpwright call http://127.0.0.1:3000/mcp add a=1 b=2
  mcpwright bridge --port 3000 -- npx -y some-server
  mcpwright types --out api.ts -- python server.py
`;

function print(text: string): number {
  process.stdout.write(text);
  return 0;
}

async function main([name, ...args]: string[]): Promise<number> {
  const isHelp = (arg: string | undefined) => arg === "--help" || arg === "-h";
  if (name === undefined) throw new UsageError(`A command is needed.\n\n${HELP}`);
  if (isHelp(name) || name === "help") return args[0] && !isHelp(args[0]) ? main([args[0], "--help"]) : print(HELP);
  if (name === "--version") {
    const manifest = new URL(import.meta.resolve("mcpwright/package.json"));
    return print(`${JSON.parse(readFileSync(manifest, "utf8")).version}\n`);
  }
  const command = await COMMANDS.get(name)?.();
  if (!command) {
    const { didYouMean } = await import("../runtime/validate/hints.js");
    throw new UsageError(`Unknown command "${name}".${didYouMean(name, COMMANDS.keys())} See mcpwright --help.`);
  }
  if (isHelp(args.find((arg) => isHelp(arg) || arg === "--"))) return print(command.HELP);
  return command.run(args).catch((error) => {
    if (!String(error?.code).startsWith("ERR_PARSE_ARGS")) throw error;
    throw new UsageError(
      `${error.message.replace(/\. To specify a positional.*/s, "")}. See mcpwright ${name} --help.`,
    );
  });
}

// A reader such as `head` may leave early. The exit code is then that of the work so far.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") warn(`Cannot write the output: ${error.message}`);
  process.exit(error.code === "EPIPE" ? process.exitCode : 2);
});
process.stderr.on("error", () => {});

process.exitCode = await main(process.argv.slice(2)).catch((error) => {
  const advice =
    error instanceof HttpError && error.status === 401 ? " (give credentials with --header or --sign-in)" : "";
  warn(messageOf(error) + advice);
  return error instanceof CommandError ? error.exitCode : 1;
});
