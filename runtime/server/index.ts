export type { InferInput, InferOutput, JsonSchema, UserSchema } from "../json-schema/index.js";
export { type Converters, setConverters } from "../json-schema/libraries/converters.js";
export type { AuthInfo, HttpAnswer, Locals, RequestHead, ServerAuth } from "../protocol/auth.js";
export type { Receiver } from "../protocol/channel.js";
export { ErrorCode, methodNotFound, ProtocolError } from "../protocol/errors.js";
export { TASKS_EXTENSION } from "../protocol/names.js";
export { ProtocolSupport, type Revision } from "../protocol/versions.js";
export { memoryStore } from "../store/memory.js";
export type { Store, Subscriber } from "../store/store.js";
export { ToolError } from "./errors.js";
export type { MethodConfig } from "./features/custom.js";
export type { PromptConfig, PromptHandler } from "./features/prompt-entry.js";
export type { ResourceConfig, ResourceHandler } from "./features/resource-entry.js";
export type { ToolConfig, ToolHandler } from "./features/tool-entry.js";
export { type Structured, structured } from "./features/tool-output.js";
export type { Limits } from "./limits.js";
export type { ClientSession } from "./live-session.js";
export type {
  Catalog,
  Entry,
  ListedTool,
  Page,
  PageWanted,
  PromptEntry,
  Provider,
  ResourceEntry,
  ToolEntry,
} from "./provider.js";
export { Server } from "./server.js";
export type {
  Access,
  CacheHint,
  Caller,
  Completer,
  Context,
  Elicited,
  Extension,
  Middleware,
  ServerOptions,
  SessionContext,
} from "./types.js";
