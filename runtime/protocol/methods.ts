/** What both sides need to know of a method in the current revision. Any other name is a custom method. */
import { methods } from "../../generated/2026-07-28/methods.js";
import { isListMethod } from "./names.js";

const described = new Map<string, { result?: string | undefined; interim: readonly string[] }>(Object.entries(methods));

export const isCurrentMethod = (method: string): boolean => described.has(method);

/** The definition of the method's final result. */
export const resultTypeOf = (method: string): string => described.get(method)?.result ?? "Result";

/** Whether a server may answer the method with a request for input. */
export const canAsk = (method: string): boolean =>
  described.get(method)?.interim.includes("InputRequiredResult") ?? false;

export const isCacheable = (method: string): boolean =>
  isListMethod(method) || method === "resources/read" || method === "server/discover";
