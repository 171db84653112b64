/** Where the runs that have asked a modern client wait for its retry. */

import { internalError, UnavailableError } from "../../protocol/errors.js";
import { overLimit } from "../../protocol/limits.js";
import type { Claim } from "../../store/budget.js";
import { after, background, type Timer } from "../../util/async.js";
import { ChurnMap, Tally } from "../../util/churn.js";
import type { Json } from "../../util/json.js";
import { weighText } from "../../util/weight.js";
import type { Outcome, Recipient, Report } from "../call.js";
import type { Core } from "../core.js";
import type { Run } from "../run.js";
import { invalidState } from "./sealer.js";

/** How many delivered outcomes are kept at least, for retries that arrive twice. */
const KEPT_OUTCOMES = 2000;

/** What a waiting run holds beside its call: its questions, timers and suspended functions. */
const ROUND_BYTES = 8192;

const weigh = (outcome: Outcome) => 256 + ("json" in outcome ? weighText(outcome.json) : 2048);

/** Outcomes that were delivered at about the same time. */
interface Generation {
  outcomes: Map<number, Outcome>;
  claim: Claim;
}

/** One round of a run: from its questions, through the retry, to the response that every copy of that retry gets. */
export class Round implements Recipient {
  private readonly recipients = new Set<Recipient>();
  private outcome: Outcome | undefined;
  /** The retry whose answers count. */
  retry: Recipient | undefined;
  /** Set until the first retry comes, or the run stops waiting for it. */
  private resume: ((answers: Json) => void) | undefined;
  readonly answers = new Promise<Json>((resolve) => {
    this.resume = resolve;
  });

  constructor(
    private readonly run: Run,
    private readonly onEnd: (outcome: Outcome, delivered: boolean) => void,
  ) {}

  /** Only the first retry's answers count. Gives the function that takes the recipient off again. */
  join(recipient: Recipient, answers: Json): (reason: string) => void {
    this.recipients.add(recipient);
    this.retry ??= recipient;
    this.stopWaiting(answers);
    if (this.outcome) this.end(this.outcome);
    return (reason) => {
      if (this.recipients.delete(recipient) && this.recipients.size === 0) this.run.abort(reason);
    };
  }

  stopWaiting(answers: Json = {}): void {
    this.resume?.(answers);
    this.resume = undefined;
  }

  get waiting(): boolean {
    return this.resume !== undefined;
  }

  get ended(): boolean {
    return this.outcome !== undefined;
  }

  report(report: Report): void {
    for (const recipient of this.recipients) recipient.report(report);
  }

  end(outcome: Outcome): void {
    this.outcome = outcome;
    this.stopWaiting();
    const recipients = [...this.recipients];
    this.recipients.clear();
    for (const recipient of recipients) recipient.end(outcome);
    // A run that was given up before its retry came is not held for one.
    this.onEnd(outcome, this.retry !== undefined || this.run.aborted);
  }
}

/** The rounds of one instance. */
export class Rounds {
  private count = 0;
  private readonly open = new ChurnMap<number, Round>();
  /** How many runs of each principal, or anonymous connection, wait for a retry. */
  private readonly waiting = new Tally();
  /** Two generations of delivered outcomes. The older is dropped when the newer is full, or has had its time. */
  private delivered: [Generation, Generation];
  private ageing: Timer | undefined;

  constructor(private readonly core: Core) {
    this.delivered = [this.generation(), this.generation()];
  }

  private generation(): Generation {
    return { outcomes: new Map(), claim: this.core.budget.claim(undefined) };
  }

  nextId(): number {
    return ++this.count;
  }

  /** Has a run wait, for `limits.inputTimeoutMs` at most. Stops it if its caller has too many that do. */
  start(id: number, run: Run): Round {
    const { inFlight, inputTimeoutMs } = this.core.limits;
    const { budget } = this.core;
    const { owner } = run.call;
    if (!budget.fits(owner, ROUND_BYTES)) throw run.stop(budget.refusal("another call that waits for an answer"));
    if (this.waiting.of(owner) >= inFlight) {
      throw run.stop(
        new UnavailableError(overLimit("Too many calls wait for this client's answers", "inFlight", inFlight)),
      );
    }
    this.waiting.add(owner, 1);
    const claim = budget.claim(owner, ROUND_BYTES);
    const releaseLease = this.core.lease.hold();
    const forget = () => {
      if (this.open.delete(id)) releaseLease();
      claim.release();
      clearTimeout(timer);
    };
    const round = new Round(run, (outcome, delivered) => {
      if (!delivered) return void claim.add(weigh(outcome));
      forget();
      if (round.retry) this.keep(id, outcome);
    });
    const expire = () => {
      const late = overLimit("The client did not answer in time", "inputTimeoutMs", inputTimeoutMs);
      if (round.waiting) run.stop(internalError(late));
      // A run that works on after its retry may yet have to give its outcome to a copy of that.
      if (round.ended) forget();
      else timer = background(after(inputTimeoutMs, expire));
    };
    let timer = background(after(inputTimeoutMs, expire));
    this.open.set(id, round);
    round.answers.then(() => this.waiting.add(owner, -1));
    return round;
  }

  /** Joins a retry to its round. Gives the function that cancels it, if there is anything to cancel. */
  join(id: number, recipient: Recipient, answers: Json): ((reason: string) => void) | undefined {
    const round = this.open.get(id);
    if (round) return round.join(recipient, answers);
    const [newer, older] = this.delivered;
    const error = () => invalidState("its call has ended, and the outcome is no longer kept");
    recipient.end(newer.outcomes.get(id) ?? older.outcomes.get(id) ?? { error: error() });
    return undefined;
  }

  private keep(id: number, outcome: Outcome): void {
    if (this.delivered[0].outcomes.size >= KEPT_OUTCOMES) this.age();
    const [{ outcomes, claim }] = this.delivered;
    outcomes.set(id, outcome);
    if (!claim.reclaim) claim.spare(() => outcomes.clear());
    claim.add(weigh(outcome));
    this.ageing ??= background(after(this.core.limits.inputTimeoutMs, () => this.age()));
  }

  private age(): void {
    const [newer, older] = this.delivered;
    older.claim.release();
    this.delivered = [this.generation(), newer];
    clearTimeout(this.ageing);
    this.ageing =
      newer.outcomes.size > 0 ? background(after(this.core.limits.inputTimeoutMs, () => this.age())) : undefined;
  }
}
