/** The server that the official conformance runner tests. It listens on `PORT`, and prints its URL. An argument is the only revision to speak. */
import { ProtocolSupport, type Revision } from "mcpwright";
import { serveHttp } from "mcpwright/node";
import { Server } from "mcpwright/server";
import { addAsking } from "./fixtures/asking.js";
import { addContent } from "./fixtures/content.js";
import { addTasks } from "./fixtures/tasks.js";
import { addTransport } from "./fixtures/transport.js";

const versions = process.argv[2] ? ProtocolSupport.of([process.argv[2] as Revision]) : undefined;
const server = new Server({ name: "mcpwright-conformance", version: "1.0.0" }, { versions });
for (const add of [addContent, addAsking, addTransport, addTasks]) add(server);

const { url } = await serveHttp(server, { port: Number(process.env.PORT ?? 3000) });
console.log(url);
