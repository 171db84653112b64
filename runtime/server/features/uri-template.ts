/** Matches URIs against RFC 6570 templates. The RFC defines only expansion, so ambiguous cases are decided here. */
import { put } from "../../util/json.js";

export type Variables = Record<string, string | string[]>;

interface Variable {
  name: string;
  explode: boolean;
  /** The `:n` modifier, in characters. */
  max: number;
}

/** A stretch of the URI: one of `leads`, then, if there are variables, text without any of `stops`. */
interface Part {
  leads: string[];
  variables: Variable[];
  stops: string;
  separator: string;
  optional: boolean;
  /** Holds `name=value` pairs in any order, and not the value of a single variable. */
  named: boolean;
}

const VARIABLE = /^((?:\w|%[\da-f]{2})+(?:\.(?:\w|%[\da-f]{2})+)*)(?:(\*)|:([1-9]\d{0,3}))?$/i;
/** One character that is written as several. */
const COMPOUND = /%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[\da-f]{2}|[\ud800-\udbff][\udc00-\udfff]/gi;
/** Ranks are kept in bytes. */
const MAX_PARTS = 250;

export const isTemplate = (text: string): boolean => /\{[^{}]+\}/.test(text);

function parse(template: string): Part[] {
  const malformed = (reason: string) => new TypeError(`Malformed URI template "${template}": ${reason}`);
  const parts: Part[] = [];
  template.split(/\{([^{}]*)\}/).forEach((text, index) => {
    if (index % 2 === 0) {
      if (/[{}]/.test(text)) throw malformed("a brace has no partner");
      // Expansion percent-encodes literal text that a URI cannot hold, but not every client does.
      const leads = [...new Set([text, text.replace(/[^!-~]+/g, encodeURI)])];
      if (text) parts.push({ leads, variables: [], stops: "", separator: "", optional: false, named: false });
      return;
    }
    const operator = /^[+#./;?&]?/.exec(text)?.[0] ?? "";
    const variables = text
      .slice(operator.length)
      .split(",")
      .map((spec): Variable => {
        const [, name, explode, max = Infinity] = VARIABLE.exec(spec) ?? [];
        if (!name) throw malformed(`"${spec}" in {${text}} is not a name of letters, digits and _, then * or :length`);
        return { name, explode: !!explode, max: Number(max) };
      });
    const first = operator.replace("+", "");
    const separator = /[./;&]/.test(operator) ? operator : operator === "?" ? "&" : ",";
    const optional = first !== "";
    if (/[;?&]/.test(operator)) {
      const previous = parts.at(-1);
      const stops = operator === ";" ? "/?#" : "#";
      if (previous?.named && previous.separator === separator) previous.variables.push(...variables);
      else parts.push({ leads: [first], variables, stops, separator, optional, named: true });
      return;
    }
    variables.forEach((variable, position) => {
      let stops = /[+#]/.test(operator) ? "" : operator === "/" && variable.explode ? "?#" : "/?#";
      if (position < variables.length - 1 && !variable.explode) stops += separator;
      const leads = [position === 0 ? first : separator];
      parts.push({ leads, variables: [variable], stops, separator, optional, named: false });
    });
  });
  if (parts.length > MAX_PARTS) throw malformed(`it has more than ${MAX_PARTS} parts`);
  // Even `{+path}` ends where the parameters or the fragment of the template begin.
  let later = "";
  for (const part of parts.toReversed()) {
    if (!part.named) part.stops += later;
    if (part.named || (part.optional && part.leads[0] === "#")) later += part.leads[0];
  }
  return parts;
}

/** Where the part's lead ends if it starts here, or else -1. */
function afterLead({ leads }: Part, uri: string, at: number): number {
  for (const lead of leads) if (uri.startsWith(lead, at)) return at + lead.length;
  return -1;
}

/** Also true at the end of the URI. Most characters are letters and digits, which stop nothing. */
function stopsAt({ stops }: Part, uri: string, at: number): boolean {
  const code = at < uri.length ? uri.charCodeAt(at) : 0;
  return code < 64 && (code < 48 || code > 57) && stops.includes(uri.charAt(at));
}

/**
 * False for nearly every URI that does not match, by native searches alone: it follows only the earliest and the latest
 * place where each part can end. Without it, a long URI costs a table for each template that begins alike.
 */
function mayMatch(parts: Part[], uri: string): boolean {
  let [earliest, latest] = [0, 0];
  for (const { leads, variables, stops, optional } of parts) {
    let [first, last] = [Infinity, -1];
    for (const lead of leads) {
      const stretch = uri.slice(earliest, latest + lead.length);
      const at = stretch.indexOf(lead);
      if (at < 0) continue;
      first = Math.min(first, earliest + at + lead.length);
      last = Math.max(last, earliest + stretch.lastIndexOf(lead) + lead.length);
    }
    if (last < 0 && optional) continue;
    if (last < 0) return false;
    let end = variables.length > 0 ? uri.length : last;
    for (const stop of stops) {
      const at = uri.indexOf(stop, last);
      if (at >= 0 && at < end) end = at;
    }
    earliest = optional ? earliest : first;
    latest = optional ? Math.max(latest, end) : end;
  }
  return latest === uri.length;
}

const maxLength = ({ named, variables }: Part) => (named ? Infinity : (variables[0]?.max ?? 0));

/**
 * The text of each part after its lead. A backward pass marks where each part can start with all later ones
 * still matching; the forward pass then never has to backtrack, so time is linear in the length of the URI.
 */
function divide(parts: Part[], uri: string): (string | undefined)[] | undefined {
  if (!mayMatch(parts, uri)) return undefined;
  const width = uri.length + 1;
  // A row for each part and one for the end: 0 if the rest cannot match from here, and otherwise higher the
  // fewer optional parts it skips. Then two scratch rows.
  const table = new Uint8Array(width * (parts.length + 3));
  const canFinish = width * (parts.length + 1);
  const midCharacter = canFinish + width;
  for (let found = COMPOUND.exec(uri); found; found = COMPOUND.exec(uri)) {
    table.fill(1, midCharacter + found.index + 1, midCharacter + COMPOUND.lastIndex);
  }
  table[canFinish - 1] = 1;
  const rank = (index: number) => parts.length + 1 - index;

  for (let index = parts.length - 1; index >= 0; index--) {
    const part = parts[index] as Part;
    const max = Math.min(maxLength(part), width);
    const row = index * width;
    let toNearestEnd = Infinity;
    for (let at = uri.length; at >= 0; at--) {
      const rest = table[row + width + at] as number;
      if (max === 0 || stopsAt(part, uri, at)) toNearestEnd = Infinity;
      if (table[midCharacter + at]) continue;
      toNearestEnd++;
      table[canFinish + at] = toNearestEnd <= max || (rest && (part.optional || max === 0)) ? 1 : 0;
      if (rest) toNearestEnd = 0;
      const start = afterLead(part, uri, at);
      table[row + at] = start >= 0 && table[canFinish + start] ? rank(index) : part.optional ? rest : 0;
    }
  }
  if (!table[0]) return undefined;

  let end = 0;
  return parts.map((part, index) => {
    if (table[index * width + end] !== rank(index)) return undefined;
    const start = afterLead(part, uri, end);
    let [best, left] = [1, maxLength(part)];
    for (let at = start; at < width && left >= 0; at++) {
      if (table[midCharacter + at]) continue;
      const rest = table[(index + 1) * width + at] as number;
      if (rest >= best && (at > start || part.optional || left === 0)) [best, end] = [rest, at];
      if (stopsAt(part, uri, at)) break;
      left--;
    }
    return uri.slice(start, end);
  });
}

/** Text with a malformed escape was evidently never encoded, and is taken as it is. */
function decode(text: string): string {
  try {
    return text.includes("%") ? decodeURIComponent(text) : text;
  } catch {
    return text;
  }
}

function valuesOf({ named, separator }: Part, { name, explode }: Variable, text: string): string[] {
  if (!named) return explode ? text.split(separator) : [text];
  return text
    .split(separator)
    .filter((pair) => pair.startsWith(name) && (pair[name.length] ?? "=") === "=")
    .map((pair) => pair.slice(name.length + 1));
}

export class UriTemplate {
  /** The literal text at the start, which rules out most URIs at once. */
  readonly #head: Part | undefined;
  readonly #parts: Part[];

  constructor(template: string) {
    this.#parts = parse(template);
    this.#head = template.startsWith("{") ? undefined : this.#parts.shift();
  }

  /** The spellings of the literal text at the start, which may be empty. */
  get heads(): readonly string[] {
    return this.#head?.leads ?? [""];
  }

  /** The decoded variables. Optional ones that the URI lacks are left out; exploded ones are always arrays. */
  match(uri: string): Variables | undefined {
    const start = this.#head ? afterLead(this.#head, uri, 0) : 0;
    const texts = start < 0 ? undefined : divide(this.#parts, uri.slice(start));
    return texts && this.#read(texts);
  }

  #read(texts: (string | undefined)[]): Variables | undefined {
    const found: Variables = {};
    for (const [index, part] of this.#parts.entries()) {
      const text = texts[index];
      for (const variable of part.variables) {
        const values = text === undefined ? [] : valuesOf(part, variable, text).map(decode);
        const [value] = values;
        if (variable.explode) put(found, variable.name, values);
        else if (value !== undefined) {
          if (value.length > variable.max && [...value].length > variable.max) return undefined;
          // A repeated variable, as in `{hash:2}/{hash}`, must agree with itself.
          const earlier = Object.hasOwn(found, variable.name) ? String(found[variable.name]) : value;
          const [short, long] = earlier.length < value.length ? [earlier, value] : [value, earlier];
          if (long !== short && !(long.startsWith(short) && this.#isCut(variable.name))) return undefined;
          put(found, variable.name, long);
        }
      }
    }
    return found;
  }

  #isCut(name: string): boolean {
    return this.#parts.some(({ variables }) => variables.some((each) => each.name === name && each.max < Infinity));
  }
}

type Specs<List extends string> = List extends `${infer First},${infer Rest}` ? First | Specs<Rest> : List;
type Expressions<T extends string, Found = never> = T extends `${string}{${infer Expression}}${infer Rest}`
  ? Expressions<Rest, Found | Expression>
  : Found;
type OptionalOperator = "#" | "." | "/" | ";" | "?" | "&";
type RequiredSpecs<E> = E extends `${OptionalOperator}${string}` ? never : AllSpecs<E>;
type AllSpecs<E> = E extends `${OptionalOperator | "+"}${infer List}` ? Specs<List> : Specs<E & string>;
type Scalar<Spec> = Spec extends `${string}*` ? never : Spec extends `${infer Name}:${string}` ? Name : Spec & string;
type Exploded<Spec> = Spec extends `${infer Name}*` ? Name : never;
type VariablesOf<E> = Record<Scalar<RequiredSpecs<E>>, string> &
  Partial<Record<Scalar<AllSpecs<E>>, string>> &
  Record<Exploded<AllSpecs<E>>, string[]>;

/** What `match` gives for a template: `{x}` and `{+x}` are always there, and `{x*}` is an array. */
export type TemplateVariables<T extends string> = string extends T
  ? Variables
  : { [Name in keyof VariablesOf<Expressions<T>>]: VariablesOf<Expressions<T>>[Name] };
