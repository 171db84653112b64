/** Reads what is passed to `server.tool` and its kin, for callers whom the compiler does not check too. */
import { NEWEST } from "../../../generated/revisions.js";
import { expand, nameIn, shapeOf } from "../../translate/engine.js";
import { isObject, type Json, omit } from "../../util/json.js";
import { quote } from "../../util/text.js";

const ACCESS = ["visible", "scopes"];

/** For each kind of entry: the member that names it, our own keys, and the definitions whose members it also takes. */
const KINDS = {
  tool: { id: "name", own: ["input", "output", "task", "beforeTask", "replace", ...ACCESS], types: ["Tool"] },
  prompt: { id: "name", own: ["args", "complete", "replace", ...ACCESS], types: ["Prompt"] },
  resource: {
    id: "uri",
    own: ["name", "list", "cache", "complete", "allowTraversal", "replace", ...ACCESS],
    types: ["Resource", "ResourceTemplate"],
  },
  method: { id: "name", own: ["params", "extension", ...ACCESS], types: [] },
};

/** Our names for what other libraries, and the wire, call otherwise. */
const OUR_NAMES: Record<string, string> = {
  inputSchema: "input",
  parameters: "input",
  schema: "input",
  outputSchema: "output",
  execution: "task",
  argsSchema: "args",
  capabilities: "offers",
};

/** Throws for a key that would otherwise be ignored in silence. */
export function checkKeys(subject: string, given: object, known: readonly string[]): void {
  const key = Object.keys(given).find((each) => !known.includes(each));
  if (key === undefined) return;
  const ours = Object.hasOwn(OUR_NAMES, key) && known.find((each) => each === OUR_NAMES[key]);
  if (ours) throw new TypeError(`${subject}: write \`${ours}\`, not \`${key}\``);
  throw new TypeError(`${subject}: unknown key ${quote(key)}. The keys are ${known.toSorted().join(", ")}`);
}

const membersOf = (type: string) =>
  Object.entries(shapeOf(type)?.members ?? {}).map(
    ([key, member]) => nameIn(expand(member), NEWEST) ?? key.replace("?", ""),
  );

/** A definition in wire shapes, such as a builder gives, as a name and a config. */
function fromDefinition({ inputSchema, outputSchema, execution, uriTemplate, ...rest }: Json): Json {
  const { taskSupport = "forbidden" } = Object(execution);
  const renamed = { input: inputSchema, output: outputSchema, uri: uriTemplate };
  return {
    ...rest,
    ...Object.fromEntries(Object.entries(renamed).filter(([, value]) => value !== undefined)),
    ...(taskSupport !== "forbidden" && { task: taskSupport }),
  };
}

/**
 * Takes a name, a config and a handler, or a definition and a handler. Tools and prompts need no config. The types are
 * the overloads' to answer for.
 */
export function readEntry(kind: keyof typeof KINDS, given: unknown[]): [name: string, config: never, handler: never] {
  const { id, own, types } = KINDS[kind];
  const [first, second] = given;
  const definition = isObject(first) && given.length === 2 ? fromDefinition(first) : undefined;
  const isBare = given.length === 2 && kind !== "resource";
  const [name, config] = definition ? [definition[id], definition] : [first, isBare ? {} : second];
  const handler = given.at(-1);
  const subject = `${kind.replace(/^./, (letter) => letter.toUpperCase())} ${quote(`${Object(first)[id] ?? name}`)}`;
  if (typeof name !== "string" || !isObject(config) || typeof handler !== "function" || given.length > 3) {
    throw new TypeError(`${subject}: pass the name, a config and a handler`);
  }
  // A built definition can serve as a config, and then repeats the name.
  const rest = [id, "uriTemplate"].reduce((left, key) => (left[key] === name ? omit(left, key) : left), config);
  const listed = types.flatMap(membersOf).filter((member) => !Object.hasOwn(OUR_NAMES, member));
  checkKeys(subject, rest, [...new Set([...own, ...listed])]);
  return [name, rest as never, handler as never];
}
