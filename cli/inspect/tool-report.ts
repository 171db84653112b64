/** One tool as text: all that someone needs to call it. */
import { isObject, type Json } from "../../runtime/util/json.js";
import { printable } from "../../runtime/util/text.js";
import { branchesOf, constantsOf } from "../arguments.js";
import { json, oneLine, paint } from "../terminal.js";
import { textOf } from "./report.js";

/** The keywords that are shown beside a type. */
const DETAILS = /^(default|format|pattern|multipleOf|(m|exclusiveM)(in|ax)imum|(min|max)(Length|Items)|deprecated)$/;
/** Deeper members are left out. */
const MOST_LEVELS = 10;

const indented = (text: string, indent: string) =>
  text ? text.split(/\r?\n/).map((line) => printable(indent + line).trimEnd()) : [];

/** Such as `string or array of integer`. */
function typeInWords(schema: unknown, root: unknown, isItem = false): string {
  const words = branchesOf(schema, root).flatMap((branch) => {
    const constants = constantsOf(branch).map((value) => json(value, 0));
    if (constants.length > 0) return constants;
    const items = !isItem && isObject(branch.items) && typeInWords(branch.items, root, true);
    const array = items ? `array of ${items.includes(" or ") ? `(${items})` : items}` : "array";
    return [branch.type ?? []].flat().map((type) => (type === "array" ? array : textOf(type)));
  });
  return [...new Set(words)].join(" or ") || "any";
}

/** The members of a schema, or of its items. `shown` has the objects so far, since references may repeat one endlessly. */
function memberLines(schema: unknown, root: unknown, level = 1, shown = new Set<Json>()): string[] {
  const indent = "  ".repeat(2 * level - 1);
  const branches = branchesOf(schema, root).flatMap((branch) => [branch, ...branchesOf(branch.items ?? false, root)]);
  const objects = branches.filter(({ properties }) => isObject(properties));
  // Where an object may have several forms, each gets a heading.
  const hasForms = objects.length > 1 && branches.some(({ anyOf, oneOf }) => anyOf || oneOf);
  return objects.flatMap((object, at) => {
    if (shown.has(object)) return [paint("dim", `${indent}(members as above)`)];
    if (level > MOST_LEVELS) return [paint("dim", `${indent}(deeper members are in --json)`)];
    shown.add(object);
    const required = new Set([object.required].flat());
    const lines = Object.entries(Object(object.properties)).flatMap(([name, member]) => {
      const parts = branchesOf(member, root);
      const details = parts.flatMap(Object.entries).filter(([keyword]) => DETAILS.test(keyword));
      const facts = [
        typeInWords(member, root),
        ...(required.has(name) ? ["required"] : []),
        ...new Set(details.map(([keyword, value]) => `${keyword} ${json(value, 0)}`)),
      ];
      const description = textOf(parts.find((part) => part.description)?.description).trim();
      return [
        `${indent}${paint("bold", oneLine(name))}: ${oneLine(facts.join(", "))}`,
        ...indented(description, `${indent}  `).map((line) => paint("dim", line)),
        ...memberLines(member, root, level + 1, shown),
      ];
    });
    return hasForms ? [paint("dim", `${indent}(form ${at + 1} of ${objects.length})`), ...lines] : lines;
  });
}

export function describeTool({ name, title, description, inputSchema, outputSchema, ...others }: Json): string[] {
  function part(heading: string, schema: unknown, ifEmpty: string): string[] {
    const lines = memberLines(schema, schema);
    return ["", paint("bold", heading), ...(lines.length > 0 ? lines : [`  ${oneLine(ifEmpty)}`])];
  }
  return [
    paint("bold", oneLine(textOf(name) + (title ? ` (${textOf(title)})` : ""))),
    ...indented(textOf(description).trim(), "  "),
    ...part("Arguments", inputSchema, "none"),
    ...(outputSchema ? part("Result", outputSchema, typeInWords(outputSchema, outputSchema)) : []),
    ...["annotations", "execution"].flatMap((key) => (others[key] ? ["", `${key}: ${json(others[key], 0)}`] : [])),
  ];
}
