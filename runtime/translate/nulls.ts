import { NEWEST_MODERN, type Shapes } from "../../generated/revisions.js";
import { SHAPES } from "../../generated/translation/shapes.js";
import { omit } from "../util/json.js";
import { Conversion } from "./conversion.js";
import { compiler, type Edit, has, type Policy, type Step } from "./engine.js";

const dropNull: Edit = (object, _, key) => (object[key] === null ? omit(object, key) : object);

const policy = (revision: Shapes): Policy => ({
  from: revision,
  to: revision,
  before: (shape, optional) => (optional && has({ in: shape.nullAbsentIn ?? shape.in }, revision) ? [dropNull] : []),
  after: () => [],
  union: () => [],
  variant: () => undefined,
  dropsNulls: true,
});

const compilers: Partial<Record<Shapes, (type: string) => Step | undefined>> = {};

/** Removes `null` wherever it stands for an optional member that was left out. Users' data keeps its nulls. */
export function withoutNulls(type: string, value: unknown, revision: Shapes): unknown {
  compilers[revision] ??= compiler(policy(revision), SHAPES);
  const step = compilers[revision](type);
  // Nothing is lost or refused here, so the revisions of the conversion are never read.
  return step ? step(value, new Conversion(NEWEST_MODERN, NEWEST_MODERN)) : value;
}
