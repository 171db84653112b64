/** What `inspect` makes of HTTP error responses. */
import { inspect } from "mcpwright/inspect";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { rejection } from "../support/wait.js";
import { cleanUp, LEGACY, refusal, scriptedHttp, sessions } from "./scripted.js";

test.after.each(cleanUp);

const refusing =
  (code, body) =>
  ({ id }, { status }) =>
    status(code, JSON.stringify({ jsonrpc: "2.0", id, ...body }), { "content-type": "application/json" });

async function findings(script, options = {}) {
  const { url } = await scriptedHttp({ ...LEGACY, "resources/list": { result: { resources: [] } }, ...script });
  const { revisions } = await inspect(url, { versions: ["2026-07-28", "2025-11-25"], ...options });
  return revisions.flatMap(({ revision, findings }) => findings.map(({ method, path }) => [revision, method, path]));
}

test("the JSON-RPC body of an error response is checked", async () => {
  assert.equal(await findings({ "server/discover": refusing(400, { id: null, error: { code: -32000 } }) }), [
    ["2026-07-28", "server/discover", "/error/message"],
  ]);
  for (const code of [404, 500]) {
    assert.equal(await findings({ initialize: sessions(), "tools/list": refusing(code, refusal("oops")) }), [
      ["2025-11-25", "tools/list", "/error/code"],
    ]);
  }
});

test("a refusal needs no id, and no JSON-RPC body", async () => {
  for (const line of [
    refusing(400, refusal(-32000)),
    refusing(400, { id: null, ...refusal(-32000) }),
    refusing(400, { id: undefined, ...refusal(-32000) }),
    (_, { status }) => status(400, '{"detail":"No session"}'),
  ]) {
    assert.equal(await findings({ "server/discover": line }), []);
  }
});

test("a server that lets nobody in is an error, whatever its body", async () => {
  assert.is((await rejection(findings({ "server/discover": refusing(401, { error: "Sign in" }) }))).status, 401);
});

test("options that a transport would ignore are refused", async () => {
  assert.match((await rejection(inspect({ open() {} }, { auth: "t0ken" }))).message, "`auth` needs a URL");
});

test.run();
