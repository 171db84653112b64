import ts from "typescript";
import { test } from "uvu";
import * as assert from "uvu/assert";

test("schemas and URI templates give handlers their types", () => {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, process.cwd(), "tsconfig.json");
  const file = "test/protocol/fixtures/inference.ts";
  const program = ts.createProgram([file], options);
  const source = program.getSourceFile(file);
  assert.ok(source);
  assert.is(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program, source), ts.createCompilerHost(options)), "");
});

test.run();
