/** Text that goes into many messages, and is therefore turned into bytes only once. */
export interface SharedText {
  readonly text: string;
  /** Kept here by the transport that first writes it. */
  bytes?: Uint8Array;
}

/** A message around a shared text. A transport that writes bytes never has to join or copy it. */
export class Spliced {
  constructor(
    readonly before: string,
    readonly shared: SharedText,
    readonly after: string,
  ) {}

  get length(): number {
    return this.before.length + this.shared.text.length + this.after.length;
  }

  toString(): string {
    return this.before + this.shared.text + this.after;
  }
}

export type Text = string | Spliced;

export function enclose<T extends Text>(before: string, text: T, after: string): T extends string ? string : Spliced;
export function enclose(before: string, text: Text, after: string): Text {
  if (typeof text === "string") return before + text + after;
  return new Spliced(before + text.before, text.shared, text.after + after);
}
