/** Emits meta-keys.ts: a constant for each reserved `_meta` key. Separate constants let a bundle take only its own. */
import { MEMBER_SUMMARIES } from "../../schema/member-summaries.js";
import { PROSE_META_KEYS } from "../../schema/meta-keys.js";
import { type Model, resolve } from "../model.js";
import { identifierFor, rowOf } from "./builder-plan.js";
import { docComment, print, quote } from "./print.js";

const declaredKeysOf = (model: Model): string[] =>
  Object.values(model.definitions).flatMap(({ properties }) =>
    Object.keys(resolve(model, properties?._meta ?? {}).properties ?? {}),
  );

/** `models` are oldest first, so that a new key never takes the name of an older one. */
export function emitMetaKeys(models: Model[]): string {
  const names: string[] = [];
  const keys = new Set([...Object.keys(PROSE_META_KEYS), ...models.flatMap(declaredKeysOf)]);
  return print(
    [...keys].map((key) => {
      const name = identifierFor(key, names);
      names.push(name);
      const summary = rowOf(PROSE_META_KEYS, key) ?? rowOf(MEMBER_SUMMARIES, key) ?? "";
      return [`${docComment(summary)}export const ${name} = ${quote(key)};`];
    }),
  );
}
