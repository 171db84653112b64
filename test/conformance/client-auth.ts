import { clientCredentials, enterpriseManaged, signIn, workloadIdentity } from "mcpwright/auth";

/** The provider that a user in the scenario's position would choose. */
export function authFor(scenario: string, context) {
  const client = { clientId: context.client_id, clientSecret: context.client_secret };
  if (scenario.startsWith("auth/client-credentials")) {
    return clientCredentials({ ...client, privateKey: context.private_key_pem });
  }
  if (context.valid_jwt) return workloadIdentity({ ...client, assertion: context.valid_jwt });
  if (context.idp_id_token) {
    const idp = {
      issuer: context.idp_issuer,
      clientId: context.idp_client_id,
      tokenEndpoint: context.idp_token_endpoint,
    };
    return enterpriseManaged({ ...client, idToken: context.idp_id_token, idp });
  }
  return signIn({
    ...client,
    clientMetadataUrl: "https://conformance-test.local/client-metadata.json",
    // The runner's authorization endpoint redirects at once, so following it is all that a browser would do.
    open: async (url) => void (await (await fetch(url)).text()),
  });
}
