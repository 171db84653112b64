import type * as legacy from "../../generated/legacy/types.js";
import type * as mcp from "../../generated/newest/types.js";
import type { ConnectOptions, Revision } from "../../runtime/connect.js";
import type { Finding as MessageFinding } from "../../runtime/validate/index.js";

/** The options of `inspect`. Each is as for `connect`. */
export type InspectOptions = Pick<
  ConnectOptions,
  "versions" | "headers" | "auth" | "fetch" | "info" | "signal" | "timeoutMs" | "limits" | "capabilities"
>;

/** A fault in a message, or in one entry of a list. */
export interface Finding extends MessageFinding {
  /** The name or URI of the entry of `method`'s list, or "#3" for a third one that has none. `path` then starts there. */
  entry?: string;
}

/** What a server says of itself, and all that it lists, as it sent them. An entry with a finding may not fit its type. */
export interface Offer {
  /** The revision in which the server said this. */
  revision?: Revision | undefined;
  /** The server's name and version. */
  serverInfo?: mcp.Implementation | undefined;
  /** The server's text for the model. */
  instructions?: string | undefined;
  /** What the server declares. */
  capabilities: mcp.ServerCapabilities & Pick<legacy.ServerCapabilities, "tasks">;
  /** Every tool, from all pages. */
  tools: (mcp.Tool & Pick<legacy.Tool, "execution">)[];
  /** Every prompt, from all pages. */
  prompts: mcp.Prompt[];
  /** Every resource, from all pages. */
  resources: mcp.Resource[];
  /** Every resource template, from all pages. */
  resourceTemplates: mcp.ResourceTemplate[];
}

/** How a server fared in one revision. */
export interface RevisionReport {
  /** The revision that was tried. */
  revision: Revision;
  /** Whether the server agreed to speak it. */
  accepted: boolean;
  /** Why it was not accepted. */
  reason?: string;
  /** Invalid messages and entries, lists that failed, and features that are served but not declared. */
  findings: Finding[];
}

/** What `inspect` found. The offer is that of the newest revision accepted. */
export interface Inspection extends Offer {
  /** Whether some revision was accepted, and none has a finding. Warnings do not count. */
  ok: boolean;
  /** A report for each revision that was tried. */
  revisions: RevisionReport[];
  /** What the protocol allows, but some hosts refuse, and missing descriptions. */
  warnings: Finding[];
}
