/** Prints the expressions in ajv's output, with its temporaries replaced by what they stand for. */
import { ts } from "ts-morph";

const { SyntaxKind } = ts;

/** The text of each temporary, by name. */
export type Scope = Map<string, string>;

export const unexpected = (node: ts.Node): Error =>
  new Error(`ajv's output has a shape that codegen/validators does not expect: ${node.getText()}`);

/** Each comparison as it is printed, and its opposite. */
const COMPARISONS: Record<string, [string, string]> = {
  "==": ["===", "!=="],
  "===": ["===", "!=="],
  "!=": ["!==", "==="],
  "!==": ["!==", "==="],
  "<": ["<", ">="],
  ">": [">", "<="],
};

export function expression(node: ts.Node, scope: Scope): string {
  if (ts.isIdentifier(node)) return scope.get(node.text) ?? node.text;
  const parts: string[] = [];
  let position = node.getStart();
  const { text } = node.getSourceFile();
  node.forEachChild((child) => {
    if (ts.isPropertyAccessExpression(node) && child === node.name) return;
    parts.push(text.slice(position, child.getStart()), expression(child, scope));
    position = child.end;
  });
  return parts.join("") + text.slice(position, node.end);
}

/** A test that can be an operand of `&&`. Negation is pushed inwards, and needless parentheses go. */
export function condition(node: ts.Expression, scope: Scope, negated = false, parent = "&&"): string {
  if (ts.isParenthesizedExpression(node)) return condition(node.expression, scope, negated, parent);
  if (ts.isPrefixUnaryExpression(node) && node.operator === SyntaxKind.ExclamationToken) {
    return condition(node.operand, scope, !negated, parent);
  }
  if (!ts.isBinaryExpression(node)) return `${negated ? "!" : ""}${expression(node, scope)}`;
  const operator = node.operatorToken.getText();
  if (operator === "=" && !negated) return `(${expression(node, scope)})`;
  if (operator === "&&" || operator === "||") {
    const own = (operator === "&&") === negated ? "||" : "&&";
    const text = [node.left, node.right].map((side) => condition(side, scope, negated, own)).join(` ${own} `);
    return own === parent ? text : `(${text})`;
  }
  const comparison = COMPARISONS[operator]?.[Number(negated)];
  if (!comparison) throw unexpected(node);
  return `${expression(node.left, scope)} ${comparison} ${expression(node.right, scope)}`;
}

/** A fixed piece of a JSON Pointer, or code that gives one. */
export type PathPart = string | { code: string };

/** The pieces of ajv's `instancePath + "/list/" + i0`. */
export function pathParts(node: ts.Expression, scope: Scope): PathPart[] {
  if (ts.isStringLiteral(node)) return [node.text];
  if (ts.isIdentifier(node)) return node.text === "instancePath" ? [] : [{ code: expression(node, scope) }];
  if (ts.isBinaryExpression(node)) return [...pathParts(node.left, scope), ...pathParts(node.right, scope)];
  const key = /^(key\d+)\.replace\(/.exec(node.getText())?.[1];
  if (!key) throw unexpected(node);
  return [{ code: `token(${scope.get(key)})` }];
}

export function printPath(parts: PathPart[]): string {
  if (parts.every((part) => typeof part === "string")) return JSON.stringify(parts.join(""));
  const texts = parts.map((part) => (typeof part === "string" ? part.replace(/[`$\\]/g, "\\$&") : `\${${part.code}}`));
  return `\`${texts.join("")}\``;
}
