/**
 * The config files that hosts keep their servers in. No standard defines them, so each host's spelling is brought to
 * one. A message names the entry and member, and never a value, which may be a secret.
 */
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, resolve, sep } from "node:path";
import * as util from "node:util";
import type { Node, ParseError } from "jsonc-parser";
import type { ServerEntry } from "../../connect.js";
import { equal, isObject, type Json, merge, put } from "../../util/json.js";
import { messageOf, quote } from "../../util/text.js";

/** One server of a config: how to reach it, and which of its tools to offer. */
export interface BridgeEntry extends ServerEntry {
  /** Offer only these tools, by the server's own names. */
  includeTools?: readonly string[];
  /** Hide these tools, even if `includeTools` has them. */
  excludeTools?: readonly string[];
}

/** An entry as a file may have it. */
type FileEntry = BridgeEntry & { envFile?: string };

/** Each member that is read, with the names that hosts give it. */
const SPELLINGS = {
  type: ["type", "transport", "transportType"],
  command: ["command"],
  args: ["args"],
  env: ["env", "environment"],
  envFile: ["envFile"],
  cwd: ["cwd", "workingDirectory"],
  url: ["url", "httpUrl", "serverUrl"],
  headers: ["headers"],
  disabled: ["disabled", "enabled"],
  includeTools: ["includeTools", "enabledTools", "tools"],
  excludeTools: ["excludeTools", "disabledTools"],
};
const KNOWN = Object.values(SPELLINGS).flat();

/** Other hosts' members that confine a server or sign in to it. Their others, such as `timeout`, concern only the host. */
const UNSUPPORTED = /auth|token|header|sandbox/i;

const TYPES: [type: string, spellings: RegExp][] = [
  ["stdio", /^(stdio|local)$/i],
  ["http", /^(http|streamable[-_]?http|remote)$/i],
  ["sse", /^sse$/i],
  ["ws", /^(ws|websocket)$/i],
];

/** Stands for the value of a member that a file has twice, where JSON would keep the last. */
const TWICE = Symbol("twice");

function fail(member: string, problem: string): never {
  throw new TypeError(`${quote(member)} ${problem}`);
}

const mustBe = (member: string, value: unknown, kind: string): never =>
  fail(member, value === TWICE ? "is given twice" : `must be ${kind}`);

const located = (place: string, error: unknown) => new TypeError(`${place}: ${messageOf(error)}`);

const inEntry = (name: string) => `server ${quote(name)}`;

/** Files have ports and switches in `args` and `env` without quotes. */
function textOf(value: unknown, member: string): string {
  if (!["string", "number", "boolean"].includes(typeof value)) mustBe(member, value, "a string");
  return String(value);
}

function listOf(value: unknown, member: string): string[] {
  if (!Array.isArray(value)) return mustBe(member, value, "an array of strings");
  return value.map((item, at) => textOf(item, `${member}[${at}]`));
}

function membersOf(value: unknown, member: string): [string, unknown][] {
  return isObject(value) && !(Symbol.iterator in value) ? Object.entries(value) : mustBe(member, value, "an object");
}

function toolsOf(value: unknown, member: string): string[] {
  const names = listOf(value, member);
  if (names.some((name) => /[*?]/.test(name))) fail(member, "takes whole names of tools, not patterns");
  return names;
}

/** Whether two words differ only by case, separators, and one letter added, changed or swapped with the next. */
function isNear(...words: [string, string]): boolean {
  const [a = "", b = ""] = words.map((word) => word.toLowerCase().replace(/[-_\s]/g, ""));
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const restsAgree = (inA: number, inB: number) => a.slice(at + inA) === b.slice(at + inB);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && restsAgree(2, 2);
  return swapped || restsAgree(1, 1) || restsAgree(1, 0) || restsAgree(0, 1);
}

/** Refuses an unknown member that cannot be left out without changing what the server may do. */
function checkUnknown(member: string, value: unknown): void {
  const isUnset = !value || (typeof value === "object" && Object.keys(value).length === 0);
  const meant = KNOWN.find((known) => isNear(member, known));
  if (meant) fail(member, `is unknown. Did you mean "${meant}"?`);
  if (/^(in|ex)clude|(allow|block|deny|denied|able|hid|clude).*tools?$|^tools?_?filter/i.test(member)) {
    fail(member, 'is unknown. Tools are chosen by "includeTools" and "excludeTools"');
  }
  if (!isUnset && member !== "author" && UNSUPPORTED.test(member)) {
    fail(member, "is not supported, and the server would run differently without it");
  }
}

/** The value of a member under whichever of its spellings the entry has, and that spelling. */
function find(entry: Json, member: keyof typeof SPELLINGS): [value: unknown, spelling: string] | undefined {
  const [spelling, ...others] = SPELLINGS[member].filter((name) => (entry[name] ?? "") !== "");
  if (!spelling) return undefined;
  const rival = others.find((name) => !equal(entry[name], entry[spelling]));
  return rival ? fail(spelling, `and "${rival}" mean the same, but differ. Keep one`) : [entry[spelling], spelling];
}

function isDisabled(entry: Json): boolean {
  for (const member of SPELLINGS.disabled) {
    if (typeof (entry[member] ?? false) !== "boolean") mustBe(member, entry[member], "true or false");
  }
  return entry.disabled === true || entry.enabled === false;
}

function typeOf(value: unknown, member: string): string {
  const [type] = TYPES.find(([, spellings]) => spellings.test(textOf(value, member))) ?? [];
  return type ?? fail(member, "must be stdio, http, sse or ws");
}

/** An entry with each member under its one name. Variables are still text, so `checkValues` follows. */
function entryOf(given: unknown): FileEntry {
  if (!isObject(given)) throw new TypeError(given === TWICE ? "its name is given twice" : "it must be an object");
  if (isDisabled(given)) return { disabled: true };
  for (const [member, value] of Object.entries(given)) if (!KNOWN.includes(member)) checkUnknown(member, value);

  const entry: FileEntry = {};
  function read<M extends keyof typeof SPELLINGS>(member: M, as: (value: unknown, name: string) => FileEntry[M]) {
    const found = find(given as Json, member);
    const value = found && as(...found);
    if (value !== undefined) entry[member] = value;
  }
  const textsOf = (value: unknown, member: string) =>
    Object.fromEntries(membersOf(value, member).map(([key, text]) => [key, textOf(text, `${member}.${key}`)]));

  read("type", typeOf);
  const [hasCommand, hasUrl] = [find(given, "command"), find(given, "url")];
  if (!entry.type && !hasCommand === !hasUrl) {
    throw new TypeError(hasUrl ? 'with both "command" and "url" it needs a "type"' : 'it needs a "command" or a "url"');
  }
  if (entry.type ? entry.type === "stdio" : hasCommand) {
    if (!hasCommand) fail("command", "is missing");
    read("command", textOf);
    read("args", listOf);
    read("cwd", textOf);
    read("envFile", textOf);
    // A null takes the variable out of the environment.
    read("env", (value, member) =>
      Object.fromEntries(
        membersOf(value, member).map(([key, text]) => [key, text == null ? undefined : textOf(text, `env.${key}`)]),
      ),
    );
  } else {
    if (!hasUrl) fail("url", "is missing");
    read("url", textOf);
    read("headers", textsOf);
  }
  // Copilot writes "all tools" as `"tools": ["*"]`.
  read("includeTools", (value, member) => (listOf(value, member).includes("*") ? undefined : toolsOf(value, member)));
  read("excludeTools", toolsOf);
  return entry;
}

/** Replaces each text of an entry that may hold variables. */
function mapTexts(entry: FileEntry, map: (text: string, member: string) => string): void {
  for (const member of ["command", "cwd", "envFile", "url"] as const) {
    const text = entry[member];
    if (text !== undefined) entry[member] = map(text, member);
  }
  if (entry.args) entry.args = entry.args.map((text, at) => map(text, `args[${at}]`));
  for (const member of ["env", "headers"] as const) {
    const texts = entry[member] ?? {};
    for (const [key, text] of Object.entries(texts)) if (text) put(texts, key, map(text, `${member}.${key}`));
  }
}

/** Node's own errors for these faults would show the value. */
function checkValues(entry: FileEntry): void {
  const { command, url, headers = {} } = entry;
  if (command === "") fail("command", "is empty");
  if (url !== undefined && !(/^(https?|wss?):\/\//i.test(url) && URL.canParse(url))) {
    fail("url", "must be a URL that starts with http://, https://, ws:// or wss://");
  }
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) fail("headers", "has a member whose name no header can have");
    if (/[^\t -~]/.test(value)) fail(`headers.${name}`, "must be printable ASCII");
  }
  mapTexts(entry, (text, member) => (text.includes("\0") ? fail(member, "holds a NUL character") : text));
}

const VARIABLE = /\$\{(?:([a-z]+):(?!-))?([a-z_][\w.()-]*|\/)(?::-([^}]*))?\}/gi;

function expand(entry: FileEntry, workspace: string): void {
  const predefined = new Map([
    ["workspaceFolder", workspace],
    ["workspaceFolderBasename", basename(workspace)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  mapTexts(entry, (text, member) => {
    if (/^(env|headers)\./.test(member) && /(^| )\$[A-Z_][A-Z\d_]*($|[/:])/.test(text)) {
      fail(member, `has a variable without braces, which some hosts take for text. Write it as \${NAME}`);
    }
    return text.replace(VARIABLE, (whole, kind: string | undefined, name: string, fallback: string | undefined) => {
      if (kind && kind !== "env") {
        fail(member, `needs \${${kind}:${name}}, which only its editor can fill in. Use \${env:NAME} instead`);
      }
      if (fallback?.includes("${")) fail(member, `has a variable in the default of ${name}, which is not supported`);
      const fromEnvironment = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
      const value = (kind ? undefined : predefined.get(name)) ?? fromEnvironment;
      if (fallback !== undefined) return value || fallback;
      // As with mcp-remote, the program fills this in from its own `env`, which keeps a secret off the command line.
      if (!kind && member.startsWith("args[") && Object.hasOwn(entry.env ?? {}, name)) return value ?? whole;
      return value ?? fail(member, `needs the environment variable ${name}, which is not set`);
    });
  });
}

/** UTF-8, less the byte order mark that Windows programs write. */
const readText = async (path: string) => new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));

async function readEnvFile(path: string): Promise<NodeJS.Dict<string>> {
  if (!util.parseEnv) fail("envFile", "needs Node 20.12 or later");
  const text = await readText(path).catch(({ code }) => fail("envFile", `cannot be read (${code})`));
  return util.parseEnv(text);
}

/** Fills in what an entry takes from outside itself: variables, the workspace and its `envFile`. */
async function complete(entry: FileEntry, path: string): Promise<BridgeEntry> {
  const folder = dirname(resolve(path));
  // Editors keep the file in a folder of the workspace, such as .vscode or .cursor.
  const workspace = basename(folder).startsWith(".") ? dirname(folder) : folder;
  expand(entry, workspace);
  const { envFile, ...completed } = entry;
  if (envFile) completed.env = merge(await readEnvFile(resolve(workspace, envFile)), entry.env ?? {});
  // VS Code starts a server in the workspace, and its users' relative paths count on that.
  if (entry.cwd || (entry.command && basename(folder) === ".vscode")) {
    completed.cwd = resolve(workspace, entry.cwd ?? "");
  }
  checkValues(completed);
  return completed;
}

/** The entries of a config, unchecked. */
function entriesOf(config: unknown): Map<string, unknown> {
  const top = isObject(config) ? config : {};
  const mcp = top.mcp === TWICE ? mustBe("mcp", TWICE, "") : isObject(top.mcp) ? top.mcp : {};
  const lists = Object.entries({
    mcpServers: top.mcpServers,
    servers: top.servers,
    "mcp.servers": mcp.servers ?? top["mcp.servers"],
  }).filter(([, list]) => list !== undefined);
  if (lists.length === 0) throw new TypeError('A config is an object with "mcpServers" or "servers"');

  const filters = { includeTools: top.includeTools, excludeTools: top.excludeTools };
  for (const [member, value] of Object.entries({
    ...filters,
    "mcp.allowed": mcp.allowed,
    "mcp.excluded": mcp.excluded,
  })) {
    if (value) fail(member, 'is not supported here. Give an entry "includeTools", "excludeTools" or "disabled"');
  }

  const entries = new Map<string, unknown>();
  for (const [member, list] of lists) {
    for (const [name, entry] of membersOf(list, member)) entries.set(name, entries.has(name) ? TWICE : entry);
  }
  return entries;
}

/** A number keeps its spelling, since it is passed on as text, and may be a long id. */
function valueAt(node: Node, text: string): unknown {
  const { type, children = [], offset, length } = node;
  if (type === "array") return children.map((child) => valueAt(child, text));
  if (type !== "object") return type === "number" ? text.slice(offset, offset + length) : node.value;
  const object: Json = {};
  for (const property of children) {
    const [{ value: key }, value] = property.children as [Node, Node];
    put(object, key, Object.hasOwn(object, key) ? TWICE : valueAt(value, text));
  }
  return object;
}

async function parse(text: string): Promise<unknown> {
  const { parseTree, printParseErrorCode } = await import("jsonc-parser");
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return tree && valueAt(tree, text);
  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  const problem = printParseErrorCode(first.error).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  throw new TypeError(`line ${lines.length}, column ${(lines.at(-1) ?? "").length + 1}: ${problem.toLowerCase()}`);
}

async function entriesIn(path: string): Promise<Map<string, unknown>> {
  try {
    return entriesOf(await parse(await readText(path)));
  } catch (error) {
    throw located(path, error);
  }
}

/** The names of a file's servers, whose entries are not checked. */
export const serverNames = async (path: string): Promise<string[]> => [...(await entriesIn(path)).keys()];

/**
 * The servers of a file with `mcpServers` or VS Code's `servers`, with comments, and with `${VAR}` filled in. A
 * disabled one is `{ disabled: true }`. With `only`, just that server is checked and returned.
 */
export async function readServers(path: string, only?: string): Promise<Map<string, BridgeEntry>> {
  const entries = await entriesIn(path);
  if (only !== undefined && !entries.has(only)) {
    const known = [...entries.keys()].map(quote).join(", ") || "none";
    throw located(path, `no server is named ${quote(only)}. It has ${known}`);
  }
  const servers = new Map<string, BridgeEntry>();
  for (const name of only === undefined ? entries.keys() : [only]) {
    try {
      servers.set(name, await complete(entryOf(entries.get(name)), path));
    } catch (error) {
      throw located(`${path}: ${inEntry(name)}`, error);
    }
  }
  return servers;
}

/** The servers of a config that is given in code, checked as a file's are. `${VAR}` stays text. */
export function serversOf(config: unknown): Map<string, BridgeEntry> {
  const servers = new Map<string, BridgeEntry>();
  for (const [name, given] of entriesOf(config)) {
    try {
      const entry = entryOf(given);
      if (entry.envFile) fail("envFile", 'is only for a config file. Pass the variables in "env"');
      checkValues(entry);
      servers.set(name, entry);
    } catch (error) {
      throw located(inEntry(name), error);
    }
  }
  return servers;
}
