import { createServer } from "node:http";
import { join } from "node:path";
import { createNodeHandler } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { demoServer } from "../support/demo-server.js";
import { listen } from "../support/system.js";
import { until } from "../support/wait.js";
import { folder, mcpwright, start } from "./support.js";

test("one sign-in serves all of inspect's connections, and a later call through its file", async () => {
  const server = demoServer();
  const mcp = createNodeHandler(server);
  let signIns = 0;
  const http = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    const document = documents[pathname];
    if (document) {
      response.writeHead(pathname === "/register" ? 201 : 200, { "content-type": "application/json" });
      response.end(JSON.stringify(document));
    } else if (pathname === "/authorize") {
      signIns++;
      const location = `${searchParams.get("redirect_uri")}?code=c&state=${searchParams.get("state")}`;
      response.writeHead(302, { location }).end();
    } else if (request.headers.authorization === "Bearer granted") mcp(request, response);
    else response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${origin}/metadata"` }).end();
  });
  const origin = `http://127.0.0.1:${await listen(http)}`;
  const documents = {
    "/metadata": { resource: `${origin}/mcp`, authorization_servers: [origin] },
    "/.well-known/oauth-authorization-server": {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
    },
    "/register": { client_id: "cli", token_endpoint_auth_method: "none" },
    "/token": { access_token: "granted", token_type: "Bearer", expires_in: 3600 },
  };
  try {
    // With no PATH, no browser is found, and this test follows the printed address.
    const options = { env: { PATH: folder } };
    const target = [`${origin}/mcp`, "--credentials", join(folder, "tokens.json")];
    const { output, done } = start(["inspect", ...target, "--json"], options);
    await (await fetch(await until(() => /open (\S+)\n/.exec(output.stderr)?.[1]))).text();
    assert.equal(
      JSON.parse((await done).stdout).revisions.map(({ accepted }) => accepted),
      Array(5).fill(true),
    );
    const called = await mcpwright(["call", ...target, "echo", "text=hi"], "", options);
    assert.equal([called, signIns], [{ code: 0, stdout: "hi\n", stderr: "" }, 1]);
  } finally {
    http.close().closeAllConnections();
    await server.close();
  }
});

test.run();
