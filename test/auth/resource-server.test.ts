import { once } from "node:events";
import express from "express";
import { Hono } from "hono";
import { exportJWK, generateKeyPair, UnsecuredJWT } from "jose";
import { resourceServer } from "mcpwright/auth";
import { connect, httpSse, streamableHttp, webSocket } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { createNodeHandler, serveHttp } from "mcpwright/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ADAPTERS, as, modern, rpc, toolCall } from "../support/raw-http.js";
import { rejection } from "../support/wait.js";
import { ISSUER, inSeconds, jwks, later, mint, notesServer, privateKey, RESOURCE, resolve, textOf } from "./world.js";

const METADATA_PATH = "/.well-known/oauth-protected-resource/mcp";
const POINTER = `resource_metadata="https://notes.example.test${METADATA_PATH}"`;
const guard = (options = {}) => resourceServer({ resource: RESOURCE, issuer: ISSUER, jwks, ...options });
const present = (auth, token) => auth.authenticate({ header: () => `Bearer ${token}` });
const good = { iss: ISSUER, aud: RESOURCE, sub: "ann", exp: inSeconds(3600) };

const BAD = {
  expired: await mint({ exp: inSeconds(-1) }),
  "without expiry": await mint({ exp: undefined }),
  "not yet valid": await mint({ nbf: inSeconds(600) }),
  "for another audience": await mint({ aud: `${RESOURCE}/other` }),
  "without audience": await mint({ aud: undefined }),
  "from another issuer": await mint({ iss: `${ISSUER}/` }),
  "without subject": await mint({ sub: undefined }),
  "bound to a key": await mint({ cnf: { jkt: "abc" } }),
  "signed by a stranger": await mint({}, (await generateKeyPair("ES256")).privateKey),
  "with an unknown key id": await mint({}, privateKey, { kid: "two" }),
  "with alg none": new UnsecuredJWT(good).encode(),
  "with the public key as an HMAC secret": await mint({}, Buffer.from(JSON.stringify(jwks.keys[0])), { alg: "HS256" }),
  opaque: "abc",
};

const WAYS = {
  "Streamable HTTP": ({ url }, auth) => streamableHttp(url, { auth }),
  fetch: ({ handler }, auth) =>
    streamableHttp(RESOURCE, { auth, fetch: (url, init) => handler(new Request(url, init)) }),
  "HTTP+SSE": ({ url }, auth) => httpSse(url, { auth }),
  WebSocket: ({ url }, auth) => webSocket(url.replace("http", "ws"), { auth }),
};

for (const [way, transport] of Object.entries(WAYS)) {
  for (const revision of way === "HTTP+SSE" ? ["2024-11-05"] : ["2025-11-25", "2026-07-28"]) {
    test(`${way}, ${revision}: bad tokens get 401, and a good one has its scopes and those they imply`, async () => {
      const server = notesServer();
      const auth = guard({ implies: { admin: ["edit"], edit: ["write", "admin"] } });
      const site = { url: (await serveHttp(server, { auth })).url, handler: createFetchHandler(server, { auth }) };
      const open = (token) => connect(transport(site, token), { versions: [revision] });
      for (const [kind, token] of Object.entries({ ...BAD, absent: undefined })) {
        assert.is((await rejection(open(token))).status, 401, kind);
      }
      const [plain, admin] = [await open(await mint()), await open(await mint({ scp: ["admin"] }))];
      assert.is(await textOf(plain), `${ISSUER}#ann`);
      assert.match((await rejection(plain.callTool("write"))).message, "scopes: write");
      assert.is(await textOf(admin, "write"), "written");
      await Promise.all([plain.close(), admin.close()]);
      await server.close();
    });
  }
}

test("each refusal has the challenge that tells a client what to do", async () => {
  const { post } = await ADAPTERS.fetch(notesServer(), { auth: guard({ scopes: ["read"] }) });
  const refusal = async (headers) => {
    const { status, headers: got } = await post(modern(toolCall(1, "write")), headers);
    return `${status} ${got["www-authenticate"].replace(/error_description="[^"]*", /, "")}`;
  };
  assert.is(await refusal({}), `401 Bearer scope="read", ${POINTER}`);
  assert.is(await refusal({ authorization: "Basic YTpi" }), `401 Bearer scope="read", ${POINTER}`);
  assert.is(await refusal(as("a b")), `400 Bearer error="invalid_request", scope="read", ${POINTER}`);
  assert.is(await refusal(as(BAD.expired)), `401 Bearer error="invalid_token", scope="read", ${POINTER}`);
  assert.is(await refusal(as(await mint())), `403 Bearer error="insufficient_scope", scope="read", ${POINTER}`);
  const reader = as(await mint({ scope: "read" }));
  assert.is(await refusal(reader), `403 Bearer error="insufficient_scope", scope="read write", ${POINTER}`);
});

test("the metadata is public, with CORS, in Express and Hono, beside the application's own documents", async () => {
  const [server, auth] = [notesServer(), guard({ scopes: ["read"], metadata: { resource_name: "Notes" } })];
  const listener = express()
    .use(createNodeHandler(server, { path: "/mcp", auth }))
    .get("/.well-known/security.txt", (_, response) => response.send("mine"))
    .listen(0, "127.0.0.1");
  await once(listener, "listening");
  const handler = createFetchHandler(server, { auth });
  const hono = new Hono()
    .on("ALL", ["/mcp", auth.metadataPath], (c) => handler(c.req.raw))
    .get("/.well-known/security.txt", (c) => c.text("mine"));
  for (const get of [
    (path, init?) => fetch(`http://127.0.0.1:${listener.address().port}${path}`, init),
    hono.request,
  ]) {
    const headers = { origin: "https://anyone.example.test" };
    const response = await get(METADATA_PATH, { headers });
    assert.is(response.headers.get("access-control-allow-origin"), "*");
    assert.equal(await response.json(), {
      resource: RESOURCE,
      authorization_servers: [ISSUER],
      scopes_supported: ["read"],
      bearer_methods_supported: ["header"],
      resource_name: "Notes",
    });
    assert.is((await get(METADATA_PATH, { method: "OPTIONS", headers })).status, 204);
    assert.is((await get("/mcp", { method: "POST" })).status, 401);
    assert.is(await (await get("/.well-known/security.txt")).text(), "mine");
  }
  listener.close().closeAllConnections();
});

test("keys that cannot be had give 503 and one report, and are fetched once when they are back", async () => {
  const errors = [];
  let keys = () => Promise.reject(new Error("down"));
  let fetched = 0;
  const fetch = async (url) =>
    url.endsWith("/keys") ? keys() : Response.json({ issuer: ISSUER, jwks_uri: `${ISSUER}/keys` });
  const auth = guard({ jwks: undefined, fetch, resolve, onError: (error) => errors.push(error.message) });
  for (keys of [keys, () => new Response("", { status: 500 }), () => new Response("<html>"), () => Response.json({})]) {
    const { status, headers } = await present(auth, await mint());
    assert.equal([status, headers["retry-after"], headers["www-authenticate"]], [503, "5", undefined]);
  }
  assert.equal(errors, [`Tokens cannot be verified: The request to ${ISSUER}/keys failed: down`]);
  keys = () => ++fetched && Response.json(jwks);
  assert.is((await present(auth, await mint())).principal, `${ISSUER}#ann`);
  for (const token of Object.values(BAD)) assert.is((await present(auth, token)).status, 401);
  assert.is(fetched, 1);
});

test("a token without a key id is tried with each key that could have signed it", async () => {
  const [other, stranger] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
  const auth = guard({ jwks: { keys: [await exportJWK(other.publicKey), ...jwks.keys] } });
  const signedBy = async (key, claims = {}) => present(auth, await mint(claims, key, { kid: undefined }));
  for (const key of [privateKey, other.privateKey]) assert.is((await signedBy(key)).principal, `${ISSUER}#ann`);
  assert.is((await signedBy(stranger.privateKey)).status, 401);
  assert.is((await signedBy(privateKey, { nbf: inSeconds(600) })).status, 401);
  assert.match((await signedBy(privateKey, { exp: inSeconds(-600) })).body, "has expired");
});

test("a verified token is remembered, but not past its expiry, cacheMs or 10,000 others", async () => {
  let checks = 0;
  const auth = guard({
    verify: (token) => ++checks && { ...good, exp: token === "brief" ? good.exp - 3570 : good.exp },
  });
  const first = await present(auth, "brief");
  assert.is(present(auth, "brief"), first);
  assert.is((await later(31_000, () => present(auth, "brief"))).status, 401);
  const cost = async (run) => {
    checks = 0;
    await run();
    return checks;
  };
  await present(auth, "long");
  assert.is(await cost(() => later(50_000, () => present(auth, "long"))), 0);
  assert.is(await cost(() => later(61_000, () => present(auth, "long"))), 1);
  for (let index = 0; index < 10_000; index++) await present(auth, `t${index}`);
  assert.is(await cost(() => present(auth, "long")), 1);
});

test("a verifier's claims are checked as a JWT's are, and its exceptions show no token", async () => {
  const outcome = async (claims) => present(guard({ verify: () => claims }), "t");
  assert.is((await outcome({ aud: [RESOURCE], sub: "ann" })).principal, `${ISSUER}#ann`);
  const changes = [{ aud: undefined }, { iss: "x" }, { active: false }, { exp: 1 }, { exp: "soon" }, { cnf: {} }];
  changes.push({ nbf: inSeconds(600) }, { nbf: "soon" });
  assert.is((await outcome({ ...good, nbf: inSeconds(10) })).principal, `${ISSUER}#ann`);
  for (const claims of [undefined, true, ...changes.map((change) => ({ ...good, ...change }))]) {
    assert.is((await outcome(claims)).status, 401, JSON.stringify(claims));
  }
  const errors = [];
  const auth = guard({
    verify: (token) => Promise.reject(new Error(`no ${token}`)),
    onError: (e) => errors.push(e.message),
  });
  assert.is((await present(auth, "hunter2")).status, 503);
  assert.equal(errors, ["Tokens cannot be verified: no [secret]"]);
});

test("principals differ between issuers, and between a client and a user of the same name", async () => {
  const callers = [{ sub: "x" }, { sub: "x", iss: `${ISSUER}/b` }, { sub: undefined, client_id: "x" }];
  const auth = guard({ issuer: [ISSUER, `${ISSUER}/b`], verify: (index) => ({ ...good, ...callers[index] }) });
  const principals = await Promise.all(callers.map(async (_, index) => (await present(auth, index)).principal));
  assert.equal(principals, [`${ISSUER}#x`, `${ISSUER}/b#x`, `${ISSUER}?client_id=x`]);
});

test("options that would weaken a check are refused, and an undefined audience is the resource", async () => {
  const wrong = [
    ...["", [], [undefined], false].map((audience) => ({ audience })),
    ...[undefined, [], "http://login.example.test", `${ISSUER}#a`, `${ISSUER}?a`].map((issuer) => ({ issuer })),
    ...[undefined, "/mcp", "http://notes.example.test/mcp"].map((resource) => ({ resource })),
    { scopes: "read" },
    { jwks: "http://login.example.test/keys" },
  ];
  for (const options of wrong) assert.throws(() => guard(options), new RegExp(`^${Object.keys(options)[0]} `));
  assert.throws(() => guard({ issuer: [ISSUER, `${ISSUER}/b`] }), /single issuer/);
  assert.is((await present(guard({ audience: undefined }), BAD["without audience"])).status, 401);
  assert.ok((await present(guard({ audience: "api://notes" }), await mint({ aud: "api://notes" }))).principal);
});

test("a user's session, task and requestState work with their next token, and with nobody else's", async () => {
  const server = notesServer()
    .tool("slow", { task: "required" }, () => "done")
    .tool("ask", {}, async (_, ctx) => {
      await ctx.once("plan", () => 1);
      return (await ctx.elicit("ok", { message: "?", schema: { type: "object", properties: {} } })).action;
    });
  const site = await ADAPTERS.fetch(server, { auth: guard() });
  const [ann, annAgain, bob] = [as(await mint()), as(await mint()), as(await mint({ sub: "bob" }))];
  const session = await site.session("2025-11-25", {}, ann);
  const ping = async (user) => (await site.post(rpc(1, "ping"), { ...session, ...user })).status;
  assert.equal([await ping(bob), await ping(annAgain)], [404, 200]);

  const capabilities = { elicitation: { form: {} }, extensions: { "io.modelcontextprotocol/tasks": {} } };
  const send = async (message, user) => (await site.post(modern(message, capabilities), user)).messages[0];
  const { taskId } = (await send(toolCall(1, "slow"), ann)).result;
  assert.is((await send(rpc(2, "tasks/get", { taskId }), bob)).error.code, -32602);
  assert.is((await send(rpc(2, "tasks/get", { taskId }), annAgain)).result.taskId, taskId);

  const { requestState } = (await send(toolCall(3, "ask"), ann)).result;
  const retry = toolCall(4, "ask", undefined, { requestState, inputResponses: { ok: { action: "decline" } } });
  assert.is((await send(retry, bob)).error.code, -32602);
  assert.is((await send(retry, annAgain)).result.content[0].text, "decline");
  await server.close();
});

test("a result that was cached for one user is not given to the next", async () => {
  let reads = 0;
  const server = notesServer().resource(
    "notes://me",
    { name: "me", cache: { ttlMs: 60_000 } },
    (_, { auth }) => `${auth.claims.sub} ${++reads}`,
  );
  let token = await mint();
  const client = await connect((await serveHttp(server, { auth: guard() })).url, { auth: () => token });
  const read = async () => (await client.readResource("notes://me")).contents[0].text;
  assert.equal([await read(), await read()], ["ann 1", "ann 1"]);
  token = await mint({ sub: "bob" });
  assert.is(await read(), "bob 2");
  await client.close();
  await server.close();
});

test("a stream ends when its token does", async () => {
  const server = notesServer();
  const site = await ADAPTERS.fetch(server, { auth: guard({ verify: () => ({ ...good, exp: inSeconds(0.5) }) }) });
  const listen = modern(rpc(1, "subscriptions/listen", { notifications: { toolsListChanged: true } }));
  const alive = setInterval(() => {}, 1000);
  const { messages } = await site.post(listen, as("t"));
  clearInterval(alive);
  assert.is(messages[0].method, "notifications/subscriptions/acknowledged");
  await server.close();
});

test.run();
