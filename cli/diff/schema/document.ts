import { type Dialect, dialectOf } from "../../../runtime/json-schema/keywords.js";
import type { Spend } from "../../../runtime/json-schema/linear-pattern.js";
import { indexReferences } from "../../../runtime/json-schema/references.js";
import type { Json } from "../../../runtime/util/json.js";

export const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];

/** A schema as it was written, with the means to follow its references. */
export interface SchemaDocument {
  root: Json;
  dialect: Dialect;
  /** What a reference leads to, or `undefined` if that is not in the document. */
  target(from: Json, keyword: string): unknown;
}

export function documentOf(root: Json, spend: Spend): SchemaDocument {
  const resolve = indexReferences(root, spend);
  return {
    root,
    dialect: dialectOf(root),
    target(from, keyword) {
      try {
        return resolve(from, keyword);
      } catch (error) {
        // Throws again if it was the steps that ran out.
        spend(100);
        if (keyword !== "$ref") throw error;
        return undefined;
      }
    },
  };
}
