/** Compares what two servers offer. */
import { equal, isObject, type Json } from "../../runtime/util/json.js";
import { grouped } from "../grouped.js";
import { objectsIn, type Snapshot } from "../snapshot/index.js";
import {
  type Difference,
  difference,
  gravestFirst,
  type ServerChange,
  type ServerDiff,
  textChanges,
} from "./change.js";
import { keepsQuery, outlineOf, promptChanges, resourceChanges, taskChanges, toolChanges } from "./entries.js";

/** The options of `diffServers`. */
export interface ServerDiffOptions {
  /** Whether a changed description also makes `ok` false. It does not by default. */
  failOnDescriptions?: boolean | undefined;
}

type Kind = ServerChange["kind"];

const about = (kind: Kind, name: string, differences: Difference[]): ServerChange[] =>
  differences.map((each) => ({
    kind,
    name,
    breaking: each.impact === "breaking" || each.impact === "undecided",
    ...each,
  }));

/** For a template that is gone, finds one that matches all of its URIs. */
function successorAmong(templates: string[]): (gone: string) => string | undefined {
  const alike = grouped(templates, outlineOf);
  return (gone) => alike.get(outlineOf(gone))?.find((template) => keepsQuery(gone, template));
}

function listChanges(
  kind: Kind,
  key: string,
  [before, after]: [unknown, unknown],
  compare: (before: Json, after: Json) => Difference[],
): ServerChange[] {
  const byKey = (list: unknown) =>
    grouped(
      objectsIn(list).filter((entry) => typeof entry[key] === "string"),
      (entry) => String(entry[key]),
    );
  const [olds, news] = [byKey(before), byKey(after)];
  const added = new Set([...news.keys()].filter((name) => !olds.has(name)));
  const successorOf = successorAmong(kind === "template" ? [...added] : []);

  function changesTo(name: string, was: Json[]): Difference[] {
    const newName = news.has(name) ? name : successorOf(name);
    if (newName === undefined) return [difference(true, "was removed")];
    added.delete(newName);
    const is = news.get(newName) ?? [];
    if (was.length === 1 && is.length === 1) return compare(was[0] as Json, is[0] as Json);
    const message = "is listed more than once, so it is unclear which entry counts";
    return equal(was, is) ? [] : [{ impact: "undecided", place: "", message }];
  }

  const changes = [...olds].flatMap(([name, was]) => about(kind, name, changesTo(name, was)));
  return changes.concat([...added].flatMap((name) => about(kind, name, [difference(false, "was added")])));
}

/** A revision that one side did not try says nothing. */
function revisionChanges(before: Map<string, boolean>, after: Map<string, boolean>): ServerChange[] {
  return [...after].flatMap(([revision, isAccepted]) => {
    if (before.get(revision) !== !isAccepted) return [];
    return about("revision", revision, [difference(!isAccepted, `is ${isAccepted ? "now" : "no longer"} accepted`)]);
  });
}

/** What is declared, to two levels, such as `resources.subscribe`. A part of something that is gone is not told. */
function capabilityChanges(before: unknown, after: unknown, outer = ""): ServerChange[] {
  const declared = (map: unknown) => new Map(Object.entries(isObject(map) ? map : {}).filter(([, value]) => value));
  const [olds, news] = [declared(before), declared(after)];
  return [...new Set([...olds.keys(), ...news.keys()])].flatMap((key) => {
    if (olds.has(key) && news.has(key)) return outer ? [] : capabilityChanges(olds.get(key), news.get(key), `${key}.`);
    // The entries of a list are judged one by one, and a list that does not change needs no notice.
    const breaks = olds.has(key) && !/^(tools|prompts|resources|listChanged)$/.test(key);
    return about("capability", outer + key, [difference(breaks, olds.has(key) ? "was removed" : "was added")]);
  });
}

export function compareSnapshots(before: Snapshot, after: Snapshot, options: ServerDiffOptions): ServerDiff {
  const notCompared: string[] = [];

  function ifBothTell<K extends keyof Snapshot>(
    part: K,
    compare: (pair: [NonNullable<Snapshot[K]>, NonNullable<Snapshot[K]>]) => ServerChange[],
  ): ServerChange[] {
    const was = before[part];
    const is = after[part];
    if (was != null && is != null) return compare([was, is]);
    if (was !== is) notCompared.push(part);
    return [];
  }

  // Each revision has its own capabilities, and its own way to offer tasks.
  const isOneRevision = !before.revision || !after.revision || before.revision === after.revision;
  if (!isOneRevision) notCompared.push("capabilities", "taskSupport");
  const compareTools = (was: Json, is: Json) => toolChanges(was, is).concat(isOneRevision ? taskChanges(was, is) : []);

  const changes = [
    ifBothTell("revisions", (pair) => revisionChanges(...pair)),
    isOneRevision ? ifBothTell("capabilities", (pair) => capabilityChanges(...pair)) : [],
    ifBothTell("instructions", (pair) => about("server", "", textChanges("instructions", ...pair))),
    listChanges("tool", "name", [before.tools, after.tools], compareTools),
    ifBothTell("prompts", (pair) => listChanges("prompt", "name", pair, promptChanges)),
    ifBothTell("resources", (pair) => listChanges("resource", "uri", pair, resourceChanges)),
    ifBothTell("resourceTemplates", (pair) => listChanges("template", "uriTemplate", pair, resourceChanges)),
  ].flat();
  changes.sort(gravestFirst);
  const fails = ({ breaking, impact }: ServerChange) =>
    breaking || (options.failOnDescriptions && impact === "description");
  return { ok: !changes.some(fails), changes, notCompared };
}
