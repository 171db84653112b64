/** The application that every server offers. Its schemas are built once, even if a server is built for each request. */
import { z } from "zod";

export const INFO = { name: "bench", version: "1.0.0" };

export const text = (value) => ({ content: [{ type: "text", text: value }] });
export const structured = (value) => ({ ...text(JSON.stringify(value)), structuredContent: value });
export const contents = (uri, value) => ({ contents: [{ uri, text: value }] });
export const messages = (value) => ({ messages: [{ role: "user", content: { type: "text", text: value } }] });

const summary = ({ query, limit }) => `${query.length}:${limit}`;
const RUN = {
  async: async (args) => summary(args),
  echo: ({ query }) => query,
  structured: ({ query, limit }) => ({ length: query.length, limit }),
};

/**
 * `handler` is the kind of the last tool, "search", which is the one called: "sync", "async", "echo", "structured",
 * or one that each server builds around `run` in its own way: "ask", "task" and "notify". The first template lists `rows`.
 */
export function application({ tools = 20, handler = "sync", templates = 0, rows, resourceBytes, prompt }) {
  const tool = (name, kind) => ({
    name,
    kind,
    description: `Finds the notes that match a query (${name})`,
    input: z.object({
      query: z.string().describe("What to look for"),
      limit: z.number().int().min(1).max(100),
      tags: z.array(z.string()).optional(),
    }),
    output: kind === "structured" ? z.object({ length: z.number(), limit: z.number() }) : undefined,
    run: RUN[kind] ?? summary,
  });
  const body = "x".repeat(resourceBytes ?? 0);
  const notes = Array.from({ length: rows ?? 0 }, (_, id) => ({ uri: `notes://shelf0/${id}`, name: `Note ${id}` }));
  return {
    tools: [...Array.from({ length: tools - 1 }, (_, index) => tool(`tool_${index}`, "sync")), tool("search", handler)],
    question: handler === "ask" && { message: "Go on?", schema: z.object({ ok: z.boolean() }) },
    resources: resourceBytes ? [{ name: "readme", uri: "notes://docs/readme", read: () => body }] : [],
    templates: Array.from({ length: templates }, (_, index) => ({
      name: `shelf${index}`,
      uri: `notes://shelf${index}/{id}`,
      read: ({ id }) => `note ${id}`,
      list: rows && index === 0 ? () => notes : undefined,
    })),
    prompts: prompt
      ? [{ name: "review", args: z.object({ lang: z.string() }), get: ({ lang }) => `Review ${lang}` }]
      : [],
  };
}

/** The handler of a plain tool, for servers that take a whole `CallToolResult`. */
export function plainHandler({ kind, run }) {
  if (kind === "async") return async (args) => text(await run(args));
  return kind === "structured" ? (args) => structured(run(args)) : (args) => text(run(args));
}
