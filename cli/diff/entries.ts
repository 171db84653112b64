/** Compares two versions of one tool, prompt or resource. */
import { isObject, type Json } from "../../runtime/util/json.js";
import { objectsIn } from "../snapshot/index.js";
import { type Difference, difference, textChanges } from "./change.js";
import { schemaChanges } from "./schema/index.js";
import { propertyStep, shown } from "./schema/words.js";

const titleOf = (entry: Json) => entry.title ?? Object(entry.annotations).title;

const descriptionChanges = (before: Json, after: Json, place = "") => [
  ...textChanges("title", titleOf(before), titleOf(after), place),
  ...textChanges("description", before.description, after.description, place),
];

/** The hints with the specification's defaults. Two of them mean something only for a tool that is not read-only. */
function hintsOf({ annotations }: Json) {
  const hints = isObject(annotations) ? annotations : {};
  const isReadOnly = hints.readOnlyHint === true;
  return {
    "read-only": isReadOnly,
    destructive: !isReadOnly && hints.destructiveHint !== false,
    idempotent: isReadOnly ? undefined : hints.idempotentHint === true,
    "open-world": hints.openWorldHint !== false,
  };
}

function hintChanges(before: Json, after: Json): Difference[] {
  const was: Json = hintsOf(before);
  return Object.entries(hintsOf(after)).flatMap(([hint, is]) => {
    if (is === was[hint] || is === undefined || was[hint] === undefined) return [];
    return difference(hint === (is ? "destructive" : "read-only"), `is ${is ? "now" : "no longer"} ${hint}`);
  });
}

export function taskChanges(before: Json, after: Json): Difference[] {
  const [was, is] = [before, after].map(({ execution }) => {
    const { taskSupport } = Object(execution);
    return taskSupport === "optional" || taskSupport === "required" ? taskSupport : "forbidden";
  });
  if (was === is) return [];
  if (is === "optional")
    return [difference(false, `can now be called ${was === "required" ? "without" : "as"} a task`)];
  return [difference(true, `${is === "required" ? "must now" : "can no longer"} be called as a task`)];
}

function outputChanges(before: unknown, after: unknown): Difference[] {
  if (before != null && after != null) return schemaChanges(before, after, "output");
  if (before != null) return [difference(true, "no longer has an output schema")];
  return after == null ? [] : [difference(false, "now has an output schema")];
}

export const toolChanges = (before: Json, after: Json): Difference[] => [
  ...hintChanges(before, after),
  ...descriptionChanges(before, after),
  ...schemaChanges(before.inputSchema ?? {}, after.inputSchema ?? {}, "input"),
  ...outputChanges(before.outputSchema, after.outputSchema),
];

export function promptChanges(before: Json, after: Json): Difference[] {
  const argumentsOf = (prompt: Json) => new Map(objectsIn(prompt.arguments).map((each) => [String(each.name), each]));
  const [olds, news] = [argumentsOf(before), argumentsOf(after)];
  const changes = [...new Set([...olds.keys(), ...news.keys()])].flatMap((name) => {
    const [was, is, place] = [olds.get(name), news.get(name), `arguments${propertyStep(name)}`];
    if (!is) return difference(true, "was removed", place);
    const isRequired = is.required === true;
    if (!was) return difference(isRequired, isRequired ? "was added and is required" : "was added", place);
    const texts = descriptionChanges(was, is, place);
    if (isRequired === (was.required === true)) return texts;
    return [difference(isRequired, `is now ${isRequired ? "required" : "optional"}`, place), ...texts];
  });
  return [...descriptionChanges(before, after), ...changes];
}

/** Also for templates. */
export function resourceChanges(before: Json, after: Json): Difference[] {
  const changes = [...textChanges("name", before.name, after.name), ...descriptionChanges(before, after)];
  const [was, is] = [before, after].map(({ mimeType }) => (typeof mimeType === "string" ? mimeType : undefined));
  if (essenceOf(was) !== essenceOf(is)) {
    const message = is ? `now has the MIME type ${shown(is)}${was ? `, not ${shown(was)}` : ""}` : "lost its MIME type";
    changes.push(difference(Boolean(was), message));
  }
  if (typeof after.uriTemplate === "string" && before.uriTemplate !== after.uriTemplate)
    changes.push(difference(false, `is now ${shown(after.uriTemplate)}`));
  return changes;
}

const essenceOf = (mimeType = "") => mimeType.split(";")[0]?.trim().toLowerCase();

const QUERY = /\{[?&]([^{}]*)\}/g;

/** A template without its query, and without the variable names that no URI shows. */
export const outlineOf = (template: string): string =>
  template
    .replace(QUERY, "")
    .replace(/\{[+#./]?[\w%][^{}]*\}/g, (part) => part.replace(/([{,+#./])[\w%][\w%.]*/g, "$1_"));

/** Whether a template of the same outline still takes all the query variables. */
export function keepsQuery(before: string, after: string): boolean {
  const variablesOf = (template: string) => [...template.matchAll(QUERY)].flatMap(([, list = ""]) => list.split(","));
  const kept = new Set(variablesOf(after));
  return variablesOf(before).every((name) => kept.has(name));
}
