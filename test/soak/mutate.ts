/** Seeded damage to JSON values and to text. */
import { mutateValue, pick } from "../support/values.js";

/** As JSON, since a literal cannot have an own `__proto__`. */
const ODD = [
  '{"toString":1}',
  '{"toString":1,"valueOf":1,"toJSON":1,"then":1,"length":1e9}',
  '[{"toString":1}]',
  '{"__proto__":{"polluted":true}}',
  '{"constructor":{"prototype":{"polluted":true}}}',
  ...[
    '"__proto__"',
    '"constructor"',
    '"toString"',
    '""',
    '"\\ud800"',
    '"\\u0000\\r\\n\\u2028"',
    `"${"x".repeat(5000)}"`,
  ],
  ...["-1", "1e308", "9007199254740993", "null", "[[]]", "[null]"],
];
const KEYS = [
  "__proto__",
  "constructor",
  "toString",
  "then",
  "_meta",
  "task",
  "cursor",
  "resultType",
  "requestState",
  "inputResponses",
];

function objectsIn(value) {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
}

export function mutate(value, random) {
  const copy = JSON.parse(JSON.stringify(value));
  const parent = pick(objectsIn(copy), random);
  if (!parent || random() < 0.4) return mutateValue(copy, random);
  const key = (random() < 0.75 && pick(Object.keys(parent), random)) || pick(KEYS, random);
  const member = { value: JSON.parse(pick(ODD, random)), enumerable: true, writable: true, configurable: true };
  Object.defineProperty(parent, key, member);
  return random() < 0.2 ? mutate(copy, random) : copy;
}

const PIECES = [
  ...`{}[]",:\\-_.=?&/%+*;# \t019aZéÿ`,
  "%2",
  "%ff",
  "=?base64?",
  "?=",
  "__proto__",
  "NaN",
  "-1",
  "1e999",
  "9".repeat(400),
];

export function mutateText(text, random, pieces = PIECES) {
  const at = Math.floor(random() * (text.length + 1));
  const cut = pick([0, 0, 1, 1, 5, text.length], random);
  const changed = text.slice(0, at) + (random() < 0.8 ? pick(pieces, random) : "") + text.slice(at + cut);
  return random() < 0.3 ? mutateText(changed, random, pieces) : changed;
}
