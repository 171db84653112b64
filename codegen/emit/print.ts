/** Printing and parsing TypeScript, for the emitters. */
import { IndentationText, NewLineKind, Project, type SourceFile, type StatementStructures } from "ts-morph";

export type Statement = StatementStructures | string;

const project = new Project({
  useInMemoryFileSystem: true,
  skipLoadingLibFiles: true,
  manipulationSettings: { indentationText: IndentationText.TwoSpaces, newLineKind: NewLineKind.LineFeed },
});

export const parse = (text: string): SourceFile => project.createSourceFile("parsed.ts", text, { overwrite: true });

/** Prints groups of statements, with a blank line between the groups. */
export function print(groups: Statement[][]): string {
  const texts = groups
    .filter((statements) => statements.length > 0)
    .map((statements) => project.createSourceFile("printed.ts", { statements }, { overwrite: true }).getFullText());
  return `${texts.map((text) => text.trim()).join("\n\n")}\n`;
}

/** A doc comment with the line break that follows it, or nothing for an empty text. */
export function docComment(text: string): string {
  if (!text.includes("\n")) return text && `/** ${text} */\n`;
  return `/**\n${text.replace(/^/gm, " * ")}\n */\n`;
}

/** JSON leaves U+2028 and U+2029 as they are, but indenting would take them for line breaks. */
export const quote = (value: unknown): string =>
  JSON.stringify(value)?.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");

/** The name of a revision or extension, as part of an identifier. */
export const underscored = (name: string): string => name.replace(/\W/g, "_");

export const propertyKey = (key: string): string => (/^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key));

/** A member of an object literal, from the source text of its value. A variable of the key's name stands alone. */
export function property(key: string, value: string): string {
  const isVariable = value === propertyKey(key) && !/^("|(true|false|null)$)/.test(value);
  return isVariable ? value : `${propertyKey(key)}: ${value}`;
}

/** A bracketed list: on one line if it is short, else one item to a line. */
export function list(open: "{" | "[" | "(", items: string[]): string {
  const [close, pad] = open === "{" ? ["}", " "] : [open === "[" ? "]" : ")", ""];
  const line = items.join(", ");
  if (items.length === 0) return open + close;
  if (line.length <= 72 && !line.includes("\n")) return open + pad + line + pad + close;
  return `${open}\n${items.map((item) => `${item.replace(/^/gm, "  ")},\n`).join("")}${close}`;
}

/** An object literal from its keys and the source text of their values. */
export const object = (entries: [key: string, value: string][]): string =>
  list(
    "{",
    entries.map(([key, value]) => property(key, value)),
  );

/** The source text of plain data. */
export function literal(value: unknown): string {
  if (Array.isArray(value)) return list("[", value.map(literal));
  if (typeof value !== "object" || value === null) return value === undefined ? "undefined" : quote(value);
  return object(Object.entries(value).map(([key, member]) => [key, literal(member)]));
}
