/** A random UUID. `toLowerCase` joins the twenty strings that Node builds it from, which take ten times its size. */
export const newId = (): string => crypto.randomUUID().toLowerCase();

/** 48 random bits, for a name that need only differ from a few others. */
export const shortId = (): string => crypto.randomUUID().slice(-12);
