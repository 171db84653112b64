import type * as mcp from "../../../generated/newest/types.js";
import { type Checked, describeIssues, type InferInput, type UserSchema } from "../../json-schema/index.js";
import { isThenable, type MaybePromise } from "../../util/async.js";
import type { Json } from "../../util/json.js";
import type { ListedTool, ToolEntry } from "../provider.js";
import { errorResult, isInputRequired } from "../results.js";
import type { Arguments, Context, Draft, EntryConfig, ServerOptions } from "../types.js";
import { define, type Registered } from "./definitions.js";
import { toolSchemas } from "./entry-schemas.js";
import { type KeepLiterals, type Structured, toResult, toStructuredResult } from "./tool-output.js";

/** The config of `server.tool`. */
export interface ToolConfig<I, O> extends EntryConfig, Omit<mcp.Tool, "name" | "inputSchema" | "outputSchema"> {
  /** Hints for hosts, such as `readOnlyHint`. Nothing enforces them. */
  annotations?: mcp.ToolAnnotations;
  /** The schema of the arguments. Those that fail it never reach the handler. */
  input?: I;
  /** The schema of the value that the handler returns, which is sent as `structuredContent`. */
  output?: O;
  /** Runs the tool as a task for clients that can follow one. Others wait for an optional one, and cannot call a required one. */
  task?: "optional" | "required";
  /** Runs within the request, before a task is made. The handler can repeat its asks and `once` keys to get the values. */
  beforeTask?: (args: Arguments<I>, ctx: Context) => unknown;
}

type Returned<O> = O extends UserSchema
  ? InferInput<O> | Structured<InferInput<O>> | WholeResult<InferInput<O>>
  : string | mcp.ContentBlock | mcp.ContentBlock[] | Draft<mcp.CallToolResult>;

type WholeResult<Value> = Draft<mcp.CallToolResult> & ({ isError: true } | { structuredContent: Value });

/** Gets the checked arguments. Returns text, content or a result, or for a tool with `output` its value. */
export type ToolHandler<I, O> = (
  args: Arguments<I>,
  ctx: Context,
) => MaybePromise<Returned<O> | mcp.InputRequiredResult | KeepLiterals<O>>;

export function toolEntry(
  name: string,
  {
    input: inputSchema,
    output: outputSchema,
    task,
    beforeTask,
    replace: _,
    visible,
    scopes,
    ...listed
  }: ToolConfig<UserSchema, UserSchema>,
  handler: (args: unknown, ctx: Context) => unknown,
  options: ServerOptions,
): ToolEntry & Registered<ListedTool> {
  const { input, output, listedInput } = toolSchemas(name, inputSchema, outputSchema, options);
  const definition = define<ListedTool>("tools/list", {
    name,
    ...listed,
    inputSchema: listedInput,
    outputSchema: output?.json,
    execution: task && { taskSupport: task },
  });

  type Prepared = { args: Json } | { result: object };

  /** It runs for every client: none can get around what it checks by not asking for a task. */
  async function runBeforeTask(args: Json, ctx: Context): Promise<Prepared> {
    const early = await beforeTask?.(args, ctx);
    return isInputRequired(early) ? { result: early } : { args };
  }

  function prepared(checked: Checked, ctx: Context, again: boolean): MaybePromise<Prepared> {
    if (checked.issues)
      return { result: errorResult(`Invalid arguments for ${name}: ${describeIssues(checked.issues)}`) };
    const args = checked.value as Json;
    return beforeTask && !again ? runBeforeTask(args, ctx) : { args };
  }

  const finish = (returned: unknown) => (output ? toStructuredResult(name, output, returned) : toResult(returned));

  return {
    definition,
    visible,
    scopes,
    prepare(value, ctx, { again }) {
      const checked = input ? input.check(value) : { value };
      return isThenable(checked) ? checked.then((later) => prepared(later, ctx, again)) : prepared(checked, ctx, again);
    },
    invoke(args, ctx) {
      const returned = handler(args, ctx);
      return isThenable(returned) ? returned.then(finish) : finish(returned);
    },
  };
}
