/** `mcpwright/validate`: checks values and messages of any revision, chosen at run time. */
import type { Issue } from "../../generated/check-support.js";
import type { Revision } from "../../generated/revisions.js";
import type { Guards } from "../../generated/validators.js";
import { catalogOf } from "./catalog.js";
import { laterIssues } from "./later-issues.js";
import { type MessageOptions, rulesOf } from "./message.js";

export { type Finding, TranscriptChecker, type TranscriptOptions } from "./transcript.js";
export type { Issue, MessageOptions, Revision };

/** The value with its type, or what is wrong with it. */
export type Validation<T> = { ok: true; value: T } | { ok: false; issues: [Issue, ...Issue[]] };

/** The options of `validate`. */
export interface ValidateOptions {
  /** Gives all of the value's issues, up to 100, and not only the first. */
  all?: boolean | undefined;
}

/** A revision, or an extension such as `"ext-tasks"`. */
export type SchemaName = keyof Guards;

type Unprefixed<Key> = Key extends `is${infer Name}` ? Name : never;
type Guarded<Guard> = Guard extends (value: unknown) => value is infer T ? T : never;

/** The names of the definitions in a schema. For several schemas, those that any of them has. */
export type TypeName<S extends SchemaName> = S extends SchemaName ? Unprefixed<keyof Guards[S]> : never;

/** The type that a schema defines under a name. */
export type TypeOf<S extends SchemaName, Name extends string> = S extends SchemaName
  ? Guarded<Guards[S][`is${Name}` & keyof Guards[S]]>
  : never;

const verdict = <T>(value: unknown, issue: Issue | undefined): Validation<T> =>
  issue ? { ok: false, issues: [issue] } : { ok: true, value: value as T };

/**
 * Checks a value against one definition, and gives back the same value or its first issue, or with `all` every issue.
 * Throws a RangeError for an unknown revision or type name, and never because of the value.
 */
export function validate<S extends SchemaName, Name extends TypeName<S>>(
  revision: S,
  type: Name,
  value: unknown,
  options?: ValidateOptions,
): Validation<TypeOf<S, Name>> {
  const catalog = catalogOf(revision);
  const issue = catalog.check(type)(value);
  if (issue && options?.all) return { ok: false, issues: [issue, ...laterIssues(catalog, type, value)] };
  return verdict(value, issue);
}

/** Checks any JSON-RPC message: its envelope, then its params by `method`, or its result by `options.method`. */
export function validateMessage<R extends Revision>(
  revision: R,
  message: unknown,
  options: MessageOptions = {},
): Validation<TypeOf<R, "JSONRPCMessage">> {
  return verdict(message, rulesOf(revision).check(message, options));
}
