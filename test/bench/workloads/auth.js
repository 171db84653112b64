import { ERAS, serverRow } from "../harness/rows.js";
import { callTool } from "../load/operations.js";

const [issuer, resource] = ["https://login.example.test", "https://notes.example.test/mcp"];

/** Runs in the server's process. */
export async function options({ jwks, cacheMs }) {
  const { resourceServer } = await import("mcpwright/auth");
  return { http: { auth: resourceServer({ resource, issuer, jwks, cacheMs, scopes: ["notes"] }) } };
}

async function fixture() {
  const { exportJWK, generateKeyPair, SignJWT } = await import("jose");
  const { privateKey, publicKey } = await generateKeyPair("RS256");
  const token = await new SignJWT({ iss: issuer, aud: resource, sub: "ann", scope: "notes" })
    .setProtectedHeader({ alg: "RS256" })
    .setExpirationTime("1h")
    .sign(privateKey);
  return { jwks: { keys: [await exportJWK(publicKey)] }, headers: { authorization: `Bearer ${token}` } };
}

/** The floor gets the same header and ignores it. */
const row = (name, era, cacheMs) =>
  serverRow({
    name: `server HTTP call, ${name}, ${era}`,
    config: { era, transport: "http", options: import.meta.url, cacheMs },
    servers: ["mcpwright", "floor"],
    load: callTool,
    fixture,
  });

export default [...ERAS.map((era) => row("authenticated", era)), row("authenticated, token not cached", "modern", 0)];
