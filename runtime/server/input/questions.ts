import type { InputRequest, InputRequests } from "../../../generated/newest/types.js";
import { nextTurn } from "../../util/async.js";
import { type Json, put } from "../../util/json.js";
import { fingerprintOf, type History } from "./history.js";

interface Question {
  /** The handler's key, and once there is a fingerprint, the key on the wire. */
  key: string;
  fingerprint?: string;
  request: InputRequest;
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

/** A run's open asks. Those that are made together go to the client as one round, and rounds take turns. */
export class Questions {
  private readonly open = new Set<Question>();
  /** The keys that are in use, each with the number that its next use gets. */
  uses = new Map<string, number>();
  /** The fingerprint of the one question that each key may stand for in this run. */
  private readonly meanings = new Map<string, string>();
  private working = false;

  /** `askRound` gives the client's answers by key. It may leave some out. */
  constructor(
    private readonly history: History,
    private readonly askRound: (requests: InputRequests) => Promise<Json>,
  ) {
    for (const key of history.spent) this.meanings.set(key, "");
  }

  get waiting(): boolean {
    return this.open.size > 0;
  }

  ask(key: string, request: InputRequest): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.open.add({ key, request, resolve, reject });
      if (!this.working) this.work();
    });
  }

  /** Each use of a key is a question of its own: "confirm", "confirm.2", and so on. */
  private freeKey(key: string, fingerprint: string): string {
    let candidate = key;
    let use = this.uses.get(key) ?? 2;
    while (this.uses.has(candidate) || (this.meanings.get(candidate) ?? fingerprint) !== fingerprint) {
      candidate = `${key}.${use++}`;
    }
    this.uses.set(candidate, 2).set(key, use);
    this.meanings.set(candidate, fingerprint);
    return candidate;
  }

  rejectAll(error: unknown): void {
    for (const { reject } of this.open) reject(error);
    this.open.clear();
  }

  private async work(): Promise<void> {
    this.working = true;
    while (this.waiting) {
      await nextTurn();
      for (const question of this.open) {
        if (question.fingerprint) continue;
        question.fingerprint = await fingerprintOf(question.request);
        question.key = this.freeKey(question.key, question.fingerprint);
      }
      const round = [...this.open].filter(({ fingerprint }) => fingerprint);
      // An answer from the history may lead to further asks, which can still join the round.
      const answered = round.filter((question) => this.answerFromHistory(question));
      if (answered.length === 0 && round.length > 0) await this.putRound(round);
    }
    this.working = false;
  }

  private answerFromHistory(question: Question): boolean {
    const answer = this.history.recall(question.key, question.fingerprint);
    if (answer === undefined) return false;
    question.resolve(answer);
    return this.open.delete(question);
  }

  /** Only answers to what was asked are read. A question that gets none stays open for the next round. */
  private async putRound(round: Question[]): Promise<void> {
    const requests: InputRequests = {};
    for (const { key, request } of round) put(requests, key, request);
    try {
      const answers = await this.askRound(requests);
      for (const question of round) {
        const { key, fingerprint, resolve } = question;
        if (!Object.hasOwn(answers, key) || !this.open.delete(question)) continue;
        resolve(answers[key]);
        this.history.remember(key, answers[key], fingerprint);
      }
    } catch (error) {
      for (const question of round) if (this.open.delete(question)) question.reject(error);
    }
  }
}
