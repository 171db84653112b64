/** The client mends, translates or skips what a server sends, so `inspect` listens in before it. */
import type { Transport } from "../../runtime/connect.js";
import { refusalIn } from "../../runtime/transport/http-client/requester.js";
import { isObject, type Json, set } from "../../runtime/util/json.js";
import { quote } from "../../runtime/util/text.js";
import { type Finding, TranscriptChecker } from "../../runtime/validate/index.js";
import { listOf } from "./lists.js";

const MOST_FINDINGS = 100;

/** Checks the body of an HTTP error response. It may lack an id, since HTTP shows which request it answers. */
function checkRefusal(checker: TranscriptChecker, body: Json, sent: Json): Finding[] {
  const findings = checker.check({ ...body, id: body.id ?? sent.id }, { from: "server" });
  return findings.filter(({ path }) => path !== "/id" || body.id != null);
}

export class Tap {
  /** The faults of messages. Those of a list's entries are not among them. */
  readonly findings: Finding[] = [];
  /** The latest result of each method, as it came. */
  readonly results = new Map<string, Json>();
  /** Whether the server has sent a log message. */
  hasLogged = false;

  #add(findings: Finding[]): void {
    this.findings.push(...findings.slice(0, MOST_FINDINGS - this.findings.length));
  }

  /** Keeps a result. Gives the message less its entries, whose faults would hide those of the page. */
  #record(message: unknown, asked: Map<unknown, string>): unknown {
    if (!isObject(message)) return message;
    this.hasLogged ||= message.method === "notifications/message";
    const { id, result } = message;
    const method = asked.get(id);
    if (!method || !isObject(result)) return message;
    this.results.set(method, result);
    const member = listOf(method)?.member;
    return member && Array.isArray(result[member]) ? set(message, "result", set(result, member, [])) : message;
  }

  around(transport: Transport): Transport {
    return {
      ...(transport.fallback && { fallback: this.around(transport.fallback) }),
      open: async (receiver) => {
        const checker = new TranscriptChecker();
        const asked = new Map<unknown, string>();
        const deliver = receiver.message.bind(receiver);
        receiver.message = (text, relatedTo) => {
          try {
            const parsed: unknown = JSON.parse(text);
            const record = (message: unknown) => this.#record(message, asked);
            this.#add(checker.check(Array.isArray(parsed) ? parsed.map(record) : record(parsed), { from: "server" }));
          } catch {
            this.#add([{ path: "", message: `sent output that is not JSON: ${quote(text)}` }]);
          }
          deliver(text, relatedTo);
        };
        const channel = await transport.open(receiver);
        const send = channel.send.bind(channel);
        channel.send = async (text, about) => {
          const sent = JSON.parse(text);
          if (sent.method && sent.id !== undefined) asked.set(sent.id, sent.method);
          checker.check(sent, { from: "client" });
          try {
            await send(text, about);
          } catch (error) {
            const body = refusalIn(error);
            if (body) this.#add(checkRefusal(checker, body, sent));
            throw error;
          }
        };
        return channel;
      },
    };
  }
}
