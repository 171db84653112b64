import { test } from "uvu";
import * as assert from "uvu/assert";
import { merge } from "../../runtime/util/json.js";

test("merge keeps a member named __proto__ from either side, as a spread does", () => {
  const odd = JSON.parse('{"__proto__":{"a":1},"b":1}');
  assert.is(JSON.stringify(merge(odd, { b: 2 })), '{"__proto__":{"a":1},"b":2}');
  assert.is(JSON.stringify(merge({ b: 2 }, odd)), '{"b":1,"__proto__":{"a":1}}');
});

test.run();
