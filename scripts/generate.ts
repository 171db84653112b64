import { main } from "../codegen/command.js";

process.exitCode = await main(process.argv.slice(2));
