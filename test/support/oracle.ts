/** Compares a generated check with ajv, on seeded values for a schema as it is written. */
import assert from "node:assert/strict";
import { isBase64, isUri, isUriTemplate } from "../../generated/check-support.js";
import { referredTo } from "../../runtime/util/pointer.js";
import { generateValue, mutateValue, seeded } from "./values.js";

/** The formats that generated code checks. */
export const FORMATS = { byte: isBase64, uri: isUri, "uri-template": isUriTemplate };

/** `schema` is a part of `root`. Each round tries a value made for it and ten mutants. Gives the verdicts' counts. */
export function assertAgreement(name, root, schema, theirs, ours, rounds) {
  const random = seeded(1);
  const counts = { valid: 0, invalid: 0 };
  const resolve = (ref) => referredTo(root, ref);
  for (let round = 0; round < rounds; round++) {
    const made = generateValue({ schema }, "schema", random, { optional: round / (rounds - 1), resolve });
    for (const value of [made, ...Array.from({ length: 10 }, () => mutateValue(made, random))]) {
      const valid = theirs(value);
      if (ours(value) !== valid) assert.fail(`${name}: ajv says ${valid} of ${JSON.stringify(value)}`);
      counts[valid ? "valid" : "invalid"]++;
    }
  }
  return counts;
}
