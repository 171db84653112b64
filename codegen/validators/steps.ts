/** What a check does, as data, and how it is printed. Only the printer knows whether a check stops at its first issue. */
import { token } from "../copied/check-support.js";
import { propertyKey, quote } from "../emit/print.js";

const numbered = (stem: string, depth: number) => (depth > 1 ? `${stem}${depth}` : stem);

/** A step of a JSON Pointer: its text, or the code that gives it. */
type PathStep = string | { code: string };

/** A value within the `data` of a check. In a template it stands for the code that gives the value. */
export class Place {
  static readonly root = new Place("data", []);

  private constructor(
    private readonly code: string,
    private readonly steps: PathStep[],
  ) {}

  toString(): string {
    return this.code;
  }

  /** The code that gives the JSON Pointer of the value. It runs only on failure. */
  get pointer(): string {
    const { steps } = this;
    if (steps.every((step) => typeof step === "string")) return quote(steps.map((step) => `/${step}`).join(""));
    const inTemplate = (text: string) => quote(text).slice(1, -1).replace(/[`$]/g, "\\$&");
    return `\`${steps.map((step) => `/${typeof step === "string" ? inTemplate(step) : `\${${step.code}}`}`).join("")}\``;
  }

  member(key: string): Place {
    const access = propertyKey(key) === key ? `.${key}` : `[${quote(key)}]`;
    return new Place(this.code + access, [...this.steps, token(key)]);
  }

  /** The variable of a loop over this array or object, and the value that it selects. */
  each(stem: "i" | "key"): [variable: string, value: Place] {
    const variable = numbered(stem, this.steps.filter((step) => typeof step !== "string").length + 1);
    const step = { code: stem === "key" ? `token(${variable})` : variable };
    return [variable, new Place(`${this.code}[${variable}]`, [...this.steps, step])];
  }

  /**
   * Reads the value into a variable, for the steps that `plan` gives. All values at one depth share a variable, which
   * makes their tests the same text, and so a bundle smaller.
   */
  read(plan: (value: Place) => Step[]): Step[] {
    const variable = numbered("value", this.steps.length);
    const steps = plan(new Place(variable, this.steps));
    return steps.length > 0 ? [{ kind: "read", variable, from: this, steps }] : [];
  }
}

export type Step =
  /** `next` relies on the test having passed, while the steps after this one do not. */
  | { kind: "test"; fails: string; issue: string; next: Step[] }
  /** Runs another check, and passes its issue on. */
  | { kind: "call"; call: string; at: Place }
  | { kind: "read"; variable: string; from: Place; steps: Step[] }
  | { kind: "when"; test: string; steps: Step[] }
  | { kind: "loop"; head: string; steps: Step[] }
  | { kind: "switch"; on: Place; cases: { values: string[]; steps: Step[] }[] }
  | { kind: "return"; verdict: string };

/** A string literal. Single quotes keep a message that quotes values readable. */
export const sentence = (text: string): string =>
  /^[ -~]*"[ -~]*$/.test(text) && !/['\\]/.test(text) ? `'${text}'` : quote(text);

/** Reports `message` for the value at `at` if the code `fails` is true. */
export const reject = (at: Place, fails: string, message: string): Step[] => [
  { kind: "test", fails, issue: `fault(${at.pointer}, ${sentence(message)})`, next: [] },
];

/** Reports the issue, if any, that the code `call` gives for the value at `at`. */
export const delegate = (at: Place, call: string): Step[] => [{ kind: "call", call, at }];

export const when = (test: string, steps: Step[]): Step[] => (steps.length > 0 ? [{ kind: "when", test, steps }] : []);

export const loop = (head: string, steps: Step[]): Step[] => (steps.length > 0 ? [{ kind: "loop", head, steps }] : []);

export const finish = (verdict: string): Step[] => [{ kind: "return", verdict }];

const indent = (lines: string[]) => lines.map((line) => `  ${line}`);

const block = (head: string, lines: string[]) => [`${head} {`, ...indent(lines), "}"];

function conjunction(tests: string[]): string {
  const distinct = [...new Set(tests)];
  return distinct.map((test) => (distinct.length > 1 && /\|\||\?/.test(test) ? `(${test})` : test)).join(" && ");
}

const doIf = (tests: string[], action: string) =>
  tests.length > 0 ? `if (${conjunction(tests)}) ${action};` : `${action};`;

/** The body of a function that returns the first issue that `steps` find or, if it `collects`, all of them. */
export function printBody(steps: Step[], collects = false): string {
  const declarations = new Set<string>(collects ? ["const found: Issue[] = [];"] : []);

  function report(issue: string, at = Place.root): string {
    if (collects) return at === Place.root ? `collect(found, ${issue})` : `collect(found, ${issue}, ${at.pointer})`;
    return at === Place.root ? `return ${issue}` : `return within(${at.pointer}, ${issue})`;
  }

  /** The lines of a step that runs only if all `tests` hold. Where it can, it shares one `if` with them. */
  function linesOf(step: Step, tests: string[] = []): string[] {
    const all = (steps: Step[]) => steps.flatMap((each) => linesOf(each));
    const guarded = (lines: string[], by = tests) => (by.length > 0 ? block(`if (${conjunction(by)})`, lines) : lines);
    switch (step.kind) {
      case "test": {
        if (step.next.length === 0) return [doIf([...tests, step.fails], report(step.issue))];
        const next = collects ? block("else", all(step.next)) : all(step.next);
        return guarded([doIf([step.fails], report(step.issue)), ...next]);
      }
      case "call":
        declarations.add("let issue: Issue | undefined;");
        return [doIf([...tests, `(issue = ${step.call})`], report("issue", step.at))];
      case "read":
        declarations.add(`let ${step.variable}: unknown;`);
        return guarded([`${step.variable} = ${step.from};`, ...all(step.steps)]);
      case "when": {
        const [only, other] = step.steps;
        return only && !other ? linesOf(only, [...tests, step.test]) : guarded(all(step.steps), [...tests, step.test]);
      }
      case "loop":
        return guarded(block(step.head, [...(collects ? ["if (isFull(found)) break;"] : []), ...all(step.steps)]));
      case "switch": {
        const cases = step.cases.flatMap(({ values, steps }) => [
          ...values.map((value) => `case ${value}:`),
          ...indent(all(steps)),
        ]);
        return guarded(block(`switch (${step.on})`, cases));
      }
      case "return":
        return [doIf(tests, collects ? `return collected(found, ${step.verdict})` : `return ${step.verdict}`)];
    }
  }

  const lines = steps.flatMap((step) => linesOf(step));
  if (collects && steps.at(-1)?.kind !== "return") lines.push("return collected(found);");
  if (lines.length === 0) lines.push("return undefined;");
  return `{\n${indent([...declarations, ...lines]).join("\n")}\n}`;
}
