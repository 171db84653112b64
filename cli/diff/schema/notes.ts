/** Compares what a schema says beside its conditions: descriptions, defaults and deprecations. */
import type { Spend } from "../../../runtime/json-schema/linear-pattern.js";
import { clone, isObject, type Json } from "../../../runtime/util/json.js";
import { type Difference, textChanges } from "../change.js";
import { REFERENCES, type SchemaDocument } from "./document.js";
import { propertyStep, series, shown } from "./words.js";

const NOTES = ["description", "default", "deprecated"];
const SAME_PLACE = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
const OTHER_ITEMS = ["items", "additionalItems", "unevaluatedItems", "contains"];
const OTHER_PROPERTIES = ["additionalProperties", "unevaluatedProperties", "propertyNames"];

const valuesOf = (map: unknown) => (isObject(map) ? Object.values(map) : []);

/** All the schemas that speak of one place, wherever they are written. */
function gather(start: Json[], { target }: SchemaDocument, spend: Spend): Json[] {
  const found = new Set(start);
  const add = (part: unknown) => {
    spend(1);
    if (isObject(part)) found.add(part);
  };
  for (const schema of found) {
    spend(20);
    for (const keyword in schema) {
      spend(1);
      if (REFERENCES.includes(keyword)) add(target(schema, keyword));
      else if (SAME_PLACE.includes(keyword)) [schema[keyword]].flat().forEach(add);
      else if (keyword === "dependentSchemas" || keyword === "dependencies") valuesOf(schema[keyword]).forEach(add);
    }
  }
  return [...found];
}

/** The schemas of the places one step further in. */
function membersOf(schemas: Json[], spend: Spend): Map<string, Json[]> {
  const members = new Map<string, Json[]>();
  const add = (step: string, schema: unknown) => {
    spend(2);
    if (isObject(schema) && !members.get(step)?.push(schema)) members.set(step, [schema]);
  };
  for (const schema of schemas) {
    const tuple = schema.prefixItems ?? schema.items;
    for (const [key, each] of Object.entries(schema.properties ?? {})) add(propertyStep(key), each);
    for (const [index, each] of Array.isArray(tuple) ? tuple.entries() : []) add(`[${index}]`, each);
    for (const keyword of OTHER_ITEMS) add("[]", schema[keyword]);
    for (const keyword of OTHER_PROPERTIES) add(".*", schema[keyword]);
    for (const each of valuesOf(schema.patternProperties)) add(".*", each);
  }
  return members;
}

const sortedKeys = (object: object) => Object.keys(object).sort();

/** The values of a keyword that only `schemas` have, and not `others`. */
function onlyIn(schemas: Json[], others: Json[], keyword: string, spend: Spend): unknown[] {
  function textOf(schema: Json): string {
    const text = JSON.stringify(clone(schema[keyword], sortedKeys)) ?? "";
    spend(text.length >> 3);
    return text;
  }
  const byText = (all: Json[]) => new Map(all.filter((each) => keyword in each).map((each) => [textOf(each), each]));
  const theirs = byText(others);
  return [...byText(schemas)].flatMap(([text, schema]) => (theirs.has(text) ? [] : [schema[keyword]]));
}

function changesAt(place: string, before: Json[], after: Json[], spend: Spend): Difference[] {
  const isAlike = (schema: Json, index: number) =>
    NOTES.every((keyword) => schema[keyword] === after[index]?.[keyword]);
  if (before.length === after.length && before.every(isAlike)) return [];
  const differing = (keyword: string) =>
    [onlyIn(before, after, keyword, spend), onlyIn(after, before, keyword, spend)] as const;
  const [oldText, newText] = differing("description").map((texts) => texts.join("\n"));
  const changes = textChanges("description", oldText, newText, place);
  const note = (message: string) => changes.push({ impact: "safe", place, message });

  // A union that gains or loses an alternative also gains or loses that one's default, which is no news.
  const [was, is] = differing("default").map((values) => values.length > 0 && series(values.map(shown)));
  const lacksDefault = (schemas: Json[]) => !schemas.some((schema) => "default" in schema);
  if (was && is) note(`now defaults to ${is}, not ${was}`);
  else if (is && lacksDefault(before)) note(`now defaults to ${is}`);
  else if (was && lacksDefault(after)) note(`no longer defaults to ${was}`);

  const [wasDeprecated, isDeprecated] = [before, after].map((all) => all.some((each) => each.deprecated === true));
  if (wasDeprecated !== isDeprecated) note(isDeprecated ? "is now deprecated" : "is no longer deprecated");
  return changes;
}

/** The members of a definition that several places share are reported at the nearest. */
export function noteChanges(before: SchemaDocument, after: SchemaDocument, root: string, spend: Spend): Difference[] {
  const ids = new Map<Json, number>();
  const idOf = (schema: Json) => ids.get(schema) ?? ids.set(schema, ids.size).size - 1;
  const seen = new Set<string>();
  const places = [{ place: root, olds: [before.root], news: [after.root] }];
  const changes: Difference[] = [];
  for (const { place, olds, news } of places) {
    const key = `${olds.map(idOf).sort()}/${news.map(idOf).sort()}`;
    if (seen.has(key)) continue;
    seen.add(key);
    const [was, is] = [gather(olds, before, spend), gather(news, after, spend)];
    changes.push(...changesAt(place, was, is, spend));
    const newMembers = membersOf(is, spend);
    for (const [step, olds] of membersOf(was, spend)) {
      const news = newMembers.get(step);
      if (news) places.push({ place: place + step, olds, news });
    }
  }
  return changes;
}
