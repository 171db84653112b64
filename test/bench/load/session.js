/** The load generator's side of MCP, which uses none of the contenders' code and sends each the same messages. */
import { CLIENT_INFO, envelope, REVISION } from "./envelope.js";
import { WIRES } from "./wires.js";

/** `onMessage` gets the server's notifications, and returns the result of its requests. */
export async function openSession(config) {
  const { era, transport, capabilities = {}, onMessage } = config;
  const meta = era === "modern" ? envelope(capabilities) : undefined;
  const pending = new Map();
  let revision = meta && REVISION.modern;
  let lastId = 0;

  function fail(error) {
    for (const { reject } of pending.values()) reject(error);
  }

  function receive(text) {
    const message = JSON.parse(text);
    const { id, method, result } = message;
    if (method) {
      const answer = onMessage?.(message);
      if (id !== undefined) wire.send({ jsonrpc: "2.0", id, result: answer }, revision);
    } else if (result && !result.isError && pending.has(id)) {
      pending.get(id).resolve(result);
      pending.delete(id);
    } else fail(new Error(`Wrong answer: ${text.slice(0, 300)}`));
  }

  const wire = await WIRES[transport](config, receive, fail);

  async function request(method, params) {
    const id = ++lastId;
    const answered = new Promise((resolve, reject) => pending.set(id, { resolve, reject }));
    wire.send({ jsonrpc: "2.0", id, method, params: { ...params, _meta: meta } }, revision);
    return answered;
  }

  if (!meta) {
    const protocolVersion = transport === "sse" ? "2024-11-05" : REVISION.legacy;
    revision = (await request("initialize", { protocolVersion, capabilities, clientInfo: CLIENT_INFO }))
      .protocolVersion;
    await wire.send({ jsonrpc: "2.0", method: "notifications/initialized" }, revision);
  }
  return { ...wire, request };
}
