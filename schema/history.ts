/**
 * `@since` and "Removed in" tell of the wire, not of a name. References show most of what was renamed or was once
 * written inline. They do not lead to a base that is merged into its subtypes, or to a special case of a general type.
 * Each of those is paired here with a definition that stands in for it: it is on the wire whenever that one is.
 */
export const STAND_INS: Record<string, string> = {
  Annotated: "TextContent",
  BaseMetadata: "Prompt",
  InternalError: "Error",
  InvalidParamsError: "Error",
  InvalidRequestError: "Error",
  JSONArray: "JSONObject",
  JSONRPCNotification: "ProgressNotification",
  JSONRPCRequest: "CallToolRequest",
  JSONValue: "JSONObject",
  MethodNotFoundError: "Error",
  Notification: "ProgressNotification",
  PaginatedRequest: "ListToolsRequest",
  ParseError: "Error",
  Request: "CallToolRequest",
  ResourceRequestParams: "ReadResourceRequestParams",
  SingleSelectEnumSchema: "EnumSchema",
  UntitledSingleSelectEnumSchema: "EnumSchema",
};
