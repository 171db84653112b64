import { isObject, type Json } from "../../util/json.js";
import { DATE } from "../dates.js";
import type { StandardSchema } from "../types.js";
import { convert, TARGET } from "./converters.js";
import { isWrapped, METER, Meter, type Metered, nodesUnder, sizeOf, wrapAll, wrapping } from "./fail-fast.js";
import type { Adapted, Io } from "./library.js";

interface Node {
  type: string;
  items?: unknown[];
  async?: boolean;
  entries?: object;
  getter?(value: unknown): Node | Promise<Node>;
  "~run"(dataset: { value: unknown }, config: Metered & { abortEarly?: boolean }): unknown;
}

interface Action {
  kind: string;
  type: string;
  requirement?: unknown;
}

const KEEPS_TYPE = /^(trim|to_(lower|upper)_case|to_m.._value|normalize|brand|flavor|readonly|(sort|filter)_items)/;

/** The converter throws at an action that JSON Schema cannot express. valibot still runs it, so most may go unlisted. */
function overrideAction({ valibotAction, jsonSchema }: { valibotAction: Action; jsonSchema: Json }): Json | undefined {
  const { kind, type, requirement } = valibotAction;
  if (requirement instanceof RegExp && /[ims]/.test(requirement.flags)) delete jsonSchema.pattern;
  return kind !== "transformation" || KEEPS_TYPE.test(type) ? jsonSchema : undefined;
}

const isNode = (value: unknown): value is Node => isObject(value) && "~run" in value;

const withDescendants = (roots: unknown[]): Node[] => [
  ...new Set(
    roots
      .filter(isNode)
      .flatMap((root) =>
        nodesUnder(root, (node) =>
          [...Object.values(node), ...Object.values(node.entries ?? {})].flat().filter(isNode),
        ),
      ),
  ),
];

const LIST = /^(array|record|check_items)$|_with_rest$/;

/** valibot has an option to stop early, which each node hands down. Its async lists start every item all the same. */
function stoppingEarly(node: Node): Node["~run"] {
  const { async, getter, entries } = node;
  // A lazy schema may build new nodes each time.
  async function wrappedGetter(value: unknown) {
    const built = await getter?.(value);
    if (built && !isWrapped(built)) wrapAll(withDescendants([built]), "~run", stoppingEarly);
    return built;
  }
  const run = node["~run"].bind(async && getter ? { ...node, getter: wrappedGetter } : node);
  // A pipe has the type of its first schema, which is a node too.
  const isWaitingList = async && !("pipe" in node) && LIST.test(node.type);
  // An async object makes a promise for each entry, even one that is missing.
  const ownSteps = async && entries ? sizeOf(entries) : 0;
  return (dataset, config) => {
    const meter = config[METER] ?? Meter.starting;
    if (!meter) return run(dataset, config);
    if (isWaitingList) meter.waiting = true;
    const mayGoOn = meter.step(ownSteps + (isWaitingList ? sizeOf(dataset.value) : 0));
    if (!mayGoOn) return { typed: false, issues: [{ message: "" }] };
    return run(dataset, config[METER] ? config : { ...config, abortEarly: true, [METER]: meter });
  };
}

export function adaptValibot(schema: StandardSchema, io: Io): Adapted {
  // `toStandardJsonSchema` hides the schema, so its nodes are noted as the converter meets them.
  const nodes = new Set<Node>();
  function overrideSchema({ valibotSchema: node, jsonSchema }: { valibotSchema: Node; jsonSchema: Json }) {
    nodes.add(node);
    if (node.type === "tuple") jsonSchema.maxItems = node.items?.length;
    return node.type === "date" ? DATE : undefined;
  }
  return {
    json: convert("valibot", schema, io, { target: TARGET, typeMode: io, overrideSchema, overrideAction }),
    failFast: () => wrapping(withDescendants([schema, ...nodes]), "~run", stoppingEarly),
    isOptional: () =>
      /^(exact_optional|optional|nullish)$/.test(`${"type" in schema ? schema.type : [...nodes].at(-1)?.type}`),
  };
}
