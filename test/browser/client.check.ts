/** The built client in headless Chromium, on a page of another origin than the server's. */
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { serveHttp } from "mcpwright/node";
import { chromium } from "playwright-core";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cleanUp, LEGACY, later, listening, scriptedHttp } from "../client/scripted.js";
import { builtPackage, bundle } from "../support/built.js";
import { demoServer } from "../support/demo-server.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

// `script-src 'self'` forbids eval, as many pages do.
const PAGE = { "content-type": "text/html", "content-security-policy": "script-src 'self'" };
const SCRIPT = `
  import { connect, httpSse } from "mcpwright/client";

  window.run = async ({ url, sse, options, calls }) => {
    const problems = [];
    const client = await connect(sse ? httpSse(url) : url, {
      ...options,
      onElicit: ({ message }) => ({ action: "accept", content: { ok: message === "Deploy prod?" } }),
      onError: (error) => problems.push(error.message),
    });
    const results = [];
    for (const call of calls) results.push(await client.callTool(...call));
    await client.close();
    return { revision: client.revision, texts: results.map(({ content }) => content[0].text), problems };
  };`;

let browser;
let script;

test.before(async () => {
  assert.ok(executablePath, "Install Chromium, and put it on PATH");
  script = await bundle(await builtPackage(), SCRIPT);
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath, args });
});
test.after(() => browser?.close());
test.after.each(cleanUp);

async function inPage(given) {
  const site = createServer(({ url }, response) =>
    url === "/app.js"
      ? response.writeHead(200, { "content-type": "text/javascript; charset=utf-8" }).end(script)
      : response.writeHead(200, PAGE).end('<script type="module" src="/app.js"></script>'),
  );
  const origin = (await listening(site)).replace("127.0.0.1", "localhost");
  const page = await browser.newPage();
  later(() => page.close());
  await page.goto(origin);
  return page.evaluate((given) => window.run(given).catch((error) => `${error.name}: ${error.message}`), given);
}

const REACH = {
  "Streamable HTTP": (url) => ({ url }),
  "HTTP+SSE": (url) => ({ url, sse: true }),
  WebSocket: (url) => ({ url: url.replace("http", "ws") }),
};

for (const revision of ["2026-07-28", "2025-11-25"]) {
  for (const [name, reach] of Object.entries(REACH)) {
    test(`a page calls tools and answers an elicitation in ${revision} over ${name}`, async () => {
      const server = demoServer({ versions: [revision, "2024-11-05"] });
      later(() => server.close());
      const calls = [
        ["add", { a: 1, b: 2 }],
        ["route", { region: "Zürich" }],
        ["deploy", { env: "prod" }],
      ];
      assert.equal(await inPage({ ...reach((await serveHttp(server)).url), calls }), {
        revision,
        texts: ['{"sum":3}', "Zürich", "plan 1 of 1: accept true"],
        problems: [],
      });
    });
  }
}

test("a legacy server whose CORS rules forbid the modern headers still connects", async () => {
  const cors = {
    "access-control-allow-origin": "*",
    "access-control-allow-headers": "content-type, mcp-protocol-version",
  };
  const lines = { ...LEGACY, OPTIONS: undefined, GET: undefined, "notifications/initialized": undefined };
  const allowing =
    (answer) =>
    (_, { response }) => {
      response.setHeaders(new Headers(cors));
      return answer ?? void response.writeHead(204).end();
    };
  const { url } = await scriptedHttp(
    Object.fromEntries(Object.entries(lines).map(([key, line]) => [key, allowing(line)])),
  );
  assert.equal(await inPage({ url, calls: [["work"]] }), { revision: "2025-11-25", texts: ["done"], problems: [] });
});

test("a server that allows no other origin gives an error that names CORS", async () => {
  const { url } = await scriptedHttp(LEGACY);
  assert.is(await inPage({ url }), `ConnectionError: Cannot reach ${url}, or it does not allow this origin (CORS)`);
});

test("a token for a WebSocket, which a page cannot send, is refused", async () => {
  const { url, seen } = await scriptedHttp(LEGACY);
  assert.match(await inPage({ url: url.replace("http", "ws"), options: { auth: "t0ken" } }), "cannot carry headers");
  assert.equal(seen, []);
});

test.run();
