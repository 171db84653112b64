/** Literal messages, for writing transcripts. */
export const request = (id, method, params?) => ({ jsonrpc: "2.0", id, method, params });
export const response = (id, result) => ({ jsonrpc: "2.0", id, result });
export const refusal = (id, code = -32601) => ({ jsonrpc: "2.0", id, error: { code, message: "No" } });

const info = { name: "peer", version: "1" };

export const handshake = (agreed, offered = agreed) => [
  request(0, "initialize", { protocolVersion: offered, capabilities: {}, clientInfo: info }),
  response(0, { protocolVersion: agreed, capabilities: {}, serverInfo: info }),
  { jsonrpc: "2.0", method: "notifications/initialized" },
];

export const modernRequest = (id, method, params = {}) =>
  request(id, method, {
    ...params,
    _meta: {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {},
    },
  });

export const AUDIO = { type: "audio", data: "aGk=", mimeType: "audio/wav" };

export const textOf = (result) => result.content[0].text;
