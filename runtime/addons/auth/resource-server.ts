import type { JSONWebKeySet } from "jose";
import type { AuthInfo, HttpAnswer, RequestHead, ServerAuth } from "../../server/index.js";
import type { MaybePromise } from "../../util/async.js";
import { isObject, type Json } from "../../util/json.js";
import { printable } from "../../util/text.js";
import { urlOption } from "./addresses.js";
import { resourceMetadataPath, words } from "./discovery.js";
import { AuthError, redact } from "./errors.js";
import type { NetworkOptions } from "./guarded-http.js";
import { isIdToken } from "./id-token.js";
import { ANY_TENANT } from "./issuers.js";
import { CLOCK_SKEW_S, jwtVerifier } from "./jwt.js";

/** The options of `resourceServer`. */
export interface ResourceServerOptions extends NetworkOptions {
  /** This endpoint's public URL. */
  resource: string;
  /** The authorization server, or several, exactly as in a token's `iss`. */
  issuer: string | readonly string[];
  /** What a token's `aud` must hold, if the issuer does not put `resource` there. */
  audience?: string | readonly string[];
  /** The issuer's keys or their URL, if its metadata does not give them. */
  jwks?: string | JSONWebKeySet;
  /**
   * Replaces the check of a JWT's signature, say by introspection. It gives the token's claims, which are checked as a
   * JWT's are, or `undefined` for a bad token. An exception means that it cannot tell.
   */
  verify?: (token: string) => MaybePromise<object | undefined>;
  /**
   * Rewrites a verified token's claims, for an issuer with names of its own. `aud`, `sub`, `client_id` and `scope` are
   * read from what it gives, and `undefined` refuses the token. The issuer and the expiry have been checked already.
   */
  mapClaims?: (claims: Readonly<Record<string, unknown>>) => MaybePromise<Record<string, unknown> | undefined>;
  /** Needed for every request, and asked for at sign-in. */
  scopes?: readonly string[];
  /** The narrower scopes that a broad one includes, such as `{ admin: ["write"], write: ["read"] }`. */
  implies?: Readonly<Record<string, readonly string[]>>;
  /** Added to the published metadata, such as `{ resource_name: "Notes" }`. It may replace all but `resource`. */
  metadata?: Record<string, unknown>;
  /** How long a verified token is taken on trust, short of its expiry. 60 s by default. */
  cacheMs?: number;
  /** Told why tokens cannot be verified. By default that goes to stderr. */
  onError?: (error: Error) => void;
}

/** An endpoint's `auth` that checks bearer tokens and publishes its metadata (RFC 9728). */
export interface ResourceServer extends ServerAuth {
  /** Where the metadata is served. A framework must route this path to the handler too. */
  readonly metadataPath: string;
}

const CACHED_TOKENS = 10_000;
const RETRY_S = 5;
const CORS = {
  "access-control-allow-origin": "*",
  "access-control-allow-methods": "GET",
  "access-control-allow-headers": "*",
};

const json = (status: number, headers: Record<string, string>, body: object): HttpAnswer => ({
  status,
  headers: { ...headers, "content-type": "application/json" },
  body: JSON.stringify(body),
});

function listOption(name: string, value: unknown): string[] {
  const list = [value].flat();
  const strings = words(list);
  if (list.length > 0 && strings.length === list.length) return strings;
  throw new TypeError(`${name} must be a string that is not empty, or a list of such`);
}

interface Rules extends Pick<ResourceServerOptions, "mapClaims"> {
  issuers: string[];
  audiences: string[];
  implies: Map<string, unknown>;
}

/** The caller that the claims stand for, or what is wrong with them. */
async function identify(
  token: string,
  verified: Json,
  { issuers, audiences, implies, mapClaims }: Rules,
): Promise<AuthInfo | string> {
  const { iss = issuers.length === 1 ? issuers[0] : undefined, exp, nbf = 0 } = verified;
  if (!issuers.some((issuer) => issuer === iss)) return "The token is from another issuer";
  const expiresAt = exp === undefined ? undefined : Number(exp) * 1000;
  if (expiresAt !== undefined && !(Date.now() < expiresAt)) return "The token has expired";
  if (!(Number(nbf) <= Date.now() / 1000 + CLOCK_SKEW_S)) return "The token is not valid yet";
  if (verified.cnf !== undefined) return "The token is bound to a key, and this server takes only bearer tokens";
  const claims = mapClaims ? await mapClaims({ ...verified }) : verified;
  if (!isObject(claims)) return "The token is not one that this server takes";
  if (!words([claims.aud].flat()).some((each) => audiences.includes(each))) return "The token is for another audience";
  // A `scope` made from `roles` must not pass an ID token off as an access token. Only `token_use` can vouch for one.
  if (isIdToken(token, { token_use: claims.token_use, ...verified })) {
    return "The token is an ID token, or has nothing that marks it as an access token";
  }
  const [[subject], [clientId]] = [words([claims.sub]), words([claims.client_id, claims.azp])];
  if (!subject && !clientId) return "The token names no subject";
  const scopes = new Set(words(claims.scope ?? claims.scp));
  for (const scope of scopes) for (const narrower of words(implies.get(scope))) scopes.add(narrower);
  // An issuer has no query or fragment, so no two callers can have the same principal.
  const principal = subject ? `${iss}#${subject}` : `${iss}?client_id=${clientId}`;
  // Frozen, since the cache gives later requests the same object.
  const { freeze } = Object;
  return freeze({ principal, scopes: freeze([...scopes]), expiresAt, clientId, claims: freeze({ ...claims }) });
}

/** Makes an endpoint an OAuth resource server: pass it as the `auth` option. */
export function resourceServer(options: ResourceServerOptions): ResourceServer {
  const { resource, scopes = [], cacheMs = 60_000 } = options;
  const { onError = (error) => console.error(`mcpwright: ${error.message}`) } = options;
  const url = urlOption("resource", resource);
  const issuers = listOption("issuer", options.issuer);
  if (issuers.some((each) => urlOption("issuer", each).href.includes("?"))) throw new TypeError("issuer has a query");
  if (issuers.some((each) => each.includes(ANY_TENANT))) {
    throw new TypeError(`issuer has ${ANY_TENANT}: list the issuer of each tenant that may call`);
  }
  // Clients that parse a bare origin add a slash to it.
  const audiences = listOption("audience", options.audience ?? [resource, url.href]);
  if (!Array.isArray(scopes) || !scopes.every((scope) => /^[!#-[\]-~]+$/.test(scope))) {
    throw new TypeError("scopes must be an array of names without spaces or quotes");
  }
  const implies = new Map(Object.entries(options.implies ?? {}));
  const rules = { issuers, audiences, implies, mapClaims: options.mapClaims };
  const verify = options.verify ?? jwtVerifier(issuers, options.jwks, options);
  const metadataPath = resourceMetadataPath(url);
  const document = {
    bearer_methods_supported: ["header"],
    scopes_supported: scopes.length > 0 ? scopes : undefined,
    ...options.metadata,
    resource,
    authorization_servers: listOption(
      "metadata.authorization_servers",
      options.metadata?.authorization_servers ?? issuers,
    ),
  };
  const cache = new Map<string, { info: AuthInfo; until: number }>();
  let reportAt = 0;

  function challenge(error?: string, description?: string, needed: readonly string[] = []): string {
    const scope = [...new Set([...scopes, ...needed])].join(" ");
    const params = { error, error_description: description, scope, resource_metadata: url.origin + metadataPath };
    const given = Object.entries(params).filter(([, value]) => value);
    return `Bearer ${given.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(", ")}`;
  }

  const refuse = (status: number, error: string | undefined, description: string) =>
    json(
      status,
      { "www-authenticate": challenge(error, error && description) },
      { error, error_description: description },
    );

  async function verifyHeader(header: string): Promise<AuthInfo | HttpAnswer> {
    cache.delete(header);
    if (!/^bearer( |$)/i.test(header)) return refuse(401, undefined, "This server needs a bearer token");
    const token = /^bearer +([!-~]+)$/i.exec(header)?.[1];
    if (!token) return refuse(400, "invalid_request", "The Authorization header is malformed");
    let info: AuthInfo | string | undefined;
    try {
      const claims = await verify(token);
      if (isObject(claims) && claims.active !== false) info = await identify(token, claims, rules);
    } catch (error) {
      // The token may well be good, and a 401 would make its owner sign in again.
      if (Date.now() >= reportAt) {
        reportAt = Date.now() + RETRY_S * 1000;
        onError(new AuthError(`Tokens cannot be verified: ${printable(redact(error, [token]))}`));
      }
      const body = { error: "temporarily_unavailable", error_description: "Tokens cannot be verified just now" };
      return json(503, { "retry-after": `${RETRY_S}` }, body);
    }
    if (typeof info !== "object")
      return refuse(401, "invalid_token", info ?? "The token is not one of this server's issuer");
    const granted = info.scopes;
    if (!scopes.every((scope) => granted.includes(scope))) {
      return refuse(403, "insufficient_scope", "The token lacks a scope that this server needs");
    }
    const [oldest] = cache.keys();
    if (oldest && cache.size >= CACHED_TOKENS) cache.delete(oldest);
    cache.set(header, { info, until: Math.min(Date.now() + cacheMs, info.expiresAt ?? Infinity) });
    return info;
  }

  return {
    metadataPath,
    authenticate(request: RequestHead) {
      const header = request.header("authorization") ?? "";
      const known = cache.get(header);
      return known && Date.now() < known.until ? known.info : verifyHeader(header);
    },
    wellKnown({ method, url: path }) {
      if (path.replace(/\/?(\?.*)?$/s, "") !== metadataPath) return undefined;
      if (method === "GET" || method === "HEAD")
        return json(200, { ...CORS, "cache-control": "max-age=300" }, document);
      return { status: method === "OPTIONS" ? 204 : 405, headers: { ...CORS, allow: "GET, HEAD, OPTIONS" } };
    },
    challenge: (needed) => challenge("insufficient_scope", undefined, needed),
  };
}
