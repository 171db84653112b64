import assert from "node:assert/strict";
import { test } from "uvu";
import { typeErrors } from "../support/compiler.js";

test("mistakes are type errors, unions narrow, and built values can be exported with declarations", () => {
  assert.equal(typeErrors(["test/generated/fixtures/types.ts"], { declaration: true }), "");
});

test.run();
