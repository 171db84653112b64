import ts from "typescript";

/** What the compiler reports for these files under the project's options. Empty when they are sound. */
export function typeErrors(files, overrides = {}) {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, process.cwd(), "tsconfig.json");
  const program = ts.createProgram(files, {
    ...options,
    pathsBasePath: process.cwd(),
    rootDir: undefined,
    ...overrides,
  });
  const diagnostics = files.flatMap((file) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)));
  return ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options));
}
