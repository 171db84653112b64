import { TranslationError, translate } from "mcpwright/translate";
import * as assert from "uvu/assert";

export const [V2024, MARCH, JUNE, NOVEMBER, MODERN] = [
  "2024-11-05",
  "2025-03-26",
  "2025-06-18",
  "2025-11-25",
  "2026-07-28",
];
export const LEGACY = [V2024, MARCH, JUNE, NOVEMBER];
export const PAIRS = [...LEGACY, MODERN].flatMap((from, _, all) => all.map((to) => [from, to]));

/** Makes any write to the value throw. */
export function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** Asserts the translated value, and the paths of the losses. */
export function assertTranslates(type, value, from, to, expected, lost = []) {
  const result = translate(type, frozen(value), { from, to });
  assert.equal(result.value, expected);
  assert.equal(result.losses.map(({ path }) => path).sort(), lost.toSorted());
}

export function assertRefuses(type, value, from, to, path, message) {
  assert.throws(
    () => translate(type, frozen(value), { from, to }),
    (error) => {
      assert.instance(error, TranslationError);
      assert.is(error.path, path);
      assert.match(error.message, message);
      return true;
    },
  );
}

/** The translation, or undefined if it was refused. */
export function attempt(type, value, from, to) {
  try {
    return translate(type, frozen(value), { from, to });
  } catch (error) {
    if (!(error instanceof TranslationError)) throw error;
  }
}
