/** Seeded values for JSON Schemas: the official files as they are, or the generator's normalised model. */

/** A repeatable stand-in for `Math.random` (mulberry32). */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}

export const pick = (list, random) => list[Math.floor(random() * list.length)];

const STRINGS = {
  plain: ["", "alpha", "two words", "naïve ☃", "a/b~c"],
  byte: ["", "aGk=", "aGVsbG8h", "AA=="],
  uri: ["file:///notes/a.txt", "https://example.com/a?b=c#d", "note://7"],
  "uri-template": ["note://{id}", "file:///{+path}{?rev}", "plain://text"],
};
const ANY_JSON = [null, true, 0, -1.5, "text", [], [1, "two"], {}, { nested: { list: [null] } }];
const MAX_DEPTH = 7;

const isNever = (schema) => schema?.not && Object.keys(schema.not).length === 0;

/** Strings for the patterns of real schemas. A pattern that none of them matches gets an invalid value. */
const PATTERNED = [
  ...Object.values(STRINGS).flat(),
  ...["16x16", "en-GB", "com.example/notes", `l10n/\${locale}.json`, "2026-01-02T03:04:05Z", "image/png"],
  "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
];

function stringFor({ format, pattern, minLength = 0 }, random) {
  const matching = pattern ? PATTERNED.filter((text) => new RegExp(pattern).test(text)) : [];
  return pick(matching.length > 0 ? matching : (STRINGS[format] ?? STRINGS.plain), random).padEnd(minLength, "a");
}

/**
 * A value that the definition `name` accepts. Optional members appear with the probability `optional`, and `resolve`
 * finds what a `$ref` leads to.
 */
export function generateValue(definitions, name, random, options = {}) {
  const { optional = 0.5, resolve = (ref) => definitions[ref.split("/").pop()] } = options;
  const follow = (schema) => (schema.$ref ? follow(resolve(schema.$ref)) : schema);
  const some = (depth) => Array.from({ length: depth > MAX_DEPTH ? 0 : Math.floor(random() * 3) });

  /** Chooses a branch of each union and merges intersections, leaving one plain schema. */
  function settle(source) {
    const { oneOf, anyOf = oneOf, allOf = [], ...schema } = follow(source);
    for (const part of [...allOf, ...(anyOf ? [pick(anyOf, random)] : [])].map(settle)) {
      const properties = { ...schema.properties };
      for (const [key, member] of Object.entries(part.properties ?? {})) {
        properties[key] = key in properties ? { allOf: [properties[key], member] } : member;
      }
      const required = [...(schema.required ?? []), ...(part.required ?? [])];
      Object.assign(schema, part, { required }, part.properties && { properties });
    }
    return schema;
  }

  function object(schema, depth) {
    const required = [...(schema.required ?? []), ...(schema.requiredAny ? [pick(schema.requiredAny, random)] : [])];
    const value = {};
    for (const key of new Set([...Object.keys(schema.properties ?? {}), ...required])) {
      if (schema.forbidden?.includes(key) || isNever(schema.properties?.[key])) continue;
      if (required.includes(key) || (depth <= MAX_DEPTH && random() < optional)) {
        value[key] = generate(schema.properties?.[key] ?? {}, depth + 1);
      }
    }
    const others = schema.additionalProperties ?? (schema.properties ? false : {});
    if (others) for (const index of some(depth).keys()) value[`extra${index}`] = generate(others, depth + 1);
    return value;
  }

  function generate(source, depth) {
    const schema = settle(source);
    if ("const" in schema) return schema.const;
    if (schema.enum) return pick(schema.enum, random);
    const { minimum = 0, maximum = minimum + 100 } = schema;
    switch (pick([schema.type].flat(), random)) {
      case "string":
        return stringFor(schema, random);
      case "integer":
        return Math.ceil(minimum) + Math.floor(random() * (maximum - minimum));
      case "number":
        return minimum + (Math.floor(random() * 9) / 8) * (maximum - minimum);
      case "boolean":
        return random() < 0.5;
      case "null":
        return null;
      case "array":
        return some(depth).map(() => generate(schema.items ?? {}, depth + 1));
      case "object":
        return object(schema, depth);
      default:
        return structuredClone(pick(ANY_JSON, random));
    }
  }

  return generate(definitions[name], 0);
}

/** A copy of `value` with one member or item removed, or replaced by other JSON. It may still be valid. */
export function mutateValue(value, random) {
  const holder = { value: structuredClone(value) };
  const places = [];
  const collect = (parent) => {
    for (const [key, member] of Object.entries(parent)) {
      places.push([parent, key]);
      if (typeof member === "object" && member !== null) collect(member);
    }
  };
  collect(holder);
  const [parent, key] = pick(places, random);
  if (parent === holder || random() < 0.7) parent[key] = structuredClone(pick([...ANY_JSON, 2, 1e6, "%"], random));
  else if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
  return holder.value;
}
