/** Short ways to build the values that people write most. A row applies in each revision whose schema it fits. */

/** JSON in which `"$name"` stands for the parameter of that name, and `"$now"` for the time of the call. */
export type Template = string | number | boolean | null | Template[] | { [key: string]: Template };

/** A parameter has the type and the summary of the member that it fills. */
export interface Parameter {
  /** If it is left out, so is its member. */
  optional?: true;
  default?: Template;
  /** It may also be a string, which stands for this. */
  ifString?: Template;
}

export interface Shortcut {
  summary: string;
  parameters: Record<string, Parameter>;
  /** The value, less what `new` fills in. Where revisions differ there are several, and the first that fits is used. */
  forms: Record<string, Template>[];
}

const textBlock = (text: string): Template => ({ type: "text", text });

const message = (role: string): Shortcut => ({
  summary: `A message from the ${role}. A string becomes a text block.`,
  parameters: { content: { ifString: textBlock("$content") } },
  forms: [{ role, content: "$content" }],
});

const task = { taskId: "$taskId", status: "$status", createdAt: "$now", lastUpdatedAt: "$now" };
const TASK_OF: Shortcut = {
  summary: "A task that begins now. Without a `ttl` it is kept with no limit.",
  parameters: { taskId: {}, status: {}, ttl: { default: null } },
  forms: [{ ...task, ttlMs: "$ttl" }, { ...task, ttl: "$ttl" }, { task: { ...task, ttl: "$ttl" } }],
};

/** Constructors beside `new`, by definition and name. */
export const SHORTCUTS: Record<string, Record<string, Shortcut>> = {
  CallToolResult: {
    text: {
      summary: "A result of one text block.",
      parameters: { text: {} },
      forms: [{ content: [textBlock("$text")] }],
    },
    error: {
      summary: "A failure, with a text that tells the model what went wrong.",
      parameters: { text: {} },
      forms: [{ content: [textBlock("$text")], isError: true }],
    },
  },
  CreateTaskResult: { of: TASK_OF },
  EmbeddedResource: {
    text: {
      summary: "Content that holds the text of a resource.",
      parameters: { uri: {}, text: {}, mimeType: { optional: true } },
      forms: [{ resource: { uri: "$uri", text: "$text", mimeType: "$mimeType" } }],
    },
  },
  PromptMessage: { user: message("user"), assistant: message("assistant") },
  SamplingMessage: { user: message("user"), assistant: message("assistant") },
  Task: { of: TASK_OF },
};

/** The definitions that have `of(...names)`, which sets each named member to `{}`, and the members that it leaves out. */
export const BY_NAME: Record<string, { except: string[] }> = {
  ClientCapabilities: { except: ["experimental", "extensions"] },
  ServerCapabilities: { except: ["experimental", "extensions"] },
};

/** Methods that add one entry to a member that is a map, by definition and name. */
export const ENTRY_STEPS: Record<string, Record<string, { member: string; summary: string }>> = {
  InputRequiredResult: {
    withInputRequest: { member: "inputRequests", summary: "Adds one question. Its answer comes back under `key`." },
  },
};
