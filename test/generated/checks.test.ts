import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { isCallToolResult, isImageContent } from "mcpwright/2026-07-28/validate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { isBase64, isUri, isUriTemplate } from "../../generated/check-support.js";

async function bundle(name, file) {
  const { outputFiles } = await build({
    stdin: { contents: `export { ${name} } from "./generated/2026-07-28/${file}.js";`, resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  return outputFiles[0].text;
}

function sorts(accepts, good, bad) {
  assert.equal([...good, ...bad].filter(accepts), good);
}

test("a guard gives a boolean, whatever else its caller passes", () => {
  assert.equal([{ resultType: "complete", content: [] }, {}, null].map(isCallToolResult), [true, false, false]);
});

test("one guard bundles to under 5 KB, with no ajv and no eval", async () => {
  for (const guard of ["isTextContent", "isCallToolResult", "isClientRequest", "isServerResult"]) {
    const code = await bundle(guard, "validate");
    assert.ok(gzipSync(code).length < 5 * 1024, `${guard} takes ${gzipSync(code).length} bytes`);
    assert.not.match(code, /\brequire\(|\beval\(|\bFunction\(/);
  }
});

test("a guard brings no JSON Schema along, and a Standard Schema only those that it refers to", async () => {
  assert.not.match(await bundle("isTool", "validate"), /properties|~standard/);
  const code = await bundle("ToolSchema", "validate");
  assert.ok(gzipSync(code).length < 5 * 1024, `ToolSchema takes ${gzipSync(code).length} bytes`);
  assert.match(code, '"Icon"');
  assert.not.match(code, '"TextContent"');
});

test("base64 may be unpadded or wrapped, and nothing else", () => {
  sorts(
    isBase64,
    ["", "aGk=", "AA==", "aGk", "+/+/", "aGVs\r\nbG8=\n"],
    ["a", "a===", "aGk==", "AA=A", "=", "aGk=aGk=", "a-_b", "two words", "data:image/png;base64,aGk="],
  );
});

test("a URI needs a scheme, and may hold spaces and accents", () => {
  sorts(
    isUri,
    ["file:///My Notes/é.txt", "urn:isbn:1", "git+ssh://host/a", "data:,☃"],
    ["", "/a/b", "a.txt", "1a:b", "not a uri", "a:b\n"],
  );
});

test("a URI template needs well-formed expressions", () => {
  sorts(
    isUriTemplate,
    ["a://{id}", "{+path}/x{?a,b*}", "a:{a.b}{c:3}{user-id}", "a://plain"],
    ["a:{id", "a:id}", "a:{}", "a:{{id}}", "a:{a b}", "a:{a}}"],
  );
});

test("strings of 12 MB neither overflow the stack nor take quadratic time", () => {
  const data = "aGVsbG8h".repeat(1_500_000);
  assert.ok(isImageContent({ type: "image", mimeType: "image/png", data }));
  assert.not(isImageContent({ type: "image", mimeType: "image/png", data: `${data}!` }));
  sorts(isBase64, ["aGVs\n".repeat(2_400_000)], ["=".repeat(12_000_000)]);
  sorts(isUri, [`data:${data}`], [data, `data:${data}\n`]);
  sorts(isUriTemplate, [data, "{a}".repeat(4_000_000)], [`{${data}`, `${data}}`]);
});

test.run();
