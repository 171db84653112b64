import type { LoggingLevel } from "../../generated/newest/types.js";

/** Reserved `_meta` keys. */
export * as Meta from "../../generated/meta-keys.js";

/** The identifier of the tasks extension. */
export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";

/** The lists that can change, by the capability that offers each. */
export const LISTS = ["tools", "prompts", "resources"] as const;
export type List = (typeof LISTS)[number];

// As `LoggingLevel.values`, which is not imported because every server and client would then load all the builders.
const SEVERITY: readonly LoggingLevel[] = [
  "debug",
  "info",
  "notice",
  "warning",
  "error",
  "critical",
  "alert",
  "emergency",
];

export const reaches = (level: LoggingLevel, threshold: LoggingLevel | undefined): boolean =>
  threshold !== undefined && SEVERITY.indexOf(level) >= SEVERITY.indexOf(threshold);

/** An extension's identifier must be a `_meta` key with a prefix. */
export function checkExtensionId(id: string): void {
  const label = "[a-z](?:[a-z0-9-]*[a-z0-9])?";
  if (!new RegExp(`^${label}(?:\\.${label})*/(?:[a-z0-9](?:[\\w.-]*[a-z0-9])?)?$`, "i").test(id)) {
    throw new TypeError(`"${id}" is no extension identifier: write it like "com.example/my-extension"`);
  }
}
