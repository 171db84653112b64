import {
  createLocalJWKSet,
  createRemoteJWKSet,
  customFetch,
  decodeJwt,
  errors,
  type JSONWebKeySet,
  type JWTVerifyGetKey,
  jwtVerify,
} from "jose";
import type { Json } from "../../util/json.js";
import { quoteUrl, urlOption } from "./addresses.js";
import { issuerMetadata } from "./discovery.js";
import { AuthError } from "./errors.js";
import { GuardedHttp, type NetworkOptions } from "./guarded-http.js";

/** For `nbf`, when the issuer's clock is ahead. Expiry is checked again by the caller, with no allowance. */
export const CLOCK_SKEW_S = 30;

/** jose keeps the keys for ten minutes, and looks again for an unknown one at most every 30 s. */
function remoteKeys(issuer: string, given: string | undefined, options: NetworkOptions): JWTVerifyGetKey {
  const http = new GuardedHttp(options, [issuer, given ?? issuer]);
  async function load(): Promise<Response> {
    const found = given ? undefined : await issuerMetadata(http, issuer, issuer);
    const address = given ?? found?.metadata.jwks_uri;
    const [keys] = (address && (await http.document(address, found?.source ?? address))) || [];
    if (!keys) throw new AuthError(`There are no keys at ${address ? quoteUrl(address) : "the issuer: set jwks"}`);
    return Response.json(keys);
  }
  return createRemoteJWKSet(new URL(issuer), { [customFetch]: load });
}

async function claimsOf(token: string, keys: JWTVerifyGetKey): Promise<Json | undefined> {
  try {
    // A key set holds public keys only, so jose refuses "none" and the HMAC algorithms.
    return (await jwtVerify(token, keys, { requiredClaims: ["exp"], clockTolerance: CLOCK_SKEW_S })).payload;
  } catch (error) {
    if (error instanceof AuthError || error instanceof errors.JWKSInvalid) throw error;
    // A token need not name its key. If several fit, as during a rotation, jose leaves trying them to its caller.
    if (error instanceof errors.JWKSMultipleMatchingKeys) {
      for await (const key of error) {
        const claims = await claimsOf(token, () => key);
        if (claims) return claims;
      }
    }
    return error instanceof errors.JWTExpired ? error.payload : undefined;
  }
}

function claimedIssuer(token: string): string | undefined {
  try {
    return decodeJwt(token).iss;
  } catch {
    return undefined;
  }
}

/** Gives the claims of a JWT that one of the issuers has signed. It throws only if their keys are not to be had. */
export function jwtVerifier(issuers: string[], jwks: string | JSONWebKeySet | undefined, options: NetworkOptions) {
  // Shared keys would let one issuer speak for another's users.
  if (jwks && issuers.length > 1) throw new TypeError("jwks goes with a single issuer");
  if (typeof jwks === "string") urlOption("jwks", jwks);
  const keysOf = (issuer: string) =>
    typeof jwks === "object" ? createLocalJWKSet(jwks) : remoteKeys(issuer, jwks, options);
  const keySets = new Map<unknown, JWTVerifyGetKey>(issuers.map((issuer) => [issuer, keysOf(issuer)]));
  return (token: string) => {
    const keys = keySets.get(claimedIssuer(token));
    return keys && claimsOf(token, keys);
  };
}
