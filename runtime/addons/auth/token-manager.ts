import type { AuthChallenge, AuthTarget, ClientAuth } from "../../connect.js";
import { abortable, noop } from "../../util/async.js";
import { isLoopback, quoteUrl, urlOption } from "./addresses.js";
import {
  type CredentialStore,
  type Grant,
  type GrantRequest,
  type OAuthClient,
  SavedCredentials,
} from "./credentials.js";
import { discover, parseChallenge, words } from "./discovery.js";
import { dpopProof, newDpopKey } from "./dpop.js";
import { AuthError } from "./errors.js";
import { GuardedHttp, type NetworkOptions } from "./guarded-http.js";
import { sameIssuer } from "./issuers.js";
import { checkParams } from "./params.js";
import { requestTokens, type TokenRequestOptions } from "./token.js";

/** The options that every kind of OAuth client takes. */
export interface TokenOptions extends NetworkOptions, TokenRequestOptions {
  /** The id of a client that is registered already. */
  clientId?: string;
  /**
   * The only authorization server to use. A secret or an assertion needs it, unless the MCP server is on loopback.
   * Without it, `clientId` is bound to the first that a server names.
   */
  issuer?: string;
  /** Takes metadata whose issuer has `{tenantid}` in place of the tenant that was named, as Entra's `common` has. */
  multiTenant?: boolean;
  /** Asked for beside those that the server demands. */
  scopes?: readonly string[];
  /** Where tokens and registrations are kept. In memory by default. */
  credentials?: CredentialStore;
  /** Binds tokens to a key (RFC 9449) even if the server does not insist. */
  dpop?: boolean;
}

/** What is known of one server. */
interface ServerState {
  readonly server: string;
  grant?: Grant | undefined;
  /** How this manager came by the access token, if it did not find it in the store. */
  origin?: "granted" | "refreshed" | undefined;
  nonce?: string | undefined;
  fetch?: typeof fetch | undefined;
  /** The sign-in or refresh under way. Without a signal, it is a renewal ahead of expiry. */
  renewal?: { done: Promise<void>; signal: AbortSignal | undefined } | undefined;
  /** The failure of the last sign-in for a token that had lapsed. */
  declined?: { error: unknown; until: number } | undefined;
  /** After a renewal ahead of expiry has failed, the time of the next try. */
  retryAt: number;
}

const MOST_ATTEMPTS = 3;
const RETRY_MS = 5000;
const DECLINED_MS = 60_000;
/** Scopes that were asked for and withheld are not asked for again so soon. */
const ASK_AGAIN_MS = 600_000;

const authorization = (grant: Grant) => `${grant.scheme} ${grant.accessToken}`;
const isDue = (grant: Grant) => grant.renewAt !== undefined && Date.now() >= grant.renewAt;
const keyOf = (server: string | URL) => `${server}`.replace(/^ws/, "http").replace(/#.*/s, "");

/** Whether a refresh failed for good. No answer, 429 and 5xx say nothing of the token, unless they call it invalid. */
function isRefusal(error: unknown): error is AuthError {
  if (!(error instanceof AuthError) || !error.status) return false;
  return error.code === "invalid_grant" || (error.status !== 429 && error.status < 500);
}

/** Keeps a token for each server, and renews it. A subclass says how to get the first. */
export abstract class TokenManager<Options extends TokenOptions = TokenOptions> implements ClientAuth {
  // Truly private, so that printing a client's options shows no secret.
  readonly #options: Options;
  readonly #credentials: SavedCredentials;
  readonly #servers = new Map<string, Promise<ServerState>>();
  #issuer: string | undefined;

  constructor(options: Options) {
    if (options.issuer !== undefined) urlOption("issuer", options.issuer);
    if (options.clientSecret && !options.clientId) throw new TypeError("clientSecret needs a clientId");
    if (options.scopes && !Array.isArray(options.scopes)) throw new TypeError("scopes must be an array");
    if (!["issuer", "token_endpoint", undefined].includes(options.assertionAudience)) {
      throw new TypeError('assertionAudience must be "issuer" or "token_endpoint"');
    }
    checkParams("tokenParams", options.tokenParams);
    this.#options = options;
    this.#credentials = new SavedCredentials(options.credentials);
    this.#issuer = options.issuer;
  }

  /** Whether `obtain` involves a person, and so must not run in the background. */
  protected abstract readonly needsUser: boolean;
  /** Gets a first grant, or a new one when refreshing cannot help. */
  protected abstract obtain(http: GuardedHttp, request: GrantRequest, signal?: AbortSignal): Promise<Grant>;

  /** Whether the client proves who it is with something that the receiver could use at another authorization server. */
  protected get sendsSecret(): boolean {
    return Boolean(this.options.clientSecret) || this.options.assertionAudience === "token_endpoint";
  }

  protected get options(): Options {
    return this.#options;
  }

  protected get credentials(): SavedCredentials {
    return this.#credentials;
  }

  protected httpFor(server: string, fetch?: typeof globalThis.fetch, signal?: AbortSignal): GuardedHttp {
    const { options } = this;
    return new GuardedHttp({ ...options, fetch: options.fetch ?? fetch }, words([server, options.issuer]), signal);
  }

  protected async grant(
    http: GuardedHttp,
    request: GrantRequest,
    client: OAuthClient,
    type: string,
    params: Record<string, string>,
  ) {
    const tokens = await requestTokens(http, request, client, this.options, type, params);
    return { ...request, client, ...tokens, grantedAt: Date.now() };
  }

  private nameOf(server: string): string {
    return words([server, this.options.clientId]).join(" ");
  }

  private async saved(server: string): Promise<Grant | undefined> {
    const grant = await this.credentials.get("grant", this.nameOf(server));
    const { issuer = grant?.metadata.issuer } = this.options;
    return grant?.server === server && sameIssuer(issuer, grant.metadata.issuer) ? grant : undefined;
  }

  private stateOf(server: string): Promise<ServerState> {
    const known = this.#servers.get(server);
    if (known) return known;
    const loading = this.saved(server).then((grant): ServerState => ({ server, grant, retryAt: 0 }));
    this.#servers.set(server, loading);
    loading.catch(() => this.#servers.delete(server));
    return loading;
  }

  protected async keep(grant: Grant, origin: ServerState["origin"] = "granted"): Promise<void> {
    Object.assign(await this.stateOf(grant.server), { grant, origin, declined: undefined });
    await this.credentials.set("grant", this.nameOf(grant.server), grant);
  }

  /** Forgets the tokens for a server. It does not revoke them. */
  async signOut(server: string | URL): Promise<void> {
    const key = keyOf(new URL(server));
    await this.credentials.set("grant", this.nameOf(key), undefined);
    this.#servers.delete(key);
    this.#issuer = this.options.issuer;
  }

  /** The headers that authorize one request. A token that is about to expire is renewed first. */
  async headers({ server, url, method, fetch }: AuthTarget): Promise<Record<string, string>> {
    if (url.origin !== server.origin) return {};
    const state = await this.stateOf(keyOf(server));
    state.fetch = fetch ?? state.fetch;
    if (state.grant && this.shouldRenewAhead(state, state.grant)) {
      await (state.renewal?.done ?? this.trackRenewal(state, this.renewAhead(state, state.grant)));
    }
    const { grant, nonce } = state;
    if (!grant) return {};
    const headers = { authorization: authorization(grant) };
    if (grant.scheme !== "DPoP" || !grant.dpopKey) return headers;
    return { ...headers, dpop: await dpopProof(grant.dpopKey, method, url, nonce, grant.accessToken) };
  }

  private shouldRenewAhead(state: ServerState, grant: Grant): boolean {
    // A person may take minutes over a sign-in, so other requests go on with the token that they have.
    if (!isDue(grant) || state.renewal?.signal || Date.now() < state.retryAt) return false;
    return !this.needsUser || Boolean(grant.refreshToken);
  }

  /** Renews a token before it expires. A failure is ignored: the old token may still work, and a 401 will retry. */
  private async renewAhead(state: ServerState, grant: Grant): Promise<void> {
    const renew = async () => {
      if ((await this.refresh(state, grant)) || this.needsUser) return;
      await this.keep(await this.obtain(this.httpFor(state.server, state.fetch), grant));
    };
    await renew().catch(noop);
    if (state.grant && isDue(state.grant)) state.retryAt = Date.now() + RETRY_MS;
  }

  private trackRenewal(state: ServerState, work: Promise<void>, signal?: AbortSignal): Promise<void> {
    const done = work.finally(() => {
      state.renewal = undefined;
    });
    state.renewal = { done, signal };
    return done;
  }

  /** Signs in or refreshes after a 401 or 403, and tells whether to send the request again. */
  async challenged(challenge: AuthChallenge): Promise<boolean> {
    const { status, header, attempt, signal } = challenge;
    const { params } = parseChallenge(header("www-authenticate"));
    const state = await this.stateOf(keyOf(challenge.server));
    state.nonce = header("dpop-nonce") ?? state.nonce;
    if (params.error === "use_dpop_nonce") return attempt < MOST_ATTEMPTS;
    const missing = params.error === "insufficient_scope" ? words(params.scope) : [];
    if (status === 403 && missing.length === 0) return false;

    while (state.renewal) {
      const { done, signal: owner } = state.renewal;
      // Waiting requests share the renewal's failure, unless it failed only because its own connection was closed.
      await abortable(done, signal).catch((error) => {
        if (signal.aborted || !owner?.aborted) throw error;
      });
    }
    const { grant } = state;
    const asked = grant !== undefined && missing.every((scope) => grant.scopes.includes(scope));
    if (asked && authorization(grant) !== challenge.sent.authorization) return true;
    const futile =
      missing.length > 0
        ? asked && Date.now() < grant.grantedAt + ASK_AGAIN_MS
        : attempt > 0 && state.origin === "granted";
    if (futile || attempt >= MOST_ATTEMPTS) return false;
    await this.trackRenewal(state, this.authorize(state, challenge, missing.length > 0), signal);
    return true;
  }

  private async authorize(state: ServerState, challenge: AuthChallenge, stepUp: boolean): Promise<void> {
    const { options } = this;
    const { params, dpopOnly } = parseChallenge(challenge.header("www-authenticate"));
    state.fetch = challenge.fetch;
    const http = this.httpFor(state.server, state.fetch, challenge.signal);
    // The server may have moved to another authorization server, so this comes before any refresh.
    const before = state.grant?.metadata.issuer;
    const [discovered, document] = await discover(http, new URL(state.server), params.resource_metadata, {
      issuer: this.#issuer ?? before,
      multiTenant: options.multiTenant,
    });
    const { issuer } = discovered.metadata;
    const bound = this.#issuer ?? (options.clientId ? before : undefined) ?? issuer;
    if (!sameIssuer(issuer, bound)) {
      const move = `${quoteUrl(state.server)} uses ${quoteUrl(issuer)}, but this client belongs to ${quoteUrl(bound)}`;
      throw new AuthError(`${move}. If that is right, set the issuer option or remove the saved credentials.`);
    }
    if (!options.issuer && this.sendsSecret && !isLoopback(challenge.server)) {
      throw new AuthError(
        `${quoteUrl(state.server)} wants this client's credentials sent to ${quoteUrl(issuer)}. ` +
          "If that is where the client is registered, set the issuer option to it.",
      );
    }
    if (options.clientId) this.#issuer = issuer;

    const fits = (grant?: Grant) =>
      sameIssuer(grant?.metadata.issuer, issuer) && grant?.resource === discovered.resource ? grant : undefined;
    const demanded = words(params.scope);
    // Another process, or `finish` in another request, may have signed in meanwhile.
    const saved = fits(await this.saved(state.server));
    if (saved && saved.accessToken !== state.grant?.accessToken) {
      Object.assign(state, { grant: saved, origin: undefined });
      if (!stepUp || demanded.every((scope) => saved.scopes.includes(scope))) return;
    }
    const old = fits(state.grant);
    const justRefreshed = challenge.attempt > 0 && state.origin === "refreshed";
    if (old && !stepUp && !justRefreshed && (await this.refresh(state, { ...old, ...discovered }))) return;

    const wanted = [...demanded, ...(options.scopes ?? [])];
    const scopes = [...(old?.scopes ?? []), ...(wanted.length > 0 ? wanted : words(document.scopes_supported))];
    const dpop = options.dpop || dpopOnly || document.dpop_bound_access_tokens_required === true;
    const request = { ...discovered, scopes: [...new Set(scopes)], dpopKey: dpop ? await newDpopKey() : undefined };
    // Streams reconnect by themselves, and must not bring the browser up with each try.
    const lapsed = this.needsUser && old && !stepUp;
    if (lapsed && state.declined && Date.now() < state.declined.until) throw state.declined.error;
    const grant = await this.obtain(http, request, challenge.signal).catch((error) => {
      if (lapsed && !challenge.signal.aborted) state.declined = { error, until: Date.now() + DECLINED_MS };
      throw error;
    });
    await this.keep(grant);
  }

  /** Uses the refresh token. False if a new grant is needed. Never aborted: the answer may hold the only new token. */
  private async refresh(state: ServerState, old: Grant): Promise<boolean> {
    if (!old.refreshToken) return false;
    return this.credentials.lock(async () => {
      const saved = await this.saved(state.server);
      const newer = saved && saved.accessToken !== old.accessToken;
      if (newer || !saved) Object.assign(state, { grant: saved, origin: undefined });
      if (newer && !isDue(saved)) return true;
      const grant = newer ? saved : old;
      if (!saved?.refreshToken) return false;
      try {
        const http = this.httpFor(state.server, state.fetch);
        const params = { refresh_token: saved.refreshToken };
        const tokens = await requestTokens(http, grant, grant.client, this.options, "refresh_token", params);
        await this.keep({ ...grant, ...tokens }, "refreshed");
        return true;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        // RFC 6749, section 5.2: a 401 is about the client, so a saved registration is of no more use.
        const clientRefused = error.code ? error.code === "invalid_client" : error.status === 401;
        if (clientRefused) await this.credentials.set("client", grant.metadata.issuer, undefined);
        await this.keep({ ...grant, refreshToken: undefined }, "refreshed");
        return false;
      }
    });
  }
}
