/** Decides which parts of a schema file are definitions, names them, and points each `$ref` at its definition. */
import { basename } from "node:path";
import { located, refTo, SchemaError } from "../model.js";
import { type Document, type Parsed, type Reference, readDocument } from "./keywords.js";
import { assignNames } from "./names.js";
import type { SchemaFile } from "./sources.js";

export interface ParsedFile extends Pick<Document, "file" | "prose" | "problems" | "notes"> {
  definitions: Record<string, Parsed>;
  /** Where each definition stands in the file. */
  pointers: Record<string, string>;
  /** The references that lead to nothing in the file. */
  unresolved: Reference[];
}

/** Generators of schemas often leave a "%" in a name unescaped. */
function decoded(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

/** The pointer of the schema that a reference leads to, if that is in the file. */
function targetOf({ schemas, identified }: Document, { ref, at, base }: Reference): string | undefined {
  if (!URL.canParse(ref, base)) return undefined;
  const { href, hash } = new URL(ref, base);
  const resource = identified.get(href.replace(/#.*/, ""));
  if (resource === undefined || /^#[^/]/.test(hash)) return identified.get(href);
  const pointer = decoded(hash.slice(1));
  // Schemas that were written alone and then gathered into one file, as in MCP Apps, still point into their own `$defs`.
  const steps = at.split("/");
  const enclosing = ref.startsWith("#") ? steps.map((_, index) => steps.slice(0, -index - 1).join("/")) : [];
  const isDefinition = /^\/(\$defs|definitions)\//.test(pointer);
  return [resource, ...(isDefinition ? enclosing : [])].map((root) => root + pointer).find((each) => schemas.has(each));
}

const keysOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));

/** A definition goes by its key. A nested one whose key is not unique, and any other part, goes by the way to it. */
function wantedNames({ file, title, declared }: Document, pointers: string[]): Map<string, string> {
  const byKey = new Map<string | undefined, number>();
  for (const key of declared.map((pointer) => keysOf(pointer).at(-1))) byKey.set(key, (byKey.get(key) ?? 0) + 1);
  const isDeclared = new Set(declared);
  const nameAt = (pointer: string) => {
    const keys = keysOf(pointer);
    const key = keys.at(-1);
    if (key === undefined) return title ?? basename(file).replace(/(\.schema)?\.json$/, "");
    if (isDeclared.has(pointer) && (keys.length === 2 || byKey.get(key) === 1)) return key;
    return keys.filter((each) => !["$defs", "definitions", "properties"].includes(each)).join(" ");
  };
  return new Map(pointers.map((pointer) => [pointer, nameAt(pointer)]));
}

/** `taken` are names that the definitions must not get. */
export function parseSchemaFile(source: SchemaFile, taken: string[] = []): ParsedFile {
  const document = readDocument(source);
  const { file, schemas, declared, references, prose, problems, notes } = document;
  const targets = references.map((reference) => targetOf(document, reference));
  // A root that only points at a definition adds nothing to it.
  const hasRoot = Object.keys(schemas.get("") ?? {}).length > 0 || (declared.length === 0 && references.length > 0);
  const pointers = [
    ...new Set([...declared, ...(hasRoot ? [""] : []), ...targets.filter((each) => each !== undefined)]),
  ];
  if (pointers.length === 0 && problems.size === 0) {
    throw new SchemaError(file, "", 'has no definitions: expected "$defs", "definitions", or a schema at the root');
  }

  const wanted = wantedNames(document, pointers);
  const names = assignNames(wanted, taken);
  for (const [pointer, name] of names) {
    if (name !== keysOf(pointer).at(-1)) notes.push(located(file, pointer, `is named ${name}`));
  }
  for (const [index, { holder }] of references.entries()) {
    const target = targets[index];
    if (target !== undefined) Object.assign(holder, refTo(names.get(target) ?? ""));
  }
  const byName = <Value>(value: (pointer: string) => Value) =>
    Object.fromEntries(pointers.map((pointer) => [names.get(pointer), value(pointer)]));
  return {
    file,
    definitions: byName((pointer) => schemas.get(pointer)),
    pointers: byName((pointer) => pointer),
    unresolved: references.filter((_, index) => targets[index] === undefined),
    prose,
    problems,
    notes,
  };
}

export function refuseReference(parsed: ParsedFile, { ref, at }: Reference, why = "names no definition in this file") {
  parsed.problems.add(located(parsed.file, `${at}/$ref`, `${JSON.stringify(ref)} ${why}`));
}
