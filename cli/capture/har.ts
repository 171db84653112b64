/** Reads the MCP traffic in an HTTP Archive (HAR 1.2), and passes over the rest. */
import { RESULT_MEMBERS } from "../../generated/validators.js";
import { decodeStrictly } from "../../runtime/transport/text.js";
import { isObject } from "../../runtime/util/json.js";
import { valueAt } from "../../runtime/util/pointer.js";
import { type Context, type Emit, type Entry, isMessage, messagesIn, type Value } from "./entry.js";
import { locate } from "./scanner.js";
import { WireReader } from "./wire.js";

const REQUEST_BODY = "/request/postData";
const RESPONSE_BODY = "/response/content";

function listAt(root: unknown, pointer: string): unknown[] {
  const list = valueAt(root, pointer);
  return Array.isArray(list) ? list : [];
}

function textAt(root: unknown, pointer: string): string {
  const text = valueAt(root, pointer);
  return typeof text === "string" ? text : "";
}

export const isHar = (value: unknown): boolean =>
  isObject(value) && isObject(value.log) && Array.isArray(value.log.entries) && !isMessage(value);

function headerOf(record: unknown, part: "request" | "response", name: string): string | undefined {
  const header = listAt(record, `/${part}/headers`).find((each) => textAt(each, "/name").toLowerCase() === name);
  return textAt(header, "/value") || undefined;
}

interface Body {
  entries: Entry[];
  endpoint?: string | undefined;
}

function parseBody(text: string): Body {
  const entries: Entry[] = [];
  const reader = new WireReader((entry) => entries.push(entry));
  for (const each of text.split(/\r\n?|\n/)) reader.push({ text: each, number: 1 });
  reader.end();
  return { entries, endpoint: reader.endpoint };
}

function bodyAt(record: unknown, pointer: string): Body {
  let text = textAt(record, `${pointer}/text`);
  try {
    if (textAt(record, `${pointer}/encoding`) === "base64") text = decodeStrictly(Buffer.from(text, "base64"));
  } catch {
    return { entries: [{ kind: "fault", line: 1, message: "is not UTF-8 text" }] };
  }
  return parseBody(text);
}

function responseOf(record: unknown): Body {
  const body = bodyAt(record, RESPONSE_BODY);
  if (body.entries.length > 0) return body;
  // Chrome keeps the events of a stream apart from its body.
  const events = listAt(record, "/_eventSourceMessages").map((event) => {
    const data = textAt(event, "/data").replaceAll("\n", "\ndata: ");
    return `event: ${textAt(event, "/eventName")}\ndata: ${data}\n\n`;
  });
  return events.length > 0 ? parseBody(events.join("")) : body;
}

const holdsMessage = (entry: Entry) => entry.kind === "value" && isMessage(entry.value);
const messagesOf = (entries: Entry[]) =>
  entries.flatMap((each) => (each.kind === "value" ? messagesIn(each.value) : []));
const requestIds = (entries: Entry[]) =>
  messagesOf(entries).flatMap(({ id, method }) => (id !== undefined && method !== undefined ? [id] : []));

/** One request with its response. */
function exchangeOf(record: unknown, index: number) {
  const posts = textAt(record, "/request/method") === "POST";
  const streams = !posts && textAt(record, `${RESPONSE_BODY}/mimeType`).startsWith("text/event-stream");
  if (!posts && !streams) return [];
  const sent = bodyAt(record, REQUEST_BODY).entries;
  const { entries: received, endpoint } = responseOf(record);
  // In the HTTP+SSE transport a session is the stream and the address that the stream names.
  const address = textAt(record, "/request/url");
  const url = endpoint && URL.canParse(endpoint, address) ? new URL(endpoint, address).href : address;
  const session = headerOf(record, "response", "mcp-session-id") ?? headerOf(record, "request", "mcp-session-id");
  const revision = headerOf(record, "request", "mcp-protocol-version");
  const hasMcpMethod = messagesOf(sent).some(
    (message) =>
      isMessage(message) && typeof message.method === "string" && Object.hasOwn(RESULT_MEMBERS, message.method),
  );
  // A client may send the revision also to the endpoints of OAuth, and other protocols use JSON-RPC too.
  const showsMcp =
    hasMcpMethod || Boolean((session ?? revision ?? endpoint) && [...sent, ...received].some(holdsMessage));
  const status = Number(valueAt(record, "/response/status"));
  const time = Date.parse(textAt(record, "/startedDateTime"));
  const connection = `${url} ${session ?? ""}`;
  return [{ at: `/log/entries/${index}`, time, posts, url, connection, revision, showsMcp, status, sent, received }];
}

/** Holds back the results on a stream, which a HAR file has before the requests that they answer. */
class Stream {
  private readonly asked = new Set<unknown>();
  private readonly entries: Entry[] = [];
  private next = 0;

  constructor(private readonly emit: Emit) {}

  get captured(): boolean {
    return this.entries.length > 0;
  }

  add(ids: unknown[], entries: Entry[]): void {
    for (const id of ids) this.asked.add(id);
    for (const entry of entries) this.entries.push(entry);
    this.release((entry) => messagesOf([entry]).every(({ id, method }) => method || id == null || this.asked.has(id)));
  }

  release(isDue: (entry: Entry) => boolean): void {
    for (let entry = this.entries[this.next]; entry && isDue(entry); entry = this.entries[++this.next])
      this.emit(entry);
  }
}

export function readHar({ value, lines }: Value, emit: Emit): void {
  const all = listAt(value, "/log/entries").flatMap(exchangeOf);
  const endpoints = new Set(all.filter(({ showsMcp }) => showsMcp).map(({ url }) => url));
  // The format leaves the order of the entries to the reader.
  const exchanges = all.filter(({ url }) => endpoints.has(url)).sort((a, b) => a.time - b.time);
  const pointers = exchanges.flatMap(({ at }) => [`${at}/request`, `${at}/response`]);
  const numbers = locate(lines, pointers);
  const streams = new Map<string, Stream>();

  for (const [index, { at, posts, connection, revision, status, sent, received }] of exchanges.entries()) {
    const placed = (entries: Entry[], line: number, context: Context) =>
      entries.map((entry) => Object.assign(entry, { line, lines: [{ text: "", number: line }], connection }, context));
    const missing = (what: string): Entry => ({ kind: "gap", line: 1, message: `the HAR file lacks ${what}` });
    const stream = streams.get(connection) ?? new Stream(emit);
    streams.set(connection, stream);
    const ids = requestIds(sent);
    // The body of a 202, a 401 or a proxy's error page need not be a message.
    const answers = status === 200 ? received : received.filter(holdsMessage);
    if (posts && sent.length === 0) sent.push(missing("the body of this request"));
    if (ids.length > 0 && answers.length === 0 && (status === 200 || (status === 202 && !stream.captured)))
      answers.push(missing("the answer to this request"));

    placed(sent, numbers[2 * index] as number, { from: "client", revision, at: `${at}/request` }).forEach(emit);
    placed(answers, numbers[2 * index + 1] as number, { from: "server", revision, at: `${at}/response` });
    if (posts) answers.forEach(emit);
    stream.add(ids, posts ? [] : answers);
  }
  for (const stream of streams.values()) stream.release(() => true);
}
