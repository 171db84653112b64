/** Every feature in every revision and over every transport. */
import { REVISIONS } from "mcpwright";
import { test } from "uvu";
import { demoServer } from "./support/demo-server.js";
import { assertEveryFeature } from "./support/matrix.js";
import { child, TRANSPORTS } from "./support/transports.js";

const reach = { ...TRANSPORTS, stdio: async () => child("./support/demo-stdio.ts", import.meta.url) };

for (const revision of REVISIONS) {
  for (const [name, open] of Object.entries(reach)) {
    test(`every feature works in ${revision} over ${name}`, async () => {
      const server = demoServer({ versions: REVISIONS });
      await assertEveryFeature(await open(server), revision).finally(() => server.close());
    });
  }
}

test.run();
