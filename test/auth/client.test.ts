import { inspect } from "node:util";
import { decodeJwt, decodeProtectedHeader, exportPKCS8, generateKeyPair, jwtVerify } from "jose";
import { clientCredentials, enterpriseManaged, SignInRequired, signIn, workloadIdentity } from "mcpwright/auth";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseChallenge } from "../../runtime/addons/auth/discovery.js";
import { rejection, until } from "../support/wait.js";
import { ISSUER, later, mint, RESOURCE, resolve, textOf, world } from "./world.js";

const [CODE, REFRESH, TOKEN] = ["authorization_code", "refresh_token", `${ISSUER}/token`];
const PRM = "https://notes.example.test/.well-known/oauth-protected-resource/mcp";
const ALMOST_AN_HOUR = 3570_000;
const many = (run) => Promise.all(Array.from({ length: 10 }, run));
const formsAt = (w, url) =>
  w.requests.filter((r) => r.url === url).map((r) => Object.fromEntries(new URLSearchParams(r.body)));
const service = (options = {}) =>
  clientCredentials({ clientId: "svc", clientSecret: "s3cret/+", issuer: ISSUER, resolve, ...options });

test("challenges are read in any order, case and quoting", () => {
  const header =
    'Basic realm="a, scope=no", scope=no, bearer Scope="a b",ERROR=x resource_metadata=https://h/m?a=1, x="\\""';
  const params = { scope: "a b", error: "x", resource_metadata: "https://h/m?a=1", x: '"' };
  assert.equal(parseChallenge(header), { params, dpopOnly: false });
  assert.equal([parseChallenge("DPoP algs=a").dpopOnly, parseChallenge("DPoP algs=a, Bearer").dpopOnly], [true, false]);
});

test("concurrent refusals share one sign-in, one refresh and one step-up", async () => {
  const w = world();
  const auth = w.oauth();
  const clients = await many(() => w.connect(auth));
  w.revokeAccess();
  await many((_, index) => textOf(clients[index % 2]));
  await many(() => textOf(clients[0], "write"));
  assert.equal(w.grants, [CODE, REFRESH, CODE]);
  assert.equal(
    w.visits.map(({ scope }) => scope),
    ["read", "read write"],
  );
  assert.is(w.count(`${ISSUER}/register`), 1);
});

test("a token is refreshed ahead of expiry, and serves on while that fails", async () => {
  const w = world();
  const client = await w.connect();
  w.routes[TOKEN] = () => new Response("", { status: 503 });
  await later(ALMOST_AN_HOUR, async () => [await textOf(client), await textOf(client)]);
  assert.is(w.count(TOKEN), 2);
  w.routes = {};
  await later(ALMOST_AN_HOUR + 6000, () => many(() => textOf(client)));
  assert.equal([w.grants, w.count(PRM)], [[CODE, REFRESH], 1]);
  assert.is(w.requests.at(-1).headers.authorization, `Bearer ${w.issued[1]}`);
});

test("a refused refresh token leads to a sign-in, and an outage does not", async () => {
  const w = world();
  const client = await w.connect();
  w.revokeAccess();
  w.routes[TOKEN] = () => new Response("<html>", { status: 502 });
  assert.match((await rejection(textOf(client))).message, "HTTP 502");
  w.routes = {};
  w.revokeRefresh();
  await textOf(client);
  assert.equal(w.grants, [CODE, REFRESH, CODE]);
});

test("a scope that is withheld is asked for once, and a server that takes no token gets one sign-in", async () => {
  const w = world();
  const client = await w.connect();
  for (const _ of [1, 2]) assert.is((await rejection(textOf(client, "purge"))).status, 403);
  assert.is(w.visits.length, 2);
  const hostile = world();
  hostile.routes[RESOURCE] = () => new Response("", { status: 401 });
  assert.is((await rejection(hostile.connect())).status, 401);
  assert.is(hostile.visits.length, 1);
});

test("a user who declines after their token has lapsed is left alone for a minute", async () => {
  const w = world();
  let asked = 0;
  const authorize = async (url) =>
    (await w.authorize(url)).replace(/code=[^&]*/, (code) => (++asked === 2 ? "error=access_denied" : code));
  const client = await w.connect(w.oauth({ authorize }));
  w.revokeAccess();
  w.revokeRefresh();
  for (const _ of [1, 2]) assert.is((await rejection(textOf(client))).code, "access_denied");
  assert.is(asked, 2);
  assert.is(await later(61_000, () => textOf(client)), `${ISSUER}#ann`);
});

test("calls go on during a step-up, and another connection takes over a sign-in whose own was closed", async () => {
  const w = world();
  let asked = 0;
  const auth = w.oauth({ authorize: (url) => (++asked === 2 ? new Promise(() => {}) : w.authorize(url)) });
  const [first, second] = [await w.connect(auth), await w.connect(auth)];
  const abandoned = rejection(textOf(first, "write"));
  await until(() => asked === 2);
  const waiting = textOf(second, "write");
  await textOf(second);
  await first.close();
  assert.equal([(await abandoned).name, await waiting], ["ConnectionError", "written"]);
});

test("a web app stops at the redirect and resumes elsewhere, once, and only for that user", async () => {
  const w = world();
  const saved = new Map();
  const credentials = {
    get: (key) => JSON.parse(saved.get(key) ?? "null"),
    set: (key, v) => saved.set(key, JSON.stringify(v)),
  };
  const fresh = (store = credentials) => w.oauth({ authorize: undefined, credentials: store, fetch: w.fetch });
  const [stop] = [await rejection(w.connect(fresh())), await rejection(w.connect(fresh()))];
  assert.instance(stop, SignInRequired);
  const back = await w.authorize(stop.url);
  assert.match((await rejection(fresh(new Map()).finish(back))).message, "No sign-in waits");
  assert.is(await fresh().finish(back.replace(/^https:..[^/]*/, "")), RESOURCE);
  assert.match((await rejection(fresh().finish(back))).message, "No sign-in waits");
  assert.is(await textOf(await w.connect(fresh())), `${ISSUER}#ann`);
  assert.is(JSON.parse(w.requests.find(({ url }) => url.endsWith("register")).body).application_type, "web");
  await fresh().signOut(RESOURCE);
  const late = await w.authorize((await rejection(w.connect(fresh()))).url);
  assert.match((await later(601_000, () => rejection(fresh().finish(late)))).message, "too old");
});

test("a token goes to no other server, even one that claims to be the same resource", async () => {
  const w = world();
  const auth = w.oauth();
  await w.connect(auth);
  w.requests.length = 0;
  for (const other of ["https://other.example.test/mcp", `${RESOURCE}2`]) {
    w.routes[other] = () =>
      new Response("", { status: 401, headers: { "www-authenticate": `Bearer resource_metadata="${PRM}"` } });
    assert.match((await rejection(w.connect(auth, {}, other))).message, "is for another resource");
  }
  assert.equal(
    w.requests.filter(({ headers }) => headers.authorization),
    [],
  );
});

test("without an issuer, no secret or reusable assertion goes where a remote server says", async () => {
  const w = world();
  const privateKey = (await generateKeyPair("ES256")).privateKey;
  const withKey = (more) => clientCredentials({ clientId: "svc", privateKey, resolve, ...more });
  for (const auth of [
    service({ issuer: undefined }),
    w.oauth({ clientId: "svc", clientSecret: "s3cret/+" }),
    workloadIdentity({ clientId: "job", assertion: "jwt", resolve }),
    withKey({ assertionAudience: "token_endpoint" }),
  ]) {
    assert.match((await rejection(w.connect(auth))).message, `sent to "${ISSUER}". If that is where`);
  }
  assert.is(w.count(TOKEN), 0);
  // An assertion that is signed for the issuer is of no use at any other.
  await w.connect(withKey());
  assert.is(w.count(TOKEN), 1);
});

test("a registered client's secret goes to no other issuer, in this process or the next", async () => {
  const w = world();
  const credentials = new Map();
  const client = await w.connect(service({ credentials }));
  const other = "https://other.example.test";
  w.routes[PRM] = () => Response.json({ resource: RESOURCE, authorization_servers: [other] });
  w.routes[`${other}/.well-known/oauth-authorization-server`] = () =>
    Response.json({ issuer: other, token_endpoint: `${other}/token` });
  w.revokeAccess();
  for (const use of [
    () => textOf(client),
    () => w.connect(service({ credentials, issuer: undefined })),
    () => w.connect(service()),
  ]) {
    assert.match((await rejection(use())).message, `this client belongs to "${ISSUER}"`);
  }
  assert.is(w.count(`${other}/token`), 0);
  assert.not.match(inspect(credentials, { depth: 9 }), "s3cret");
});

test("a server without PKCE, or without registration, is refused before the user sees anything", async () => {
  const cases = [
    [{ code_challenge_methods_supported: ["plain"] }, "PKCE"],
    [{ registration_endpoint: null }, "pass a clientId"],
  ];
  for (const [metadata, expected] of cases) {
    const w = world(metadata);
    assert.match((await rejection(w.connect())).message, expected);
    assert.equal(w.visits, []);
  }
});

test("a 2025-03-26 server with no metadata has its endpoints at the root, but one that is failing does not", async () => {
  const w = world();
  const url = `${ISSUER}/mcp`;
  w.routes[url] = () => new Response("", { status: 401 });
  w.routes[`${ISSUER}/.well-known/oauth-authorization-server`] = () => new Response("<html>");
  await rejection(w.connect(w.oauth(), {}, url));
  assert.equal([w.visits[0].resource, w.requests.at(-1).headers.authorization], [url, `Bearer ${w.issued[0]}`]);
  w.routes[`${ISSUER}/.well-known/oauth-protected-resource/mcp`] = () => new Response("", { status: 500 });
  assert.match((await rejection(w.connect(w.oauth(), {}, url))).message, "HTTP 500");
});

test("no error or printed provider shows a secret, even if the server quotes it", async () => {
  const echo = ({ body, headers }) => `${body} ${headers.authorization} s3cret/+`;
  const answers = [
    (init) => Response.json({ error: "invalid_grant", error_description: echo(init).slice(-150) }, { status: 400 }),
    (init) => Promise.reject(new Error("failed", { cause: new Error(echo(init)) })),
    () => Response.json({ access_token: "hunter2", token_type: "mac" }),
    () => Response.json({ access_token: "hunter2\n", token_type: "bearer" }),
    () => new Response('{"access_token":"hunter2'),
  ];
  for (const answer of answers) {
    const w = world();
    w.routes[TOKEN] = answer;
    const auth = w.oauth({ clientId: "svc", clientSecret: "s3cret/+", issuer: ISSUER });
    const error = await rejection(w.connect(auth));
    const [{ code, code_verifier }] = formsAt(w, TOKEN);
    const shown = inspect([error, auth], { depth: 9 });
    assert.is(error.name, "AuthError");
    for (const secret of ["s3cret", "hunter2", code, code_verifier, w.requests.at(-1).headers.authorization.slice(6)]) {
      assert.not.ok(shown.includes(secret), shown);
    }
  }
});

test("client credentials declare their extension, and get a new token ahead of expiry", async () => {
  const w = world();
  const client = await w.connect(service());
  await later(ALMOST_AN_HOUR, () => many(() => textOf(client)));
  assert.equal(
    formsAt(w, TOKEN),
    Array(2).fill({ grant_type: "client_credentials", resource: RESOURCE, scope: "read" }),
  );
  assert.match(w.requests.at(-1).body, '"io.modelcontextprotocol/oauth-client-credentials":{}');
});

test("a private key of any usual kind signs an assertion for the issuer", async () => {
  for (const alg of ["ES256", "RS256", "Ed25519"]) {
    const { privateKey, publicKey } = await generateKeyPair(alg, { extractable: true });
    const w = world();
    await w.connect(service({ clientSecret: undefined, privateKey: await exportPKCS8(privateKey), keyId: "k" }));
    const { client_assertion } = formsAt(w, TOKEN)[0];
    assert.is(
      (await jwtVerify(client_assertion, publicKey, { audience: ISSUER, subject: "svc" })).protectedHeader.kid,
      "k",
    );
  }
  assert.match((await rejection(world().connect(service({ privateKey: "nonsense" })))).message, "PKCS#8");
});

test("a workload's assertion and an identity provider's grant are exchanged for a token", async () => {
  const w = world();
  const idp = "https://idp.example.test";
  w.routes[`${idp}/.well-known/openid-configuration`] = () =>
    Response.json({ issuer: idp, token_endpoint: `${idp}/token` });
  w.routes[`${idp}/token`] = () => Response.json({ access_token: "jag", token_type: "N_A" });
  await w.connect(
    workloadIdentity({ clientId: "job", issuer: ISSUER, assertion: (audience) => `for-${audience}\n`, resolve }),
  );
  await w.connect(
    enterpriseManaged({ clientId: "app", idToken: () => "id", idp: { issuer: idp, clientId: "at-idp" }, resolve }),
  );
  assert.equal(
    formsAt(w, TOKEN).map(({ assertion }) => assertion),
    [`for-${ISSUER}`, "jag"],
  );
  const [{ subject_token, audience, client_id }] = formsAt(w, `${idp}/token`);
  assert.equal([subject_token, audience, client_id], ["id", ISSUER, "at-idp"]);
  assert.match(w.requests.at(-1).body, '"io.modelcontextprotocol/enterprise-managed-authorization":{}');
});

test("a DPoP key is saved with its token, and signs a new proof for each request", async () => {
  const w = world();
  const credentials = new Map();
  w.routes[TOKEN] = () => Response.json({ access_token: "bound", token_type: "DPoP" });
  await rejection(w.connect(service({ credentials, dpop: true })));
  const url = new URL(RESOURCE);
  const { authorization, dpop } = await service({ credentials }).headers({ server: url, url, method: "GET" });
  const proofs = [...w.requests.flatMap(({ headers }) => headers.dpop ?? []), dpop];
  assert.equal(
    [authorization, decodeJwt(dpop).htm, decodeProtectedHeader(dpop).jwk.d],
    ["DPoP bound", "GET", undefined],
  );
  assert.is(new Set(proofs.map((proof) => decodeProtectedHeader(proof).jwk.x)).size, 1);
  assert.is(new Set(proofs.map((proof) => decodeJwt(proof).jti)).size, 3);
});

test("signIn ignores stray requests to its callback, keeps its port for a step-up, and then stops listening", async () => {
  const w = world();
  const statuses = [];
  async function open(url) {
    const back = await w.authorize(url);
    for (const stray of [back.replace("state=", "state=x"), back.replace("callback", "favicon.ico")]) {
      statuses.push((await fetch(stray)).status);
    }
    await (await fetch(back)).text();
  }
  assert.is(await textOf(await w.connect(signIn({ open, resolve })), "write"), "written");
  assert.equal([statuses, w.count(`${ISSUER}/register`)], [[404, 404, 404, 404], 1]);
  assert.match(w.visits[1].redirect_uri, /^http:\/\/127\.0\.0\.1:\d+\/callback$/);
  assert.is((await rejection(fetch(w.visits[1].redirect_uri))).cause.code, "ECONNREFUSED");
});

test("an empty refresh token counts as none", async () => {
  const site = world();
  const answer = { access_token: await mint({ scope: "read" }), token_type: "Bearer", refresh_token: "" };
  site.routes[`${ISSUER}/token`] = () => Response.json(answer);
  const client = await site.connect();
  assert.is(await textOf(client), `${ISSUER}#ann`);
  await client.close();
});

test.run();
