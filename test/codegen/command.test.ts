import assert from "node:assert/strict";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import { write } from "../../codegen/output.js";
import { typeErrors } from "../support/compiler.js";
import { DRAFT, generate, schemaFile, scratch, snapshot } from "./support.js";

const draft = (out, { schema = DRAFT, flags = [] } = {}) =>
  generate(["--schema", schemaFile(schema), "--revision", "next", "--out", out, ...flags]);

const out = scratch();
writeFileSync(join(out, "package.json"), '{"type":"module"}');
const first = draft(out);

function copyOfOutput() {
  const copy = scratch();
  cpSync(out, copy, { recursive: true });
  return copy;
}

test("a draft gives builders and guards that work outside the repository", async () => {
  assert.equal(first.status, 0, first.stderr);
  const { Block, ObserveResult, Tool, REVISION } = await import(pathToFileURL(join(out, "next/index.ts")).href);
  const { isObserveResult } = await import(pathToFileURL(join(out, "next/validate.ts")).href);
  const result = ObserveResult.new([Block.note("clear").withDefault(true), Block.starChart("Lyra", 2)]);
  assert.deepEqual(result, {
    resultType: "complete",
    blocks: [
      { type: "note", text: "clear", default: true },
      { type: "star_chart", area: "Lyra", zoom: 2 },
    ],
  });
  assert.equal(isObserveResult(result), true);
  assert.equal(isObserveResult(ObserveResult.new([Block.starChart("Lyra", 2.5)])), false);
  assert.deepEqual(Tool.new("t", {}, "me"), { name: "t", inputSchema: {}, author: "me" });
  assert.equal(REVISION, "next");
});

test("a draft's output type-checks, and has its descriptions as doc comments", () => {
  const files = snapshot(out);
  const sources = Object.keys(files).filter((path) => path.endsWith(".ts"));
  assert.equal(typeErrors(sources.map((path) => join(out, path))), "");
  assert.match(files[join("next", "types.ts")], /\/\*\* What to look at\. \*\/\nexport type Target =/);
});

test("--check passes on a second run, from another path", () => {
  assert.equal(draft(out, { flags: ["--check"] }).status, 0);
});

test("--check names stale files and writes nothing; a run then mends them and spares the user's", () => {
  const copy = copyOfOutput();
  const types = snapshot(copy)[join("next", "types.ts")];
  writeFileSync(join(copy, "next/types.ts"), `${types}// edited\n`);
  writeFileSync(join(copy, "next/old.ts"), types);
  writeFileSync(join(copy, "next/mine.ts"), "// mine");
  rmSync(join(copy, "next/methods.ts"));
  const before = snapshot(copy);

  const { status, stderr } = draft(copy, { flags: ["--check"] });
  assert.equal(status, 1);
  for (const line of [/outdated: .*types\.ts/, /extra: .*old\.ts/, /missing: .*methods\.ts/])
    assert.match(stderr, line);
  assert.deepEqual(snapshot(copy), before);

  assert.equal(draft(copy).status, 0);
  assert.deepEqual(snapshot(copy), { ...snapshot(out), [join("next", "mine.ts")]: "// mine" });
});

test("a folder that the generator owns loses every file that it did not write", () => {
  const folder = scratch();
  mkdirSync(join(folder, "old"));
  writeFileSync(join(folder, "old/notes.txt"), "x");
  write({ folder, exclusive: true }, { "a.ts": "a" });
  assert.deepEqual(snapshot(folder), { "a.ts": "a" });
});

test("a user's file is never overwritten", () => {
  const folder = scratch();
  writeFileSync(join(folder, "b.ts"), "// mine");
  assert.throws(
    () => write({ folder, exclusive: false }, { "a.ts": "a", "b.ts": "b" }),
    /b\.ts is not a generated file/,
  );
  assert.deepEqual(snapshot(folder), { "b.ts": "// mine" });
});

test("a bad schema gives one line, and leaves the output alone", () => {
  const copy = copyOfOutput();
  const { status, stderr } = draft(copy, { schema: { ...DRAFT, Odd: { patternProperties: {} } } });
  assert.equal(status, 1);
  assert.match(stderr, /^.*schema\.json#\/\$defs\/Odd\/patternProperties: .*\n$/);
  assert.deepEqual(snapshot(copy), snapshot(out));
});

test("a wrong command line is explained without a stack trace", () => {
  for (const [args, message, code = 1] of [
    [["--form", "x"], /Unknown option '--form'.*Usage/s],
    [["--schema", "x.json"], /needs --schema, --revision and --out/, 2],
    [["--schema", "x.json", "--revision", "a", "--out", scratch()], /x\.json#: cannot be read/, 2],
    [["--schema", "x.json", "--revision", "../up", "--out", scratch()], /names a folder/, 2],
    [["--from", scratch(), "--out", scratch()], /2024-11-05.schema\.json#: cannot be read/],
  ]) {
    const { status, stderr } = generate(args);
    assert.equal(status, code);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /^\s+at /m);
  }
});

test.run();
