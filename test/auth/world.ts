/** An authorization server and a protected MCP server behind one injected `fetch`. Nothing here opens a socket. */
import { createHash, randomUUID } from "node:crypto";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { oauth, resourceServer } from "mcpwright/auth";
import { connect } from "mcpwright/client";
import { createFetchHandler } from "mcpwright/http";
import { Server } from "mcpwright/server";

export const ISSUER = "https://login.example.test";
export const RESOURCE = "https://notes.example.test/mcp";
const REDIRECT = "https://app.example.test/callback";
/** Every name is at an address that is reserved for documentation. */
export const resolve = async () => ["203.0.113.7"];

export const { privateKey, publicKey } = await generateKeyPair("ES256");
export const jwks = { keys: [{ ...(await exportJWK(publicKey)), kid: "one" }] };
export const inSeconds = (seconds) => Date.now() / 1000 + seconds;

export const mint = (claims = {}, key = privateKey, header = {}) =>
  new SignJWT({ iss: ISSUER, aud: RESOURCE, sub: "ann", exp: inSeconds(3600), jti: randomUUID(), ...claims })
    .setProtectedHeader({ alg: "ES256", kid: "one", ...header })
    .sign(key);

export const notesServer = (options = {}) =>
  new Server({ name: "notes", version: "1" }, options)
    .tool("whoami", {}, (_, { auth }) => auth.principal)
    .tool("write", { scopes: ["write"] }, () => "written")
    .tool("purge", { scopes: ["admin"] }, () => "purged");

export const textOf = async (client, tool = "whoami") => (await client.callTool(tool)).content[0].text;

/** Runs with the clock moved on. */
export async function later(ms, run) {
  const { now } = Date;
  Date.now = () => now() + ms;
  try {
    return await run();
  } finally {
    Date.now = now;
  }
}

/** `routes` maps a URL to a function that answers it, or gives `undefined` to leave it to the servers. */
export function world(metadata = {}) {
  const [codes, refreshTokens, revoked] = [new Map(), new Map(), new Set()];
  const guard = resourceServer({ resource: RESOURCE, issuer: ISSUER, jwks, scopes: ["read"] });
  const authenticate = (request) =>
    guard.authenticate(revoked.has(request.header("authorization")) ? { header: () => "Bearer revoked" } : request);
  const server = notesServer();
  const mcp = createFetchHandler(server, { auth: { ...guard, authenticate } });

  async function token(form) {
    self.grants.push(form.grant_type);
    const earlier = form.code ? codes : form.refresh_token ? refreshTokens : undefined;
    const asked = earlier ? earlier.get(form.code ?? form.refresh_token) : form;
    earlier?.delete(form.code ?? form.refresh_token);
    const proof = form.code && createHash("sha256").update(form.code_verifier).digest("base64url");
    if (!asked || (proof && proof !== asked.code_challenge))
      return Response.json({ error: "invalid_grant" }, { status: 400 });
    const scope = asked.scope?.replace("admin", "");
    const access_token = await mint({ aud: form.resource, scope });
    const refresh_token = earlier && randomUUID();
    refreshTokens.set(refresh_token, asked);
    self.issued.push(access_token);
    return Response.json({ access_token, refresh_token, token_type: "Bearer", expires_in: 3600, id_token: null });
  }

  const self = {
    server,
    routes: {},
    requests: [],
    grants: [],
    issued: [],
    visits: [],
    revokeAccess: () => self.issued.map((each) => revoked.add(`Bearer ${each}`)),
    revokeRefresh: () => refreshTokens.clear(),
    count: (url) => self.requests.filter((request) => request.url === url).length,
    async fetch(url, init) {
      self.requests.push({ url, ...init });
      const routed = await self.routes[url]?.(init);
      if (routed) return routed;
      if (new URL(url).origin === new URL(RESOURCE).origin) return mcp(new Request(url, init));
      if (url === `${ISSUER}/token`) return token(Object.fromEntries(new URLSearchParams(init.body)));
      if (url === `${ISSUER}/register`) return Response.json({ client_id: randomUUID() }, { status: 201 });
      if (url !== `${ISSUER}/.well-known/oauth-authorization-server`) return new Response("No", { status: 404 });
      return Response.json({
        issuer: ISSUER,
        authorization_endpoint: `${ISSUER}/authorize`,
        token_endpoint: `${ISSUER}/token`,
        registration_endpoint: `${ISSUER}/register`,
        code_challenge_methods_supported: ["S256"],
        ...metadata,
      });
    },
    /** A user who agrees to all but the scope "admin". */
    async authorize(url) {
      const asked = Object.fromEntries(new URL(url).searchParams);
      const code = randomUUID();
      self.visits.push(asked);
      codes.set(code, asked);
      return `${asked.redirect_uri}?code=${code}&state=${asked.state}`;
    },
    oauth: (options = {}) => oauth({ redirectUri: REDIRECT, authorize: self.authorize, resolve, ...options }),
    connect: (auth = self.oauth(), options = {}, url = RESOURCE) =>
      connect(url, { auth, fetch: self.fetch, ...options }),
  };
  return self;
}
