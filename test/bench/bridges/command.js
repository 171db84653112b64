/** Runs a bridge's own command inside the measured process. */
import { once } from "node:events";
import { Server } from "node:net";
import { pathToFileURL } from "node:url";

/** supergateway has no option for its address, so each bridge is given a free port on loopback here. */
const nextUrl = () =>
  new Promise((resolve) => {
    const { listen } = Server.prototype;
    Server.prototype.listen = function (...args) {
      once(this, "listening").then(() => resolve(`http://127.0.0.1:${this.address().port}/mcp`));
      return listen.call(this, 0, "127.0.0.1", ...args.filter((arg) => typeof arg === "function"));
    };
  });

export default async function ({ transport, argv, env }) {
  const url = transport === "http" ? nextUrl() : undefined;
  Object.assign(process.env, env);
  process.argv = [process.execPath, ...argv];
  await import(pathToFileURL(argv[0]).href);
  return { url: await url };
}
