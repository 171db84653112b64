/** The tables of summaries, shortcuts and value orders, against a schema that they were not written for. */
import assert from "node:assert/strict";
import { test } from "uvu";
import { requireCompiles } from "../../codegen/compiles.js";
import { generateFolders } from "../../codegen/generate.js";
import { modelOf } from "../support/checks.js";
import { constant, object, ref, string } from "./support.js";

const loaded = await modelOf(
  {
    CallToolResult: object({ content: { type: "array", items: ref("TextContent") } }),
    EmbeddedResource: object({ resource: string }),
    InputRequiredResult: object({ "inputRequests?": string }),
    LoggingLevel: { type: "string", enum: ["error", "loud", "debug"] },
    PromptMessage: object({ role: { type: "string", enum: ["user"] }, content: ref("TextContent") }),
    ServerCapabilities: object({ owner: string, "tools?": { type: "object" } }),
    Shoe: object({ size: { type: "number" } }),
    Task: object({ taskId: string, status: string, owner: string }),
    TextContent: object({ type: constant("text"), text: string, "unheardOf?": string }),
  },
  { revision: "next" },
);
// Without descriptions of its own, a model gets the summaries of a pinned revision.
const model = { ...loaded, describe: undefined };
const files = await generateFolders([model]);
const builders = files["next/builders.ts"];

test("only the shortcuts that fit are generated, without a notice, and they compile", () => {
  assert.deepEqual(builders.match(/(?<=^function new)\w+_\w+/gm), ["CallToolResult_text", "PromptMessage_user"]);
  assert.doesNotMatch(builders, /withInputRequest\b/);
  assert.doesNotMatch(model.notes.join(), /shortcuts/);
  requireCompiles(files);
});

test("values that the declared order lacks come last", () => {
  assert.match(builders, /values: \["debug", "error", "loud"\]/);
});

test("a member gets no summary that was written for another meaning", () => {
  assert.match(files["next/types.ts"], /\*\/\n {2}text: string;\n {2}unheardOf\?/);
  assert.match(files["next/types.ts"], /type Shoe = {\n {2}size: number/);
});

test.run();
