/**
 * Nearly every object in the schemas admits unknown members. Types close them, so that a misspelt member is an
 * error, except where the schema invites more members outright and except for these, which users extend.
 */
export const OPEN_DEFINITIONS = /(MetaObject|Capabilities)$/;

export const OPEN_MEMBERS = ["_meta", "inputSchema", "outputSchema", "requestedSchema"];
