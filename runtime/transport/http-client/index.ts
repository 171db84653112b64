import { openSocket } from "#network";
import type { Channel, Transport } from "../../protocol/channel.js";
import { quote } from "../../protocol/errors.js";
import { type HttpClientOptions, Requester } from "./requester.js";
import { openSse } from "./sse.js";
import { StreamableChannel } from "./streamable.js";

export type { HttpClientOptions };

/** Streamable HTTP, with no fallback. */
export const streamableHttp = (url: string | URL, options: HttpClientOptions = {}): Transport => ({
  open: (receiver) => new StreamableChannel(new Requester(new URL(url), options, receiver), receiver),
});

/** HTTP+SSE, the transport of 2024-11-05. */
export const httpSse = (url: string | URL, options: HttpClientOptions = {}): Transport => ({
  open: (receiver) => openSse(new Requester(new URL(url), options, receiver), receiver),
});

export const webSocket = (url: string | URL, options: HttpClientOptions = {}): Transport => ({
  async open(receiver) {
    const address = new URL(url);
    const http = new Requester(new URL(address.href.replace(/^ws/, "http")), options, receiver);
    const attempt = (headers: Record<string, string>) => openSocket(address, headers, receiver).catch(http.lost);
    const outcome = await http.authorized<Channel>(http.url, "GET", attempt);
    if ("status" in outcome) throw await http.failure(outcome);
    return outcome;
  },
});

export function transportFor(address: string | URL, options: HttpClientOptions): Transport {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === "ws:" || url?.protocol === "wss:") return webSocket(url, options);
  if (url?.protocol === "http:" || url?.protocol === "https:") {
    return { ...streamableHttp(url, options), fallback: httpSse(url, options) };
  }
  const shown = quote(`${address}`.replace(/[?#].*/s, ""));
  throw new TypeError(`${shown} is no http, https, ws or wss URL. To run a command, pass stdio({ command }).`);
}
