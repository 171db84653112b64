import * as metaKeys from "../generated/meta-keys.js";

export * from "../generated/newest/index.js";
export { REVISIONS, type Revision } from "../generated/revisions.js";
export { ErrorCode, ProtocolError } from "./protocol/errors.js";
export { type Era, ProtocolSupport } from "./protocol/versions.js";

// Editors show no comment for `export * as`.
/** The reserved `_meta` keys of all revisions. */
export const MetaKey = metaKeys;
