/** Every measured process: starts `config.program`, and reports its own CPU time over the IPC channel. */
import { readFileSync } from "node:fs";

const config = JSON.parse(process.argv[2]);
let profiler;
let since;

function peakRss() {
  try {
    // On Linux `maxRSS` starts from the parent's.
    return 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
  } catch {
    return 1024 * process.resourceUsage().maxRSS;
  }
}

const commands = {
  begin() {
    since = process.cpuUsage();
  },
  end() {
    const { user, system } = process.cpuUsage(since);
    return { cpuUs: user + system, rss: peakRss() };
  },
  async drive(limit) {
    const { drive } = await import("./drive.js");
    commands.begin();
    return { ...(await drive(op, config.inFlight, limit)), ...commands.end() };
  },
  async startProfile() {
    profiler = new (await import("node:inspector/promises")).Session();
    profiler.connect();
    await profiler.post("Profiler.enable");
    await profiler.post("Profiler.setSamplingInterval", { interval: 200 });
    await profiler.post("Profiler.start");
  },
  stopProfile: async () => (await profiler.post("Profiler.stop")).profile,
};

if (config.heapBytes) globalThis.applicationData = Array(config.heapBytes / 8).fill(0.5);
if (config.profileStart) await commands.startProfile();
const { url, op } = (await (await import(config.program)).default(config)) ?? {};
process.on("message", async ([name, argument]) => process.send((await commands[name](argument)) ?? {}));
process.on("disconnect", () => process.exit());
process.send?.({ url });
