/** A second try for arguments as hosts and models really send them. */
import { outline } from "../util/weight.js";
import { isSmall } from "./issues.js";
import { type Replace, rewriter } from "./rewrite.js";
import type { Checked, PreparedSchema } from "./types.js";
import { typeOf, type Variant } from "./variants.js";

/** Far more than a model writes. It also bounds what strings unfold into, which the limits of a message have not seen. */
const MAX_VALUES = 100_000;
const MAX_DEPTH = 100;

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;

/** The significant digits of a number's text. */
const digitsOf = (text: string) => /[1-9](?:\d*[1-9])?/.exec(text.replace(/e.*|\./gi, ""))?.[0];

/** Whether valid JSON has a number that parsing rounds. That takes an exponent, or more than 15 digits. */
function isRounded(json: string): boolean {
  if (!/\de|[\d.]{16}/i.test(json)) return false;
  for (const [, number] of json.matchAll(STRING_OR_NUMBER)) {
    if (number && digitsOf(number) !== digitsOf(`${Number(number)}`)) return true;
  }
  return false;
}

/** An argument that a header mirrors must stay where a router, and the check of that header, could see it. */
const hasHeader = ({ properties }: Variant) =>
  properties.size > 0 && JSON.stringify([...properties.values()]).includes('"x-mcp-header"');

function decoder(): Replace {
  let left = MAX_VALUES;

  /** `undefined` for text that is no JSON, is too large, or has a number that would be rounded. */
  function parse(text: string): unknown {
    const { values, depth } = outline(text);
    left -= values;
    if (left < 0 || depth > MAX_DEPTH) return undefined;
    try {
      const value = JSON.parse(text);
      return isRounded(text) ? undefined : value;
    } catch {
      // An exception takes as long as many values.
      left -= 100;
      return undefined;
    }
  }

  return function decode(value, variants, isOptional): unknown {
    const allows = (each: unknown) => variants.some(({ types }) => types.includes(typeOf(each)));
    if (allows(value)) return value;
    if (value === null && isOptional) return undefined;
    if (Array.isArray(value) && value.length === 0 && allows({})) return {};
    const parsed = typeof value === "string" ? parse(value) : undefined;
    if (parsed === undefined || typeof parsed === "string" || variants.some(hasHeader)) return value;
    const decoded = decode(parsed, variants, false);
    return allows(decoded) ? decoded : value;
  };
}

/** The same schema, with a check that decodes a value that has failed, and then checks it again. */
export function decoding({ json, check }: PreparedSchema): PreparedSchema {
  let rewrite: ReturnType<typeof rewriter> | undefined;
  function retry(value: unknown, checked: Checked): ReturnType<typeof check> {
    if (!checked.issues || !isSmall(value, MAX_VALUES)) return checked;
    rewrite ??= rewriter(json);
    const decoded = rewrite(value, decoder());
    return decoded === value ? checked : check(decoded);
  }
  return {
    json,
    check(value) {
      const checked = check(value);
      return checked instanceof Promise ? checked.then((later) => retry(value, later)) : retry(value, checked);
    },
  };
}
