/** Which call a server's question or log message belongs to. The message itself says so only for a task. */
import { metaOf, type RequestId } from "../protocol/jsonrpc.js";
import { Meta } from "../protocol/names.js";
import { noop } from "../util/async.js";
import { isObject } from "../util/json.js";
import type { Rpc } from "./rpc.js";
import type { CallOptions, Handlers } from "./types.js";

export const answersQuestions = ({ onElicit, onSample, roots }: Handlers): boolean => !!(onElicit || onSample || roots);

export const hasHandlers = (call: Handlers): boolean => answersQuestions(call) || !!call.onLog;

/** The value that all items are, if there is one. */
export const shared = <T>(items: T[]): T | undefined =>
  items.every((item) => item === items[0]) ? items[0] : undefined;

/** The client's own requests, and those that stay open without running anything. */
const HOUSEKEEPING =
  /^(ping|server\/discover|subscriptions\/listen|logging\/setLevel|tasks\/(get|list|cancel|update))$/;

const runsHandler = (method: string) => !HOUSEKEEPING.test(method);

export class Attribution {
  /** Whether a call has wanted its own messages. Until then, none can reach the wrong one. */
  inUse = false;
  /** The cancelled requests that may still have messages on the way. */
  private strays = 0;
  private flushing: Promise<void> | undefined;

  constructor(
    private readonly rpc: Rpc,
    private readonly followedTasks: Map<unknown, CallOptions>,
    private readonly ping: () => Promise<unknown>,
  ) {}

  /** The options of each call that a message may belong to. A call that has ended counts as one without handlers. */
  candidates(params: unknown, relatedTo: RequestId | undefined, maySend = runsHandler): CallOptions[] {
    const task = isObject(params) && metaOf(params)?.[Meta.relatedTask];
    if (isObject(task)) return [this.followedTasks.get(task.taskId) ?? {}];
    if (relatedTo !== undefined) return [this.rpc.pending.get(relatedTo)?.options ?? {}];
    const open = this.rpc.pending.values().filter(({ method }) => maySend(method));
    const calls = open.map(({ options }) => options);
    return this.strays > 0 ? [...calls, {}] : calls;
  }

  /** To be awaited before sending a call that wants its own messages. */
  async begin(): Promise<void> {
    this.inUse = true;
    await this.flush();
  }

  cancelled(requestId: number): void {
    const request = this.rpc.pending.get(requestId);
    if (!request || !runsHandler(request.method)) return;
    this.strays++;
    if (this.inUse) this.flush();
  }

  /** What a server sent before it saw a cancellation comes before its answer to a later ping. */
  private async flush(): Promise<void> {
    while (this.strays > 0 && !this.rpc.ended.aborted) {
      const { strays } = this;
      this.flushing ??= this.ping()
        .catch(noop)
        .then(() => {
          this.strays -= strays;
          this.flushing = undefined;
        });
      await this.flushing;
    }
  }
}
