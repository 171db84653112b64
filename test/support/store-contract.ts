/** What every `Store` must do. */
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { rejection, until } from "./wait.js";

const LONG = 60_000;
const SHORT = 300;
const keep = { ms: LONG, length: 1000 };

async function listen(store, channel) {
  const heard = [];
  const stop = await store.subscribe(channel, { message: (text) => heard.push(text), gap: () => heard.push("gap") });
  return { heard, stop };
}

/** `open` gives two views of one empty store, as two instances would have. */
export function storeContract(open) {
  const rule = (name, body) => test(name, async () => body(...(await open())));

  rule("a record is any JSON, until it is replaced or deleted", async (a, b) => {
    assert.is(await b.get("k"), undefined);
    for (const value of [{ deep: [1.5, null, "é\u0000😀\ud800"] }, "", 0, false, null]) {
      await a.set("k", value, LONG);
      assert.equal(await b.get("k"), value);
    }
    await a.delete("k");
    await a.delete("never");
    assert.is(await b.get("k"), undefined);
  });

  rule("operations take effect in the order of their calls", async (a) => {
    const calls = [a.set("k", 1, LONG), a.get("k"), a.set("k", 2, LONG), a.get("k"), a.delete("k"), a.get("k")];
    assert.equal(await Promise.all(calls), [undefined, 1, undefined, 2, undefined, undefined]);
  });

  rule("a record expires, and an update keeps the expiry unless it gives one", async (a, b) => {
    await Promise.all(["renewed", "left", "updated"].map((key) => a.set(key, 1, 3 * SHORT)));
    await Promise.all([a.update("updated", () => 2), a.update("renewed", () => 2, LONG)]);
    await until(async () => (await b.get("updated")) === undefined);
    assert.equal([await b.get("left"), await b.get("renewed")], [undefined, 2]);
  });

  rule("an update creates nothing, and may decline or throw", async (a) => {
    assert.is(await a.update("k", () => 1, LONG), undefined);
    assert.is(await a.get("k"), undefined);
    await a.set("k", 1, LONG);
    assert.is(await a.update("k", () => undefined), 1);
    assert.instance(await rejection((async () => a.update("k", () => JSON.parse("{")))()), SyntaxError);
    assert.is(await a.update("k", (n) => n + 1), 2);
  });

  rule("updates from two instances are atomic", async (a, b) => {
    await a.set("n", 0, LONG);
    const seen = await Promise.all(Array.from({ length: 100 }, (_, i) => [a, b][i % 2].update("n", (n) => n + 1)));
    assert.equal([new Set(seen).size, await a.get("n")], [100, 100]);
  });

  rule("a set counts its members, and orders them by their last add", async (a, b) => {
    const sizes = [];
    for (const member of ["z", "y", "x", "z"]) sizes.push(await a.add("s", member, LONG));
    assert.equal(sizes, [1, 2, 3, 3]);
    assert.equal(
      [await b.members("s"), await b.members("s", 2), await b.members("s", 0)],
      [["y", "x", "z"], ["y", "x"], []],
    );
    assert.equal((await Promise.all([a.remove("s", "x"), b.remove("s", "x")])).sort(), [false, true]);
    await a.delete("s");
    assert.equal([await b.members("s"), await b.remove("s", "y")], [[], false]);
  });

  rule("each member expires by itself", async (a, b) => {
    await a.add("s", "stays", LONG);
    await a.add("s", "goes", SHORT);
    await until(async () => (await b.members("s")).length < 2);
    assert.equal(
      [await b.members("s"), await b.remove("s", "goes"), await b.add("s", "new", LONG)],
      [["stays"], false, 2],
    );
  });

  rule("messages reach every subscriber of their channel in order, until it leaves", async (a, b) => {
    const [own, other, leaving, elsewhere] = await Promise.all([
      listen(a, "c"),
      listen(b, "c"),
      listen(b, "c"),
      listen(b, "d"),
    ]);
    await Promise.all([a.publish("c", "1"), a.publish("c", "é", keep)]);
    await until(() => leaving.heard.length === 2);
    leaving.stop();
    leaving.stop();
    await a.publish("c", "3");
    await until(() => own.heard.length + other.heard.length === 6);
    assert.equal(
      [own, other, leaving, elsewhere].map(({ heard }) => heard.join("")),
      ["1é3", "1é3", "1é", ""],
    );
    for (const each of [own, other, elsewhere]) each.stop();
    const again = await listen(b, "c");
    await a.publish("c", "4");
    await until(() => again.heard[0] === "4");
    again.stop();
  });

  rule("a history has the kept messages, drops the oldest, and never the last", async (a, b) => {
    const small = { ms: LONG, length: 5 };
    await a.publish("c", "not kept");
    assert.equal(await b.history("c"), []);
    for (const text of ["aa", "bb", "cc", "d"]) await a.publish("c", text, small);
    assert.equal(await b.history("c"), ["bb", "cc", "d"]);
    await a.publish("c", "too long", small);
    assert.equal(await b.history("c"), ["too long"]);
    await b.delete("c");
    for (const text of ["ee", "ff"]) await a.publish("c", text, small);
    assert.equal(await b.history("c"), ["ee", "ff"]);
  });

  rule("a history lasts from its latest message", async (a, b) => {
    await a.publish("long", "1", { ...keep, ms: 3 * SHORT });
    await a.publish("long", "2", keep);
    await sleep(2);
    await a.publish("short", "1", { ...keep, ms: 3 * SHORT });
    await until(async () => (await b.history("short")).length === 0);
    assert.equal(await b.history("long"), ["1", "2"]);
  });
}
