import type { MaybePromise } from "../util/async.js";
import { asJson, isObject, omit } from "../util/json.js";
import { toPointer } from "../util/pointer.js";
import { withDates } from "./dates.js";
import { inlined } from "./inline.js";
import { isSmall, MAX_ISSUES, TOO_DEEP } from "./issues.js";
import { type FailFast, MAX_WAITING_STEPS, Meter } from "./libraries/fail-fast.js";
import { adapt } from "./libraries/index.js";
import type { Adapted, Io } from "./libraries/library.js";
import { preparePlain } from "./plain.js";
import type { Checked, PreparedSchema, StandardResult, StandardSchema } from "./types.js";

const TOO_MANY_STEPS = {
  path: "",
  message: `has too many items to be checked asynchronously (${MAX_WAITING_STEPS} steps at most): send fewer at a time`,
};

const CROWDED = { path: "", message: "cannot be checked while other large arguments are being checked: try again" };

function toChecked(result: StandardResult): Checked {
  if (!result.issues) return result;
  // Copied, because arktype's issues and paths are subclasses of Array.
  const issues = [...result.issues].slice(0, MAX_ISSUES).map(({ path = [], message }) => ({
    path: toPointer([...path].map((step) => (typeof step === "object" ? step.key : step))),
    message,
  }));
  return { issues };
}

/** The keys that lead to the first `NaN` or infinity, innermost first. `seen` notes an array item that is missing. */
function trailToNonFinite(value: unknown, seen: { gap: boolean }): string[] | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? undefined : [];
  if (typeof value !== "object" || value === null) return undefined;
  // The members of an object with `toJSON` are not what is sent.
  if ("toJSON" in value && typeof value.toJSON === "function") return undefined;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      seen.gap ||= value[index] === undefined;
      const trail = trailToNonFinite(value[index], seen);
      if (trail) return [...trail, `${index}`];
    }
  } else if (isObject(value)) {
    for (const key in value) {
      const trail = trailToNonFinite(value[key], seen);
      if (trail) return [...trail, key];
    }
  }
  return undefined;
}

/**
 * Schema libraries pass `NaN`, infinities and missing array items, all of which JSON writes as null. Such a number is
 * refused. A value with a missing item is checked again as JSON, since the listed schema may allow null there.
 */
function toSendable(result: StandardResult, listed: PreparedSchema): MaybePromise<Checked> {
  if (result.issues) return toChecked(result);
  const seen = { gap: false };
  const trail = trailToNonFinite(result.value, seen);
  if (trail) return toChecked({ issues: [{ path: trail.reverse(), message: "must be a finite number" }] });
  return seen.gap ? listed.check(asJson(result.value)) : result;
}

export function prepareStandard(schema: StandardSchema, io: Io): PreparedSchema & Pick<Adapted, "isOptional"> {
  const library = adapt(schema, io);
  const standard = schema["~standard"];
  const { validate = (value: unknown) => standard.validate(value), isOptional } = library;
  // zod writes a schema that has an id as a reference, and hosts look for `properties` at the top.
  // 2020-12 needs no `$schema`, and hosts with a draft-07 validator throw on it.
  const { json, reviving } = withDates(omit(inlined(library.json), "$schema"));
  const listed = preparePlain(json);
  const finish = io === "output" ? (result: StandardResult) => toSendable(result, listed) : toChecked;

  function check(value: unknown): MaybePromise<Checked> {
    const result = validate(value);
    return result instanceof Promise ? result.then(finish) : finish(result);
  }
  if (io === "output") return { json, check, isOptional };

  let failFast: FailFast | undefined;
  async function checkLarge(value: unknown): Promise<Checked> {
    const meter = new Meter();
    try {
      if (library.allows?.(value) === false) {
        const { issues = [{ path: "", message: "is invalid" }] } = await listed.check(value);
        return { issues };
      }
      failFast ??= library.failFast?.();
      const checked = await meter.start(() => (failFast ? failFast(() => check(value)) : check(value)));
      return meter.stopped ? { issues: [meter.stopped === "crowded" ? CROWDED : TOO_MANY_STEPS] } : checked;
    } catch (error) {
      if (error instanceof RangeError && /call stack/.test(error.message)) return { issues: [TOO_DEEP] };
      throw error;
    } finally {
      meter.end();
    }
  }
  return { json, check: reviving((value) => (isSmall(value) ? check(value) : checkLarge(value))), isOptional };
}
