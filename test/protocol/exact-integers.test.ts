import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseExactly, stringify } from "../../runtime/util/exact-integers.js";
import { asJson, merge, omit } from "../../runtime/util/json.js";

const key = fc.oneof(
  fc.constantFrom("__proto__", "a", 'q"\\'),
  fc.string().map((text) => `k${text}`),
);
const { container } = fc.letrec((tie) => ({
  value: fc.oneof(
    { depthSize: "small" },
    fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }).map(String),
    fc.oneof(fc.double(), fc.string({ unit: fc.constantFrom(...'"\\19e-:,') })).map((each) => JSON.stringify(each)),
    tie("container"),
  ),
  container: fc.oneof(
    fc.array(tie("value"), { maxLength: 4 }).map((items) => `[${items}]`),
    fc
      .uniqueArray(fc.tuple(key, tie("value")), { selector: ([name]) => name, maxLength: 4 })
      .map((members) => `{${members.map(([name, value]) => `${JSON.stringify(name)}:${value}`)}}`),
  ),
}));

test("a text is written again as it was read, also from a copy, and other code sees plain JSON", () => {
  const check = (text) => {
    const value = parseExactly(text);
    assert.equal([stringify(value), stringify(asJson(value))], [text, text]);
    assert.is(JSON.stringify(value), JSON.stringify(JSON.parse(text)));
  };
  fc.assert(fc.property(container, check), { seed: 1, numRuns: 1000 });
});

test("a member that has been changed is written with its new value", () => {
  const value = parseExactly('{"a":12345678901234567891,"b":12345678901234567892,"c":1}');
  value.a = 5;
  assert.is(stringify(merge({ z: 0 }, omit(value, "c"))), '{"z":0,"a":5,"b":12345678901234567892}');
});

test.run();
