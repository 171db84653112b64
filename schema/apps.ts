/**
 * One line about each definition of MCP Apps, in our own words, and about the members that a server writes
 * (`Definition.member`). Messages and their results get theirs from the method table.
 */
export const APPS_SUMMARIES: Record<string, string> = {
  McpUiAppCapabilities: "What a view tells its host that it can do.",
  McpUiClientCapabilities: "The settings with which a client declares the extension.",
  "McpUiClientCapabilities.mimeTypes": "The kinds of view that the host can show.",
  McpUiDisplayMode: "How much of the screen a view takes.",
  McpUiEntrypoint: "A place in the host from which a user can open a tool's view.",
  McpUiGlobalEntrypoint: "An entry point that belongs to no conversation.",
  McpUiHostCapabilities: "What a host lets a view do.",
  McpUiHostContext: "What a host tells a view about its surroundings, such as the theme and the room that it has.",
  McpUiHostCss: "Style sheets that a host offers to a view.",
  McpUiHostStyles: "The variables and style sheets with which a view can match its host.",
  McpUiResourceCsp: "The origins that a view may use. Hosts block all others.",
  "McpUiResourceCsp.baseUriDomains": "What a `<base>` element may name.",
  "McpUiResourceCsp.connectDomains": "Where scripts may send requests.",
  "McpUiResourceCsp.frameDomains": "What the view may embed in frames.",
  "McpUiResourceCsp.resourceDomains": "Where scripts, styles, fonts and media may be loaded from.",
  McpUiResourceMeta: "The `_meta.ui` of a view's resource: how the host should frame it.",
  McpUiResourcePermissions: "What a view asks the browser to let it use. Each is asked for with `{}`.",
  McpUiStyles: "A host's values for the CSS variables.",
  McpUiStyleVariableKey: "The name of a CSS variable that a host may set.",
  McpUiSupportedContentBlockModalities: "The kinds of content that a host takes from a view.",
  McpUiTheme: "Whether the host is light or dark.",
  McpUiThreadEntrypoint: "An entry point within a conversation.",
  McpUiToolMeta: "The `_meta.ui` of a tool: its view, and who may call it.",
  McpUiToolVisibility: "Who may call a tool: the model, or a view.",
};
