/** The text of doc comments: our summary, what the other revisions show, and a link. */
import { DEPRECATIONS, deprecatedSince } from "../../schema/deprecations.js";
import { HOME_PAGES, SUMMARIES } from "../../schema/summaries.js";
import { declaredMembersOf, demandRow, type Model, pointerTo, revisionOf, type Schema } from "../model.js";

export interface Comments {
  definition(name: string): string;
  /** Empty when there is nothing to add to what the definition's comment says. */
  member(name: string, ...keys: string[]): string;
}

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
  const member = (name: string, key: string, ...inner: string[]) => {
    if (inner.length > 0) return "";
    const declared = declaredMembersOf(wire, name).find(({ codeName }) => codeName === key);
    if (!declared) return comments.member(name, key);
    const renamed = declared.name !== key && `Sent as \`${declared.name}\` in ${revisionOf(wire).name}.`;
    const filled = "default" in declared && `Sent as \`${JSON.stringify(declared.default)}\` if it is left out.`;
    return [renamed, filled, comments.member(name, declared.name)].filter(Boolean).join("\n");
  };
  return { ...comments, member };
}

/** `revisions` are oldest first. A model that is not among them, such as a draft, gets no dates of arrival or removal. */
export function commentsFor(model: Model, revisions: Model[]): Comments {
  if (model.adapts) return adaptedComments(model.adapts, commentsFor(model.adapts, revisions));
  if (!model.draft) refuseStaleDeprecations(model);
  const position = revisions.indexOf(model);

  const history = (name: string, key?: string) => {
    if (position < 0) return {};
    const lacks = (revision: Model) => !lookUp(revision, name, key);
    return {
      since: revisions[revisions.slice(0, position).findLastIndex(lacks) + 1]?.name,
      removed: revisions.slice(position).find(lacks)?.name,
    };
  };
  const deprecation = (entry: string) => {
    const date = deprecatedSince(entry, model.name);
    return date && !model.base && `@deprecated Since ${date}. It still works, but new code should not adopt it.`;
  };
  const lines = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n");

  return {
    definition(name) {
      const { since, removed } = history(name);
      const link = linkTo(model, name);
      return lines(
        summaryOf(model, name),
        removed && `Removed in ${removed}.`,
        since && `@since ${since}`,
        deprecation(name),
        link && `@see ${link}`,
      );
    },
    member(name, key, ...inner) {
      if (inner.length > 0 || !lookUp(model, name, key)) return "";
      const [own, owner] = [history(name, key), history(name)];
      return lines(
        own.removed !== owner.removed && `Removed in ${own.removed}.`,
        own.since !== owner.since && `@since ${own.since}`,
        deprecation(`${name}.${key}`),
      );
    },
  };
}
