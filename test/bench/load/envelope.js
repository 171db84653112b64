export const REVISION = { modern: "2026-07-28", legacy: "2025-11-25" };

export const CLIENT_INFO = { name: "bench", version: "1.0.0" };

/** What a modern request carries in `_meta`. */
export const envelope = (capabilities = {}) => ({
  "io.modelcontextprotocol/protocolVersion": REVISION.modern,
  "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
  "io.modelcontextprotocol/clientCapabilities": capabilities,
});
