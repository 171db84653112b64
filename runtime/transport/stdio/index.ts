export { type StdioServerOptions, serveStdio } from "./serve.js";
export { type StdioOptions, stdio } from "./spawn.js";
