/** Takes out of `curl -v 2>&1` what curl wrote to stderr, which may stand in the middle of a line of the body. */
import { UsageError } from "../terminal.js";
import type { LineSink } from "./entry.js";
import type { Line } from "./scanner.js";
import { TOO_LONG, VALUE_LIMIT } from "./values.js";

/** `--trace-time` and `-vv` put a time before each line, and `-vv` the numbers of the transfer. */
const STAMP = String.raw`(?:\d\d:\d\d:\d\d\.\d{6} )?(?:\[[\dx]+-[\dx]+\] )?`;
const START = new RegExp(String.raw`^${STAMP}(?:\* +(?:Trying|Connected to) |> [A-Z]+ \S+ HTTP/|< HTTP/| +% Total +%)`);
const HEAD = new RegExp(`^${STAMP}[<>](?: |\\s*$)`);
const REMARK = new RegExp(String.raw`^(?:${STAMP}\*(?: |\s*$)| +% Total +%| +Dload +Upload |Note: |Warning: )`);
/** The remarks that curl makes while a body is arriving, or before it has written the last of it. */
const INTERRUPTION = new RegExp(
  String.raw`${STAMP}(?:[{}] \[\d+ bytes data\]|(?:\* (?:Connection #\d+ to host|Closing connection|TLSv1\.\d \(|Operation timed out after|Leftovers after chunking)|curl: \(\d+\) )[^"]{0,200})\s*$`,
);
/** One update of the progress meter, which has a fixed width. */
const METER = /\r[ \d]{2}\d [ \d.:kMGTPdh-]{74}/g;
const LAST_METER = new RegExp(`${METER.source}\\r?$`);

export const isCurl = (text: string): boolean => START.test(text);

export class CurlFilter implements LineSink {
  /** The start of a line of the body that curl interrupted. */
  private begun: Line | undefined;

  constructor(
    private readonly onBody: (line: Line) => void,
    private readonly onHeader: (text: string) => void,
  ) {}

  push({ text: written, number }: Line): void {
    const text = written.replace(METER, "");
    if (HEAD.test(text)) this.onHeader(text.replace(HEAD, ""));
    else if (!REMARK.test(text)) {
      const body = text.replace(INTERRUPTION, "");
      const line = { text: (this.begun?.text ?? "") + body, number: this.begun?.number ?? number };
      // The meter ends with a line break of its own.
      const interrupted = body !== text || LAST_METER.test(written);
      if (line.text.length > VALUE_LIMIT) throw new UsageError(`line ${line.number} ${TOO_LONG}`);
      this.begun = interrupted && line.text ? line : undefined;
      if (!interrupted) this.onBody(line);
    }
  }

  end(): void {
    if (this.begun) this.onBody(this.begun);
  }
}
