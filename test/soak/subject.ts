import { setTimeout as sleep } from "node:timers/promises";
import { demoServer } from "../support/demo-server.js";

const takes = (name, type) => ({ input: { type: "object", properties: { [name]: { type } }, required: [name] } });

/** The demo server, with the tools that the scenarios need. `errors` gets all that it did not throw on purpose. */
export function subject(options, errors) {
  const onError = (error) => error?.message === "password=hunter2" || errors.push(`${error?.stack ?? error}`);
  const server = demoServer({ ...options, onError });
  const hoard = [];
  const floods = new Set();
  return server
    .tool("ignore", {}, () => "ignored")
    .tool("quick", { task: "required" }, () => "quick")
    .tool("fill", takes("length", "integer"), ({ length }) => "x".repeat(length))
    .tool("leak", {}, () => `${hoard.push(new Array(256).fill(0))}`)
    .tool("poke", takes("uri", "string"), ({ uri }) => {
      server.notify.resourceUpdated(uri);
      return "poked";
    })
    .tool("flood", {}, async (_, ctx) => {
      // Until the reader has been dropped. A legacy call over HTTP outlives its stream, and is not aborted.
      floods.add(ctx);
      for (let sent = 0; !ctx.signal.aborted && !ctx.exchange.gone; sent++) {
        ctx.progress(sent, undefined, "x".repeat(65_536));
        await sleep(15);
      }
      floods.delete(ctx);
      return "flooded";
    })
    .tool("floods", {}, () => `${floods.size}`)
    .tool("rounds", takes("count", "integer"), async ({ count }, ctx) => {
      const schema = { type: "object", properties: {} };
      for (let round = 0; round < count; round++) await ctx.elicit(`q${round}`, { message: "Go on?", schema });
      return "asked";
    });
}
