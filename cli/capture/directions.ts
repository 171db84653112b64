/** Puts a conversation together again from two files that each have one direction of it. */
import { isOfProtocol } from "../../runtime/protocol/versions.js";
import { MiB } from "../../runtime/util/bytes.js";
import type { Json } from "../../runtime/util/json.js";
import type { TranscriptChecker } from "../../runtime/validate/index.js";
import { methodsLike } from "../../runtime/validate/members.js";
import { opposite, type Side } from "../../runtime/validate/message.js";
import { answersOpening, type Entry, isMessage, messagesIn } from "./entry.js";
import type { Source } from "./source.js";

const SIDES = ["client", "server"] as const;
const SAMPLE = 200;

/** The side that sends all of these methods, if the other sends none. */
function senderOf(methods: string[]): Side | undefined {
  const sends = (side: Side) => methods.some((method) => isOfProtocol(side, method));
  const [side, other] = SIDES.filter(sends);
  return other ? undefined : side;
}

const sideOf = ({ method, result }: Json) =>
  typeof method === "string" ? senderOf([method]) : opposite(senderOf(methodsLike(result)));

/** Who sent the first messages of a file: one side, "both", or "either" if they do not tell. */
async function sampleSide(source: Source): Promise<Side | "both" | "either"> {
  const sample = () => source.entries.filter((entry) => entry.kind === "value").filter(({ value }) => isMessage(value));
  const enough = () => source.entries.length >= SAMPLE || (source.bytes > MiB && source.entries.length > 0);
  while (!source.ended && !enough()) await source.fill();
  const sides = sample().flatMap(({ value, from }) => from ?? messagesIn(value).map(sideOf));
  const [side, other] = SIDES.filter((each) => sides.includes(each));
  return other || source.reader.format === "har" ? "both" : (side ?? "either");
}

/** The client's file and the server's, if that is what these two are. */
export async function asDirections(first: Source, second: Source): Promise<[Source, Source] | undefined> {
  const [a, b] = [await sampleSide(first), await sampleSide(second)];
  if (a === b || a === "both" || b === "both" || !first.head || !second.head) return undefined;
  return a === "client" || b === "server" ? [first, second] : [second, first];
}

/** How soon an entry should be taken. The least comes first. */
const Turn = {
  /** It answers a request, or depends on nothing. */
  Now: 0,
  Call: 1,
  /** Its request may be still to come. */
  EarlyResponse: 2,
  /** It would end requests whose answers may be still to come. */
  Restart: 3,
  /** The answer to a `Restart`. */
  EarlyOpening: 4,
};

/** After this many entries of the other side, a response is taken to have no request. Fewer than the checker remembers. */
const LONGEST_WAIT = 5000;

/** Chooses between the next entry of each side, so that every response comes after its request, and soon after. */
export class Interleaver {
  private started = false;
  /** The response that waits for its request, and for how many entries it has. */
  private waiting: Entry | undefined;
  private waited = 0;

  constructor(private readonly checker: TranscriptChecker) {}

  private turnOf(entry: Entry, from: Side): number {
    const [message] = entry.kind === "value" ? messagesIn(entry.value) : [];
    if (!message) return Turn.Now;
    const { id, method } = message;
    if (method === undefined) {
      if (this.checker.awaits(id, from)) return Turn.Now;
      if (answersOpening(message)) return Turn.EarlyOpening;
      return id == null ? Turn.Call : Turn.EarlyResponse;
    }
    const restarts = method === "initialize" || (id !== undefined && this.checker.awaits(id, opposite(from) as Side));
    return restarts ? Turn.Restart : Turn.Call;
  }

  next(client: Entry, server: Entry): Side {
    // The client speaks first, and that tells the revision.
    if (!this.started) {
      this.started = client.kind === "value";
      return "client";
    }
    const [ours, theirs] = [this.turnOf(client, "client"), this.turnOf(server, "server")];
    const side = ours < theirs ? "client" : "server";
    if (Math.max(ours, theirs) !== Turn.EarlyResponse) return side;
    const waiting = side === "client" ? server : client;
    this.waited = waiting === this.waiting ? this.waited + 1 : 0;
    this.waiting = waiting;
    return this.waited > LONGEST_WAIT ? (opposite(side) as Side) : side;
  }
}
