/** Every TypeScript block of the manual compiles, and runs unless it is marked `no-run`. */
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { REVISIONS } from "mcpwright";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { typeErrors } from "./support/compiler.js";

const run = (file) => promisify(execFile)(process.execPath, ["--import", "tsx", file], { timeout: 60_000 });

const pages = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];
mkdirSync(".cache", { recursive: true });
const folder = resolve(mkdtempSync(".cache/docs-"));
test.after(() => rmSync(folder, { recursive: true }));

const blocks = pages.flatMap((page) =>
  [...readFileSync(page, "utf8").matchAll(/^```ts( no-run)?\n(.*?)^```/gms)].map(([, noRun, code], index) => {
    const file = join(folder, `${basename(page, ".md")}-${index + 1}.ts`);
    writeFileSync(file, code);
    return { page, file, runs: !noRun };
  }),
);

test("the manual's code compiles", () => {
  assert.ok(blocks.length > 10);
  assert.is(typeErrors(blocks.map(({ file }) => file)), "");
});

for (const page of pages) {
  const files = blocks.filter((block) => block.page === page && block.runs).map(({ file }) => basename(file));
  if (files.length === 0) continue;
  test(`the examples of ${page} run, and leave nothing open`, async () => {
    const all = join(folder, `${basename(page, ".md")}.ts`);
    writeFileSync(all, `${files.map((file) => `await import("./${file}");\n`).join("")}console.log("the end");`);
    assert.match((await run(all)).stdout, /the end\n$/);
  });
}

test("links within the manual lead to a page and a heading that exist", () => {
  const anchors = (page) =>
    [...readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [
      ...readFileSync(page, "utf8")
        .replace(/```.*?```/gs, "")
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(target) || (anchor && !anchors(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  assert.equal(broken, []);
});

test("the README lists every page", () => {
  const readme = readFileSync("README.md", "utf8");
  assert.equal(
    pages.slice(1).filter((page) => !readme.includes(`(${page})`)),
    [],
  );
});

test("npm start shows a valid result in each revision, with audio and links only where they exist", async () => {
  const { stdout } = await run("docs/examples/five-revisions.ts");
  const shown = stdout
    .split(/^(?=\d)/m)
    .map((part) => [part.split("\n")[0], ...part.match(/(?<="type":")\w+/g)].join(" "));
  assert.is(shown.length, REVISIONS.length);
  assert.equal(shown.slice(-3), [
    "2025-06-18: valid text audio resource_link",
    "2025-03-26: valid text audio text",
    "2024-11-05: valid text resource text",
  ]);
});

test.run();
