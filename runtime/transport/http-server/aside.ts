import type { Aside } from "../../server/host.js";
import { noop } from "../../util/async.js";
import { newId } from "../../util/id.js";
import { weighText } from "../../util/weight.js";
import type { Sessions } from "./sessions.js";

/** Once this much waits for a stream, later messages reach only one that is open. */
const HELD_BYTES = 65_536;

/**
 * Sends a hook's messages on the session's GET stream, which may be on any instance. A client opens that only after its
 * handshake, and again after a break, so what no stream has taken waits for the next one.
 */
export function openAside(sessions: Sessions, id: string): Aside {
  const claim = sessions.host.budget.claim(undefined);
  const held = new Map<string, string>();
  const tell = (text: string, receipt: string) => sessions.signal(id, { tell: text, receipt }).catch(noop);
  const stop = sessions.on(id, ({ takeOver, received = "" }) => {
    if (takeOver) held.forEach(tell);
    claim.add(-weighText(held.get(received) ?? ""));
    held.delete(received);
  });
  return {
    send(text) {
      const receipt = newId();
      if (claim.bytes < HELD_BYTES) {
        held.set(receipt, text);
        claim.add(weighText(text)).spare(() => held.clear());
      }
      tell(text, receipt);
    },
    close() {
      stop();
      claim.release();
    },
  };
}
