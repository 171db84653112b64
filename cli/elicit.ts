/** Answers a server's questions: from `--answer`, or by asking at the terminal. */
import { createInterface } from "node:readline/promises";
import type * as mcp from "../generated/newest/types.js";
import { describeIssues } from "../runtime/json-schema/issues.js";
import { prepareUntrusted } from "../runtime/json-schema/untrusted.js";
import { formatFault } from "../runtime/protocol/formats.js";
import { noop } from "../runtime/util/async.js";
import type { Json } from "../runtime/util/json.js";
import { messageOf } from "../runtime/util/text.js";
import { didYouMean } from "../runtime/validate/hints.js";
import { branchesOf, constantsOf, typed } from "./arguments.js";
import { oneLine, tell, UsageError, warn } from "./terminal.js";

type Field = mcp.PrimitiveSchemaDefinition;
type Ask = (prompt: string) => Promise<string>;

const yesOrNo = (text: string) => text.replace(/^y(es)?$/i, "true").replace(/^no?$/i, "false");

/** The values that a field allows, each with its title if it has one. */
const choicesOf = (field: Field) =>
  branchesOf(field.type === "array" ? field.items : field).flatMap((branch) =>
    constantsOf(branch).map((value, at) => ({
      value,
      title: "const" in branch ? branch.title : Object(branch.enumNames)[at],
    })),
  );

const choicesInWords = (field: Field) =>
  choicesOf(field)
    .map(({ value, title }) => (title && title !== value ? `${value} = ${title}` : value))
    .join(" | ");

/** What a field takes, such as "email" or "r = Red | g = Green". */
const expectedOf = (field: Field) =>
  field.type === "boolean" ? "y/n" : choicesInWords(field) || ("format" in field && field.format) || field.type;

/** A choice may be given by its title too. */
function answerTo(name: string, texts: string[], field: Field): unknown {
  const choices = choicesOf(field);
  const choiceOf = (text: string) =>
    choices.find(({ value }) => value === text) ?? choices.find(({ title }) => title === text);
  const meant = texts.map((text) => (field.type === "boolean" ? yesOrNo(text) : String(choiceOf(text)?.value ?? text)));
  const value = typed(name, meant, field);
  if (choices.length > 0 && [value].flat().some((each) => !choices.some((choice) => choice.value === each))) {
    throw new UsageError(`${name} must be one of ${choicesInWords(field)}.`);
  }
  const { issues } = prepareUntrusted(field as Json)(value);
  const fault = issues ? describeIssues(issues) : formatFault(field, value);
  if (fault) throw new UsageError(`${name} ${fault}`);
  return value;
}

/** Asks until the answer fits. An empty one leaves out a field that allows it. */
async function askFor(name: string, field: Field, needed: boolean, ask: Ask): Promise<unknown> {
  const several = field.type === "array";
  const hints = [
    expectedOf(field),
    several && "several with commas",
    field.default === undefined ? !needed && "optional" : `default ${field.default}`,
  ];
  if (field.description) tell(`  ${oneLine(field.description)}\n`);
  for (;;) {
    const text = await ask(`  ${field.title ?? name} (${hints.filter(Boolean).join("; ")}): `);
    if (text === "" && !needed) return undefined;
    try {
      if (text !== "") return answerTo(name, several ? text.split(/\s*,\s*/) : [text], field);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      tell(`  ${oneLine(messageOf(error))}\n`);
    }
  }
}

async function consent(question: string, ask: Ask): Promise<mcp.ElicitResult["action"]> {
  for (;;) {
    const letter = (await ask(`${question} [y]es, [n]o, [c]ancel: `)).trim()[0]?.toLowerCase() ?? "";
    const action = ({ y: "accept", n: "decline", c: "cancel" } as const)[letter];
    if (action) return action;
  }
}

async function answer(
  params: mcp.ElicitRequestParams,
  given: Map<string, string[]>,
  ask: Ask | undefined,
): Promise<mcp.ElicitResult> {
  tell(`The server asks: ${params.message}\n`);
  if (params.mode === "url") {
    tell(`  ${oneLine(params.url)}\n`);
    if (ask) return { action: await consent("Open this address yourself if you trust it. Done?", ask) };
    warn("Cancelled the question: it needs a terminal.");
    return { action: "cancel" };
  }
  const { properties, required = [] } = params.requestedSchema;
  const fields = Object.entries(properties);
  const unanswered = Object.keys(properties).filter((name) => !given.has(name));
  // An answer that is near no field may be meant for another form.
  for (const name of given.keys()) {
    const hint = !Object.hasOwn(properties, name) && didYouMean(name, unanswered);
    if (hint) warn(oneLine(`This form has no field "${name}".${hint}`));
  }
  const isNeeded = (name: string) => required.includes(name) && properties[name]?.default === undefined;
  const missing = required.filter((name) => isNeeded(name) && !given.has(name));
  // Nothing is accepted on the user's behalf unless an answer was meant for this form.
  const answered = missing.length === 0 && fields.some(([name]) => given.has(name));
  if (!answered && !ask) {
    const flags = (missing.length > 0 ? missing : Object.keys(properties)).map((name) => `--answer ${name}=VALUE`);
    warn(`Cancelled the question: it needs a terminal${flags.length > 0 ? `, or ${flags.join(" ")}` : ""}.`);
    return { action: "cancel" };
  }
  const action = answered || !ask ? "accept" : await consent(fields.length > 0 ? "Answer?" : "Accept?", ask);
  if (action !== "accept") return { action };
  const entries = [];
  for (const [name, field] of fields) {
    const texts = given.get(name);
    if (texts) entries.push([name, answerTo(name, texts, field)]);
    else if (!answered && ask) entries.push([name, await askFor(name, field, isNeeded(name), ask)]);
  }
  return { action, content: Object.fromEntries(entries) };
}

async function atTerminal(
  params: mcp.ElicitRequestParams,
  given: Map<string, string[]>,
  signal: AbortSignal,
): Promise<mcp.ElicitResult> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const ended = new AbortController();
  terminal.on("close", () => ended.abort()).on("SIGINT", () => process.emit("SIGINT"));
  const close = () => terminal.close();
  signal.addEventListener("abort", close);
  try {
    signal.throwIfAborted();
    return await answer(params, given, (prompt) => terminal.question(oneLine(prompt), { signal: ended.signal }));
  } catch (error) {
    if (ended.signal.aborted) return { action: "cancel" };
    throw error;
  } finally {
    signal.removeEventListener("abort", close);
    close();
  }
}

/** An `onElicit` that takes one question at a time, although a server may ask several at once. */
export function elicitor(given: Map<string, string[]>) {
  const interactive = process.stdin.isTTY && process.stderr.isTTY;
  let turn: Promise<unknown> = Promise.resolve();
  return (params: mcp.ElicitRequestParams, { signal }: { signal: AbortSignal }): Promise<mcp.ElicitResult> => {
    const result = turn.then(() =>
      interactive ? atTerminal(params, given, signal) : answer(params, given, undefined),
    );
    turn = result.catch(noop);
    return result;
  };
}
