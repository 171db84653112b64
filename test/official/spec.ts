import { resolve } from "node:path";

const given = process.env.MCP_SPEC_DIR;
if (!given) throw new Error("Set MCP_SPEC_DIR to a folder with the official <name>/schema.json files and examples");

export const SPEC = resolve(given);
