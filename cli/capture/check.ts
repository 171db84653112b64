/** Checks the entries of one file, and keeps its score. */
import { REVISIONS, type Revision } from "../../generated/revisions.js";
import { isObject } from "../../runtime/util/json.js";
import { type Finding, TranscriptChecker, type TranscriptOptions } from "../../runtime/validate/index.js";
import type { Side } from "../../runtime/validate/message.js";
import { type Entry, isMessage, type Value } from "./entry.js";
import { MOST_CONNECTIONS } from "./log.js";
import { whyNoMessages } from "./no-messages.js";
import { locate } from "./scanner.js";
import type { Source } from "./source.js";

export type Located = Finding & { file: string; line: number; at?: string };

export const ASK = `Give it with --revision (${REVISIONS.join(", ")})`;
/** A capture that has not shown its revision, or any message, after this many entries is not waited for. */
const PATIENCE = 1000;
const MOST_GAPS_SHOWN = 10;
const NO_REQUEST =
  "this result has no request, and its members do not tell its method. Add the file with the requests, or give --method";

/** A checker for each conversation. */
export class Connections {
  private readonly checkers = new Map<string, TranscriptChecker>();
  /** The most messages that a forgotten conversation had without showing its revision. */
  private forgotten = 0;

  constructor(private readonly options: TranscriptOptions) {}

  get(name = ""): TranscriptChecker {
    let checker = this.checkers.get(name);
    if (checker) return checker;
    checker = new TranscriptChecker(this.options);
    this.checkers.set(name, checker);
    if (this.checkers.size > MOST_CONNECTIONS) {
      this.forgotten = this.untold;
      this.checkers.delete(this.checkers.keys().next().value as string);
    }
    return checker;
  }

  /** The most messages that a conversation has had without showing its revision. */
  get untold(): number {
    const waiting = [...this.checkers.values()].map(({ revision, counts }) => (revision ? 0 : counts.beforeRevision));
    return Math.max(this.forgotten, ...waiting);
  }

  get hopeless(): boolean {
    return this.untold > PATIENCE;
  }
}

interface Rules {
  connections: Connections;
  revision: Revision | undefined;
  /** Set if the file holds plain values. */
  checkValue: ((value: unknown) => Finding[]) | undefined;
  /** Set if the file is one direction of a conversation. */
  pair?: { side: Side; other: string } | undefined;
}

export class FileCheck {
  private readonly counts = { messages: 0, beforeRevision: 0, unpaired: 0, unchecked: 0, findings: 0 };
  private readonly revisions = new Set<string | undefined>();
  private latest: string | undefined;
  private readonly found: Located[] = [];
  /** The first few places that could not be checked. */
  private readonly gaps: Located[] = [];
  private first: Entry | undefined;
  private hasMessages = false;

  constructor(
    readonly source: Source,
    private readonly rules: Rules,
  ) {
    this.revisions.add(rules.revision);
  }

  /** Checks the next entry of the source. */
  step(): void {
    const entry = this.source.entries[this.source.next++] as Entry;
    const { connections, checkValue, pair } = this.rules;
    this.first ??= entry;
    if (entry.kind === "fault") this.found.push(this.located(entry, entry.line, { path: "", message: entry.message }));
    else if (entry.kind === "value" && checkValue) {
      this.hasMessages = true;
      this.counts.messages++;
      this.note(entry, checkValue(entry.value));
    } else {
      const checker = connections.get(pair ? undefined : entry.connection);
      if (entry.kind === "value") this.check(entry, checker);
      else {
        checker.skip();
        this.gap(entry, entry.line, entry.message, 1);
      }
    }
  }

  private check(entry: Value, checker: TranscriptChecker): void {
    const { value, revision, method } = entry;
    const { counts } = this;
    // Two files may share a checker, so each counts what it adds.
    const { messages, beforeRevision, unpaired, unchecked } = checker.counts;
    this.hasMessages ||= isMessage(value) || (isObject(value) && typeof value.method === "string");
    if (revision) checker.assume(revision);
    this.note(entry, checker.check(value, { from: this.rules.pair?.side ?? entry.from, method }));
    counts.messages += checker.counts.messages - messages;
    counts.beforeRevision += checker.counts.beforeRevision - beforeRevision;
    const lost = checker.counts.unchecked - unchecked;
    counts.unpaired += checker.counts.unpaired - unpaired;
    if (lost > 0) this.gap(entry, entry.lines[0]?.number as number, NO_REQUEST, lost);
    if (checker.revision === this.latest) return;
    this.latest = checker.revision;
    this.revisions.add(this.latest);
  }

  private located({ at }: Entry, line: number, finding: Finding): Located {
    return { file: this.source.name, line, ...(at && { at }), ...finding };
  }

  private note(entry: Value, findings: Finding[]): void {
    if (findings.length === 0) return;
    const lines = locate(
      entry.lines,
      findings.map(({ path }) => path),
    );
    for (const [index, each] of findings.entries()) this.found.push(this.located(entry, lines[index] as number, each));
  }

  private gap(entry: Entry, line: number, message: string, messages: number): void {
    this.counts.unchecked += messages;
    if (this.gaps.length < MOST_GAPS_SHOWN) this.gaps.push(this.located(entry, line, { path: "", message }));
  }

  /** The findings since the last call. Those before the first message wait, since the file may be no capture at all. */
  takeFindings(): Located[] {
    if (!this.hasMessages && this.counts.findings === 0 && this.found.length <= PATIENCE) return [];
    this.counts.findings += this.found.length;
    return this.found.splice(0);
  }

  private error(): string | undefined {
    const { error, reader } = this.source;
    if (error ?? reader.unreadable) return error ?? reader.unreadable;
    const what = this.rules.checkValue ? "JSON" : "messages";
    if (!this.hasMessages) return `it holds no ${what}. ${whyNoMessages(reader, this.first)}`;
    return this.rules.connections.untold > 0 ? `the revision cannot be told from the traffic. ${ASK}` : undefined;
  }

  summary() {
    const error = this.error();
    return {
      file: this.source.name,
      format: this.source.reader.format,
      ...(this.rules.pair && { from: this.rules.pair.side, pairedWith: this.rules.pair.other }),
      revisions: [...this.revisions].filter((revision) => revision !== undefined),
      ...this.counts,
      gaps: this.gaps.map(({ line, at, message }) => ({ line, ...(at && { at }), message })),
      ...(error && { error }),
    };
  }
}
