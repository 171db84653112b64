import { isObject, type Json } from "../../util/json.js";
import { DATE, DATE_MARK } from "../dates.js";
import { MAX_ISSUES } from "../issues.js";
import type { StandardSchema } from "../types.js";
import { convert } from "./converters.js";
import { type FailFast, METER, Meter, type Metered, nodesUnder, wrapping } from "./fail-fast.js";
import { type Adapted, type Io, type ZodMethods, zodValidateAsync } from "./library.js";

interface Payload {
  issues: { code?: string; continue?: boolean }[];
}

interface Context extends Metered {
  /** The list whose item is being started. */
  list?: Payload | undefined;
  /** An intersection drops one side's complaint about a key that the other side knows. */
  mayForgiveKeys?: boolean;
}

interface Node {
  meta?(): Json | undefined;
  _zod: {
    def: {
      type?: string;
      check?: string;
      checks?: Node[];
      format?: string;
      pattern?: RegExp;
      shape?: Record<string, Node>;
      in?: Node;
      items?: Node[];
      [member: string]: unknown;
    };
    innerType?: unknown;
    optin?: string;
    optout?: string;
    run(payload: Payload, ctx: Context): Payload | Promise<Payload>;
  };
}

const isNode = (value: unknown): value is Node => isObject(value) && Object(value._zod).run;

const NOT_JSON = /^(bigint|symbol|undefined|void|nan|map|set|custom|function|transform)$/;

const isAnything = (node?: Node) => /^(unknown|any)$/.test(node?._zod.def.type ?? "");

const runsUserCode = ({ _zod: { def } }: Node): boolean =>
  def.type === "pipe" || def.check === "custom" || (def.checks?.some(runsUserCode) ?? false);

/** JSON Schema has no flags, and zod checks IPv6 by parsing, with a pattern that takes less. */
const hasInexactPattern = ({ _zod: { def } }: Node): boolean =>
  /[ims]/.test(def.pattern?.flags ?? "") ||
  /v6$/.test(def.format ?? "") ||
  (def.checks?.some(hasInexactPattern) ?? false);

/** Adds what zod leaves out, and removes what it writes but does not mean: a client would refuse a value that zod has passed. */
function correct(node: Node, json: Json, io: Io): void {
  const { type = "", shape, items, rest, in: before } = node._zod.def;
  if (NOT_JSON.test(type) && !json.type) throw new Error(`zod's ${type} cannot be represented in JSON Schema`);
  if (type === "date") Object.assign(json, DATE);
  // `z.preprocess` expects the text.
  if (before?._zod.def.type === "transform") delete json[DATE_MARK];
  if (type === "tuple" && !rest) json.maxItems = items?.length;
  if (json.type === "string" && hasInexactPattern(node)) {
    delete json.pattern;
    delete json.allOf;
  }
  if (io === "input" || !shape || !Array.isArray(json.required)) return;
  json.required = json.required.filter((key) => !isAnything(shape[key]));
}

// `defaultValue` is a getter that runs the user's function.
const childrenOf = ({ _zod: { def, innerType } }: Node) =>
  [innerType, Object.values(def.shape ?? {}), ...Object.keys(def).map((key) => key !== "defaultValue" && def[key])]
    .flat()
    .filter(isNode);

const isList = ({ def }: Node["_zod"]) => Boolean(def.element ?? def.valueType ?? def.rest ?? def.catchall);

/** Also drops the surplus issues, and keeps refinements from running on the items that are skipped. */
function hasFailed({ issues }: Payload, { mayForgiveKeys }: Context): boolean {
  const last = issues.length > MAX_ISSUES && issues.at(-1);
  if (!last || (mayForgiveKeys && last.code?.includes("key"))) return false;
  if (issues.length > MAX_ISSUES + 1) issues.splice(MAX_ISSUES, Infinity, last);
  last.continue = false;
  return true;
}

function failFast(root: Node, mayWait: boolean): FailFast {
  const nodes = nodesUnder(root, childrenOf);
  const lists = nodes.filter((node) => isList(node._zod));
  const wrapped = new Set(mayWait ? nodes : [root, ...lists, ...lists.flatMap(childrenOf)]);
  const mayForgiveKeys = nodes.some((node) => node._zod.def.type === "intersection");
  return wrapping(
    [...wrapped].map((node) => node._zod),
    "run",
    (node) => {
      const run = node.run.bind(node);
      const hasItems = isList(node);
      return (payload, given) => {
        const meter = given[METER] ?? Meter.starting;
        if (!meter) return run(payload, given);
        const ctx = given[METER] ? given : { ...given, [METER]: meter, list: undefined, mayForgiveKeys };
        const { list } = ctx;
        if (list && hasFailed(list, ctx)) return payload;
        if (!meter.step()) {
          payload.issues.push({ code: "custom" });
          return payload;
        }
        ctx.list = hasItems ? payload : undefined;
        try {
          const result = run(payload, ctx);
          if (!(result instanceof Promise)) return result;
          if (list) meter.waiting = true;
          // Its promises take as much again.
          meter.step();
          return result;
        } finally {
          ctx.list = list;
          if (hasItems) hasFailed(payload, ctx);
        }
      };
    },
  );
}

export function adaptZod4(schema: StandardSchema & ZodMethods, io: Io): Adapted {
  let mayWait = false;
  function override({ zodSchema, jsonSchema }: { zodSchema: Node; jsonSchema: Json }): void {
    mayWait ||= runsUserCode(zodSchema);
    correct(zodSchema, jsonSchema, io);
  }
  // The result of `z.toJSONSchema(schema)` is a Standard Schema too, but no node.
  const root = isNode(schema) ? schema : undefined;
  // Before 4.1.13 each copy of zod has its own registry of descriptions, and the converter may be the CommonJS copy's.
  const isOld = root?.meta && !schema["~standard"].jsonSchema;
  const metadata = isOld ? { get: (node: Node) => node.meta?.(), _idmap: new Map() } : undefined;
  const json = convert("zod4", schema, io, { io, unrepresentable: "any", override, metadata });
  return {
    json,
    validate: mayWait ? zodValidateAsync(schema) : undefined,
    failFast: root && (() => failFast(root, mayWait)),
    isOptional: root && (() => isAnything(root) || root._zod[io === "input" ? "optin" : "optout"] !== undefined),
  };
}
