import type * as mcp from "../../../generated/newest/types.js";
import { withResultDefaults } from "../../protocol/defaults.js";
import { invalidParams } from "../../protocol/errors.js";
import type { MaybePromise } from "../../util/async.js";
import { toBase64 } from "../../util/base64.js";
import { isObject } from "../../util/json.js";
import { quote } from "../../util/text.js";
import type { Catalog, ResourceEntry } from "../provider.js";
import { isInputRequired, withHints } from "../results.js";
import type { CacheHint, Completer, Context, Draft, EntryConfig } from "../types.js";
import { completing } from "./completers.js";
import { define, isVisible, type Registered } from "./definitions.js";
import { pageOf } from "./lists.js";
import { isTemplate, type TemplateVariables, UriTemplate, type Variables } from "./uri-template.js";

/** The config of `server.resource`. */
export interface ResourceConfig<U extends string> extends EntryConfig<TemplateVariables<U>>, Omit<mcp.Resource, "uri"> {
  /** A short name for programs. Hosts show it if there is no `title`. */
  name: string;
  /** The type of the contents, which goes with a string or bytes that the handler returns. */
  mimeType?: string;
  /** The length of the contents in bytes. */
  size?: number;
  /** Hints for hosts: who it is for, and how much it matters. */
  annotations?: mcp.Annotations;
  /**
   * For a template: its resources that this caller finds in `resources/list`. Give all, or one page. What an item
   * leaves out, such as `mimeType`, is the template's.
   */
  list?: Catalog<Partial<mcp.Resource> & { uri: string }, never>["list"];
  /** How long, and for whom, a modern client may keep what it has read. */
  cache?: CacheHint;
  /** Suggests values, by variable. */
  complete?: { [Variable in keyof TemplateVariables<U>]?: Completer };
  /** Lets a variable hold a `..` segment, an absolute path or a NUL. Set it only if no variable becomes a path. */
  allowTraversal?: boolean;
}

/** `null` means that there is no such resource. */
export type ResourceHandler<U extends string> = (
  variables: TemplateVariables<U>,
  ctx: Context,
) => MaybePromise<
  | string
  | Uint8Array
  | mcp.ReadResourceResult["contents"]
  | Draft<mcp.ReadResourceResult>
  | mcp.InputRequiredResult
  | null
>;

export interface RegisteredResource extends Registered<mcp.Resource>, ResourceEntry {}

export interface RegisteredTemplate extends Registered<mcp.ResourceTemplate> {
  readonly template: UriTemplate;
  readonly lister: Pick<Catalog<mcp.Resource, never>, "list"> | undefined;
  read(uri: string, variables: Variables, ctx: Context): ReturnType<ResourceEntry["invoke"]>;
}

const CLIMBS = /(^|[/\\])\.\.([/\\]|$)|\0/;
const ABSOLUTE = /^([a-z]:)?[/\\]/i;
/** A `{+variable}` straight after the host, as in `file://{+path}`, is the URI's whole path, and so is absolute. */
const WHOLE_PATH = /^(?:file:\/\/|[^/]*\/\/[^/]+)\{\+([\w.%]+)/;

/** Whether `path.resolve(folder, value)` could be outside the folder. A list may be spread, or joined first. */
function leavesFolder(value: string | string[], mayBeAbsolute: boolean): boolean {
  if (Array.isArray(value)) return [...value, value.join("/")].some((path) => leavesFolder(path, mayBeAbsolute));
  return CLIMBS.test(value) || (!mayBeAbsolute && ABSOLUTE.test(value));
}

export function resourceEntry(
  pattern: string,
  { list, replace: _, cache, complete, allowTraversal, visible, scopes, ...listed }: ResourceConfig<string>,
  handler: ResourceHandler<string>,
): RegisteredResource | RegisteredTemplate {
  const { mimeType } = listed;
  const hints: CacheHint | undefined = visible || scopes ? { ...cache, cacheScope: "private" } : cache;
  const wholePath = WHOLE_PATH.exec(pattern)?.[1];

  async function read(uri: string, variables: Variables, ctx: Context) {
    if (!allowTraversal && Object.entries(variables).some(([name, value]) => leavesFolder(value, name === wholePath))) {
      const rule = 'A variable may not lead out of its folder, with "..", an absolute path or NUL';
      throw invalidParams(`${rule}: ${quote(uri)}`, { uri });
    }
    const value = await handler(variables, ctx);
    if (typeof value === "string") return { contents: [{ uri, mimeType, text: value }], ...hints };
    if (value instanceof Uint8Array) return { contents: [{ uri, mimeType, blob: toBase64(value) }], ...hints };
    if (Array.isArray(value)) return { contents: value, ...hints };
    return hints && isObject(value) && !isInputRequired(value) ? withHints(hints, value) : value;
  }

  const shared = { visible, scopes, complete: completing(complete) };
  if (!isTemplate(pattern)) {
    if (list) throw new TypeError(`Resource ${quote(pattern)}: only a template takes \`list\``);
    const definition = define<mcp.Resource>("resources/list", { uri: pattern, ...listed });
    return { ...shared, definition, invoke: (uri, ctx) => read(uri, {}, ctx) };
  }
  const template = new UriTemplate(pattern);
  const definition = define<mcp.ResourceTemplate>("resources/templates/list", { uriTemplate: pattern, ...listed });
  const lister: RegisteredTemplate["lister"] = list && {
    async list(caller, wanted) {
      const page = await pageOf({ list }, caller, wanted);
      const shows = ({ uri }: { uri: string }) => isVisible(shared, caller, template.match(uri));
      const verdicts = visible && (await Promise.all(page.items.map(shows)));
      const shown = verdicts ? page.items.filter((_, index) => verdicts[index]) : page.items;
      const items = shown.map((item) => withResultDefaults(listed, item) as mcp.Resource);
      return { ...page, items, ...(visible && { cacheScope: "private" }) };
    },
  };
  return { ...shared, definition, template, lister, read };
}
