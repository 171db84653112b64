/** What an editor shows of generated types and builders, asked of TypeScript's language service. */
import assert from "node:assert/strict";
import { resolve } from "node:path";
import ts from "typescript";
import { test } from "uvu";
import { REVISIONS } from "../../generated/revisions.js";
import { programOf } from "../support/compiler.js";

const FILE = resolve("test/generated/typed-in.ts").replaceAll("\\", "/");
const IMPORTS = `import * as mcp from "mcpwright/2026-07-28"; import * as november from "mcpwright/2025-11-25";
  import * as oldest from "mcpwright/2024-11-05"; import * as tasks from "mcpwright/tasks";`;
const options = programOf([]).getCompilerOptions();
let source = "";
const service = ts.createLanguageService({
  ...ts.sys,
  useCaseSensitiveFileNames: () => true,
  getCompilationSettings: () => options,
  getDefaultLibFileName: ts.getDefaultLibFilePath,
  getScriptFileNames: () => [FILE],
  getScriptVersion: (file) => (file === FILE ? source : ""),
  getScriptSnapshot: (file) => ts.ScriptSnapshot.fromString(file === FILE ? source : ts.sys.readFile(file)),
});

/** Types `code` into the file, and gives the position of its `|`. */
function typeIn(code) {
  source = IMPORTS + code.replace("|", "");
  return IMPORTS.length + code.indexOf("|");
}

function hover(code) {
  const { documentation, tags = [] } = service.getQuickInfoAtPosition(FILE, typeIn(code));
  const values = tags.map(({ name, text }) => [name, ts.displayPartsToString(text)]);
  return { text: ts.displayPartsToString(documentation), ...Object.fromEntries(values) };
}

const hoverOnType = (type) => hover(`let value: ${type.replace(".", ".|")};`);
const hoverOnMember = (type, path) => hover(`declare const value: ${type}; value.${path.replace(/\w+$/, "|$&")};`);

function argumentHelp(code) {
  const [{ parameters }] = service.getSignatureHelpItems(FILE, typeIn(code), {}).items;
  return parameters.map(({ documentation }) => ts.displayPartsToString(documentation));
}

test("a member, its with* method and its argument of new show the same summary", () => {
  const { text } = hoverOnMember("mcp.Resource", "mimeType");
  assert.match(text, /media type/);
  assert.equal(hover('mcp.Resource.new("", "").|withMimeType("")').text, text);
  assert.deepEqual(argumentHelp("mcp.ImageContent.new(|)"), [hoverOnMember("mcp.ImageContent", "data").text, text]);
  assert.equal(argumentHelp("mcp.ContentBlock.audio(|)")[1], text);
  assert.equal(argumentHelp("mcp.EmbeddedResource.text(|)")[2], text);
});

test("a member has one summary in all revisions, whether its object is named or inline", () => {
  const { text } = hoverOnMember("mcp.CallToolRequestParams", "name");
  assert.match(text, /Which tool/);
  assert.equal(hoverOnMember("oldest.CallToolRequest", "params.name").text, text);
});

test("a name that means two things has a summary for each", () => {
  assert.match(hoverOnMember("mcp.ListToolsResult", "ttlMs").text, /cache/);
  assert.match(hoverOnMember("tasks.Task", "ttlMs").text, /task is kept/);
  assert.match(hover('tasks.GetTaskResult.working("", "", "", 0).|withStatusMessage("")').text, /task is doing/);
});

test("constructors and shortcuts say what they make", () => {
  assert.match(hover('mcp.Tool.|new("t", { type: "object" })').text, /callable function/);
  assert.match(hover('mcp.CallToolResult.|error("no")').text, /failure/);
  assert.match(hover("mcp.InputRequiredResult.new().|withInputRequest").text, /one question/);
});

test("a member is dated by the wire, not by the definition that lists it", () => {
  assert.equal(hoverOnMember("mcp.Tool", "title").since, "2025-06-18");
  assert.equal(hoverOnMember("mcp.CompleteRequestParams", "context").since, "2025-06-18");
  assert.equal(hoverOnMember("mcp.ClientCapabilities", "elicitation?.url").since, "2025-11-25");
  assert.match(hoverOnMember("november.ElicitRequest", "id").text, /Removed in 2026-07-28/);
  for (const [type, path] of [
    ["mcp.CallToolRequest", "id"],
    ["mcp.ProgressNotification", "jsonrpc"],
    ["mcp.CallToolRequestParams", "_meta"],
    ["november.PaginatedRequest", "id"],
    ["november.Tool", "inputSchema.required"],
    ["oldest.JSONRPCRequest", "params?._meta"],
  ]) {
    const { since, text } = hoverOnMember(type, path);
    assert.equal(since, undefined, `${type}.${path}`);
    assert.doesNotMatch(text, /Removed/, `${type}.${path}`);
  }
});

test("a type that was only named or renamed later is as old as its values", () => {
  for (const name of ["CallToolRequestParams", "ContentBlock", "ParseError", "ListToolsResultResponse"]) {
    assert.equal(hoverOnType(`mcp.${name}`).since, "2024-11-05", name);
  }
  assert.equal(hoverOnType("mcp.ElicitRequestFormParams").since, "2025-06-18");
  assert.equal(hoverOnType("mcp.ElicitRequestURLParams").since, "2025-11-25");
  assert.doesNotMatch(hoverOnType("oldest.JSONRPCError").text, /Removed/);
});

for (const name of [...REVISIONS, "ext-tasks"]) {
  test(`${name}: at least 90% of fields have prose`, () => {
    const path = `generated/${name}/types.ts`;
    const fields = [];
    const visit = (node) => {
      if (ts.isPropertySignature(node)) fields.push(node);
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile(path, ts.sys.readFile(path), ts.ScriptTarget.Latest, true));
    const hasProse = ({ jsDoc }) => /^(?!Removed in|Sent as)./m.test(jsDoc?.[0].comment ?? "");
    const bare = fields.filter((field) => !hasProse(field)).map((field) => field.name.getText());
    console.log(`${name}: ${fields.length - bare.length} of ${fields.length} fields have prose`, ...bare);
    assert.ok(fields.length > 50 && bare.length <= fields.length / 10, bare.join(", "));
  });
}

test.run();
