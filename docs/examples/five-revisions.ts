/** Calls one server as a client of each revision, and checks the response as it came over the wire. */
import { fileURLToPath } from "node:url";
import { REVISIONS } from "mcpwright";
import { connect, type Transport } from "mcpwright/client";
import { stdio } from "mcpwright/stdio";
import { validateMessage } from "mcpwright/validate";

const script = fileURLToPath(new URL("media-server.ts", import.meta.url));
const child = stdio({ command: process.execPath, args: ["--import", "tsx", script] });

// The client gives every result in the newest shapes, so this keeps what the server really sent.
let lastLine = "";
const recorded: Transport = {
  open(receiver) {
    const deliver = receiver.message.bind(receiver);
    receiver.message = (text) => {
      lastLine = text;
      deliver(text);
    };
    return child.open(receiver);
  },
};

for (const revision of REVISIONS) {
  const client = await connect(recorded, { versions: [revision] });
  await client.callTool("forecast");
  await client.close();

  const response = JSON.parse(lastLine);
  const verdict = validateMessage(revision, response, { method: "tools/call" });
  console.log(`${client.revision}: ${verdict.ok ? "valid" : `INVALID ${JSON.stringify(verdict.issues)}`}`);
  for (const block of response.result.content) console.log(`  ${JSON.stringify(block)}`);
  if (!verdict.ok) process.exitCode = 1;
}
