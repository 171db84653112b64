export { convert } from "./convert.js";
export { withoutNulls } from "./nulls.js";
export { type Loss, TranslationError } from "./trip.js";
