/** Compares two versions of a tool's input or output schema. */
import { equal, isObject, type Json } from "../../../runtime/util/json.js";
import { messageOf, quote } from "../../../runtime/util/text.js";
import { grouped } from "../../grouped.js";
import { type Difference, gravestFirst } from "../change.js";
import { documentOf, type SchemaDocument } from "./document.js";
import { type Gap, Inclusion } from "./inclusion.js";
import { noteChanges } from "./notes.js";
import { readSchema } from "./read.js";
import { Algebra, changed, ofType, type Shape } from "./shapes.js";

type Side = "input" | "output";

/** A step is roughly one comparison of two parts. Unions can multiply them without end. */
const MAX_STEPS = 5_000_000;

/** The words for each kind of gap: when the old schema is the one that allows more, and when the new one is. */
const WORDS: Record<Side, Record<Gap["kind"], [narrowed: string, widened: string]>> = {
  input: {
    values: ["no longer accepts", "now accepts"],
    optional: ["is now required", "is now optional"],
    onlyInA: ["was removed", "was added"],
    onlyInB: ["was added", "was removed"],
    rule: ["may accept less, because of", "may accept more, because of"],
  },
  output: {
    values: ["no longer returns", "may now return"],
    optional: ["is now always present", "may now be missing"],
    onlyInA: ["was removed", "was added"],
    onlyInB: ["was added", "was removed"],
    rule: ["may promise more, because of", "may promise less, because of"],
  },
};

/** An input breaks its users when it narrows, and an output when it widens. */
function inWords(side: Side, isWidening: boolean, { kind, what, path, within, harmless, doubtful }: Gap): Difference {
  const breaks = isWidening === (side === "output") && !harmless;
  const words = WORDS[side][kind][isWidening ? 1 : 0];
  const why = side === "input" ? " and is required" : ", but the old schema allows no other properties";
  const message = [
    what ? `${words} ${what}` : words,
    breaks && words === "was added" && why,
    within && ` (in ${within})`,
    breaks && doubtful && ", unless another alternative makes up for it",
  ];
  const impact = !breaks ? "safe" : doubtful || kind === "rule" ? "undecided" : "breaking";
  return { impact, place: side + path, message: message.filter(Boolean).join("") };
}

/** Arguments are always an object. At the top, one without properties has none, and is not free-form. */
function topShapes(document: SchemaDocument, side: Side, algebra: Algebra): Shape[] {
  const shapes = readSchema(document, algebra)();
  return (side === "input" ? ofType(shapes, "object") : shapes).map((shape) =>
    shape.members.size + shape.rules.length > 0 ? shape : changed(shape, { listsProperties: true }),
  );
}

function meaningChanges(before: SchemaDocument, after: SchemaDocument, side: Side, algebra: Algebra): Difference[] {
  const [olds, news] = [topShapes(before, side, algebra), topShapes(after, side, algebra)];
  const inclusion = new Inclusion(algebra, side);
  const found = [inclusion.gaps(olds, news), inclusion.gaps(news, olds)].flatMap((gaps, direction) =>
    gaps.map((gap) => {
      const topic = gap.kind === "rule" ? gap.kind : WORDS[side][gap.kind][direction];
      return { change: inWords(side, direction === 1, gap), direction, topic: `${gap.path} ${topic}` };
    }),
  );
  // Both directions find a property that came or went, and a rule that changed. The graver finding counts.
  return [...grouped(found, ({ topic }) => topic).values()].flatMap((alike) => {
    const [gravest] = alike.sort((a, b) => gravestFirst(a.change, b.change));
    const own = alike.filter(({ direction }) => direction === gravest?.direction);
    return [...new Map(own.map(({ change }) => [change.message, change])).values()];
  });
}

export function schemaChanges(before: unknown, after: unknown, side: Side): Difference[] {
  let left = MAX_STEPS;
  const spend = (steps: number) => {
    left -= steps;
    if (left < 0) throw new Error("it takes too many steps");
  };
  let notes: Difference[] = [];
  try {
    if (equal(before, after)) return [];
    if (![before, after].every(isObject)) throw new Error("its schema is not an object");
    const [was, is] = [documentOf(before as Json, spend), documentOf(after as Json, spend)];
    notes = noteChanges(was, is, side, spend);
    return meaningChanges(was, is, side, new Algebra(spend)).concat(notes);
  } catch (error) {
    const text = error instanceof SyntaxError ? quote(error.message) : messageOf(error);
    const cause = error instanceof RangeError ? "it is nested too deeply" : text;
    return [{ impact: "undecided", place: side, message: `changed, and cannot be compared: ${cause}` }, ...notes];
  }
}
