/** Checks a whole JSON-RPC message. The schemas' own unions of messages and results accept nearly anything. */
import { type Check, fault, type Issue, isObject, mismatch, within } from "../../generated/check-support.js";
import { FACTS, type Revision } from "../../generated/revisions.js";
import type { Json } from "../util/json.js";
import { CATALOGS, type Catalog, catalogOf, type MethodEntry, namesOf } from "./catalog.js";
import { mayBecomeTask, methodsLike } from "./members.js";

export type Side = "client" | "server";

export const opposite = (side: Side | undefined) => side && (side === "client" ? "server" : "client");

/** The options of `validateMessage`. */
export interface MessageOptions {
  /** The method of the request that a response answers. Without it, that is told from the result's members. */
  method?: string | undefined;
  /** Who sent the message. Without it, either side may have. */
  from?: Side | undefined;
}

const inResult = (issue: Issue | undefined) => issue && within("/result", issue);

/** The rules for the messages of one revision, its extensions included. */
class MessageRules {
  readonly #revision: Revision;
  readonly #core: Catalog;
  readonly #catalogs: Catalog[];
  readonly #methods = new Map<unknown, { entry: MethodEntry; checkMessage: Check; checkResult: Check | undefined }>();
  readonly #envelopes: Record<"request" | "notification" | "response", Check>;
  readonly #modern: boolean;

  constructor(revision: Revision) {
    this.#revision = revision;
    this.#core = catalogOf(revision);
    if (this.#core.base) throw new RangeError(`${revision} is an extension. Its messages belong to ${this.#core.base}`);
    this.#catalogs = [this.#core, ...CATALOGS.filter(({ base }) => base === revision)];
    for (const catalog of this.#catalogs) {
      for (const [method, entry] of catalog.methods) {
        const checkResult = entry.result ? catalog.check(entry.result) : undefined;
        this.#methods.set(method, { entry, checkMessage: catalog.check(entry.message), checkResult });
      }
    }
    this.#envelopes = {
      request: this.#core.check("JSONRPCRequest"),
      notification: this.#core.check("JSONRPCNotification"),
      response: this.#core.checks.get("JSONRPCResultResponse") ?? this.#core.check("JSONRPCResponse"),
    };
    this.#modern = FACTS[revision].era === "modern";
  }

  check(message: unknown, options: MessageOptions): Issue | undefined {
    if (!Array.isArray(message)) return this.#alone(message, options);
    if (FACTS[this.#revision].batches) {
      for (const [index, member] of message.entries()) {
        const issue = this.#alone(member, options);
        if (issue) return within(`/${index}`, issue);
      }
    }
    return this.batch(message);
  }

  /** A message of which nothing is known but `options`. */
  #alone(message: unknown, options: MessageOptions): Issue | undefined {
    if (options.method !== undefined || !isObject(message) || !message.result) return this.single(message, options);
    const { from } = options;
    const passes = (method: string) => !this.single(message, { method });
    return this.single(message, { from, method: this.methodByMembers(message, from, passes) });
  }

  /** What a response without a request answers, going by the members of its result. */
  methodByMembers(response: Json, from: Side | undefined, passes: (method: string) => boolean): string | undefined {
    const like = methodsLike(response.result);
    return (
      like.find((method) => passes(method) && !(from && this.senderOf(method) === from)) ??
      like.find((method) => this.senderOf(method) === (opposite(from) ?? "client")) ??
      like[0]
    );
  }

  /** The rules for a batch as a whole. */
  batch(messages: unknown[]): Issue | undefined {
    if (!FACTS[this.#revision].batches) return fault("", `must be an object: ${this.#revision} has no batches`);
    if (messages.length === 0) return fault("", "must not be an empty batch");
    const methodOf = (message: unknown) => (isObject(message) ? message.method : undefined);
    for (const [index, message] of messages.entries()) {
      if (methodOf(message) === "initialize") return fault(`/${index}/method`, 'must not be "initialize" in a batch');
      if (isObject(message) && (methodOf(message) === undefined) !== (methodOf(messages[0]) === undefined)) {
        return fault(`/${index}`, "must not mix responses with requests and notifications in one batch");
      }
    }
    return undefined;
  }

  single(message: unknown, options: MessageOptions): Issue | undefined {
    if (!isObject(message)) return fault("", "must be an object");
    const { method, result, error } = message;
    const first = method !== undefined ? "method" : result !== undefined ? "result" : "error";
    if (first === "error" && error === undefined) return fault("", 'must have "method", "result" or "error"');
    if (first === "method" && result !== undefined) return fault("/result", 'is not allowed beside "method"');
    if (first !== "error" && error !== undefined) return fault("/error", `is not allowed beside "${first}"`);
    if (first === "method") return this.#checkCall(message, options.from);
    if (options.from === "client" && this.#modern) {
      return fault("", `must not be a response: a client sends none in ${this.#revision}`);
    }
    return first === "error" ? this.#checkError(message) : this.#checkResponse(message, options);
  }

  /** The side that sends `method`, if only one does. */
  senderOf(method: unknown): Side | undefined {
    const from = this.#methods.get(method)?.entry.from;
    return from === "both" ? undefined : from;
  }

  /** Why `method` cannot be that of a message from `sender`. A method that no revision knows is a custom one. */
  #objection(method: unknown, entry: MethodEntry | undefined, sender: Side | undefined): string | undefined {
    if (!entry) {
      const others = namesOf(({ methods }) => methods.has(method));
      return others ? `does not exist in ${this.#revision}, only in ${others}` : undefined;
    }
    if (entry.embedded) return `travels only inside inputRequests in ${this.#revision}`;
    return sender && entry.from !== "both" && entry.from !== sender ? `is sent only by a ${entry.from}` : undefined;
  }

  #checkCall(message: Json, from: Side | undefined): Issue | undefined {
    const { id, method } = message;
    const issue = (id === undefined ? this.#envelopes.notification : this.#envelopes.request)(message);
    if (issue) return issue;
    const { entry, checkMessage } = this.#methods.get(method) ?? {};
    const objection = this.#objection(method, entry, from);
    if (objection) return fault("/method", `must not be "${method}", which ${objection}`);
    if (!checkMessage || !entry) return undefined;
    if (entry.kind === "request" && id === undefined) return fault("/id", "is required");
    if (entry.kind === "notification" && id !== undefined) return fault("/id", "is not allowed in a notification");
    return checkMessage(message);
  }

  /** An error may answer any method, even one that the revision lacks. */
  #checkError(message: Json): Issue | undefined {
    const core = this.#core;
    const special = isObject(message.error) ? core.errors.get(message.error.code) : undefined;
    return (core.checks.get(special ?? "JSONRPCErrorResponse") ?? core.check("JSONRPCError"))(message);
  }

  #checkResponse(message: Json, { method, from }: MessageOptions): Issue | undefined {
    const issue = this.#envelopes.response(message);
    if (issue) return issue;
    const result = isObject(message.result) ? message.result : {};
    const { entry, checkResult } = this.#methods.get(method) ?? {};
    const objection =
      entry?.kind === "notification" ? "is a notification" : this.#objection(method, entry, opposite(from));
    if (objection) return fault("/result", `cannot answer "${method}", which ${objection}`);
    if (method !== undefined && !entry) return undefined;

    const modern = this.#modern;
    if (modern && result.resultType !== "complete") return inResult(this.#checkInterim(result, method, entry));
    const final = checkResult?.(result);
    // Before `resultType`, a task handle is known only by its member.
    const handle = final && !modern && result.task !== undefined ? entry?.interim[0] : undefined;
    return inResult(handle ? this.#core.check(handle)(result) : final);
  }

  #checkInterim(result: Json, method: string | undefined, entry: MethodEntry | undefined): Issue | undefined {
    const allowed = ["complete"];
    for (const catalog of this.#catalogs) {
      for (const [resultType, definition] of catalog.resultTypes) {
        const extended = resultType === "task" && mayBecomeTask(method);
        if (entry && !extended && !entry.interim.includes(definition)) continue;
        if (result.resultType === resultType) return catalog.check(definition)(result);
        allowed.push(String(resultType));
      }
    }
    return mismatch(result.resultType, "/resultType", allowed.map((value) => `"${value}"`).join(" or "));
  }
}

const RULES = new Map<Revision, MessageRules>();

export function rulesOf(revision: Revision): MessageRules {
  const rules = RULES.get(revision) ?? new MessageRules(revision);
  RULES.set(revision, rules);
  return rules;
}
