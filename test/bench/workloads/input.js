import { expect } from "../harness/drive.js";
import { ERAS, serverRow } from "../harness/rows.js";
import { calls, expectText } from "../load/operations.js";

async function confirmCall(open, { era }) {
  let [asked, finished] = [0, 0];
  function answer({ method, params }) {
    expect(
      `${method} ${params.message} ${params.requestedSchema.properties.ok.type}`,
      "elicitation/create Go on? boolean",
    );
    asked++;
    return { action: "accept", content: { ok: true } };
  }
  const { request } = await open({ capabilities: { elicitation: { form: {} } }, onMessage: answer });
  const next = calls();
  return async (index) => {
    const [params, text] = next(index);
    let result = await request("tools/call", params);
    if (era === "modern") {
      const inputResponses = { confirm: answer(result.inputRequests.confirm) };
      result = await request("tools/call", { ...params, inputResponses, requestState: result.requestState });
    }
    expectText(result, text);
    expect(asked >= ++finished, true);
  };
}

export default ERAS.map((era) =>
  serverRow({
    name: `server stdio input round, ${era}`,
    config: { era, transport: "stdio", handler: "ask" },
    load: confirmCall,
  }),
);
