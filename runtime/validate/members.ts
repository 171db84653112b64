/** What the members of a result tell about the request that it answers. */
import { RESULT_MEMBERS } from "../../generated/validators.js";
import { isObject } from "../util/json.js";

const MEMBERS = new Map(Object.entries(RESULT_MEMBERS));

// The schema of the tasks extension does not say which requests may be answered with a task handle.
export const mayBecomeTask = (method: string | undefined) => method === "tools/call";

const ownMembers = (result: unknown) =>
  isObject(result) ? Object.keys(result).filter((key) => key !== "_meta" && key !== "resultType") : [];

/** The methods whose results have all the members of this one. */
export function methodsLike(result: unknown): string[] {
  // A task handle has the members of a task, but answers the request that became one.
  if (isObject(result) && result.resultType === "task") return [...MEMBERS.keys()].filter(mayBecomeTask);
  const keys = ownMembers(result);
  return [...MEMBERS].flatMap(([method, { known }]) =>
    keys.length > 0 && keys.every((key) => known.includes(key)) ? [method] : [],
  );
}

/** Validity would not do: an empty result's schema accepts anything, and the right request's may find a fault. */
export function likeness(method: string, result: unknown): number {
  const { known, required = [] } = MEMBERS.get(method) ?? {};
  // A custom method may be answered with anything, and so may the request for a task's payload.
  if (!known || method === "tasks/result") return 0;
  const keys = ownMembers(result);
  const foreign = known.length === 0 ? -3 : -1;
  const missing = required.filter((key) => !keys.includes(key)).length;
  return keys.reduce((score, key) => score + (known.includes(key) ? 2 : foreign), -missing);
}
