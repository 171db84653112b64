import type { InputRequest } from "../../../generated/newest/types.js";
import type { MaybePromise } from "../../util/async.js";
import { toBase64 } from "../../util/base64.js";
import { encoder } from "../../util/bytes.js";
import { messageOf, quote } from "../../util/text.js";
import { readSettled, type Settled, writeSettled } from "./once-value.js";

/** A history as `requestState` carries it. An answer without a fingerprint was sealed in format 1, which had none. */
export interface SavedHistory {
  rounds: number;
  answers: [key: string, answer: unknown, fingerprint?: string][];
  once: [key: string, settled: string][];
  spent: string[];
}

const LONGEST_FINGERPRINT = 1024;

/** Tells one question from any other: its JSON, or the digest of that if it is long. */
export function fingerprintOf(request: InputRequest): MaybePromise<string> {
  const json = JSON.stringify(request);
  if (json.length <= LONGEST_FINGERPRINT) return json;
  return crypto.subtle.digest("SHA-256", encoder.encode(json)).then((digest) => toBase64(new Uint8Array(digest)));
}

const settle = (work: () => unknown): Promise<Settled> =>
  Promise.resolve()
    .then(work)
    .then(
      (value) => ({ value }),
      (error) => ({ error }),
    );

/** The answers that a call has had and the `once` work that it has done, for a later run of the same call. */
export class History {
  rounds: number;
  /** The keys that were answered within `once` work. A later run skips those asks, so no other may take their keys. */
  readonly spent: Set<string>;
  /** The keys whose answers have been given out, in order. */
  private readonly given: string[] = [];
  private readonly answers = new Map<string, { json: string; fingerprint: string | undefined }>();
  /** As text, or else as the reason why it cannot be written. */
  private readonly done: Map<string, string | Error>;
  private readonly started = new Map<string, Promise<unknown>>();

  constructor({ rounds, answers, once, spent }: SavedHistory = { rounds: 0, answers: [], once: [], spent: [] }) {
    this.rounds = rounds;
    this.spent = new Set(spent);
    this.done = new Map(once);
    for (const [key, answer, fingerprint] of answers) this.remember(key, answer, fingerprint);
  }

  remember(key: string, answer: unknown, fingerprint: string | undefined): void {
    this.answers.set(key, { json: JSON.stringify(answer), fingerprint });
    this.given.push(key);
  }

  /** A copy of the answer to this very question. One to an earlier form of it is forgotten. */
  recall(key: string, fingerprint: string | undefined): unknown {
    const known = this.answers.get(key);
    if (known && (known.fingerprint ?? fingerprint) === fingerprint) {
      known.fingerprint = fingerprint;
      this.given.push(key);
      return JSON.parse(known.json);
    }
    this.answers.delete(key);
    return undefined;
  }

  /** Work that fails once the run is `abandoned` is taken to have been cut short, and is left for the next run. */
  once<T>(key: string, work: () => MaybePromise<T>, abandoned: () => boolean): Promise<T> {
    if (!this.started.has(key)) this.started.set(key, this.perform(key, work, abandoned));
    return this.started.get(key) as Promise<T>;
  }

  private async perform(key: string, work: () => unknown, abandoned: () => boolean): Promise<unknown> {
    const text = this.done.get(key);
    const givenBefore = this.given.length;
    const settled = typeof text === "string" ? readSettled(text) : await settle(work);
    if (text === undefined && ("value" in settled || !abandoned())) {
      this.keep(key, settled);
      for (const asked of this.given.slice(givenBefore)) this.spent.add(asked);
    }
    if ("error" in settled) throw settled.error;
    return settled.value;
  }

  /** Writes it at once, since the handler may go on to change the value. */
  private keep(key: string, settled: Settled): void {
    try {
      this.done.set(key, writeSettled(settled));
    } catch (cause) {
      const problem = `The value of ctx.once(${quote(key)}) cannot pass to the next run: ${messageOf(cause)}`;
      this.done.set(key, new TypeError(`${problem}. Return plain data.`));
    }
  }

  /** Waits for `once` work that is under way, so that it is not done again. */
  async save(): Promise<SavedHistory> {
    for (let awaited = 0; awaited < this.started.size; ) {
      awaited = this.started.size;
      await Promise.allSettled(this.started.values());
    }
    return {
      rounds: this.rounds,
      spent: [...this.spent],
      answers: Array.from(this.answers, ([key, { json, fingerprint }]) => [key, JSON.parse(json), fingerprint]),
      once: Array.from(this.done, ([key, text]) => {
        if (text instanceof Error) throw text;
        return [key, text];
      }),
    };
  }
}
