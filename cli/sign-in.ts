/** The command's options for signing in, which are those of `signIn`. */
import { readFile } from "node:fs/promises";
import type { parseArgs } from "node:util";
import type { UserAuth } from "../runtime/addons/auth/index.js";
import type { ClientAuth } from "../runtime/connect.js";
import { messageOf } from "../runtime/util/text.js";
import { portOf, UsageError } from "./terminal.js";

export const SIGN_IN_HELP = `Signing in (each of these implies --sign-in):
      --sign-in                  sign in with OAuth, in a browser, if the server asks for it
      --credentials FILE         keep the tokens in this file for later runs
      --client-id ID             a registered client; its secret is read from MCPWRIGHT_CLIENT_SECRET
      --private-key FILE         the client's PKCS#8 key, in place of a secret
      --key-id ID                the id of that key
      --assertion-audience NAME  what that key signs for: issuer (the default) or token_endpoint
      --issuer URL               use only this authorization server; a secret needs it
      --scope SCOPE              ask for this scope; may be repeated
      --port PORT                the port of the redirect address
      --redirect-uri URL         the redirect address, on 127.0.0.1 or localhost
      --authorization-param N=V  set a parameter of the sign-in page, or remove it with N=; may be repeated
      --token-param N=V          the same for token requests
      --assume-pkce              go on though the authorization server does not declare PKCE
      --multi-tenant             take an issuer with {tenantid} in it
      --allow-private-network    let a remote server name private addresses`;

export const SIGN_IN_OPTIONS = {
  "sign-in": { type: "boolean" },
  credentials: { type: "string" },
  "client-id": { type: "string" },
  "private-key": { type: "string" },
  "key-id": { type: "string" },
  "assertion-audience": { type: "string" },
  issuer: { type: "string" },
  scope: { type: "string", multiple: true },
  port: { type: "string" },
  "redirect-uri": { type: "string" },
  "authorization-param": { type: "string", multiple: true },
  "token-param": { type: "string", multiple: true },
  "assume-pkce": { type: "boolean" },
  "multi-tenant": { type: "boolean" },
  "allow-private-network": { type: "boolean" },
} as const;

type Values = ReturnType<typeof parseArgs<{ options: typeof SIGN_IN_OPTIONS }>>["values"];

/** How the library's errors name an option, and the flag for it. */
const FLAGS = new Map([
  ["clientId", "--client-id"],
  ["privateKey", "--private-key"],
  ["assertionAudience", "--assertion-audience"],
  ["the issuer option", "--issuer"],
  ["redirectUri", "--redirect-uri"],
  ["authorizationParams", "--authorization-param"],
  ["tokenParams", "--token-param"],
  ["assumePkce", "--assume-pkce"],
  ["multiTenant", "--multi-tenant"],
  ["allowPrivateNetwork", "--allow-private-network"],
]);

/** An error's message with flags in place of options. What it quotes from a server stays as it is. */
function withFlags(error: unknown): string {
  const quotedOrOption = new RegExp(`"(?:[^"\\\\]|\\\\.)*"|${[...FLAGS.keys()].join("|")}`, "g");
  return messageOf(error).replace(quotedOrOption, (found) => FLAGS.get(found) ?? found);
}

function paramsOf(flag: string, words: string[] = []): Record<string, string> {
  const pairs = words.map((word) => {
    const [name, value] = word.split(/=(.*)/s);
    if (!name || value === undefined) throw new UsageError(`${flag} takes name=value, or name= to remove a parameter.`);
    return [name, value];
  });
  return Object.fromEntries(pairs);
}

export const signsIn = (values: Values): boolean => Object.keys(SIGN_IN_OPTIONS).some((name) => name in values);

async function signInOf(values: Values): Promise<UserAuth> {
  const { credentials, "client-id": clientId, "private-key": keyFile, "assertion-audience": audience } = values;
  const port = portOf(values.port);
  if (audience !== undefined && audience !== "issuer" && audience !== "token_endpoint")
    throw new UsageError("--assertion-audience takes issuer or token_endpoint.");
  if (keyFile !== undefined && !clientId) throw new UsageError("--private-key needs a --client-id.");
  const { credentialFile, signIn } = await import("../runtime/addons/auth/index.js");
  return signIn({
    credentials: credentials === undefined ? undefined : credentialFile(credentials),
    clientId,
    clientSecret: clientId && process.env.MCPWRIGHT_CLIENT_SECRET,
    privateKey: keyFile === undefined ? undefined : await readFile(keyFile, "utf8"),
    keyId: values["key-id"],
    assertionAudience: audience,
    issuer: values.issuer,
    scopes: values.scope,
    port,
    redirectUri: values["redirect-uri"],
    authorizationParams: paramsOf("--authorization-param", values["authorization-param"]),
    tokenParams: paramsOf("--token-param", values["token-param"]),
    assumePkce: values["assume-pkce"],
    multiTenant: values["multi-tenant"],
    allowPrivateNetwork: values["allow-private-network"],
  });
}

/** Signs in as the flags say. Its errors name flags. */
export async function authOf(values: Values): Promise<ClientAuth> {
  const auth = await signInOf(values).catch((error) => {
    throw new UsageError(withFlags(error));
  });
  return {
    headers: (target) => auth.headers(target),
    async challenged(challenge) {
      try {
        return await auth.challenged(challenge);
      } catch (error) {
        if (error instanceof Error && !challenge.signal.aborted) error.message = withFlags(error);
        throw error;
      }
    },
  };
}
