/** Asks a running server for its lists. */
import { type ConnectOptions, connect, InvalidResponseError, type Transport } from "../../runtime/connect.js";
import type { Lists, Warn } from "./index.js";

export async function askForLists(transport: Transport, options: ConnectOptions, warn: Warn): Promise<Lists> {
  // The client leaves an invalid entry out of its list. It can still be called, so it keeps its place in the types.
  const skipped: InvalidResponseError[] = [];
  function onError(error: Error): void {
    if (error instanceof InvalidResponseError && /^Skipped the (Tool|Prompt) /.test(error.message)) skipped.push(error);
    else warn(error.message);
  }

  const withSkipped = (listed: unknown[]) => [...listed, ...skipped.splice(0).map(({ response }) => response)];

  const client = await connect(transport, { ...options, onError });
  try {
    const { signal } = options;
    const tools = client.capabilities.tools ? withSkipped(await client.listTools({ signal })) : [];
    const prompts = client.capabilities.prompts ? withSkipped(await client.listPrompts({ signal })) : [];
    return { tools, prompts };
  } finally {
    await client.close();
  }
}
