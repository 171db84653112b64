/** `ctx.elicit`, `ctx.sample` and `ctx.roots`: the request that each makes, and how its answer is read. */
import { modernAsks } from "../../../generated/descriptors/server.js";
import type { Definition } from "../../../generated/descriptors/types.js";
import type * as mcp from "../../../generated/newest/types.js";
import { describeIssues, type UserSchema } from "../../json-schema/index.js";
import { invalidParams } from "../../protocol/errors.js";
import { parse } from "../../translate/lenient.js";
import { handled, noop } from "../../util/async.js";
import { asJson } from "../../util/json.js";
import { quote } from "../../util/text.js";
import { toFileUri } from "../../util/uri.js";
import type { Elicited } from "../types.js";
import { formOf } from "./form.js";

/** Puts a request to the client, and gives the answer unchecked. What the handler may yet change is passed as a copy. */
export type Ask = (key: string, request: mcp.InputRequest) => Promise<unknown>;

type Asker = { readonly ask: Ask };

const badAnswer = (key: string, fault: string) => invalidParams(`The answer for ${quote(key)} is invalid: ${fault}`);

export const parseAnswer = <T>(key: string, { result }: { result: Definition<T> }, answer: unknown): T =>
  parse(result, answer, (fault) => badAnswer(key, fault), noop);

type Question =
  { message: string; schema: UserSchema } | { message: string; url: string } | mcp.ElicitRequestFormParams;

async function askUser(run: Asker, key: string, question: Question): Promise<Elicited<unknown> | mcp.ElicitResult> {
  const method = "elicitation/create";
  const { message } = question;
  if ("url" in question) {
    const answer = await run.ask(key, { method, params: asJson({ mode: "url", message, url: question.url }) });
    return { action: parseAnswer(key, modernAsks[method], answer).action } as Elicited<undefined>;
  }
  if ("requestedSchema" in question) {
    return parseAnswer(key, modernAsks[method], await run.ask(key, { method, params: asJson(question) }));
  }
  const form = formOf(key, question.schema);
  const answer = await run.ask(key, { method, params: { message, requestedSchema: form.requested } });
  const { action, content = {} } = parseAnswer(key, modernAsks[method], answer);
  if (action !== "accept") return { action };
  const checked = await form.check(content);
  if (checked.issues) throw badAnswer(key, describeIssues(checked.issues));
  return { action, content: checked.value };
}

// A handler that starts two asks and awaits them in turn never awaits the second if the first rejects: so `handled`.

export const elicit = (run: Asker, key: string, question: Question) => handled(askUser(run, key, question));

export function sample(run: Asker, key: string, params: mcp.CreateMessageRequestParams) {
  const method = "sampling/createMessage";
  const asking = async () =>
    parseAnswer(key, modernAsks[method], await run.ask(key, { method, params: asJson(params) }));
  return handled(asking());
}

/** `memory` holds the roots of a session whose client says when they change. */
export function roots(run: Asker, key: string, memory: { known?: mcp.Root[] } = {}) {
  const method = "roots/list";
  const asking = async () => {
    memory.known ??= parseAnswer(key, modernAsks[method], await run.ask(key, { method })).roots;
    // A Windows path passes for a URI, with the drive as its scheme.
    return structuredClone(memory.known).map((root) => ({ ...root, uri: toFileUri(root.uri) }));
  };
  return handled(asking());
}
