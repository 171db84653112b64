import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

/** The arguments that make plain `node` run a program. */
export const nodeArgs = (config) => [fileURLToPath(new URL("child.js", import.meta.url)), JSON.stringify(config)];

export const serverProgram = (name) => new URL(`../servers/${name}.js`, import.meta.url).href;

/** A measured process. `guard` makes a wait fail, with the process's stderr, if the process ends first. */
export function launch(config) {
  const env = { ...process.env, NODE_ENV: "production", NODE_OPTIONS: "" };
  const child = spawn(process.execPath, nodeArgs(config), { env, stdio: ["pipe", "pipe", "pipe", "ipc"] });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-2000);
  });
  child.stdin.on("error", () => {});
  const exited = once(child, "exit");
  const died = exited.then(() => Promise.reject(new Error(`The process ended\n${stderr}`)));
  const guard = (promise) => Promise.race([promise, died]);
  const reply = () => guard(once(child, "message")).then(([message]) => message);
  const ready = reply();
  ready.catch(() => {});
  return {
    child,
    ready,
    guard,
    ask(name, argument) {
      child.send([name, argument], () => {});
      return reply();
    },
    stop() {
      child.kill("SIGKILL");
      return exited;
    },
  };
}
