/** Ordinary handlers whose results must not be changed, and whose callers must not learn too much. */
import { inspect } from "node:util";
import { CallToolResult, ListToolsResult, ReadResourceResult } from "mcpwright";
import { Server, ToolError } from "mcpwright/server";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { z } from "zod";
import { as, MODERN, namedUsers, rpc } from "../support/raw-http.js";
import { ERAS, everywhere, NETWORK_PEERS } from "../support/raw-peer.js";
import { rejection } from "../support/wait.js";
import { confirm, inBothEras, inEveryWay, info } from "./support.js";

const content = [{ type: "text", text: "Two" }];
const OUTPUTS = {
  zod: z.object({ count: z.number().default(0), note: z.string().optional() }),
  plain: { type: "object", properties: { count: { type: "number" } } },
};

for (const [kind, output] of Object.entries(OUTPUTS)) {
  inEveryWay(
    `a tool with an all-optional ${kind} output may return a whole result`,
    async (start) => {
      let returned;
      const { client } = await start(() => returned, { tool: { output } });
      for (returned of [
        { content, isError: true },
        { content, structuredContent: { count: 2 } },
      ]) {
        const { content, isError, structuredContent } = await client.callTool("run");
        assert.equal(JSON.parse(JSON.stringify({ content, isError, structuredContent })), returned);
      }
    },
    ["waiting", "task"],
  );
}

inBothEras("a whole result whose data is wrong or missing is the server's error", async (open) => {
  const errors = [];
  let returned;
  const server = new Server(info, { onError: (error) => errors.push(error.message) });
  const client = await open(server.tool("count", { output: OUTPUTS.zod }, () => returned));
  for (returned of [{ content, structuredContent: { count: "2" } }, { content }, CallToolResult.new(content)]) {
    const outcome = await client.callTool("count").catch((error) => ({ isError: error.code === -32603 }));
    assert.is(outcome.isError, true);
    assert.match(errors.pop(), /unlike its output.*(count|no `structuredContent`)/);
  }
});

inBothEras("data that has the members of a result stays data if the output declares them", async (open) => {
  const output = z.object({ content: z.array(z.string()), isError: z.boolean() });
  const data = { content: ["a"], isError: true };
  const result = await (await open(new Server(info).tool("log", { output }, () => data))).callTool("log");
  assert.equal([result.structuredContent, result.isError], [data, undefined]);
});

inBothEras("a context can be logged without the server's secret, and spread with all its members", async (open) => {
  const secret = "the secret of this server";
  let [logged, copied] = [];
  const server = new Server(info, { secret, asks: "wait" }).tool("look", {}, async (_, ctx) => {
    logged = inspect(ctx, { depth: null, showHidden: true, getters: true }) + JSON.stringify(ctx);
    const copy = { ...ctx };
    copied = [copy.signal === ctx.signal, copy.signal.aborted, copy.method, copy.header("none")];
    return (await copy.roots())[0].uri;
  });
  assert.is(
    (await (await open(server, { roots: [{ uri: "file:///a" }] })).callTool("look")).content[0].text,
    "file:///a",
  );
  assert.equal(copied, [true, false, "tools/call", undefined]);
  assert.not.match(logged, secret);
  for (const member of ["signal", "method: 'tools/call'", "revision", "elicit"]) assert.match(logged, member);
});

inBothEras("a variable that leads out of its folder is refused, unless the resource allows that", async (open) => {
  const echo = (variables) => JSON.stringify(Object.values(variables)[0]);
  const client = await open(
    new Server(info)
      .resource("note://{name}", { name: "note" }, echo)
      .resource("tree://root{/parts*}", { name: "tree" }, echo)
      .resource("find://all{?path}", { name: "find" }, echo)
      .resource("docs://{+path}", { name: "docs" }, echo)
      .resource("shelf://top/{+path}", { name: "shelf" }, echo)
      .resource("file://{+path}", { name: "file" }, echo)
      .resource("site://home{+path}", { name: "site" }, echo)
      .resource("range://{name}", { name: "range", allowTraversal: true }, echo),
  );
  const read = async (uri) => JSON.parse((await client.readResource(uri)).contents[0].text);
  for (const value of ["..%2F..%2Fkey", "%2e%2E", "a%2F..", "a%5C..%5Cb", "a%00b", "%2Fkey", "%5Ckey", "C:%5Ckey"]) {
    for (const start of ["note://", "tree://root/a/", "find://all?path="]) {
      const { code, message } = await rejection(read(start + value));
      assert.equal([code, /out of its folder/.test(message)], [-32602, true], start + value);
    }
    assert.is(await read(`range://${value}`), decodeURIComponent(value));
  }
  for (const value of ["a..b", "...", "a%2Fb", "%252e%252e", "a:b"]) {
    assert.is(await read(`note://${value}`), decodeURIComponent(value));
  }
  for (const uri of ["tree://root//key", "docs:///key", "shelf://top//key", "file:///a/../key"]) {
    assert.match((await rejection(read(uri))).message, "out of its folder", uri);
  }
  assert.equal([await read("file:///a/b"), await read("site://home/a/b")], ["/a/b", "/a/b"]);
});

for (const [transport, reach] of Object.entries(NETWORK_PEERS)) {
  for (const revision of ERAS) {
    test(`an authenticated caller can follow only what they can read (${transport}, ${revision})`, async () => {
      const server = new Server(info)
        .use((call, next) =>
          call.params.uri === "note://ann/locked" && call.method === "resources/read"
            ? Promise.reject(new ToolError("No"))
            : next(),
        )
        .resource("note://{owner}/{id}", { name: "note" }, async ({ owner, id }, ctx) => {
          if (id === "asking") await confirm(ctx, "Sure?");
          return owner === ctx.auth.principal ? "text" : null;
        });
      const peer = await (await reach(server, { auth: namedUsers }, as("ann"))).speak(revision, { elicitation: {} });
      const uris = ["note://bob/1", "note://ann/locked", "note://ann/asking", "note://ann/1"];
      let granted = [];
      if (revision === MODERN) {
        peer.send(rpc(1, "subscriptions/listen", { notifications: { resourceSubscriptions: uris } }));
        granted = (await peer.hear("notifications/subscriptions/acknowledged")).params.notifications
          .resourceSubscriptions;
      } else {
        for (const uri of uris) if ((await peer.request("resources/subscribe", { uri })).result) granted.push(uri);
      }
      assert.equal(granted, ["note://ann/1"]);
      for (const uri of uris) server.notify.resourceUpdated(uri);
      assert.equal([(await peer.take()).params.uri, peer.inbox], ["note://ann/1", []]);
    });
  }
}

const built = () => ReadResourceResult.new([{ uri: "a://b", text: "" }]);
const cache = { ttlMs: 5000, cacheScope: "public" };

for (const [whose, options, config] of [
  ["the server's", { cache }, {}],
  ["the method's", { cache: { "resources/read": cache } }, {}],
  ["the resource's", { cache: { ttlMs: 1 } }, { cache }],
]) {
  everywhere(
    `${whose} cache option applies to a built result, but for what the handler has set`,
    async (open, { revision }) => {
      let returned;
      const peer = await open(new Server(info, options).resource("a://b", { name: "b", ...config }, () => returned));
      for (const [value, hints] of [
        [built(), [5000, "public"]],
        [built().withMeta({}), [5000, "public"]],
        [built().withTtlMs(0).withMeta({}), [0, "public"]],
        [built().withCacheScope("private"), [5000, "private"]],
        [Object.assign(built(), { ttlMs: 7 }), [7, "public"]],
        [{ contents: [], ttlMs: 0 }, [0, "public"]],
      ]) {
        returned = value;
        const { ttlMs, cacheScope } = (await peer.request("resources/read", { uri: "a://b" })).result;
        assert.equal([ttlMs, cacheScope], revision === MODERN ? hints : [undefined, undefined]);
      }
    },
  );
}

inBothEras(
  "the cache option applies to a built list, and never makes a guarded resource public",
  async (open) => {
    const server = new Server(info, { cache })
      .use((call, next) => (call.method === "tools/list" ? ListToolsResult.new([]) : next()))
      .tool("any", {}, () => "")
      .resource("a://b", { name: "b", visible: () => true }, built);
    const client = await open(server);
    const [list, read] = [await client.request("tools/list", {}), await client.readResource("a://b")];
    assert.equal([list.ttlMs, list.cacheScope, read.ttlMs, read.cacheScope], [5000, "public", 5000, "private"]);
  },
  [MODERN],
);

test.run();
