/** Derives the method table from `method` constants, the direction unions and the names of definitions. */
import { INTERIM_BY_PARAM, RESULTS, SENDERS } from "../../schema/methods.js";
import { definitionIn, demandRow, type Method, type Model, notice, pointerTo, refName, variantsOf } from "../model.js";

export const DIRECTIONS = [
  "ClientRequest",
  "ClientNotification",
  "ServerRequest",
  "ServerNotification",
  "InputRequest",
];

/** A direction with one method is a copy of that message instead of a union, so methods are matched by name. */
const unionsListing = (model: Model, method: string): string[] =>
  DIRECTIONS.filter((union) =>
    variantsOf(model, model.definitions[union] ?? {}).some(({ schema }) => schema.properties?.method?.const === method),
  );

/** The unions that only repeat the table of methods. */
export const METHOD_UNIONS = [...DIRECTIONS, "ClientResult", "ServerResult", "InputResponse"];

/** A user's schema imports only the core types that it refers to, so the answers to its requests must be its own. */
const canAnswer = (model: Model, name: string) => (model.draft ? model.definitions[name] : definitionIn(model, name));

function interimOf(model: Model, message: string, result: string): string[] {
  const answers = variantsOf(model, model.definitions[`${result}Response`]?.properties?.result ?? {});
  const params = variantsOf(model, model.definitions[message]?.properties?.params ?? {});
  const declared = Object.entries(INTERIM_BY_PARAM)
    .filter(([member, name]) => model.definitions[name] && params.some(({ schema }) => schema.properties?.[member]))
    .map(([, name]) => name);
  return [
    ...new Set([
      ...answers.flatMap(({ name }) => (name && name !== result && canAnswer(model, name) ? [name] : [])),
      ...declared,
    ]),
  ];
}

function describe(model: Model, message: string, name: string): Method {
  const guess = <T>(fallback: T, table: string, problem: string): T => {
    const remedy = model.draft ? "" : ` Add "${name}" to ${table} in schema/methods.ts.`;
    notice(
      model,
      pointerTo(model, message),
      `${problem}, so ${JSON.stringify(fallback) ?? "no result"} is assumed.${remedy}`,
    );
    return fallback;
  };
  const defined = (candidate = "") => canAnswer(model, candidate) && candidate;

  const { id, params } = model.definitions[message]?.properties ?? {};
  const unions = unionsListing(model, name);
  const kind = id || [message, ...unions].some((each) => each.endsWith("Request")) ? "request" : "notification";
  const [sender, other] = new Set(unions.map((union) => (union.startsWith("Client") ? "client" : "server")));
  const method: Method = {
    name,
    kind,
    from: other
      ? "both"
      : (sender ??
        SENDERS[name] ??
        guess(kind === "request" ? "client" : "both", "SENDERS", "no direction union lists this method")),
    embedded: unions.join() === "InputRequest",
    message,
    ...(params?.$ref && { params: refName(params.$ref) }),
    interim: [],
  };
  if (kind === "notification") return method;

  const namesake = `${message.replace(/Request$/, "")}Result`;
  const response = model.definitions[`${namesake}Response`]?.properties?.result?.$ref;
  const result =
    defined(namesake) ??
    defined(RESULTS[name]) ??
    defined(response && refName(response)) ??
    guess(defined("Result"), "RESULTS", `there is no ${namesake}`);
  return result ? { ...method, result, interim: interimOf(model, message, result) } : method;
}

export function withMethods(model: Model): Model {
  const methods = new Map<string, Method>();
  // Direction unions come last, so that they count as a method's message only where nothing else does.
  const names = new Set([
    ...Object.keys(model.definitions).filter((name) => !DIRECTIONS.includes(name)),
    ...DIRECTIONS,
  ]);
  for (const message of names) {
    const name = model.definitions[message]?.properties?.method?.const;
    if (typeof name !== "string") continue;
    const earlier = methods.get(name);
    if (!earlier) methods.set(name, describe(model, message, name));
    else if (!DIRECTIONS.includes(message)) {
      const pointer = `${pointerTo(model, message)}/properties/method`;
      (model.draft ? notice : demandRow)(model, pointer, `"${name}" is already the method of ${earlier.message}`);
    }
  }
  return { ...model, methods: [...methods.values()].sort((a, b) => (a.name < b.name ? -1 : 1)) };
}
