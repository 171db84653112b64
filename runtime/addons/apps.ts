/** `mcpwright/apps`: the server side of MCP Apps. */
import type {
  McpUiResourceCsp,
  McpUiResourceMeta,
  McpUiResourcePermissions,
  McpUiToolMeta,
} from "../../generated/ext-apps/types.js";
import type { Access, Context, ResourceConfig, Server } from "../server/index.js";
import type { MaybePromise } from "../util/async.js";
import { quote } from "../util/text.js";

export type * from "../../generated/ext-apps/types.js";

/** The identifier of the MCP Apps extension. */
export const APPS_EXTENSION = "io.modelcontextprotocol/ui";
/** The MIME type of a view. */
export const APP_MIME_TYPE = "text/html;profile=mcp-app";

/** A view, and how the host should frame it. */
export interface ViewConfig extends Access, Pick<ResourceConfig<string>, "name" | "title" | "description" | "icons"> {
  /** A whole HTML document. */
  html: string | ((ctx: Context) => MaybePromise<string>);
  /** The origins that the view may use. Hosts block all others. */
  csp?: McpUiResourceCsp;
  /** What the view asks the browser to let it use. */
  permissions?: McpUiResourcePermissions;
  /** A dedicated origin for the view, in the form that the host defines. */
  domain?: string;
  /** Whether the host should draw a border around the view. */
  prefersBorder?: boolean;
}

/** A view that `addView` has registered. */
export interface View {
  /** Its `ui://` URI. */
  readonly uri: string;
  /** The `_meta` for a tool that the view shows. `visibility` tells the host who may call it, and is no access control. */
  meta(options?: Pick<McpUiToolMeta, "visibility">): { ui: McpUiToolMeta };
}

/** Registers an HTML view as a `ui://` resource, and declares the extension. */
export function addView(server: Server, uri: string, config: ViewConfig): View {
  if (!/^ui:\/\/[^{}]+$/.test(uri)) throw new TypeError(`A view needs one ui:// URI, unlike ${quote(uri)}`);
  const { html, csp, permissions, domain, prefersBorder, ...listed } = config;
  if (typeof html !== "string" && typeof html !== "function") throw new TypeError(`The view ${uri} needs \`html\``);
  const _meta: { ui: McpUiResourceMeta } = { ui: { csp, permissions, domain, prefersBorder } };
  server
    .resource(uri, { ...listed, mimeType: APP_MIME_TYPE, _meta }, async (_, ctx) => [
      { uri, mimeType: APP_MIME_TYPE, text: typeof html === "string" ? html : await html(ctx), _meta },
    ])
    .extension({ id: APPS_EXTENSION });
  return { uri, meta: ({ visibility } = {}) => ({ ui: { resourceUri: uri, visibility } }) };
}

/** Whether this caller's host shows views. Others see only the result's `content`. */
export function showsViews(ctx: Context): boolean {
  const mimeTypes = ctx.extension(APPS_EXTENSION)?.mimeTypes;
  return Array.isArray(mimeTypes) && mimeTypes.includes(APP_MIME_TYPE);
}
