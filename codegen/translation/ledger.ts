/** Matches the differences that were found against the declared rows, and complains about either left over. */
import type { Changes } from "../../schema/translation.js";
import { pointerOf, type Site } from "../lineage.js";
import { SchemaError } from "../model.js";

const TABLE = "schema/translation.ts";

interface Difference {
  place: string;
  /** The first revision after the change. */
  revision: string;
  site: Site;
  what: string;
  /** True for an optional member that was added or removed, which needs no row. */
  plain?: boolean;
}

const escaped = (text: string) => text.replace(/[^\w*]/g, "\\$&");

export class Ledger {
  readonly #rows;
  readonly #uncovered: Difference[] = [];

  constructor(changes: Changes, revisions: string[]) {
    this.#rows = revisions.flatMap((revision) =>
      Object.entries(changes[revision] ?? {}).map(([place, rules]) => ({
        revision,
        place,
        pattern: new RegExp(`^${escaped(place).replaceAll("*", "[^/]*")}$`),
        rules: [rules].flat(),
        used: false,
      })),
    );
    const stray = Object.keys(changes).find((revision) => !revisions.includes(revision));
    if (stray) throw new SchemaError(TABLE, `/${stray}`, "there is no such revision; remove its rows");
  }

  /** The rules of the first row that covers the difference. */
  rulesFor(difference: Difference): string[] {
    const { place, revision, plain } = difference;
    const row = this.#rows.find((one) => one.revision === revision && one.pattern.test(place));
    if (row) row.used = true;
    else if (!plain) this.#uncovered.push(difference);
    return row?.rules ?? [];
  }

  close(): void {
    const [first] = this.#uncovered;
    if (first) {
      const requests = this.#uncovered.map(
        ({ place, revision, what }) => `\n  ${place} ${what}: add "${place}": "<rule>" under "${revision}"`,
      );
      const problem = `no translation rule in ${TABLE} covers these differences:${requests.join("")}`;
      throw new SchemaError(first.site.model.file, pointerOf(first.site), problem);
    }
    const stale = this.#rows.find(({ used }) => !used);
    if (stale) {
      const problem = `the row "${stale.place}" matches no difference in ${stale.revision}; remove it`;
      throw new SchemaError(TABLE, `/${stale.revision}`, problem);
    }
  }
}
