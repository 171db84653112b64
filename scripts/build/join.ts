/** Joins the runtime into a few files, because Node takes longer to find and link sixty small ones than to run them. */
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { type Plugin, rollup } from "rollup";
import { namedFiles } from "./manifest.js";

/** The first match names a module's chunk. Rollup groups the other modules by the entry points that need them. */
const CHUNKS: [name: string, modules: RegExp][] = [
  ["common", /^runtime\/(util|protocol)\/|^runtime\/translate\/(?!index)/],
  ["common", /^runtime\/transport\/(outbox|text|stdio\/lines)\.js/],
  ["common", /^generated\/(revisions|translation\/shapes)\.js/],
  // A client needs these three, by itself or through `mcpwright/otel` and `mcpwright/stdio`, and loads no server.
  ["common", /^runtime\/(json-schema\/issues|server\/(errors|host))\.js/],
  ["interpreter", /^runtime\/json-schema\/(interpreter|keywords|linear-pattern)\.js/],
  ["server", /^runtime\/(server\/(?!index)|store\/)|\?server$/],
  ["client", /^runtime\/client\/|\?client$/],
];

export async function joinRuntime(dist: string): Promise<void> {
  const inDist = (file: string) => relative(dist, file).replaceAll("\\", "/");
  const chunkOf = (id: string) => CHUNKS.find(([, modules]) => modules.test(inDist(id)))?.[0];

  /**
   * The files of generated/ stay as they are, so that a bundler can take one builder or guard from them. What a chunk
   * uses of them is also copied into it, under the id `file?chunk`, so that each core loads only its own checks.
   */
  const generated: Plugin = {
    name: "generated",
    resolveId(source, importer) {
      const id = importer && source.startsWith(".") && resolve(dirname(importer), source);
      if (!id || !inDist(id).startsWith("generated/")) return null;
      const chunk = chunkOf(id) ?? chunkOf(importer);
      return chunk ? `${id}?${chunk}` : { id, external: "relative" };
    },
    load: (id) => readFileSync(id.replace(/\?\w+$/, ""), "utf8"),
  };

  const entries = namedFiles.filter((file) => !file.startsWith("generated/"));
  const bundle = await rollup({
    input: Object.fromEntries(entries.map((file) => [file.replace(/\.js$/, ""), join(dist, file)])),
    plugins: [generated],
    external: (id) => !/^[./]|^[a-z]:/i.test(id),
    makeAbsoluteExternalsRelative: true,
    treeshake: { moduleSideEffects: false },
    // Among the warnings is an import cycle, between modules or between chunks.
    onwarn(warning) {
      throw new Error(warning.message);
    },
  });
  for (const name of readdirSync(dist, { recursive: true, encoding: "utf8" })) {
    if (name.endsWith(".js") && !name.startsWith("generated")) rmSync(join(dist, name));
  }
  await bundle.write({
    dir: dist,
    // The generator reads the modules that it copies from the folder beside it.
    chunkFileNames: ({ moduleIds }) =>
      moduleIds.some((id) => inDist(id) === "codegen/generate.js") ? "codegen/[name].js" : "runtime/shared/[name].js",
    hoistTransitiveImports: false,
    minifyInternalExports: false,
    manualChunks: chunkOf,
  });
}
