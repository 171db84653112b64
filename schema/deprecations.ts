/** Deprecations that the JSON schemas do not mark, by the revision that made them: `Definition` or `Definition.member`. */
export const DEPRECATIONS: Record<string, string[]> = {
  "2026-07-28": [
    "ClientCapabilities.roots",
    "ClientCapabilities.sampling",
    "CreateMessageRequest",
    "CreateMessageRequestParams",
    "CreateMessageRequestParams.includeContext",
    "CreateMessageResult",
    "ListRootsRequest",
    "ListRootsResult",
    "LoggingLevel",
    "LoggingMessageNotification",
    "LoggingMessageNotificationParams",
    "ModelHint",
    "ModelPreferences",
    "RequestMetaObject.io.modelcontextprotocol/logLevel",
    "Root",
    "SamplingMessage",
    "SamplingMessageContentBlock",
    "ServerCapabilities.logging",
    "ToolChoice",
    "ToolResultContent",
    "ToolUseContent",
  ],
};

/** The revision that deprecated an entry, if that is `revision` or an earlier one. */
export const deprecatedSince = (entry: string, revision: string): string | undefined =>
  Object.keys(DEPRECATIONS).find((each) => each <= revision && DEPRECATIONS[each]?.includes(entry));
