/** Loads that several workloads use. Each is `(open, config) => operation`, and checks every answer. */
import { drive, expect } from "../harness/drive.js";

/** The arguments of call number `index`, and the text that must come back. */
export function calls({ bytes = 24, handler } = {}) {
  const query = "lorem ipsum ".repeat(bytes / 12);
  return (index) => {
    const limit = 1 + (index % 100);
    const summary =
      handler === "structured" ? JSON.stringify({ length: query.length, limit }) : `${query.length}:${limit}`;
    return [{ name: "search", arguments: { query, limit, tags: ["a", "b"] } }, handler === "echo" ? query : summary];
  };
}

export const expectText = (result, text) => expect(result.content?.[0]?.text ?? result, text);

/** With `sessions`, that many others are open and idle. */
export async function callTool(open, config) {
  if (config.sessions)
    await drive(() => open().then((idle) => idle.close()), 16, { ms: 60_000, count: config.sessions });
  const { request } = await open();
  const next = calls(config);
  return async (index) => {
    const [params, text] = next(index);
    const result = await request("tools/call", params);
    expectText(result, text);
    if (config.handler === "structured") expect(JSON.stringify(result.structuredContent), text);
  };
}

export async function listTools(open, { tools = 20 }) {
  const { request } = await open();
  return async () => {
    const result = await request("tools/list");
    expect(result.tools.filter(({ inputSchema }) => inputSchema.properties.limit.maximum === 100).length, tools);
  };
}

export async function readResource(open, { resourceBytes }) {
  const { request } = await open();
  const body = "x".repeat(resourceBytes);
  return async () => expect((await request("resources/read", { uri: "notes://docs/readme" })).contents[0].text, body);
}

/** Reads through the template that was registered last. */
export async function readTemplate(open, { templates }) {
  const { request } = await open();
  return async (index) => {
    const { contents } = await request("resources/read", { uri: `notes://shelf${templates - 1}/${index}` });
    expect(contents[0].text, `note ${index}`);
  };
}

/** A call whose handler asks one question. With two instances, the retry goes to the second. */
export async function confirmCall(open, { era, instances }) {
  let [asked, finished] = [0, 0];
  function answer({ method, params }) {
    expect(
      `${method} ${params.message} ${params.requestedSchema.properties.ok.type}`,
      "elicitation/create Go on? boolean",
    );
    asked++;
    return { action: "accept", content: { ok: true } };
  }
  const options = { capabilities: { elicitation: { form: {} } }, onMessage: answer };
  const first = await open(options);
  const second = instances ? await open({ ...options, instance: 1 }) : first;
  const next = calls();
  return async (index) => {
    const [params, text] = next(index);
    let result = await first.request("tools/call", params);
    if (era === "modern") {
      const inputResponses = { confirm: answer(result.inputRequests.confirm) };
      result = await second.request("tools/call", { ...params, inputResponses, requestState: result.requestState });
    }
    expectText(result, text);
    expect(asked >= ++finished, true);
  };
}
