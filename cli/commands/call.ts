import type * as mcp from "../../generated/newest/types.js";
import { connect, type Progress, ProtocolError } from "../../runtime/connect.js";
import { messageOf, printable } from "../../runtime/util/text.js";
import { didYouMean } from "../../runtime/validate/hints.js";
import { argumentsOf, pairsOf } from "../arguments.js";
import { elicitor } from "../elicit.js";
import { clientOptionsOf, parseTarget, TARGET_HELP, TARGET_OPTIONS, transportOf } from "../target.js";
import { count, json, oneLine, status, tell, UsageError, warn, write } from "../terminal.js";

export const HELP = `Usage: mcpwright call URL TOOL [JSON] [NAME=VALUE...] [OPTIONS]
       mcpwright call TOOL [JSON] [NAME=VALUE...] [OPTIONS] -- COMMAND...

Calls one tool and prints its result. Each VALUE gets the type that the tool's schema asks for; repeat a NAME for an
array. Progress, logs and the server's questions go to stderr. Without a terminal or --answer, a question is cancelled.

  -a, --answer NAME=VALUE answer this field of the server's forms; may be repeated
${TARGET_HELP}

Examples:
  mcpwright call http://127.0.0.1:3000/mcp add a=1 b=2
  mcpwright call https://example.com/mcp search '{"query":"owls","limit":3}' --sign-in
  mcpwright call deploy env=staging --answer ok=yes -- node server.js
`;

const sizeOf = (base64: string) => count(Buffer.byteLength(base64, "base64"), "byte");

function blockInWords(block: mcp.ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[link ${block.uri}]`;
  if (block.type !== "resource") return `[${block.type} ${block.mimeType}, ${sizeOf(block.data)}]`;
  const { resource } = block;
  return "text" in resource
    ? `[resource ${resource.uri}]\n${resource.text}`
    : `[resource ${resource.uri}, ${sizeOf(resource.blob)}]`;
}

function resultInWords({ content, structuredContent }: mcp.CallToolResult): string {
  const texts = content.map(blockInWords);
  if (structuredContent !== undefined && !content.some(({ type }) => type === "text"))
    texts.push(json(structuredContent));
  return printable(texts.map((text) => text.replaceAll("\r\n", "\n").replace(/\n?$/, "\n")).join(""));
}

const show = (text: string) => (process.stderr.isTTY ? status(text) : tell(`${oneLine(text)}\n`));

const showProgress = ({ progress, total, message }: Progress) =>
  show(`${total ? `${Math.floor((100 * progress) / total)}%` : `Progress ${progress}`}${message ? ` ${message}` : ""}`);

export async function run(args: string[]): Promise<number> {
  const options = { ...TARGET_OPTIONS, answer: { type: "string", short: "a", multiple: true } } as const;
  const { values, server, words: positionals } = parseTarget(args, options);
  const transport = await transportOf(server, values, tell);
  const [name, ...words] = positionals;
  if (name === undefined) throw new UsageError("Name the tool to call. mcpwright inspect lists a server's tools.");
  const argumentsFor = argumentsOf(words);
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
    onError: (error) => warn(error.message),
  });
  try {
    // A server may run tools that it does not list.
    const tools = await client.listTools({ signal }).catch((error) => {
      if (!(error instanceof ProtocolError)) throw error;
      return [];
    });
    const tool = tools.find((each) => each.name === name);
    const names = tools.map((each) => each.name);
    if (!tool) warn(`The server lists no tool "${name}".${didYouMean(name, names)}`);
    const result = await client.callTool(name, argumentsFor(tool?.inputSchema), {
      signal,
      onProgress: showProgress,
      onStatus: (task) => show(`Task ${task.status}${task.statusMessage ? `: ${task.statusMessage}` : ""}`),
    });
    process.exitCode = result.isError ? 1 : 0;
    await write(values.json ? `${json(result)}\n` : resultInWords(result));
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
