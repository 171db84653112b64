/** Grants that need no person. */

import type { ClientAuth } from "../../connect.js";
import type { MaybePromise } from "../../util/async.js";
import { urlOption } from "./addresses.js";
import type { Grant, GrantRequest } from "./credentials.js";
import { issuerMetadata } from "./discovery.js";
import { GuardedHttp } from "./guarded-http.js";
import { checkParams } from "./params.js";
import { audienceOf, requestTokens, type TokenRequestOptions } from "./token.js";
import { TokenManager, type TokenOptions } from "./token-manager.js";

/** The options of `clientCredentials`. */
export interface MachineOptions extends TokenOptions {
  /** The id under which this client is registered. */
  clientId: string;
}

/** The options of `workloadIdentity`. */
export interface WorkloadOptions extends MachineOptions {
  /** The platform's JWT for this workload, or a function that gives a current one for the audience. */
  assertion: string | ((audience: string) => MaybePromise<string>);
}

/** The options of `enterpriseManaged`. */
export interface EnterpriseOptions extends MachineOptions {
  /** The user's ID token from the identity provider, or a function that gives a current one. */
  idToken: string | (() => MaybePromise<string>);
  /** The identity provider, and this client's credentials there. `tokenEndpoint` is discovered if absent. */
  idp: TokenRequestOptions & { issuer: string; clientId: string; tokenEndpoint?: string };
}

/** Gives the JWT for a jwt-bearer grant. */
type GetAssertion = (request: GrantRequest, http: GuardedHttp) => MaybePromise<string>;

class MachineAuth extends TokenManager<MachineOptions> {
  protected readonly needsUser = false;
  readonly extensions: ClientAuth["extensions"];

  constructor(
    options: MachineOptions,
    extension: string | undefined,
    private readonly getAssertion?: GetAssertion,
  ) {
    super(options);
    if (!options.clientId) throw new TypeError("clientId is missing");
    this.extensions = extension ? { [`io.modelcontextprotocol/${extension}`]: {} } : undefined;
  }

  /** A platform's JWT need not name the authorization server that gets it. */
  protected override get sendsSecret(): boolean {
    return super.sendsSecret || "assertion" in this.options;
  }

  protected async obtain(http: GuardedHttp, request: GrantRequest): Promise<Grant> {
    const [client, scope] = [{ id: this.options.clientId }, request.scopes.join(" ")];
    if (!this.getAssertion) return this.grant(http, request, client, "client_credentials", { scope });
    const assertion = (await this.getAssertion(request, http)).trim();
    return this.grant(http, request, client, "urn:ietf:params:oauth:grant-type:jwt-bearer", { assertion, scope });
  }
}

/** A service that acts for itself, with a secret or a private key. */
export function clientCredentials(options: MachineOptions): ClientAuth {
  if (!options.clientSecret && !options.privateKey) throw new TypeError("Give a clientSecret or a privateKey");
  return new MachineAuth(options, "oauth-client-credentials");
}

/** A workload that proves who it is with a JWT from its platform (RFC 7523). */
export function workloadIdentity(options: WorkloadOptions): ClientAuth {
  const { assertion } = options;
  if (!assertion) throw new TypeError("assertion is missing");
  const getAssertion: GetAssertion = ({ metadata }) =>
    typeof assertion === "string" ? assertion : assertion(audienceOf(metadata, options));
  return new MachineAuth(options, undefined, getAssertion);
}

/** A user who has signed in to their company's identity provider, which decides what they may reach. */
export function enterpriseManaged(options: EnterpriseOptions): ClientAuth {
  const { idp, idToken } = options;
  const { issuer, tokenEndpoint } = idp;
  urlOption("idp.issuer", issuer);
  checkParams("idp.tokenParams", idp.tokenParams);
  if (!idToken) throw new TypeError("idToken is missing");
  return new MachineAuth(options, "enterprise-managed-authorization", async ({ metadata, resource, scopes }, own) => {
    const http = new GuardedHttp(own.options, [issuer, tokenEndpoint ?? issuer]);
    const provider = tokenEndpoint
      ? { metadata: { issuer, token_endpoint: tokenEndpoint }, source: tokenEndpoint }
      : await issuerMetadata(http, issuer, issuer, { multiTenant: options.multiTenant });
    const exchange = "urn:ietf:params:oauth:grant-type:token-exchange";
    const { accessToken } = await requestTokens(http, { ...provider, resource }, { id: idp.clientId }, idp, exchange, {
      requested_token_type: "urn:ietf:params:oauth:token-type:id-jag",
      subject_token: typeof idToken === "string" ? idToken : await idToken(),
      subject_token_type: "urn:ietf:params:oauth:token-type:id_token",
      audience: metadata.issuer,
      scope: scopes.join(" "),
    });
    return accessToken;
  });
}
