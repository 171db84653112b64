/** Emits the descriptors: for each revision by side, and the tables of each era that the runtime reads. */
import { object, quote } from "../emit/print.js";
import { erasOf } from "../eras.js";
import type { Models } from "../load.js";
import { type Files, type Method, type Model, qualifiedName, typeName } from "../model.js";
import { type Newest, newestFolderOf, OWN_SHAPES } from "../newest.js";
import type { MethodIn } from "./facts.js";
import { DescriptorFile } from "./print.js";
import { DESCRIPTOR_TYPES } from "./types.js";

type Side = "client" | "server";

/** The methods that `sender` may send. Where several models have one, the last of them gives it. */
function sentBy(sender: Side, kind: Method["kind"], ...models: Model[]): MethodIn[] {
  const all = models.flatMap((model) => model.methods.map((method) => ({ model, method })));
  const matching = all.filter(({ method }) => method.kind === kind && [sender, "both"].includes(method.from));
  const latest = new Map(matching.map((each) => [each.method.name, each]));
  return [...latest.values()].sort((a, b) => (a.method.name < b.method.name ? -1 : 1));
}

function findIn(model: Model, { method: wanted }: MethodIn): MethodIn | undefined {
  const method = model.methods.find(({ name }) => name === wanted.name);
  return method && { model, method };
}

/**
 * definitions.ts: one constant per definition, so that a bundle holds only the checks that it uses. A definition that
 * is not `onWire` gets none, since the runtime has no shape to read it by.
 */
function emitDefinitions(model: Model, onWire: Set<string>): string {
  const names = Object.keys(model.definitions).filter((name) => onWire.has(qualifiedName(model, name)));
  const constants = names.map((name) => {
    const value = object([
      ["name", quote(qualifiedName(model, name))],
      ["revision", "revision"],
      ["check", `checks.check${name}`],
    ]);
    return `export const ${typeName(name)}: Definition<types.${typeName(name)}> = ${value};\n`;
  });
  return [
    'import type { Definition } from "../descriptors/types.js";',
    'import * as checks from "./checks.js";',
    'import type * as types from "./types.js";\n',
    `const revision = ${quote((model.base ?? model).name)};\n`,
    constants.join(""),
  ].join("\n");
}

/** server.ts or client.ts of one revision or extension, wholly in its own shapes. */
function emitSide(model: Model, side: Side, revisions: Model[]): string {
  const peer = side === "server" ? "client" : "server";
  const file = new DescriptorFile(revisions);
  const served = sentBy(peer, "request", model).map((request) => file.served(request));
  const sent = sentBy(side, "request", model).map((request) => file.sent(request));
  const heard = sentBy(peer, "notification", model).map((notification) => file.heard(notification));
  file.addTable("served", `The requests that a ${side} receives.`, served);
  file.addTable("sent", `The requests that a ${side} sends.`, sent);
  file.addTable("heard", `The notifications that a ${side} receives.`, heard);
  return file.toString();
}

function addSharedResults(file: DescriptorFile, newest: Model): void {
  file.addDefinition("inputRequired", "The answer that asks for input.", newest, "InputRequiredResult");
  file.addDefinition("anyResult", "The result of a method that no revision has.", newest, "Result");
}

function emitServer(revisions: Model[], { core: newest, extensions }: Newest): string {
  const { modern, newestLegacy } = erasOf(revisions);
  const file = new DescriptorFile(revisions);
  const asks = sentBy("server", "request", newest);
  file.addTable(
    "modernRequests",
    "The requests of modern clients, in the newest shapes.",
    sentBy("client", "request", ...modern, newest, ...extensions).map((request) => file.served(request)),
  );
  file.addTable(
    "legacyRequests",
    "The requests of legacy clients. A result has the newest shapes, if the newest revision has the method.",
    sentBy("client", "request", newestLegacy).map((request) => file.served(request, findIn(newest, request))),
  );
  file.addTable(
    "modernAsks",
    "What a server may ask of a modern client.",
    asks.map((ask) => file.sent(ask)),
  );
  file.addTable(
    "legacyAsks",
    "The same for a legacy client, in the legacy shapes.",
    asks.flatMap((ask) => findIn(newestLegacy, ask) ?? []).map((ask) => file.sent(ask)),
  );
  addSharedResults(file, newest);
  const names = sentBy("server", "notification", newest, ...extensions).map(({ model, method }): [string, string] => [
    method.name,
    quote(qualifiedName(model, method.message)),
  ]);
  return `${file}
/** The name of the definition of each notification that a server sends, in the newest shapes. */
export const notificationNames = /* @__PURE__ */ byMethod(${object(names)});
`;
}

function emitClient(revisions: Model[], { core: newest, extensions }: Newest): string {
  const { modern, newestLegacy, oldestModern } = erasOf(revisions);
  const file = new DescriptorFile(revisions);
  const isNew = (request: MethodIn) => !request.model.extension && !findIn(oldestModern, request);
  file.addTable(
    "modernRequests",
    "The requests to modern servers, in the newest shapes.",
    sentBy("client", "request", ...modern, newest, ...extensions).map((request) =>
      file.sent(request, request, isNew(request)),
    ),
  );
  file.addTable(
    "legacyRequests",
    "The requests to legacy servers. A result has the newest shapes, if the newest revision has the method.",
    sentBy("client", "request", newestLegacy).map((request) => file.sent(request, findIn(newest, request))),
  );
  file.addTable(
    "modernAsks",
    "What a modern server may ask, in the newest shapes.",
    sentBy("server", "request", newest).map((ask) => file.served(ask)),
  );
  file.addTable(
    "legacyAsks",
    "The requests of legacy servers. A result has the newest shapes, if the newest revision has the method.",
    sentBy("server", "request", newestLegacy).map((ask) => file.served(ask, findIn(newest, ask))),
  );
  file.addTable(
    "notifications",
    "The notifications of servers, each in the shapes of the newest revision that has it.",
    sentBy("server", "notification", newestLegacy, ...modern, newest, ...extensions).map((each) => file.heard(each)),
  );
  addSharedResults(file, newest);
  return file.toString();
}

/** Modules that stand for those of one model, so that the runtime names no date. None if it is that folder's own. */
function aliases(folder: string, model: Model, modules: string[]): Files {
  if (model.name === folder) return {};
  const alias = (module: string) =>
    `export ${module === "types" ? "type " : ""}* from "../${model.name}/${module}.js";\n`;
  return Object.fromEntries(modules.map((module) => [`${folder}/${module}.ts`, alias(module)]));
}

export function emitDescriptors({ revisions, extensions }: Models, newest: Newest, onWire: Set<string>): Files {
  const files: Files = {
    "descriptors/types.ts": DESCRIPTOR_TYPES,
    "descriptors/server.ts": emitServer(revisions, newest),
    "descriptors/client.ts": emitClient(revisions, newest),
    ...aliases(OWN_SHAPES, newest.core, ["types", "checks", "definitions", "index"]),
    ...aliases("legacy", erasOf(revisions).newestLegacy, ["types", "checks", "definitions"]),
  };
  for (const model of newest.extensions) {
    Object.assign(files, aliases(newestFolderOf(model), model, ["types", "definitions"]));
  }
  for (const model of [...revisions, ...extensions, newest.core, ...newest.extensions]) {
    files[`${model.name}/definitions.ts`] = emitDefinitions(model, onWire);
  }
  for (const model of [...revisions, ...extensions]) {
    files[`${model.name}/server.ts`] = emitSide(model, "server", revisions);
    files[`${model.name}/client.ts`] = emitSide(model, "client", revisions);
  }
  return files;
}
