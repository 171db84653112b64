/** Cloudflare stops a request's work once it is answered, except in a Durable Object. */
export const onWorkers = (): boolean => globalThis.navigator?.userAgent === "Cloudflare-Workers";
