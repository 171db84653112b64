import { fromBase64, toBase64 } from "../../protocol/base64.js";
import { invalidParams } from "../../protocol/errors.js";
import { isObject } from "../../protocol/jsonrpc.js";
import { overLimit } from "../../protocol/limits.js";
import type { State } from "../state/state.js";

const VERSION = "v1";
const IV_BYTES = 12;

interface Key {
  id: string;
  key: CryptoKey;
}

const utf8 = (text: string) => new TextEncoder().encode(text);

/** The id and the key come from separate parts of one derivation, so that the id reveals nothing of the key. */
async function derive(secret: string): Promise<Key> {
  const material = await crypto.subtle.importKey("raw", utf8(secret), "HKDF", false, ["deriveBits"]);
  const hkdf = { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info: utf8("mcpwright requestState") };
  const bits = new Uint8Array(await crypto.subtle.deriveBits(hkdf, material, (32 + 9) * 8));
  const key = await crypto.subtle.importKey("raw", bits.slice(0, 32), "AES-GCM", false, ["encrypt", "decrypt"]);
  return { id: toBase64(bits.subarray(32)), key };
}

/** A client may write the members of an object in another order when it retries. */
const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, member) =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );

const refuse = (cause: string) =>
  invalidParams(`requestState is not valid: ${cause}. Start the call again without it.`);

/**
 * Encrypts and authenticates `requestState`, as `v1.<key id>.<base64 of IV and AES-256-GCM ciphertext>`. Without a
 * secret each instance makes its own, and leaves it in the store for as long as state sealed with it may come back.
 */
export class Sealer {
  private readonly secrets: readonly string[];
  private own: string | undefined;
  private keys: Promise<Key[]> | undefined;
  private readonly fetched = new Map<string, Key>();

  constructor(
    private readonly state: State,
    secret: string | readonly string[] = [],
    private readonly lifeMs: number,
  ) {
    this.secrets = [secret].flat();
    if (this.secrets.some((each) => typeof each !== "string" || each.length < 16)) {
      throw new RangeError("secret must be a random string of at least 16 characters");
    }
  }

  private ownKeys(): Promise<Key[]> {
    if (this.secrets.length === 0) this.own ??= toBase64(crypto.getRandomValues(new Uint8Array(32)));
    this.keys ??= Promise.all((this.own ? [this.own] : this.secrets).map(derive));
    return this.keys;
  }

  private async find(id: string): Promise<Key | undefined> {
    const known = (await this.ownKeys()).find((key) => key.id === id) ?? this.fetched.get(id);
    if (known || !this.own) return known;
    const secret = await this.state.get<string>(`key:${id}`);
    if (secret === undefined) return undefined;
    const key = await derive(secret);
    if (this.fetched.size >= 1000) this.fetched.clear();
    this.fetched.set(id, key);
    return key;
  }

  private cipher(iv: Uint8Array<ArrayBuffer>, binding: unknown): AesGcmParams {
    return { name: "AES-GCM", iv, additionalData: utf8(canonical([VERSION, binding])) };
  }

  /** The text opens only with an equal `binding`. */
  async seal(value: unknown, binding: unknown): Promise<string> {
    const [{ id, key }] = (await this.ownKeys()) as [Key];
    const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
    const plain = utf8(JSON.stringify([Date.now() + this.lifeMs, value]));
    const [encrypted] = await Promise.all([
      crypto.subtle.encrypt(this.cipher(iv, binding), key, plain),
      this.own && this.state.set(`key:${id}`, this.own, 2 * this.lifeMs),
    ]);
    const bytes = new Uint8Array(IV_BYTES + encrypted.byteLength);
    bytes.set(iv);
    bytes.set(new Uint8Array(encrypted), IV_BYTES);
    return `${VERSION}.${id}.${toBase64(bytes)}`;
  }

  async open<T>(sealed: string, binding: unknown): Promise<T> {
    const [version, id = "", body = "", extra] = sealed.split(".", 4);
    const bytes = version === VERSION && id.length === 12 && extra === undefined ? fromBase64(body) : undefined;
    if (!bytes) throw refuse("it was altered, or this server did not issue it");
    const found = await this.find(id);
    if (!found) {
      throw refuse("its key is unknown here. It is old, or comes from an instance with another `secret` or `store`");
    }
    const plain = await crypto.subtle
      .decrypt(this.cipher(bytes.subarray(0, IV_BYTES), binding), found.key, bytes.subarray(IV_BYTES))
      .catch(() => {
        throw refuse("it was altered, or belongs to a call with another name, other arguments or another user");
      });
    const [expiresAt, value] = JSON.parse(new TextDecoder().decode(plain));
    if (Date.now() > expiresAt) throw refuse(overLimit("it has expired", "inputTimeoutMs", this.lifeMs));
    return value;
  }
}
