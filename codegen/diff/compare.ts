// The generator runs this module, and copies it into generated/ for `mcpwright/diff`. So it imports nothing.

const KINDS = ["method", "type", "field", "variant", "value"] as const;

/** What one revision says of a part. */
export interface State {
  /** What the part holds; for a method, how it travels. */
  type?: string;
  required?: true;
  deprecated?: true;
  /** For a type that this revision has, but not under this name: the definition, or the place where it is inline. */
  as?: string;
}

/** A method, a type or something within a type, with its state in each revision, oldest first. */
export interface Part {
  kind: (typeof KINDS)[number];
  /** Such as `ping`, `Tool`, `Tool.icons` or `ContentBlock > AudioContent`. */
  name: string;
  states: (State | null)[];
  parts?: Part[];
}

export interface History {
  /** Oldest first. */
  revisions: string[];
  parts: Part[];
  /** For each revision, the methods that only an extension of it has, with that extension. */
  extended: Record<string, string>[];
}

export interface Change {
  kind: Part["kind"];
  name: string;
  change: "added" | "removed" | "renamed" | "retyped" | "required" | "optional" | "deprecated" | "undeprecated";
  /** Whether code for the first revision may send what the second refuses, or rely on what it lacks. */
  breaking: boolean;
  detail?: string;
}

export interface Diff {
  from: string;
  to: string;
  /** The breaking ones first. */
  changes: Change[];
}

export function compare({ revisions, parts, extended }: History, from: string, to: string): Diff {
  const [before, after] = [from, to].map((revision) => {
    if (revisions.includes(revision)) return revisions.indexOf(revision);
    throw new RangeError(`Unknown revision "${revision}". Known: ${revisions.join(", ")}`);
  }) as [number, number];
  const types = new Map(parts.map(({ name, states }) => [name, states]));
  const isRenamed = (name: string, at: number, other: number) => {
    const counterpart = types.get(name)?.[other]?.as;
    return counterpart !== undefined && types.get(counterpart)?.[at]?.as === name;
  };
  const changes: Change[] = [];

  function visit({ kind, name, states, parts = [] }: Part): void {
    const [was, is] = [states[before], states[after]];
    const note = (change: Change["change"], breaking: boolean, detail?: string) =>
      changes.push({ kind, name, change, breaking, ...(detail && { detail }) });
    const [had, has] = [was && !was.as, is && !is.as];
    if (had && !has) {
      const extension = extended[after]?.[name];
      if (isRenamed(name, before, after)) note("renamed", true, `to ${is?.as}`);
      else note("removed", true, is?.as ? `see ${is.as}` : extension && `now in ${extension}`);
    } else if (is && has && !had && !isRenamed(name, after, before)) {
      const holds = [is.required && "required", is.type].filter(Boolean).join(" ");
      note("added", is.required ?? false, was?.as ? `a name for ${was.as}` : holds);
    }
    if (!was || !is) return;
    if (was.type !== is.type) note("retyped", true, `from ${was.type} to ${is.type}`);
    if (was.required !== is.required) note(is.required ? "required" : "optional", true);
    if (has && was.deprecated !== is.deprecated) note(is.deprecated ? "deprecated" : "undeprecated", false);
    parts.forEach(visit);
  }

  parts.forEach(visit);
  const rank = ({ breaking, kind }: Change) => (breaking ? 0 : KINDS.length) + KINDS.indexOf(kind);
  return { from, to, changes: changes.sort((a, b) => rank(a) - rank(b) || a.change.localeCompare(b.change, "en")) };
}

const WORDS: Partial<Record<Change["change"], string>> = {
  required: "now required",
  optional: "now optional",
  undeprecated: "not deprecated",
};

/** A migration guide. */
export function formatDiff({ from, to, changes }: Diff, format: "text" | "markdown" = "text"): string {
  const markdown = format === "markdown";
  const breaking = changes.filter((change) => change.breaking).length;
  const lines = [`${markdown ? "# " : ""}From ${from} to ${to}: ${changes.length} changes, ${breaking} breaking`];
  let heading = "";
  for (const { kind, name, change, breaking, detail } of changes) {
    const own = `${breaking ? "Breaking" : "Other"} changes to ${kind === "value" ? "enum value" : kind}s`;
    if (own !== heading) lines.push("", markdown ? `## ${own}\n` : own);
    heading = own;
    const what = WORDS[change] ?? change;
    const line = markdown ? `- \`${name}\` ${what}` : `  ${what.padEnd(14)} ${name}`;
    lines.push(detail ? `${line} (${detail})` : line);
  }
  return `${lines.join("\n")}\n`;
}
