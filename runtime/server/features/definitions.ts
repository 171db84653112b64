/** The items of lists. One that is registered is checked then, and serialised once per revision. */

import { modernRequests } from "../../../generated/descriptors/server.js";
import type { ListDescriptor } from "../../../generated/descriptors/types.js";
import { hasMethod, type Revision } from "../../protocol/versions.js";
import { convert } from "../../translate/convert.js";
import { parse } from "../../translate/lenient.js";
import { stringify } from "../../util/exact-integers.js";
import { asJson, type Json, omit } from "../../util/json.js";
import { quote } from "../../util/text.js";
import type { Entry } from "../provider.js";
import type { Access, Caller } from "../types.js";

/** An entry of the registry. */
export interface Registered<Item> extends Entry {
  readonly definition: Item;
  readonly visible: Access["visible"];
}

export const isVisible = async (
  { visible }: Pick<Access, "visible">,
  caller: Caller,
  variables = {},
): Promise<boolean> => !visible || (await visible(caller, variables)) === true;

/** The JSON of each registered definition, by revision. With it, a list of 200 tools costs a fifth as much. */
const texts = new WeakMap<object, Partial<Record<Revision, string>>>();

function checkItem({ item: definition, key }: ListDescriptor, item: unknown): Json {
  const refuse = (fault: string) =>
    new TypeError(`Invalid ${definition.name} ${quote(`${Object(item)[key]}`)}: ${fault}`);
  return parse(definition, item, refuse) as Json;
}

function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

type ListMethod = "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list";

/** A checked, frozen copy of a definition. */
export function define<Definition extends object>(method: ListMethod, draft: Partial<Definition>): Definition {
  const definition = freeze(checkItem(modernRequests[method].list as ListDescriptor, asJson(draft)));
  texts.set(definition, {});
  return definition as Definition;
}

/** The JSON array of a page's items. */
export function encodeItems(list: ListDescriptor, items: Json[], revision: Revision): string {
  // `execution` belongs to the core tasks of the legacy era.
  const hasExecution = hasMethod(revision, "client", "tasks/list");
  function inRevision(item: Json): Json {
    const shown = hasExecution || item.execution === undefined ? item : omit(item, "execution");
    return convert(list.item.name, shown, list.item.revision, revision);
  }
  const fromProvider = (item: Json) => inRevision(checkItem(list, item));
  // One call of `JSON.stringify` costs half as much as one for each item. The spread has `map` visit holes too.
  if (!items.some((item) => texts.has(item))) return stringify([...items].map(fromProvider));
  function encode(item: Json): string {
    const known = texts.get(item);
    if (!known) return stringify(fromProvider(item));
    known[revision] ??= stringify(inRevision(item));
    return known[revision];
  }
  // Unlike `join`, this copies nothing before the whole message is.
  let json = "";
  for (const item of items) json += json ? `,${encode(item)}` : encode(item);
  return `[${json}]`;
}
