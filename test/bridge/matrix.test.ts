/** Every feature through the bridge, in every pair of revisions, with the messages on both sides checked. */
import { REVISIONS } from "mcpwright";
import { bridge } from "mcpwright/bridge";
import { test } from "uvu";
import { demoServer } from "../support/demo-server.js";
import { assertEveryFeature, assertValid } from "../support/matrix.js";
import { TRANSPORTS, tap } from "../support/transports.js";

/** How the client reaches the bridge, and how the bridge reaches the server. */
const BRIDGED = [
  ["Streamable HTTP", "in process"],
  ["in process", "Streamable HTTP"],
];

for (const revision of REVISIONS) {
  for (const upstream of REVISIONS) {
    for (const [front, back] of BRIDGED) {
      test(`every feature crosses the bridge from ${revision} (${front}) to ${upstream} (${back})`, async () => {
        const server = demoServer({ versions: [upstream] });
        const { transport, traffic } = tap(await TRANSPORTS[back](server));
        const options = { versions: REVISIONS, upstreamVersions: [upstream], log() {} };
        const bridged = await bridge({ mcpServers: { demo: transport } }, options);
        try {
          await assertEveryFeature(await TRANSPORTS[front](bridged), revision, upstream);
          assertValid(upstream, traffic);
        } finally {
          await bridged.close();
          await server.close();
        }
      });
    }
  }
}

test.run();
