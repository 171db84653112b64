import { equal } from "../../protocol/translation/copy.js";
import { Turnover } from "../../protocol/turnover.js";

/** In characters, for all entries together. */
const ROOM = 256 * 1024;

/** What this instance has lately sealed. Most of it comes back here unchanged, and then needs no deciphering. */
export class Issued {
  private entries = new Turnover<string, { plain: string; binding: unknown }>();
  private used = 0;

  /** `length` is that of the binding as JSON. Nobody may change the binding afterwards. */
  keep(sealed: string, plain: string, binding: unknown, length: number): void {
    const size = sealed.length + plain.length + length;
    if (size > ROOM) return;
    if (this.used + size > ROOM) [this.entries, this.used] = [new Turnover(), 0];
    this.used += size;
    this.entries.set(sealed, { plain, binding });
  }

  /** The plain text, if exactly this was sealed with an equal binding. */
  take(sealed: string, binding: unknown): string | undefined {
    const entry = this.entries.take(sealed);
    return entry && equal(entry.binding, binding) ? entry.plain : undefined;
  }
}
