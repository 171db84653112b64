/** The reserved `_meta` keys that only the specification's prose names. The others are read from the schemas. */
export const PROSE_META_KEYS: Record<string, string> = {
  baggage: "The sender's W3C Baggage, as in the HTTP header of that name.",
  "io.modelcontextprotocol/model-immediate-response":
    "2025-11-25: text on a task handle, for the model to read while the task runs.",
  "io.modelcontextprotocol/related-task": "2025-11-25: names the task that a message belongs to.",
  traceparent: "The sender's trace and span, as in the W3C Trace Context header of that name.",
  tracestate: "Vendors' trace data, as in the W3C Trace Context header of that name.",
};
