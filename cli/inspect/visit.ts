/** One connection to a server: what it offers there, and what it gets wrong. */
import { REVISIONS } from "../../generated/revisions.js";
import { Settings } from "../../runtime/client/settings.js";
import { type Client, connect, ErrorCode, type Transport } from "../../runtime/connect.js";
import { hasCode } from "../../runtime/protocol/errors.js";
import { metaOf } from "../../runtime/protocol/jsonrpc.js";
import { overLimit } from "../../runtime/protocol/limits.js";
import { Meta } from "../../runtime/protocol/names.js";
import { noop } from "../../runtime/util/async.js";
import { equal, isObject, type Json } from "../../runtime/util/json.js";
import { messageOf } from "../../runtime/util/text.js";
import { weighValue } from "../../runtime/util/weight.js";
import { mayLoseList } from "../snapshot/index.js";
import { entryFindings, keyOf } from "./entries.js";
import { LISTS, type List } from "./lists.js";
import { Tap } from "./tap.js";
import type { Finding, InspectOptions, Offer } from "./types.js";
import { USUAL_CLIENT } from "./usual-client.js";

/** A server may ignore a request for what it does not declare, so that is not waited for long. */
const UNDECLARED_MS = 2000;

export const noOffer = (): Offer => ({
  capabilities: {},
  tools: [],
  prompts: [],
  resources: [],
  resourceTemplates: [],
});

class Survey {
  readonly findings: Finding[] = [];

  constructor(
    private readonly client: Client,
    private readonly tap: Tap,
    private readonly options: InspectOptions,
  ) {}

  /** The method whose result says what the server declares. */
  private get opening(): string {
    return this.client.era === "legacy" ? "initialize" : "server/discover";
  }

  private report(method: string, message: string, path = ""): void {
    this.findings.push({ path, message, method, revision: this.client.revision });
  }

  private declares(capability: string): boolean {
    const declared: Json = this.client.capabilities;
    return Boolean(declared[capability]);
  }

  /** The result as it came, even if the client refuses it. */
  private async ask(method: string, params: Json, timeoutMs: number | undefined): Promise<Json> {
    const { results } = this.tap;
    results.delete(method);
    await this.client
      .request(method, params, { signal: this.options.signal, timeoutMs, cache: false })
      .catch((error) => {
        if (!results.has(method)) throw error;
      });
    return results.get(method) ?? {};
  }

  /** The client's own paging would drop invalid and repeated entries. */
  private async allEntries({ method, member }: List, timeoutMs: number): Promise<unknown[]> {
    const { limits } = new Settings(this.options);
    const pages: unknown[][] = [];
    const pageBefore = new Map<unknown, unknown[]>();
    let [cursor, weight]: [string | undefined, number] = [undefined, 0];
    for (;;) {
      const { [member]: page, nextCursor } = await this.ask(method, { cursor }, timeoutMs);
      if (!Array.isArray(page)) throw new Error(`its answer has no "${member}" array`);
      if (equal(page, pageBefore.get(nextCursor))) {
        this.report(method, "never ends the list: a nextCursor leads to the same page again");
        return pages.flat();
      }
      pages.push(page);
      if (typeof nextCursor !== "string") return pages.flat();
      cursor = nextCursor;
      pageBefore.set(cursor, page);
      weight += weighValue(page) + weighValue(cursor);
      if (pages.length >= limits.pages)
        throw new Error(overLimit("The list has too many pages", "pages", limits.pages));
      if (weight > limits.memoryBytes) {
        throw new Error(overLimit("The list is too large", "memoryBytes", limits.memoryBytes));
      }
    }
  }

  /** The entries that have a name. A list that fails has none. */
  private async list(list: List, timeoutMs: number): Promise<unknown[]> {
    const { method } = list;
    try {
      const entries = await this.allEntries(list, timeoutMs);
      for (const finding of entryFindings(list, entries, this.client.revision)) this.findings.push(finding);
      return entries.filter((entry) => keyOf(list, entry) !== undefined);
    } catch (error) {
      this.options.signal?.throwIfAborted();
      // Many servers with resources have no templates, and no method for them.
      const isOptional = list.member === "resourceTemplates" && hasCode(error, ErrorCode.MethodNotFound);
      // An invalid answer is already there, with its exact place.
      const isKnown = this.tap.findings.some(
        (finding) => finding.method === method && mayLoseList(finding.path, list.member),
      );
      if (!isOptional && !isKnown) this.report(method, `failed: ${messageOf(error)}`);
      return [];
    }
  }

  async offer(timeoutMs: number): Promise<Offer> {
    const { revision } = this.client;
    const said = this.tap.results.get(this.opening) ?? {};
    const { capabilities, instructions, serverInfo = metaOf(said)?.[Meta.serverInfo] } = said;
    const lists: Json = {};
    for (const list of LISTS) if (this.declares(list.capability)) lists[list.member] = await this.list(list, timeoutMs);
    return Object.assign(
      { revision },
      isObject(serverInfo) && { serverInfo },
      typeof instructions === "string" && { instructions },
      noOffer(),
      isObject(capabilities) && { capabilities },
      lists,
    );
  }

  /** Hosts go by the capabilities, so they never use a feature that is served but not declared. */
  async findUndeclared({ prompts }: Offer): Promise<void> {
    const undeclared = (method: string, capability: string) =>
      this.report(
        this.opening,
        `must declare "${capability}", since the server uses ${method}`,
        "/result/capabilities",
      );
    const tryOut = async (method: string, capability: string, params: Json, itemsIn: (result: Json) => unknown) => {
      if (this.declares(capability)) return;
      const items = await this.ask(method, params, UNDECLARED_MS).then(itemsIn, noop);
      if (Array.isArray(items) && items.length > 0) undeclared(method, capability);
    };
    const tries = LISTS.map(({ method, capability, member }) => tryOut(method, capability, {}, (page) => page[member]));
    const prompt = prompts.find((each) => typeof each.arguments?.[0]?.name === "string");
    // The oldest revision has completion, but no capability for it.
    if (prompt && this.client.revision !== REVISIONS.at(-1)) {
      const argument = { name: prompt.arguments?.[0]?.name, value: "" };
      const params = { ref: { type: "ref/prompt", name: prompt.name }, argument };
      tries.push(tryOut("completion/complete", "completions", params, ({ completion }) => Object(completion).values));
    }
    await Promise.all(tries);
    this.options.signal?.throwIfAborted();
    if (this.tap.hasLogged && !this.declares("logging")) undeclared("notifications/message", "logging");
  }
}

export interface Visit {
  findings: Finding[];
  offer?: Offer;
  /** Why there is no offer. */
  error?: unknown;
}

interface Manner {
  /** How long the handshake may take, if not the `timeoutMs` of every other request. */
  handshakeMs?: number;
  /** Whether to ask for what the server does not declare, too. */
  isThorough?: boolean;
}

export async function visit(transport: Transport, options: InspectOptions, manner: Manner = {}): Promise<Visit> {
  const { info, signal, limits, versions, capabilities, timeoutMs = 60_000 } = options;
  const tap = new Tap();
  let client: Client | undefined;
  try {
    const settings = { info, signal, limits, versions, capabilities, timeoutMs: manner.handshakeMs ?? timeoutMs };
    client = await connect(tap.around(transport), { ...USUAL_CLIENT, ...settings, onError: noop });
    const survey = new Survey(client, tap, options);
    const offer = await survey.offer(timeoutMs);
    if (manner.isThorough) await survey.findUndeclared(offer);
    return { findings: [...tap.findings, ...survey.findings], offer };
  } catch (error) {
    signal?.throwIfAborted();
    return { findings: tap.findings, error };
  } finally {
    await client?.close();
  }
}
