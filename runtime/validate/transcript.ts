/** Checks a conversation one message at a time, learning its revision and pairing its responses on the way. */
import { fault, type Issue, within } from "../../generated/check-support.js";
import { FACTS, NEWEST_LEGACY, OLDEST_MODERN, REVISIONS, type Revision } from "../../generated/revisions.js";
import { metaOf } from "../protocol/jsonrpc.js";
import { Meta } from "../protocol/names.js";
import { hasMethod, isRevision } from "../protocol/versions.js";
import { isObject, type Json } from "../util/json.js";
import { withHint } from "./hints.js";
import { likeness, methodsLike } from "./members.js";
import { type MessageOptions, rulesOf, type Side } from "./message.js";
import { type OpenRequest, OpenRequests, type Session } from "./pairing.js";

/** The options of a `TranscriptChecker`. */
export interface TranscriptOptions {
  /** Holds every message to this revision. Without it, the revision is learned from the traffic. */
  revision?: Revision | undefined;
  /** What a result answers if its request is not in the transcript. Without it, that is told from the result's members. */
  method?: string | undefined;
  /** How many unanswered requests are remembered. 10,000 by default. */
  pending?: number;
}

/** A fault in one message. */
export interface Finding extends Issue {
  /** Absent while the revision is unknown: the message is then wrong in all of them. */
  revision?: Revision;
  /** The message's method, or that of the request that it answers. */
  method?: string;
}

const inEra = (era: "legacy" | "modern", date: unknown) =>
  isRevision(date) && FACTS[date].era === era ? date : undefined;

/** The first modern revision with a method that no legacy client sends. */
const modernRevisionOf = (method: string) =>
  hasMethod(NEWEST_LEGACY, "client", method)
    ? undefined
    : REVISIONS.findLast((revision) => inEra("modern", revision) && hasMethod(revision, "client", method));

/** Checks the messages of a connection in order, each result by the request that it answers. */
export class TranscriptChecker {
  /**
   * Messages so far; those met before the revision was known; results whose request was not seen; and those of them that
   * could not be checked, since nothing told their method. A transcript is valid only if `unchecked` is 0.
   */
  readonly counts = { messages: 0, beforeRevision: 0, unpaired: 0, unchecked: 0 };
  readonly #fixed: Revision | undefined;
  readonly #method: string | undefined;
  readonly #openRequests: OpenRequests;
  #session: Session;
  /** The latest session that began with `initialize`. The requests of earlier ones will get no answer. */
  #legacy: Session | undefined;
  /** Whether a result has clearly matched its request, which shows that the capture has both directions. */
  #twoWay = false;
  /** Whether the session was also seen to open. Until then, requests may be missing from the capture. */
  #whole = false;

  constructor({ revision, method, pending = 10_000 }: TranscriptOptions = {}) {
    if (revision !== undefined) rulesOf(revision);
    if (!(pending >= 1)) throw new RangeError("pending must be at least 1");
    this.#fixed = revision;
    this.#method = method;
    this.#session = { revision };
    this.#openRequests = new OpenRequests(pending);
  }

  /** The revision of the current session, once it is known. */
  get revision(): Revision | undefined {
    return this.#session.revision;
  }

  /** Takes the revision from outside the messages, such as an `MCP-Protocol-Version` header. Ignores an unknown one. */
  assume(revision: string): void {
    if (isRevision(revision) && !this.#fixed && revision !== this.revision) this.#session = { revision };
  }

  /** Notes that a message is missing here, as when a log cut it short. An answer to it is then no finding. */
  skip(): void {
    this.#openRequests.lossy = true;
  }

  /** Whether a response under `id` from that side would answer a request. It tells how to merge two directions. */
  awaits(id: unknown, from: Side): boolean {
    return this.#answerable(id, from).length > 0;
  }

  /**
   * Checks the next parsed message or batch, and gives the first fault of each message. Never throws.
   * `method` counts only for a result whose request was not seen.
   */
  check(message: unknown, { from, method = this.#method }: MessageOptions = {}): Finding[] {
    if (!Array.isArray(message)) {
      const finding = this.#checkOne(message, from, method);
      return finding ? [finding] : [];
    }
    const findings = message.flatMap((member, index) => {
      const finding = this.#checkOne(member, from, method);
      return finding ? [{ ...finding, ...within(`/${index}`, finding) }] : [];
    });
    const finding = this.#findingOf(message, this.revision, undefined, (revision) => rulesOf(revision).batch(message));
    return finding ? [finding, ...findings] : findings;
  }

  #checkOne(message: unknown, from: Side | undefined, answers: string | undefined): Finding | undefined {
    this.counts.messages++;
    let finding: Finding | undefined;
    if (isObject(message) && typeof message.method === "string")
      finding = this.#checkCall(message, message.method, from);
    else if (isObject(message) && (message.result !== undefined || message.error !== undefined)) {
      finding = this.#checkResponse(message, from, answers);
    } else return this.#checkMessage(message, this.revision, { from });
    if (!this.revision) this.counts.beforeRevision++;
    return finding;
  }

  #findingOf(
    value: unknown,
    revision: Revision | undefined,
    method: string | undefined,
    check: (revision: Revision) => Issue | undefined,
  ): Finding | undefined {
    const issue = check(revision ?? NEWEST_LEGACY);
    if (!issue || (!revision && REVISIONS.some((other) => !check(other)))) return undefined;
    return {
      ...(revision ? { ...withHint(issue, value, revision, check), revision } : issue),
      ...(method && { method }),
    };
  }

  #checkMessage(message: unknown, revision: Revision | undefined, options: MessageOptions): Finding | undefined {
    if (revision && !rulesOf(revision).single(message, options)) return undefined;
    return this.#findingOf(message, revision, options.method, (each) => rulesOf(each).single(message, options));
  }

  #beginLegacySession(offered: unknown): void {
    this.#legacy = { revision: this.#fixed ?? inEra("legacy", offered) ?? NEWEST_LEGACY };
    this.#session = this.#legacy;
    this.#whole = false;
    this.#twoWay = false;
  }

  #checkCall(message: Json, method: string, from: Side | undefined): Finding | undefined {
    const { id, params } = message;
    const meta = metaOf(params);
    const named = meta?.[Meta.protocolVersion];
    // A client may offer a revision that nobody knows, and be refused.
    if (named !== undefined) this.assume(inEra("modern", named) ?? OLDEST_MODERN);
    else if (method === "initialize") this.#beginLegacySession(isObject(params) && params.protocolVersion);
    else if (!this.revision && meta?.[Meta.subscriptionId] !== undefined) this.assume(OLDEST_MODERN);
    else if (!this.revision) this.assume(modernRevisionOf(method) ?? "");
    const session = this.#session;
    if (id !== undefined) {
      const sender = from ?? rulesOf(session.revision ?? NEWEST_LEGACY).senderOf(method);
      this.#openRequests.add(id, { method, from: sender, session });
    }
    return this.#checkMessage(message, session.revision, { method, from });
  }

  #answerable(id: unknown, from: Side | undefined): OpenRequest[] {
    const isCurrent = (session: Session) =>
      session === this.#session || session === this.#legacy || inEra("modern", session.revision);
    return this.#openRequests.requests(id).filter((open) => isCurrent(open.session) && (!from || open.from !== from));
  }

  /** The requests that a response may answer, the likeliest first. */
  #candidates(message: Json, from: Side | undefined): OpenRequest[] {
    const requests = this.#answerable(message.id, from);
    const fit = (request: OpenRequest) =>
      likeness(request.method, message.result) + (this.#passes(message, request.method, request.session) ? 0.5 : 0);
    if (requests.length > 1) return requests.sort((a, b) => fit(b) - fit(a));
    const [request] = requests;
    if (!request || from || this.#twoWay) return requests;
    if (likeness(request.method, message.result) >= 0 && this.#passes(message, request.method, request.session))
      return requests;
    // In a capture of one direction, a response shares its id only with a request of its own sender.
    const rules = rulesOf(request.session.revision ?? NEWEST_LEGACY);
    const fromOtherSide = (method: string) =>
      rules.senderOf(method) !== request.from && this.#passes(message, method, request.session);
    return methodsLike(message.result).some(fromOtherSide) ? [] : requests;
  }

  #passes(message: Json, method: string, { revision }: Session): boolean {
    return (revision ? [revision] : REVISIONS).some((each) => !rulesOf(each).single(message, { method }));
  }

  #checkResponse(message: Json, from: Side | undefined, answers: string | undefined): Finding | undefined {
    const { id, result } = message;
    const [request, rival] = this.#candidates(message, from);
    if (!request) return this.#checkUnpaired(message, from, answers);
    this.#openRequests.answer(id, rival && result === undefined ? undefined : request);
    const { method, session } = request;
    this.#twoWay ||= likeness(method, result) > 0;
    if (method === "initialize" || method === "server/discover") this.#whole = true;
    const refusal = method === "initialize" ? this.#agreeRevision(session, result) : undefined;
    return refusal ?? this.#checkMessage(message, session.revision, { method, from });
  }

  /** The server has the last word on a legacy session's revision. */
  #agreeRevision(session: Session, result: unknown): Finding | undefined {
    if (this.#fixed || !isObject(result) || typeof result.protocolVersion !== "string") return undefined;
    const agreed = inEra("legacy", result.protocolVersion);
    session.revision = agreed ?? session.revision;
    this.#session = session;
    if (agreed) return undefined;
    const known = REVISIONS.filter((each) => inEra("legacy", each)).join(", ");
    const issue = fault("/result/protocolVersion", `must be a revision that has initialize: ${known}`);
    return { ...issue, revision: session.revision, method: "initialize" };
  }

  #checkUnpaired(message: Json, from: Side | undefined, answers: string | undefined): Finding | undefined {
    const { id, result } = message;
    if (isObject(result) && result.protocolVersion !== undefined && result.capabilities !== undefined) {
      this.#beginLegacySession(result.protocolVersion);
      return (
        this.#agreeRevision(this.#session, result) ??
        this.#checkMessage(message, this.revision, { method: "initialize", from })
      );
    }
    if (isObject(result) && result.resultType !== undefined && !this.#whole && !inEra("modern", this.revision)) {
      this.assume(OLDEST_MODERN);
    }
    const { revision } = this;
    if (this.#whole && !this.#openRequests.lossy && id != null) {
      const orphan = fault("/id", "is not the id of an unanswered request");
      return this.#findingOf(message, revision, undefined, (each) => rulesOf(each).single(message, { from }) ?? orphan);
    }
    if (result === undefined) return this.#checkMessage(message, revision, { from });
    this.counts.unpaired++;
    const passes = (method: string) => this.#passes(message, method, this.#session);
    const method = answers ?? rulesOf(revision ?? NEWEST_LEGACY).methodByMembers(message, from, passes);
    const finding = this.#checkMessage(message, revision, { method, from });
    if (method === undefined && !finding) this.counts.unchecked++;
    return finding;
  }
}
