/** Doc comments for a schema that the tables of the core protocol say nothing about. */
import type { Describe } from "../model.js";
import type { Comments } from "./comments.js";

export const commentsFrom = (describe: Describe): Comments => ({
  definition: describe,
  member: describe,
  // A tag such as `@deprecated` would apply to the whole function that the summary is put on.
  summary: (...path) => describe(...path).replace(/\s*(?<!\S)@\w.*/s, "") || undefined,
});
