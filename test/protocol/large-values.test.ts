/** Large arguments, good and bad. Work is counted where it can be; elsewhere the old cost would pass the time limit. */
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as v from "valibot";
import * as z from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod-3";
import { z as z40 } from "zod-4.0";
import * as ajv from "../../runtime/json-schema/ajv.js";
import { prepareSchema } from "../../runtime/json-schema/index.js";
import * as noEval from "../../runtime/json-schema/no-eval.js";

const check = (schema, value) => prepareSchema(schema, "input").check(value);
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const keyed = (items, prefix = "k") => Object.fromEntries(items.map((item, index) => [prefix + index, item]));

const row = z.object({ a: z.string().min(1) });
const valibotRow = v.object({ a: v.pipe(v.string(), v.minLength(1)) });

for (const [name, schema, wrap = (items) => items] of [
  ["a zod array", z.array(row)],
  ["a zod array in a union", z.union([z.string(), z.array(z.union([row, z.number()]))])],
  ["a zod array with refinements", z.array(z.object({ a: z.string().refine(Boolean) })).refine(async () => true)],
  ["a lazy zod array behind a pipe", z.unknown().pipe(z.lazy(() => z.array(row)))],
  ["a zod record", z.record(z.string(), row), keyed],
  ["a zod catchall", z.object({}).catchall(row), keyed],
  ["a zod tuple's rest", z.tuple([row], row)],
  ["a valibot array", toStandardJsonSchema(v.pipe(v.array(valibotRow), v.minLength(1)))],
  ["a bare valibot array", v.array(valibotRow)],
  ["a zod 3 array in a union", z3.union([z3.string(), z3.array(z3.object({ a: z3.string().min(1) }))])],
  ["a zod 3 array of refined unions", z3.array(z3.object({ a: z3.string().refine(Boolean) }).or(z3.number()))],
  ["a zod 4.0 array", z40.array(z40.object({ a: z40.string().min(1) }))],
  ["a zod/mini array", mini.array(mini.object({ a: mini.string().check(mini.minLength(1)) }))],
  ["a shape's array", { rows: z.array(row) }, (rows) => ({ rows })],
  ["an arktype array", type({ a: "string > 0" }).array()],
]) {
  test(`${name} is not read beyond its first faults, and is read whole afterwards`, async () => {
    let reads = 0;
    const bad = {
      get a() {
        reads++;
        return "";
      },
    };
    const good = times(1000, () => ({ a: "x" }));
    const { issues } = await check(schema, wrap([...good, ...Array(10_000).fill(bad)]));
    assert.ok(issues.length > 0);
    assert.ok(reads < 100, `${reads} reads`);
    assert.equal((await check(schema, wrap(good))).value, wrap(good));
  });
}

test("a large value gets the verdict and the value that zod itself gives", async () => {
  const numbers = z.array(z.number());
  const schemas = [
    z.array(z.coerce.number()),
    z.array(z.number().catch(0)),
    numbers.catch([]),
    z.union([numbers, z.array(z.string()), z.array(z.null())]),
    z.array(z.string().min(2)).refine((all) => all.every((text) => text.trim())),
    z.preprocess((all) => all.map(String), z.array(z.string())),
  ];
  const runs = fc.array(fc.constantFrom(1, "1", "ab", null), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...schemas), runs, async (schema, kinds) => {
      const value = kinds.flatMap((kind) => Array(300).fill(kind));
      assert.equal((await check(schema, value)).value, schema.safeParse(value).data);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("zod 3's async effects still decide a large value, and one that fails leaves no stray rejection", async () => {
  const value = Array(300).fill(1);
  const numbers = z3.array(z3.number());
  assert.equal(
    await check(
      z3.preprocess(async (all) => all, numbers),
      value,
    ),
    { value },
  );
  assert.is(
    (
      await check(
        numbers.refine(async () => false),
        value,
      )
    ).issues.length,
    1,
  );
  const failing = numbers.refine(() => Promise.reject(new Error("down")));
  assert.is(await check(failing, value).catch((error) => error.message), "down");
});

/** Schemas for a list of `{ a }`, each of which `isGood` checks asynchronously. */
const waitingLists = (isGood) => {
  const zod = (lib) => lib.object({ a: lib.string().refine(isGood) });
  const valibot = () => v.objectAsync({ a: v.pipeAsync(v.string(), v.checkAsync(isGood)) });
  const later = async (value) => value;
  return [
    ...Object.entries({ zod: z, "zod 4.0": z40, "zod 3": z3 }).flatMap(([name, lib]) => [
      [`a ${name} array`, lib.array(zod(lib))],
      [`a ${name} record`, lib.record(lib.string(), zod(lib)), keyed],
      [
        `a lazy ${name} array that starts later`,
        lib.preprocess(
          later,
          lib.lazy(() => lib.array(zod(lib))),
        ),
      ],
    ]),
    ["a valibot array", v.arrayAsync(valibot())],
    ["a wrapped valibot pipe", toStandardJsonSchema(v.pipeAsync(v.arrayAsync(valibot()), v.minLength(1)))],
    ["a wrapped valibot record", toStandardJsonSchema(v.recordAsync(v.string(), valibot())), keyed],
    ["a lazy valibot array in a union", v.unionAsync([v.string(), v.lazyAsync(() => v.arrayAsync(valibot()))])],
    [
      "valibot's checkItemsAsync",
      v.pipeAsync(
        v.array(valibotRow),
        v.checkItemsAsync(({ a }) => isGood(a)),
      ),
    ],
  ];
};

let started = 0;
for (const [name, schema, wrap = (items) => items] of waitingLists(async (a) => ++started && a === "x")) {
  test(`${name} waits for thousands of items, and refuses to start too many`, async () => {
    const good = wrap(times(2000, () => ({ a: "x" })));
    const bad = wrap(times(300, (index) => ({ a: index === 299 ? "y" : "x" })));
    const [passed, failed] = await Promise.all([check(schema, good), check(schema, bad)]);
    assert.equal(passed.value, good);
    assert.is(failed.issues.length, 1);

    started = 0;
    const { issues } = await check(schema, wrap(Array(210_000).fill({ a: "x" })));
    assert.match(issues[0].message, "too many items to be checked asynchronously");
    assert.ok(started < 110_000, `${started} started`);
  });
}

test("checks that wait at the same time share the limit, and give it back", async () => {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const schema = z.array(z.string().refine(() => gate));
  const items = Array(30_000).fill("x");
  const checking = Promise.all(times(8, () => check(schema, items)));
  open(true);
  const [first, ...others] = await checking;
  assert.is(first.value.length, items.length);
  assert.match(others.at(-1).issues[0].message, "other large arguments are being checked");
  assert.is((await check(schema, items)).value.length, items.length);
});

test("a zod list that starts after a wait stops at its first faults, while the user's own parse reports all", async () => {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const rows = z.array(row);
  const bad = Array(300_000).fill({});
  const checking = check(
    z.preprocess((value) => gate.then(() => value), rows),
    bad,
  );
  assert.is(rows.safeParse(bad.slice(0, 300)).error.issues.length, 300);
  let reads = 0;
  Object.defineProperty(bad[0], "a", { get: () => void reads++ });
  open();
  assert.is((await checking).issues[0].path, "/0/a");
  assert.ok(reads < 100, `${reads} reads`);
});

test("a list that does not wait may have any length beside an async check", async () => {
  const value = { name: "x", all: Array(300_000).fill(1) };
  for (const schema of [
    z.object({ name: z.string().refine(async () => true), all: z.array(z.number()) }),
    v.objectAsync({
      name: v.pipeAsync(
        v.string(),
        v.checkAsync(async () => true),
      ),
      all: v.array(v.number()),
    }),
    v.objectAsync({
      all: v.pipeAsync(
        v.array(v.number()),
        v.checkAsync(async () => true),
      ),
    }),
  ]) {
    assert.is((await check(schema, value)).value.all.length, 300_000);
  }
});

test("an intersection of records still shares out their keys", async () => {
  const side = (start) => z.record(z.string().startsWith(start), z.number());
  const schema = side("a").and(side("b"));
  const value = { ...keyed(Array(300).fill(1), "a"), ...keyed(Array(300).fill(1), "b") };
  for (const each of [value, { ...value, c: 1 }, { ...value, b299: "x" }]) {
    assert.equal((await check(schema, each)).value, schema.safeParse(each).data);
  }
});

test("the user's schema reports every fault again after a large check", async () => {
  const [schema, value] = [z.array(row), Array(300).fill({})];
  await check(schema, value);
  assert.is(schema.safeParse(value).error.issues.length, 300);
});

test("a value too deep for a library is an invalid argument", async () => {
  const nested = z.lazy(() => z.array(nested));
  const { issues } = await check(nested, JSON.parse("[".repeat(100_000) + "]".repeat(100_000)));
  assert.match(issues[0].message, "too deeply nested");
});

for (const [name, { compile }] of Object.entries({ ajv, noEval })) {
  test(`${name}: uniqueItems takes 200,000 objects, and ignores the order of members`, () => {
    const unique = compile({ uniqueItems: true });
    const items = times(200_000, (id) => ({ id, tag: "a" }));
    assert.is(unique(items).issues, undefined);
    assert.equal(unique([...items, { tag: "a", id: 7 }]).issues, [
      { path: "", message: "must not have duplicate items" },
    ]);
    assert.is(unique([1, "1", [1], new Date(1), new Date(2)]).issues, undefined);
    assert.is(compile({ uniqueItems: false })([1, 1]).issues, undefined);
  });

  test(`${name}: contains takes 500,000 items that do not match`, () => {
    const $defs = { node: { required: ["a"], properties: { a: { $ref: "#/$defs/node" } } } };
    assert.is(compile({ $defs, contains: { $ref: "#/$defs/node" } })(Array(500_000).fill({})).issues.length, 1);
  });

  test(`${name}: a pattern that backtracks is matched in linear time, on values and on names`, () => {
    const [pattern, slug] = ["^([a-z0-9]+-?)+$", "a".repeat(50_000)];
    assert.is(compile({ pattern })(slug).issues, undefined);
    assert.is(compile({ pattern })(`${slug}!`).issues.length, 1);
    assert.is(compile({ patternProperties: { [pattern]: false } })({ [`${slug}!`]: 1 }).issues, undefined);
    assert.is(compile({ pattern: "a+b" })("a".repeat(1_000_000)).issues.length, 1);
  });

  test(`${name}: patterns are told apart, and may have backreferences and huge counts`, () => {
    const patterns = ["^(a|b)\\1$", "^((a{1,999}){1,999})$", "^(b)$", "^c+$"];
    const all = compile({ prefixItems: patterns.map((pattern) => ({ pattern })) });
    assert.is(all(["aa", "a", "b", "cc"]).issues, undefined);
    assert.is(all(["ab", "a", "b", "cc"]).issues[0].path, "/0");
  });
}

test.run();
