/** The shape of the source: which file may import which. Type imports and dynamic imports count too. */
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { posix } from "node:path";
import ts from "typescript";
import { test } from "uvu";
import * as assert from "uvu/assert";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const sourceOf = (built) => built.replace(/^\.\/dist\//, "").replace(/\.js$/, ".ts");

/** A file's path, a package's name, or every file that a `#name` stands for on some platform. */
function targetsOf(file, specifier) {
  if (specifier.startsWith("#")) return [...new Set(Object.values(manifest.imports[specifier]).map(sourceOf))];
  return [specifier.startsWith(".") ? sourceOf(posix.join(posix.dirname(file), specifier)) : specifier];
}

const files = ["schema", "codegen", "generated", "runtime", "cli"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => file.endsWith(".ts"));

const importsOf = new Map(
  files.map((file) => {
    const { importedFiles } = ts.preProcessFile(readFileSync(file, "utf8"));
    return [file, importedFiles.flatMap(({ fileName }) => targetsOf(file, fileName))];
  }),
);

/** Fails with each import, by a file that matches `from`, for which `isAllowed(target, file)` is false. */
function assertImports(from, isAllowed) {
  const found = files.filter((file) => from.test(file)).flatMap((file) => importsOf.get(file).map((to) => [file, to]));
  assert.ok(found.length > 0, `no file that matches ${from} imports anything`);
  const wrong = found.filter(([file, target]) => !isAllowed(target, file));
  assert.is(wrong.map((pair) => pair.join(" -> ")).join("\n"), "");
}

const isOurs = (target) => importsOf.has(target);

/** One cycle for each import that closes one. */
function cyclesIn(graph) {
  const [cycles, done] = [[], new Set()];
  function visit(file, path) {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" -> "));
    else if (!done.has(file)) {
      for (const target of graph.get(file) ?? []) visit(target, [...path, file]);
      done.add(file);
    }
  }
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

test("the search for cycles finds one, and takes a shared import for none", () => {
  const graph = (edges) => new Map(Object.entries(edges));
  assert.equal(cyclesIn(graph({ a: ["b"], b: ["c"], c: ["b"] })), ["b -> c -> b"]);
  assert.equal(cyclesIn(graph({ a: ["b", "c"], b: ["c"] })), []);
});

test("no files of the runtime import each other in a cycle", () => {
  assert.is(cyclesIn(new Map([...importsOf].filter(([file]) => file.startsWith("runtime/")))).join("\n"), "");
});

/** The layers of runtime/, lowest first. `index.ts` and `connect.ts` are entry points. */
const LAYERS = [
  ["util"],
  ["platform", "protocol"],
  ["translate", "validate", "json-schema"],
  ["store"],
  ["server"],
  ["client"],
  ["transport"],
  ["index.ts", "connect.ts"],
  ["addons"],
];
const layerOf = (file) => LAYERS.findIndex((names) => names.includes(file.split("/")[1]));

test("imports in the runtime point to the same layer or a lower one", () => {
  assert.equal(
    files.filter((file) => file.startsWith("runtime/") && layerOf(file) < 0),
    [],
  );
  assertImports(/^runtime\//, (target, file) => !target.startsWith("runtime/") || layerOf(target) <= layerOf(file));
});

test("the client core does not import the server core", () =>
  assertImports(/^runtime\/client\//, (target) => !target.startsWith("runtime/server/")));

test("the cores, and the layers under them, import Node's modules only through platform/", () =>
  assertImports(/^runtime\/(?!platform|transport|addons)/, (target) => !isBuiltin(target)));

// index.ts gives the type of the `Server` that users pass to a transport.
test("transports see the server only through its host interface and its public entry point", () =>
  assertImports(/^runtime\/transport\//, (target) => !/^runtime\/server\/(?!(host|index)\.ts)/.test(target)));

test("an add-on imports only its own files, public entry points, util/ and platform/", () => {
  const entryPoints = Object.values(manifest.exports).map((target) => sourceOf(target.default ?? target));
  const addonOf = (file) => /^runtime\/addons\/([^/]+)/.exec(file)?.[1];
  assertImports(
    /^runtime\/addons\//,
    (target, file) =>
      !isOurs(target) ||
      addonOf(target) === addonOf(file) ||
      entryPoints.includes(target) ||
      // The types of MCP Apps are that add-on's own, though generated.
      target === "generated/ext-apps/types.ts" ||
      /^runtime\/(util|platform)\//.test(target),
  );
});

test("neither the runtime nor the command imports a revision by its date", () =>
  assertImports(/^(runtime|cli)\//, (target) => !/\d{4}-\d\d-\d\d/.test(target)));

test("the runtime imports neither the generator nor the command", () =>
  assertImports(/^runtime\//, (target) => !/^(codegen|schema|cli)\//.test(target)));

test("generated code imports only generated code", () =>
  assertImports(/^generated\//, (target) => target.startsWith("generated/")));

test("the generator imports neither its output nor the runtime", () =>
  assertImports(/^(codegen|schema)\//, (target) => !/^(generated|runtime)\//.test(target)));

test.run();
