/** Matches the differences that were found against the declared rows, and lists whatever is left over of either. */
import type { Changes, MemberRow } from "../../schema/translation.js";
import { type Occurrence, pointerOf } from "../lineage.js";

const TABLE = "schema/translation.ts";

export interface Difference {
  place: string;
  /** The first revision after the change. */
  revision: string;
  occurrence: Occurrence;
  what: string;
  /** The row to suggest, if there is a better one than a rule. */
  suggestion?: string;
  /** True for a difference that needs no row, such as an optional member that was added or removed. */
  plain?: boolean;
  /** True where a required member is missing on one side, so that a default covers the difference. */
  fillable?: boolean;
}

export interface Row extends Omit<MemberRow, "rule"> {
  revision: string;
  place: string;
  rules: string[];
}

export function patternOf(place: string): RegExp {
  const escaped = place.replace(/[^\w*]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/\*+/g, (stars) => (stars === "*" ? "[^/]*" : ".*"))}$`);
}

export class Ledger {
  readonly #rows: (Row & { pattern: RegExp })[];
  readonly #used = new Set<Row>();
  readonly #problems = new Set<string>();

  constructor(changes: Changes, revisions: string[]) {
    this.#rows = revisions.flatMap((revision) =>
      Object.entries(changes[revision] ?? {}).map(([place, row]) => {
        const { rule = [], ...rest } = typeof row === "string" || Array.isArray(row) ? { rule: row } : row;
        return { ...rest, revision, place, pattern: patternOf(place), rules: [rule].flat() };
      }),
    );
    for (const revision of Object.keys(changes).filter((each) => !revisions.includes(each))) {
      this.#problems.add(`${TABLE}: there is no such revision as ${revision}; remove its rows`);
    }
  }

  /** The first row for a place that `applies`. */
  find(revision: string, place: string, applies: (row: Row) => boolean): Row | undefined {
    const row = this.#rows.find((each) => each.revision === revision && each.pattern.test(place) && applies(each));
    if (row) this.#used.add(row);
    return row;
  }

  /** The first row that covers the difference. Without one, the row is asked for. */
  cover({ place, revision, occurrence, what, suggestion = '"<rule>"', plain, fillable }: Difference): Row | undefined {
    const row = this.find(revision, place, (each) => each.rules.length > 0 || (!!fillable && "default" in each));
    if (!row && !plain) {
      this.complain(occurrence, `${place} ${what}.\n  In ${TABLE}, add "${place}": ${suggestion} under "${revision}"`);
    }
    return row;
  }

  complain(occurrence: Occurrence, problem: string): void {
    this.#problems.add(`${occurrence.model.file}#${pointerOf(occurrence)}: ${problem}`);
  }

  /** The rows that are missing, wrong or of no use. */
  problems(): string[] {
    const unused = this.#rows
      .filter((row) => !this.#used.has(row))
      .map(({ place, revision }) => `${TABLE}: the row "${place}" matches no difference in ${revision}; remove it`);
    return [...this.#problems, ...unused];
  }
}
