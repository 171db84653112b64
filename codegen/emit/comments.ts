/** The text of doc comments: our summary, what the other revisions show, and a link. */
import { DEPRECATIONS, deprecatedSince } from "../../schema/deprecations.js";
import { MEMBER_SUMMARIES, SUMMARIES_BY_PLACE } from "../../schema/member-summaries.js";
import { HOME_PAGES, SUMMARIES } from "../../schema/summaries.js";
import { declaredMembersOf, demandRow, type Model, pointerTo, revisionOf, type Schema } from "../model.js";
import { patternOf } from "../translation/ledger.js";
import { rowOf } from "./builder-plan.js";
import { datesIn } from "./dates.js";

/** `keys` lead from the definition `name` to a member, through any unions and arrays on the way. */
export interface Comments {
  definition(name: string): string;
  /** Has only those dates that differ from the ones of what holds the member. */
  member(name: string, ...keys: string[]): string;
  /** The prose alone: of the member, or without `keys` of the definition. */
  summary(name: string, ...keys: string[]): string | undefined;
}

export const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n");

function summaryOf(model: Model, name: string): string | undefined {
  if (Object.hasOwn(SUMMARIES, name)) return SUMMARIES[name];
  for (const { name: method, kind, from, message, params, result } of model.methods) {
    if (name === message) return `The \`${method}\` ${kind}, from ${from === "both" ? "either side" : `the ${from}`}.`;
    if (name === params) return `The params of \`${method}\`.`;
    if (name === result) return `The result of \`${method}\`.`;
    if (name === `${result}Response`) return `A successful response to \`${method}\`.`;
  }
  return undefined;
}

const PLACES = Object.entries(SUMMARIES_BY_PLACE).map(([place, summary]) => ({ pattern: patternOf(place), summary }));

function memberSummaryOf(model: Model, name: string, keys: string[]): string | undefined {
  // In a definition that is no part of MCP, `name` or `size` may mean anything.
  if (model.draft && !summaryOf(model, name)) return undefined;
  const place = [name, ...keys].join("/").replace("/params/", "Params/");
  return PLACES.find(({ pattern }) => pattern.test(place))?.summary ?? rowOf(MEMBER_SUMMARIES, keys.at(-1) ?? "");
}

function linkTo(model: Model, name: string): string | undefined {
  if (model.draft || model.base) return HOME_PAGES[model.extension?.name ?? ""];
  return (
    HOME_PAGES[model.name] ?? `https://modelcontextprotocol.io/specification/${model.name}/schema#${name.toLowerCase()}`
  );
}

function lookUp(model: Model, name: string, key?: string): Schema | undefined {
  return key === undefined ? model.definitions[name] : model.definitions[name]?.properties?.[key];
}

function refuseStaleDeprecations(model: Model): void {
  for (const entry of DEPRECATIONS[model.name] ?? []) {
    const [name = "", key] = entry.split(/\.(.*)/);
    if (lookUp(model, name, key)) continue;
    demandRow(model, pointerTo(model, name), `schema/deprecations.ts lists ${entry}, which is not here`);
  }
}

/** A member that keeps its old name, or may be left out, says what is sent for it. */
function adaptedComments(wire: Model, comments: Comments): Comments {
  const declaredAt = (name: string, key?: string) =>
    declaredMembersOf(wire, name).find(({ codeName }) => codeName === key);
  const onWire = (name: string, keys: string[]) =>
    keys.map((key, depth) => (depth === 0 && declaredAt(name, key)?.name) || key);
  return {
    ...comments,
    member(name, ...keys) {
      const declared = keys.length === 1 ? declaredAt(name, keys[0]) : undefined;
      return lines(
        declared && declared.name !== keys[0] && `Sent as \`${declared.name}\` in ${revisionOf(wire).name}.`,
        declared && "default" in declared && `Sent as \`${JSON.stringify(declared.default)}\` if it is left out.`,
        comments.member(name, ...onWire(name, keys)),
      );
    },
  };
}

/** `revisions` are oldest first. A model that is not among them, such as a draft, gets no dates of arrival or removal. */
export function commentsFor(model: Model, revisions: Model[]): Comments {
  if (model.adapts) return adaptedComments(model.adapts, commentsFor(model.adapts, revisions));
  if (!model.draft) refuseStaleDeprecations(model);
  const dates = datesIn(model, revisions);
  const deprecation = (entry: string) => {
    const date = deprecatedSince(entry, model.name);
    return date && !model.base && `@deprecated Since ${date}. It still works, but new code should not adopt it.`;
  };
  const summary = (name: string, ...keys: string[]) =>
    keys.length === 0 ? summaryOf(model, name) : memberSummaryOf(model, name, keys);

  return {
    summary,
    definition(name) {
      const { since, removed } = dates(name, []);
      const link = linkTo(model, name);
      return lines(
        summaryOf(model, name),
        removed && `Removed in ${removed}.`,
        since && `@since ${since}`,
        deprecation(name),
        link && `@see ${link}`,
      );
    },
    member(name, ...keys) {
      const [own, owner] = [dates(name, keys), dates(name, keys.slice(0, -1))];
      return lines(
        summary(name, ...keys),
        own.removed !== owner.removed && `Removed in ${own.removed}.`,
        own.since !== owner.since && `@since ${own.since}`,
        deprecation([name, ...keys].join(".")),
      );
    },
  };
}
