import { handled } from "../../util/async.js";
import { equal, isObject, type Json } from "../../util/json.js";
import { subschemas } from "../../util/subschemas.js";
import { DATE_MARK } from "../dates.js";
import { withDefinitions } from "../inline.js";
import { isSmall, MAX_ISSUES } from "../issues.js";
import type { StandardSchema } from "../types.js";
import { convert } from "./converters.js";
import { type FailFast, METER, Meter, type Metered, nodesUnder, sizeOf, wrapping } from "./fail-fast.js";
import { type Adapted, type Io, type ZodMethods, type ZodResult, zodValidateAsync } from "./library.js";

interface Effect {
  type: string;
  refinement?(...args: unknown[]): unknown;
  transform?(...args: unknown[]): unknown;
}

interface Node {
  safeParse(value: unknown): ZodResult;
  _def: { typeName: string; effect?: Effect; getter?(): unknown; shape?(): object };
  _parse(input: { data: unknown; parent: { common: Metered & { issues: unknown[]; async: boolean } } }): unknown;
  isOptional(): boolean;
}

export const isZod3 = (value: unknown): value is Node => isObject(value) && "_parse" in value;

const hasEffect = (def: Node["_def"]): def is Node["_def"] & { effect: Effect } => def.effect !== undefined;

const childrenOf = ({ _def }: Node) =>
  [_def.getter?.(), Object.values(_def.shape?.() ?? {}), ...Object.values(_def)].flat().filter(isZod3);

const LIST = /^Zod(Array|Record|Tuple|Object)$/;

/** The classes are wrapped, and not the nodes, since `z.lazy` builds new ones each time. */
function failFast(root: Node): FailFast {
  const aborted = { status: "aborted" };
  const classes = new Set<Node>(nodesUnder(root, childrenOf).map(Object.getPrototypeOf));
  return wrapping(
    [...classes],
    "_parse",
    ({ _parse }) =>
      function (this: Node, input) {
        const { common } = input.parent;
        common[METER] ??= Meter.starting;
        const meter = common[METER];
        if (!meter) return _parse.call(this, input);
        // Each option of a union, and each `catch`, has a list of issues of its own.
        if (common.issues.length > MAX_ISSUES) return aborted;
        // In async mode every list waits for its items.
        meter.waiting ||= common.async;
        if (meter.step(common.async && LIST.test(this._def.typeName) ? sizeOf(input.data) : 0))
          return _parse.call(this, input);
        // zod throws if a value fails without an issue.
        common.issues.push({ path: [] });
        return aborted;
      },
  );
}

function refusingToWait(effect: Effect): Effect {
  const name = effect.refinement ? "refinement" : "transform";
  function run(...args: unknown[]): unknown {
    const result = effect[name]?.(...args);
    if (!(result instanceof Promise)) return result;
    handled(result);
    throw new Error("This effect is async");
  }
  return { ...effect, [name]: run };
}

/** zod 3's async mode makes promises for every item before any has failed, so a large value is first tried without. */
function validateWithEffects(root: Node & ZodMethods): Adapted["validate"] {
  const validateAsync = zodValidateAsync(root);
  let withoutWaiting: FailFast | undefined;
  return (
    validateAsync &&
    ((value) => {
      if (isSmall(value)) return validateAsync(value);
      withoutWaiting ??= wrapping(
        nodesUnder<Node>(root, childrenOf).flatMap(({ _def }) => (hasEffect(_def) ? [_def] : [])),
        "effect",
        ({ effect }) => refusingToWait(effect),
      );
      try {
        const { data, error } = withoutWaiting(() => root.safeParse(value));
        return error ?? { value: data };
      } catch {
        return validateAsync(value);
      }
    })
  );
}

/** The converter writes tuples in draft-07, and an optional that is no member of an object as a union with nothing. */
function correct(json: Json): void {
  while (Array.isArray(json.anyOf) && json.anyOf.length === 2 && equal(json.anyOf[0], { not: {} })) {
    const [, inner] = json.anyOf;
    delete json.anyOf;
    Object.assign(json, { ...inner, ...json });
  }
  if (!Array.isArray(json.items)) return;
  Object.assign(json, { prefixItems: json.items, items: json.additionalItems ?? false });
  delete json.additionalItems;
}

export function adaptZod3(schema: StandardSchema & ZodMethods & Node, io: Io): Adapted {
  let mayWait = false;
  function postProcess(json: Json | undefined, def: Node["_def"], { seen }: { seen: Map<unknown, unknown> }) {
    // A schema that is used twice is written twice, so that only recursion makes a reference.
    seen.delete(def);
    mayWait ||= hasEffect(def) || def.typeName === "ZodPipeline";
    if (json && def.typeName === "ZodDate") json[DATE_MARK] = true;
    // `z.preprocess` expects the text.
    if (def.effect?.type === "preprocess") delete json?.[DATE_MARK];
    return io === "output" && def.effect?.type === "transform" ? {} : json;
  }
  const options = { pipeStrategy: io, strictUnions: true, applyRegexFlags: true, postProcess };
  const json = withDefinitions(convert("zod3", schema, io, options));
  for (const part of subschemas(json)) correct(part.schema);
  return {
    json,
    validate: mayWait ? validateWithEffects(schema) : undefined,
    failFast: () => failFast(schema),
    isOptional: () => schema.isOptional(),
  };
}
