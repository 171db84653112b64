/** Emits the validators: checks, type guards, and the tables that dispatch to them. */

import * as support from "../copied/check-support.js";
import { importInherited } from "../emit/imports.js";
import { list, literal, object, quote, underscored } from "../emit/print.js";
import { type Files, type Model, refTo, type Schema, variantsOf } from "../model.js";
import { emitGuards } from "./guards.js";
import { checkName, planChecks } from "./plan.js";
import { printBody } from "./steps.js";

const SUPPORT = "../check-support.js";

/** Both come from one plan. A check stops at its first issue, and a collector goes on. */
type CheckModule = "checks" | "collectors";

const file = (...sections: string[]): string => `${sections.filter(Boolean).join("\n\n")}\n`;

/** The names that `code` calls or passes on. */
const wordsIn = (code: string) => new Set(code.match(/(?<![.\w"/])\w+(?=[(,\]]| *\})/g));

function importsOf(model: Model, code: string, module: CheckModule): string[] {
  const words = wordsIn(code);
  const helpers = ["type Issue", ...Object.keys(support).filter((name) => words.has(name))];
  const called = Object.keys(model.base?.definitions ?? {}).filter((name) => words.has(checkName(name)));
  return [
    `import ${list("{", helpers.sort())} from ${quote(SUPPORT)};`,
    ...importInherited(model, module, called, checkName),
  ];
}

export function emitChecks(model: Model, module: CheckModule = "checks"): string {
  const firstWithBody = new Map<string, string>();
  const declarations = planChecks(model).map(({ name, exported, steps }) => {
    const body = printBody(steps, module === "collectors");
    const twin = firstWithBody.get(body);
    if (!twin) firstWithBody.set(body, name);
    const declaration = twin
      ? `const ${name} = ${twin};`
      : `function ${name}(data: unknown): Issue | undefined ${body}`;
    return exported ? `export ${declaration}` : declaration;
  });
  const code = declarations.join("\n\n");
  return file(importsOf(model, code, module).join("\n"), code);
}

/** The validators of one revision or extension. They import their helpers from the folder above. */
export const emitValidators = (model: Model): Files => ({
  "checks.ts": emitChecks(model),
  "validate.ts": emitGuards(model),
});

function resultMembers(models: Model[]) {
  const table: Record<string, { known: string[]; required: string[] }> = {};
  for (const model of models) {
    const shapes = (name: string) => variantsOf(model, refTo(name)).map(({ schema }) => schema);
    const namesIn = (name: string) => shapes(name).flatMap(({ properties }) => Object.keys(properties ?? {}));
    for (const { name, result, interim } of model.methods) {
      if (!result) continue;
      const own = [result, ...interim].flatMap(namesIn).filter((member) => !namesIn("Result").includes(member));
      const { known = [], required = own } = table[name] ?? {};
      table[name] = {
        known: [...new Set([...known, ...own])].sort(),
        required: required.filter((member) => shapes(result).every((shape) => shape.required?.includes(member))),
      };
    }
  }
  return table;
}

/** For `validate` with `all`. They are modules of their own, so that no other check is slower or larger for them. */
function emitCollectors(models: Model[]): Files {
  const alias = ({ name }: Model) => `collectors_${underscored(name)}`;
  const table = object(models.map((model) => [model.name, alias(model)]));
  const index = file(
    [
      'import type { Check } from "./check-support.js";',
      ...models.map((model) => `import * as ${alias(model)} from "./${model.name}/collectors.js";`),
    ].join("\n"),
    `export const COLLECTORS: Record<string, Record<string, Check>> = ${table};`,
  );
  const modules = models.map((model) => [`${model.name}/collectors.ts`, emitChecks(model, "collectors")]);
  return { ...Object.fromEntries(modules), "collectors.ts": index };
}

/** What `mcpwright/validate` reads, for revisions and extensions alike. */
export function emitValidatorIndex(models: Model[]): Files {
  const imports = models.flatMap((model) => [
    `import * as checks_${underscored(model.name)} from "./${model.name}/checks.js";`,
    `import { methods as methods_${underscored(model.name)} } from "./${model.name}/methods.js";`,
  ]);
  const row = (model: Model): [string, string] => {
    const byConstant = (constantOf: (members: Schema["properties"]) => Schema["const"]) =>
      object(
        Object.entries(model.definitions).flatMap(([name, { properties }]): [string, string][] => {
          const constant = constantOf(properties);
          return constant === undefined || constant === "complete" ? [] : [[String(constant), quote(name)]];
        }),
      );
    const members: [string, string][] = [
      ["base", model.base ? quote(model.base.name) : "undefined"],
      ["checks", `checks_${underscored(model.name)}`],
      ["methods", `methods_${underscored(model.name)}`],
      ["errors", byConstant((members) => members?.error?.properties?.code?.const)],
      ["resultTypes", byConstant((members) => members?.resultType?.const)],
    ];
    return [model.name, object(members)];
  };
  const guards = models.map(({ name }) => `  ${quote(name)}: typeof import("./${name}/validate.js");\n`);
  const index = file(
    imports.join("\n"),
    `/** The type guards of each revision and extension. */\nexport interface Guards {\n${guards.join("")}}`,
    "/** `errors` names the definition of a response by error code, and `resultTypes` that of an interim result. */\n" +
      `export const VALIDATORS = ${object(models.map(row))};`,
    "/** For each request, its answers' own members: those of any revision, and those that every revision requires. */\n" +
      `export const RESULT_MEMBERS: Record<string, { known: string[]; required: string[] }> = ${literal(resultMembers(models))};`,
  );
  return { "validators.ts": index, ...emitCollectors(models) };
}
