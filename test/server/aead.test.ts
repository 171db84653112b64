import { test } from "uvu";
import * as assert from "uvu/assert";
import * as node from "../../runtime/platform/aead-node.js";
import * as web from "../../runtime/platform/aead-web.js";
import { rejection } from "../support/wait.js";

const key = crypto.getRandomValues(new Uint8Array(32));
const ciphers = { node: await node.aead(key), web: await web.aead(key) };

for (const [name, cipher] of Object.entries(ciphers)) {
  test(`what ${name} seals opens on every platform, but not altered or under another binding`, async () => {
    const sealed = await cipher.seal("é".repeat(1000), "bound");
    for (const other of Object.values(ciphers)) {
      assert.is(await other.open(sealed, "bound"), "é".repeat(1000));
      const open = async (text, bound = "bound") => other.open(text, bound);
      await rejection(open(sealed, "other"));
      for (const text of ["", "AAAA", `${sealed} `, sealed.slice(4), sealed.slice(0, 36)]) await rejection(open(text));
    }
  });

  test(`${name} never repeats an IV`, async () => {
    const sealed = await Promise.all(Array.from({ length: 1000 }, () => cipher.seal("", "")));
    assert.is(new Set(sealed.map((text) => text.slice(0, 16))).size, 1000);
  });
}

test.run();
