/**
 * Rewrites a function of ajv's as a flat list of tests that each return an issue. The first failure ends the function,
 * so ajv's error lists, counters and else branches have nothing left to do.
 */
import { ts } from "ts-morph";
import { condition, expression, type Scope, unexpected } from "./expressions.js";
import { type Failure, failure } from "./failures.js";
import type { Unit } from "./lower.js";

/** A line, a loop around `body`, or either of them or a plain `body` under tests that must all hold. */
interface Step {
  when: string[];
  line?: string;
  body?: Step[];
  failure?: Failure;
}

const BOOKKEEPING = [
  /^let (vErrors = null|errors = 0);$/,
  /^if\(vErrors === null\)\{vErrors = \[err\d+\];\}else \{vErrors\.push\(err\d+\);\}$/,
  /^errors\+\+;$/,
  /^validate\d+\.errors = vErrors;$/,
  /^return errors === 0;$/,
  /^validate\d+\.errors = null;$/,
  /^return true;$/,
];

function guarded(test: string, steps: Step[]): Step[] {
  const [only, ...others] = steps;
  if (!only) return [];
  return others.length === 0 ? [{ ...only, when: [test, ...only.when] }] : [{ when: [test], body: steps }];
}

/** Drops the test that a member is present where the test of its value says "is required" as well. */
function mergeRequired(steps: Step[]): Step[] {
  let merged = steps;
  for (const required of steps.filter((step) => step.failure?.keyword === "required" && step.when.length === 1)) {
    const present = required.when.join().replace(/=== undefined$/, "!== undefined");
    const step = merged.find(({ when }) => when[0] === present && present.endsWith("undefined"));
    if (!step) continue;
    const inner =
      step.when.length === 1 && step.body && !step.line ? step.body : [{ ...step, when: step.when.slice(1) }];
    if (!inner[0]?.failure?.rejectsAbsent || inner[0].when.length > 1) continue;
    merged = merged.flatMap((each) => (each === required ? [] : each === step ? inner : [each]));
  }
  return merged;
}

function readSteps(body: ts.Block, unit: Unit): Step[] {
  const scope: Scope = new Map();

  function block(node: ts.Statement, loops: number): Step[] {
    const statements = ts.isBlock(node) ? [...node.statements] : [node];
    const kept = statements.filter((each) => !BOOKKEEPING.some((pattern) => pattern.test(each.getText())));
    return mergeRequired(kept.flatMap((each) => statement(each, loops)));
  }

  function declared(list: ts.Node | undefined): ts.VariableDeclaration {
    const [declaration, other] = list && ts.isVariableDeclarationList(list) ? list.declarations : [];
    if (!declaration || other) throw unexpected(list ?? body);
    return declaration;
  }

  function loop(node: ts.ForStatement | ts.ForInStatement, loops: number): Step[] {
    const name = `${ts.isForStatement(node) ? "i" : "key"}${loops > 0 ? loops + 1 : ""}`;
    scope.set(declared(node.initializer).name.getText(), name);
    const steps = block(node.statement, loops + 1);
    if (ts.isForStatement(node)) {
      const line = `for (let ${name} = 0; ${condition(node.condition as ts.Expression, scope)}; ${name}++)`;
      return [{ when: [], line, body: steps }];
    }
    const object = expression(node.expression, scope);
    // JSON.stringify leaves out a member that is undefined, so it counts as absent.
    return [
      { when: [], line: `for (const ${name} in ${object})`, body: guarded(`${object}[${name}] !== undefined`, steps) },
    ];
  }

  function statement(node: ts.Statement, loops: number): Step[] {
    if (ts.isForStatement(node) || ts.isForInStatement(node)) return loop(node, loops);
    if (ts.isReturnStatement(node)) return [{ when: [], line: expression(node, scope) }];
    if (ts.isIfStatement(node)) {
      const then = block(node.thenStatement, loops);
      if (!node.elseStatement) return guarded(condition(node.expression, scope), then);
      const otherwise = block(node.elseStatement, loops);
      if (otherwise.length !== 1 || otherwise[0]?.failure?.keyword !== "type") throw unexpected(node);
      return [...guarded(condition(node.expression, scope, true), otherwise), ...then];
    }
    if (!ts.isVariableStatement(node)) throw unexpected(node);
    const { name, initializer } = declared(node.declarationList);
    if (initializer && /^err\d+$/.test(name.getText())) {
      const found = failure(initializer, unit.schema, scope);
      return [{ when: [], line: `return ${found.issue};`, failure: found }];
    }
    if (name.getText() === "tag") return [{ when: [], line: expression(node, scope) }];
    if (!initializer || !/^(data|len)\d+$/.test(name.getText())) throw unexpected(node);
    scope.set(name.getText(), expression(initializer, scope));
    return [];
  }

  return block(body, 0);
}

const indent = (lines: string[]) => lines.map((line) => `  ${line}`);

function printStep(step: Step, outer: string[] = []): string[] {
  const { when, body } = step;
  const known = [...outer, ...when];
  const present = step.failure?.present;
  const line = present && known.includes(present.test) ? `return ${present.issue};` : step.line;
  const lone = when.length === 1 && /^\(.* \|\| .*\)$/.exec(when.join()) && !/\) && \(/.test(when.join());
  const test = lone ? `if ${when.join()}` : `if (${when.join(" && ")})`;
  const wrap = (head: string, lines: string[]) => [`${head} {`, ...indent(lines), "}"];
  const inner = body?.flatMap((each) => printStep(each, known)) ?? [];
  const lines = line ? (body ? wrap(line, inner) : [line]) : inner;
  if (when.length === 0) return lines;
  return body ? wrap(test, lines) : [`${test} ${line}`];
}

/** The TypeScript function for ajv's module `code`. */
export function tidy(code: string, unit: Unit): string {
  const file = ts.createSourceFile("ajv.js", code, ts.ScriptTarget.Latest, true);
  const [validator, other] = file.statements.filter(ts.isFunctionDeclaration);
  if (!validator?.body || other) throw unexpected(file);
  const alias = unit.schema.call?.check;
  const lines = alias ? [`return ${alias}(data);`] : readSteps(validator.body, unit).flatMap((step) => printStep(step));
  if (lines.some((line) => line.includes("(issue = "))) lines.unshift("let issue: Issue | undefined;");
  if (lines.length === 0) lines.push("return undefined;");
  const head = `${unit.exported ? "export " : ""}function ${unit.name}(data: unknown): Issue | undefined {`;
  return [head, ...indent(lines), "}"].join("\n");
}
