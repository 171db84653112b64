const args = process.argv.slice(2);

// With a schema of one's own, this is `mcpwright generate --errata`. That is loaded only then, as it needs generated/.
if (args.some((arg) => arg.startsWith("--schema"))) {
  process.argv.splice(2, 0, "generate", "--errata");
  await import("../cli/main.js");
} else {
  const { main } = await import("../codegen/command.js");
  process.exitCode = await main(args);
}
