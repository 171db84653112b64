/** When a definition or member came to the wire and when it left, however each revision's schema writes it. */
import { STAND_INS } from "../../schema/history.js";
import { USER_SCHEMAS } from "../../schema/translation.js";
import { Lineage } from "../lineage.js";
import { type Model, refTo, type Schema, variantsOf } from "../model.js";
import { withInheritedMeta } from "./types.js";

interface Dates {
  since?: string;
  removed?: string;
}

/** A revision with what its schema leaves unsaid: each message's envelope and `_meta`, and each result's response. */
function asSent(model: Model): Model {
  const definitions = { ...model.definitions };
  const { id = {}, jsonrpc = {} } = definitions.JSONRPCRequest?.properties ?? {};
  for (const { message, kind, embedded, result } of model.methods) {
    if (embedded) continue;
    const schema = withInheritedMeta(model, message, definitions[message] ?? {});
    definitions[message] = {
      ...schema,
      properties: { jsonrpc, ...(kind === "request" && { id }), ...schema.properties },
    };
    if (result)
      definitions[`${result}Response`] ??= { type: "object", properties: { id, jsonrpc, result: refTo(result) } };
  }
  return { ...model, definitions };
}

/** Whether `keys` lead to a member, through references, the variants of unions and the items of arrays. */
function hasMember(model: Model, schema: Schema | undefined, keys: string[]): boolean {
  const [key, ...rest] = keys;
  if (!schema || key === undefined) return schema !== undefined;
  return variantsOf(model, schema).some(({ schema: { items, properties } }) =>
    items ? hasMember(model, items, keys) : hasMember(model, properties?.[key], rest),
  );
}

/** Following the definitions takes half a second, and each revision's comments need the same answer. */
const lineages = new WeakMap<Model[], Lineage>();

/** `revisions` are oldest first. A model that is not among them, such as a draft, has no dates. */
export function datesIn(model: Model, revisions: Model[]): (name: string, keys: string[]) => Dates {
  const position = revisions.indexOf(model);
  if (position < 0) return () => ({});
  const lineage = lineages.get(revisions) ?? new Lineage(revisions.map(asSent));
  lineages.set(revisions, lineage);

  return (name, keys) => {
    // A user's JSON Schema has always had any keyword, whichever of them a revision lists.
    const path = USER_SCHEMAS.includes(`${name}/${keys[0]}`) ? keys.slice(0, 1) : keys;
    const isIn = (index: number, definition = "") => {
      const occurrence = lineage.lines.get(definition)?.[index];
      return occurrence !== undefined && hasMember(occurrence.model, occurrence.schema, path);
    };
    const present = revisions.map((_, index) => isIn(index, name) || isIn(index, STAND_INS[name]));
    return {
      since: revisions[present.slice(0, position).lastIndexOf(false) + 1]?.name,
      removed: revisions[present.indexOf(false, position + 1)]?.name,
    };
  };
}
