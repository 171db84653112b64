import { mkdir } from "node:fs/promises";
import type * as mcp from "../../generated/newest/types.js";
import { type CallOptions, type Client, connect, type Progress, ProtocolError } from "../../runtime/connect.js";
import { messageOf } from "../../runtime/util/text.js";
import { didYouMean } from "../../runtime/validate/hints.js";
import { argumentsOf, pairsOf } from "../arguments.js";
import { asLines, blockInWords, saveBlocks } from "../content.js";
import { elicitor } from "../elicit.js";
import { clientOptionsOf, parseTarget, TARGET_HELP, TARGET_OPTIONS, transportOf } from "../target.js";
import { json, oneLine, status, tell, UsageError, warn, write } from "../terminal.js";

export const HELP = `Usage: mcpwright call URL TOOL [JSON] [NAME=VALUE...] [OPTIONS]
       mcpwright call TOOL [JSON] [NAME=VALUE...] [OPTIONS] -- COMMAND...
       mcpwright call --config FILE SERVER TOOL [JSON] [NAME=VALUE...] [OPTIONS]

Calls one tool and prints its result. Each VALUE gets the type that the tool's schema asks for; repeat a NAME for an
array. Progress, logs and the server's questions go to stderr. Without a terminal or --answer, a question is cancelled.

      --resource URI      read this resource, in place of a TOOL
      --prompt NAME       get this prompt, in place of a TOOL
      --save FOLDER       write images, audio and resources into this folder, as new files
  -a, --answer NAME=VALUE answer this field of the server's forms; may be repeated
${TARGET_HELP}

Examples:
  mcpwright call http://127.0.0.1:3000/mcp add a=1 b=2
  mcpwright call https://example.com/mcp search '{"query":"owls","limit":3}' --sign-in
  mcpwright call deploy env=staging --answer ok=yes -- node server.js
  mcpwright call --resource file:///logo.png --save out -- node server.js
  mcpwright call --config mcp.json notes --prompt review lang=ts
`;

const OPTIONS = {
  ...TARGET_OPTIONS,
  resource: { type: "string" },
  prompt: { type: "string" },
  save: { type: "string" },
  answer: { type: "string", short: "a", multiple: true },
} as const;

/** A result, with its content and the texts that show it. */
interface Outcome {
  result: object;
  blocks: mcp.ContentBlock[];
  texts: string[];
  isError?: boolean | undefined;
}

type Request = (client: Client, options: CallOptions) => Promise<Outcome>;

/** A server may serve what it does not list, so that is only a warning. */
async function lookUp<T extends { name: string }>(kind: string, name: string, listing: Promise<T[]>) {
  const entries = await listing.catch((error) => {
    if (!(error instanceof ProtocolError)) throw error;
    return [];
  });
  const names = entries.map((each) => each.name);
  if (!names.includes(name)) warn(`The server lists no ${kind} "${name}".${didYouMean(name, names)}`);
  return entries[names.indexOf(name)];
}

function toolRequest([name, ...words]: string[]): Request {
  if (name === undefined) throw new UsageError("Name the tool to call. mcpwright inspect lists a server's tools.");
  const argumentsFor = argumentsOf(words);
  return async (client, options) => {
    const tool = await lookUp("tool", name, client.listTools({ signal: options.signal }));
    const result = await client.callTool(name, argumentsFor(tool?.inputSchema), options);
    const { content: blocks, structuredContent, isError } = result;
    const texts = blocks.map(blockInWords);
    if (structuredContent !== undefined && !blocks.some(({ type }) => type === "text")) {
      texts.push(json(structuredContent));
    }
    return { result, blocks, texts, isError };
  };
}

function promptRequest(name: string, words: string[]): Request {
  const argumentsFor = argumentsOf(words);
  return async (client, options) => {
    const prompt = await lookUp("prompt", name, client.listPrompts({ signal: options.signal }));
    const text = { type: "string" };
    const names = prompt?.arguments?.map((argument) => [argument.name, text]) ?? [];
    const schema = names.length > 0 ? { properties: Object.fromEntries(names) } : { additionalProperties: text };
    const result = await client.getPrompt(name, argumentsFor(schema) as Record<string, string>, options);
    const texts = result.messages.map(({ role, content }) => `[${role}]\n${blockInWords(content)}`);
    return { result, blocks: result.messages.map(({ content }) => content), texts };
  };
}

function resourceRequest(uri: string, words: string[]): Request {
  if (words.length > 0)
    throw new UsageError("--resource takes no tool and no arguments. Write a template's values into the URI.");
  return async (client, options) => {
    const result = await client.readResource(uri, options);
    const blocks = result.contents.map((resource) => ({ type: "resource" as const, resource }));
    const [only] = blocks.length === 1 ? result.contents : [];
    return { result, blocks, texts: only && "text" in only ? [only.text] : blocks.map(blockInWords) };
  };
}

function requestOf({ resource, prompt }: { resource?: string; prompt?: string }, words: string[]): Request {
  if (resource !== undefined && prompt !== undefined) throw new UsageError("Give --resource or --prompt, not both.");
  if (resource !== undefined) return resourceRequest(resource, words);
  return prompt === undefined ? toolRequest(words) : promptRequest(prompt, words);
}

function cannotSave(error: unknown): never {
  throw new UsageError(`Cannot save: ${messageOf(error)}`);
}

const show = (text: string) => (process.stderr.isTTY ? status(text) : tell(`${oneLine(text)}\n`));

const showProgress = ({ progress, total, message }: Progress) =>
  show(`${total ? `${Math.floor((100 * progress) / total)}%` : `Progress ${progress}`}${message ? ` ${message}` : ""}`);

export async function run(args: string[]): Promise<number> {
  const { values, server, words } = parseTarget(args, OPTIONS);
  const transport = await transportOf(server, values, tell);
  const request = requestOf(values, words);
  // Before the call, which may not be one to repeat.
  if (values.save !== undefined) await mkdir(values.save, { recursive: true }).catch(cannotSave);
  const elicit = elicitor(pairsOf(values.answer ?? []));
  const settings = clientOptionsOf(values);

  // A legacy server would hear of a wrong --answer only as an error response, and go on.
  const stop = new AbortController();
  settings.signal.addEventListener("abort", () => stop.abort(settings.signal.reason));
  const { signal } = stop;
  const client = await connect(transport, {
    ...settings,
    totalTimeoutMs: Infinity,
    onElicit: (params, ask) =>
      elicit(params, ask).catch((error) => {
        if (error instanceof UsageError) stop.abort(error);
        throw error;
      }),
    onLog: ({ level, data }) => tell(`${level}: ${oneLine(typeof data === "string" ? data : JSON.stringify(data))}\n`),
    onError: (error) => error === signal.reason || warn(error.message),
  });
  try {
    const { result, blocks, texts, isError } = await request(client, {
      signal,
      onProgress: showProgress,
      onStatus: (task) => show(`Task ${task.status}${task.statusMessage ? `: ${task.statusMessage}` : ""}`),
    });
    process.exitCode = isError ? 1 : 0;
    // A reader that leaves early ends the command, so the files come first. The result is printed even if they fail.
    try {
      if (values.save !== undefined) await saveBlocks(blocks, values.save).catch(cannotSave);
    } finally {
      await write(values.json ? `${json(result)}\n` : asLines(texts));
    }
    return process.exitCode;
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    if (values.json) await write(`${json({ error })}\n`);
    warn(`The server answered with error ${error.code}: ${messageOf(error)}`);
    return 1;
  } finally {
    await client.close();
  }
}
