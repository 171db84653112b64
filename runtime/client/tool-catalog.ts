import type { Tool } from "../../generated/newest/types.js";
import { describeIssues } from "../json-schema/issues.js";
import type { Checked } from "../json-schema/types.js";
import { prepareUntrusted } from "../json-schema/untrusted.js";
import { ProtocolError } from "../protocol/errors.js";
import { type HeaderBinding, headerBindings } from "../protocol/mirrored-headers.js";
import type { Json } from "../util/json.js";
import { messageOf, quote } from "../util/text.js";
import type { Connector } from "./connector.js";
import { InvalidResponseError } from "./errors.js";
import { allItems, type Page } from "./pages.js";
import type { CallOptions } from "./types.js";

interface KnownTool {
  bindings?: HeaderBinding[];
  /** As JSON, since the caller may change the listed tool. */
  outputSchema?: string;
  check?: (value: unknown) => Checked;
}

/** What the last listing said of each tool. That is kept apart from the cache, whatever its `ttlMs`. */
export class ToolCatalog {
  private known = new Map<unknown, KnownTool>();
  private version = -1;
  private refreshing: Promise<Tool[]> | undefined;

  constructor(
    private readonly connector: Connector,
    private readonly fetchPages: (options: CallOptions) => AsyncIterable<Page<Tool>>,
  ) {}

  get stale(): boolean {
    return this.version !== this.connector.state.toolsVersion;
  }

  headerBindings(name: unknown): HeaderBinding[] | undefined {
    return this.known.get(name)?.bindings;
  }

  /** Lists the tools, and takes note of each. One whose `x-mcp-header` is invalid is left out. */
  async *pages(options: CallOptions): AsyncGenerator<Page<Tool>> {
    const version = this.connector.state.toolsVersion;
    const listed = new Map<string, KnownTool>();
    for await (const page of this.fetchPages(options)) {
      if (page.first) listed.clear();
      yield { ...page, items: page.items.filter((tool) => this.note(tool, listed)) };
    }
    this.known = listed;
    this.version = version;
  }

  private note(tool: Tool, listed: Map<string, KnownTool>): boolean {
    const { connection, state } = this.connector;
    const outputSchema = state.settings.options.verbatim ? undefined : JSON.stringify(tool.outputSchema);
    const before = this.known.get(tool.name);
    try {
      const bindings = connection.mirrorsHeaders ? headerBindings(tool.inputSchema) : undefined;
      const known = {
        bindings,
        outputSchema,
        check: before?.outputSchema === outputSchema ? before?.check : undefined,
      };
      this.known.set(tool.name, known);
      listed.set(tool.name, known);
      return true;
    } catch (error) {
      state.settings.report(
        new InvalidResponseError(`Skipped the Tool ${quote(tool.name)}: ${messageOf(error)}`, tool),
      );
      return false;
    }
  }

  /** Lists the tools for the client's own use. A server that cannot list them may still run them. */
  refresh(options: CallOptions): Promise<unknown> {
    const version = this.connector.state.toolsVersion;
    this.refreshing ??= allItems(this.pages({ cache: false }))
      .catch((error) => {
        if (!(error instanceof ProtocolError || error instanceof InvalidResponseError)) throw error;
        this.version = version;
        return [];
      })
      .finally(() => {
        this.refreshing = undefined;
      });
    return this.connector.waitForShared("tools/list", this.refreshing, options);
  }

  /** Gives nothing if the result is known to fit the tool's output schema, and else the verdict of a fresh listing. */
  checkOutput(name: string, result: Json, options: CallOptions): Promise<void> | undefined {
    if (this.connector.state.settings.options.verbatim) return undefined;
    const known = this.known.get(name);
    if (result.isError || (result.structuredContent === undefined && !known?.outputSchema)) return undefined;
    if (known && !this.stale && !this.outputFault(name, known, result)) return undefined;
    return this.checkAfresh(name, result, options);
  }

  private async checkAfresh(name: string, result: Json, options: CallOptions): Promise<void> {
    // The tool has run by now, so a listing that fails does not cost the caller the result.
    await this.refresh(options).catch(this.connector.state.settings.report);
    // A tool that the server runs but does not list is not looked for at every call.
    const listed = this.known.get(name) ?? {};
    this.known.set(name, listed);
    const fault = this.outputFault(name, listed, result);
    if (fault) throw new InvalidResponseError(`The result of ${quote(name)} ${fault}`, result);
  }

  /** A schema that cannot be run says nothing against the result, so that is only reported. */
  private outputFault(name: string, tool: KnownTool, result: Json): string | undefined {
    const { structuredContent } = result;
    if (!tool.outputSchema) return undefined;
    if (structuredContent === undefined) return "has no structuredContent, although the tool has an output schema";
    try {
      tool.check ??= prepareUntrusted(JSON.parse(tool.outputSchema));
      const { issues } = tool.check(structuredContent);
      return issues && `does not match the tool's output schema: ${describeIssues(issues)}`;
    } catch (error) {
      const problem = `The result of ${quote(name)} cannot be checked: ${messageOf(error)}`;
      this.connector.state.settings.report(new InvalidResponseError(problem, result));
      return undefined;
    }
  }
}
