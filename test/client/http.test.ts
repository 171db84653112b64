import { setTimeout as sleep } from "node:timers/promises";
import { ConnectionError, HttpError, TimeoutError } from "mcpwright/client";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { rejection, until } from "../support/wait.js";
import { cleanUp, HTTP_PATHS, LEGACY, MODERN, open, said, scriptedHttp, sessions, textOf } from "./scripted.js";

test.after.each(cleanUp);

const sessionOf = ({ headers }) => headers["mcp-session-id"];

for (const [path, options] of HTTP_PATHS) {
  async function pair(script, more = {}) {
    const server = await scriptedHttp(script);
    return { server, client: await open(server.url, { ...options, ...more }) };
  }

  test(`${path}: a notification may be answered 200 or 204`, async () => {
    for (const [code, body] of [
      [200, "{}"],
      [200, "OK"],
      [204, ""],
    ]) {
      const { client } = await pair({ ...LEGACY, "notifications/initialized": (_, { status }) => status(code, body) });
      assert.is(textOf(await client.callTool("work")), "done");
      assert.equal(client.problems, []);
    }
  });

  test(`${path}: a stream that answers a notification is dropped at close`, async () => {
    const { client, server } = await pair({ ...LEGACY, "notifications/initialized": (_, { stream }) => void stream() });
    await client.close();
    await until(() => server.got("notifications/initialized")[0].response.destroyed);
  });

  test(`${path}: events with empty data, comments, other events and CRLF are passed over`, async () => {
    const noise = "id: 1\r\ndata:\r\n\r\n: hello\n\ndata: \n\nevent: ping\ndata: x\n\n";
    for (const script of [LEGACY, MODERN]) {
      const { client } = await pair({ ...script, "tools/call": (_, { stream }) => stream(noise) && said("done") });
      assert.is(textOf(await client.callTool("work")), "done");
      assert.equal(client.problems, []);
    }
  });

  for (const [how, end] of Object.entries({
    ends: (response) => response.end(),
    breaks: (response) => response.socket.end(),
  })) {
    test(`${path}: a stream that ${how} after an event id is resumed from each last id`, async () => {
      let id;
      const { client, server } = await pair({
        ...LEGACY,
        "tools/call": (call, { stream }) => {
          id = call.id;
          end(stream("id: a\nretry: 10\ndata:\n\n"));
        },
        GET: (_, { headers, status, stream, send }) => {
          const last = headers["last-event-id"];
          if (last === "a") end(stream("id: b\ndata:\n\n"));
          else if (last === "b") send({ id, ...said("late") }).end();
          else status(405);
        },
      });
      assert.is(textOf(await client.callTool("work")), "late");
      assert.is(server.got("tools/call").length, 1);
    });

    for (const [era, script, first] of [
      ["legacy stream with no event id", LEGACY, ": hi\n\n"],
      ["legacy stream whose resumption is refused", LEGACY, "id: a\ndata:\n\n"],
      ["modern stream", MODERN, "id: a\ndata:\n\n"],
    ]) {
      test(`${path}: a ${era} that ${how} early fails the call, which is not sent again`, async () => {
        const { client, server } = await pair({ ...script, "tools/call": (_, { stream }) => void end(stream(first)) });
        const error = await rejection(client.callTool("work"));
        assert.instance(error, ConnectionError);
        assert.match(error.message, "the request may have run");
        assert.is(server.got("tools/call").length, 1);
        if (script === MODERN) assert.equal(server.got("GET"), []);
      });
    }
  }

  test(`${path}: a call whose connection breaks, or that gets 5xx or no answer, is not sent again`, async () => {
    for (const line of [
      (_, { response }) => void response.destroy(),
      (_, { status }) => status(503),
      (_, { status }) => status(202),
      (_, { status }) => status(200, '{"jsonrpc":"2.0","id":999,"result":{}}'),
    ]) {
      const { client, server } = await pair({ ...MODERN, "tools/call": line });
      assert.instance(await rejection(client.callTool("work")), ConnectionError);
      assert.is(server.got("tools/call").length, 1);
    }
  });

  test(`${path}: 404 for the session brings one handshake for all callers, the subscriptions, and one retry`, async () => {
    const script = {
      ...LEGACY,
      initialize: sessions(),
      GET: (_, { stream }) => void stream(),
      "tools/call": (_, peer) => (sessionOf(peer) === "s1" ? peer.status(404) : said(sessionOf(peer))),
    };
    const { client, server } = await pair(script);
    const events = [];
    await client.listen({ resourceSubscriptions: ["note://1"] }, (event) => events.push(event));
    const results = await Promise.all(Array.from({ length: 8 }, () => client.callTool("work")));
    assert.equal(results.map(textOf), Array(8).fill("s2"));
    assert.equal(server.got("initialize").map(sessionOf), [undefined, undefined]);
    assert.equal(server.got("resources/subscribe").map(sessionOf), ["s1", "s2"]);
    assert.equal(events, [{ method: "gap" }]);

    script["tools/call"] = (_, { status }) => status(404);
    assert.is((await rejection(client.callTool("work"))).status, 404);
    assert.is(server.got("initialize").length, 3);
  });

  test(`${path}: a call that was not yet sent when the session ended goes to the next one`, async () => {
    const gate = async (call, next) => {
      if (call.params.name === "late") await until(() => server.got("initialize").length === 2);
      return next();
    };
    const call = (_, peer) => (sessionOf(peer) === "s1" ? peer.status(404) : said("done"));
    const { client, server } = await pair(
      { ...LEGACY, initialize: sessions(), "tools/call": call },
      { middleware: [gate] },
    );
    assert.equal((await Promise.all([client.callTool("late"), client.callTool("work")])).map(textOf), ["done", "done"]);
  });

  test(`${path}: no token, header or session id follows a redirect to another origin`, async () => {
    const other = await scriptedHttp(LEGACY);
    for (const code of [301, 302, 307, 308]) {
      const call = (_, { status }) => status(code, "", { location: other.url });
      const secrets = { auth: "t0ken", headers: { "x-key": "k" } };
      const { client } = await pair({ ...LEGACY, initialize: sessions(), "tools/call": call }, secrets);
      const error = await rejection(client.callTool("work"));
      assert.instance(error, HttpError);
      assert.match(error.message, `a redirect to ${other.url} is not followed`);
    }
    assert.equal(other.seen, []);
  });

  test(`${path}: a redirect within the origin is followed, but not for ever`, async () => {
    const moved = (_, { status }) => status(307, "", { location: "/mcp/" });
    const call = (_, peer) => (peer.response.req.url === "/mcp" ? moved(_, peer) : said(peer.headers.authorization));
    const { client } = await pair({ ...MODERN, "tools/call": call, "test/loop": moved }, { auth: "t0ken" });
    assert.is(textOf(await client.callTool("work")), "Bearer t0ken");
    assert.is((await rejection(client.request("test/loop"))).status, 307);
  });

  test(`${path}: a modern call is cancelled by hanging up, and a legacy one by a notification`, async () => {
    for (const script of [MODERN, LEGACY]) {
      const { client, server } = await pair({ ...script, "tools/call": () => {} });
      const controller = new AbortController();
      const failing = rejection(client.callTool("work", {}, { signal: controller.signal }));
      const { id, response } = await until(() => server.got("tools/call")[0]);
      controller.abort("enough");
      assert.is(await failing, "enough");
      await until(() => response.destroyed);
      const notices = () => server.got("notifications/cancelled").map(({ params }) => params.requestId);
      if (script === LEGACY) await until(() => notices().length > 0);
      assert.equal(notices(), script === LEGACY ? [id] : []);
    }
  });

  test(`${path}: a challenge is handed to the provider, and timeouts stand still meanwhile`, async () => {
    let token = "old";
    const auth = {
      headers: () => ({ authorization: token }),
      async challenged({ status, header }) {
        await sleep(700);
        token = `${status} ${header("www-authenticate")}`;
        return true;
      },
    };
    const call = (_, { headers, status }) =>
      headers.authorization === "old" ? status(401, "", { "www-authenticate": "Bearer" }) : said(headers.authorization);
    const { client } = await pair({ ...LEGACY, "tools/call": call }, { auth });
    assert.is(textOf(await client.callTool("work", {}, { timeoutMs: 500 })), "401 Bearer");
  });
}

test("a call's timeout also bounds its wait for the tool list and for a new session", async () => {
  const modern = await open((await scriptedHttp({ ...MODERN, "tools/list": () => {} })).url);
  assert.match(
    (await rejection(modern.callTool("work", {}, { timeoutMs: 50 }))).message,
    "tools/list timed out after 50 ms",
  );

  const script = { ...LEGACY, initialize: sessions(), "tools/call": (_, { status }) => status(404) };
  const legacy = await open((await scriptedHttp(script)).url);
  script.initialize = () => {};
  assert.instance(await rejection(legacy.callTool("work", {}, { timeoutMs: 200 })), TimeoutError);
});

test.run();
