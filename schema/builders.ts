/** What builders need beyond the schemas: defaults, and the order of arguments. */

/** Required members that `new` fills in. A group applies to the objects that require all of its members. */
export const DEFAULTS: Record<string, string | number>[] = [
  { resultType: "complete" },
  // Stale at once and never shared: the only choice that is safe for any result.
  { ttlMs: 0, cacheScope: "private" },
];

/** The order for every JSON-RPC message without a row of its own. */
export const ENVELOPE_ORDER = ["id?", "method?", "params?", "result?", "error?"];

const TASK = [
  "taskId",
  "status?",
  "createdAt",
  "lastUpdatedAt",
  "ttl?",
  "ttlMs?",
  "inputRequests?",
  "result?",
  "error?",
];

/**
 * The arguments of `new`, for each definition that has several. Without a row they have the order of `required`, which
 * is alphabetical, and later arguments follow earlier ones. `?` marks a member that is no argument in some revision.
 */
export const ARGUMENT_ORDER: Record<string, string[]> = {
  AudioContent: ["data", "mimeType"],
  BlobResourceContents: ["uri", "blob"],
  CallToolRequestParams: ["name", "_meta?"],
  CancelledTask: TASK,
  CancelTaskResult: ["taskId?", "status?", "createdAt?", "lastUpdatedAt?", "ttl?"],
  CompletedTask: TASK,
  CompleteRequestParams: ["ref", "argument", "_meta?"],
  CreateMessageRequestParams: ["messages", "maxTokens"],
  CreateMessageResult: ["role", "content", "model"],
  CreateTaskResult: ["task?", "taskId?", "status?", "createdAt?", "lastUpdatedAt?", "ttlMs?"],
  DiscoverResult: ["supportedVersions", "capabilities"],
  ElicitRequestFormParams: ["message", "requestedSchema"],
  ElicitRequestURLParams: ["message", "url", "elicitationId?"],
  Error: ["code", "message"],
  FailedTask: TASK,
  GetPromptRequestParams: ["name", "_meta?"],
  GetTaskResult: TASK,
  ImageContent: ["data", "mimeType"],
  Implementation: ["name", "version"],
  InitializeRequestParams: ["protocolVersion", "capabilities", "clientInfo"],
  InitializeResult: ["protocolVersion", "capabilities", "serverInfo"],
  InputRequiredTask: TASK,
  LoggingMessageNotificationParams: ["level", "data"],
  ProgressNotificationParams: ["progressToken", "progress"],
  PromptMessage: ["role", "content"],
  ReadResourceRequestParams: ["uri", "_meta?"],
  RequestMetaObject: ["io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"],
  Resource: ["uri", "name"],
  ResourceLink: ["uri", "name"],
  ResourceRequestParams: ["uri", "_meta?"],
  ResourceTemplate: ["uriTemplate", "name"],
  SamplingMessage: ["role", "content"],
  SubscriptionsListenRequestParams: ["notifications", "_meta"],
  Task: TASK,
  TaskStatusNotificationParams: TASK,
  TextResourceContents: ["uri", "text"],
  Tool: ["name", "inputSchema"],
  ToolResultContent: ["toolUseId", "content"],
  ToolUseContent: ["id", "name", "input"],
  WorkingTask: TASK,
};

/** The order of an enum's `values`, where it has a meaning that the schema's alphabetical order hides. */
export const VALUE_ORDER: Record<string, string[]> = {
  LoggingLevel: ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"],
  Role: ["user", "assistant"],
  TaskStatus: ["working", "input_required", "completed", "failed", "cancelled"],
};
