/** What the comparison of two servers reports. */

/** One way in which the new server differs from the old. */
export interface ServerChange {
  /** What changed. `server` stands for its instructions. */
  kind: "server" | "revision" | "capability" | "tool" | "prompt" | "resource" | "template";
  /** The name, URI, URI template or date, as the old server has it. It is empty for the kind `server`. */
  name: string;
  /** The part of it, such as `input.filter.tags[]`, `output.total` or `arguments.language`. Empty for the whole. */
  place: string;
  /** What happened there, such as `no longer accepts numbers above 50`. */
  message: string;
  /** `undecided` may break users, and `description` is a change to a text that models or people read. */
  impact: "breaking" | "undecided" | "description" | "safe";
  /** Whether the impact is `breaking` or `undecided`. */
  breaking: boolean;
  /** For a description, the old text if there was one. */
  before?: string;
  /** For a description, the new text if there is one. */
  after?: string;
}

/** What `diffServers` found. */
export interface ServerDiff {
  /** Whether nothing breaks and, with `failOnDescriptions`, no description changed. */
  ok: boolean;
  /** In the order breaking, undecided, description, safe. */
  changes: ServerChange[];
  /** What could not be compared because one side does not tell it, such as `prompts` for a bare list of tools. */
  notCompared: string[];
}

/** A change, before it is known what it belongs to. */
export type Difference = Omit<ServerChange, "kind" | "name" | "breaking">;

export const IMPACTS = ["breaking", "undecided", "description", "safe"] as const;

export const gravestFirst = (a: Difference, b: Difference): number =>
  IMPACTS.indexOf(a.impact) - IMPACTS.indexOf(b.impact);

export const difference = (breaks: boolean, message: string, place = ""): Difference => ({
  impact: breaks ? "breaking" : "safe",
  place,
  message,
});

/** A checkout on Windows puts CRLF into a server's multi-line texts. */
const textOf = (value: unknown) => (typeof value === "string" ? value.replaceAll("\r\n", "\n") : "");

export function textChanges(noun: string, oldText: unknown, newText: unknown, place = ""): Difference[] {
  const [before, after] = [textOf(oldText), textOf(newText)];
  if (before === after) return [];
  const message = `${!before ? "gained" : after ? "changed" : "lost"} its ${noun}`;
  return [{ impact: "description", place, message, ...(before && { before }), ...(after && { after }) }];
}
