import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodeResult } from "../../runtime/protocol/jsonrpc.js";
import { concat, gather } from "../../runtime/util/bytes.js";

test("a message that comes byte by byte is kept in few pieces, and large chunks are not copied", () => {
  const bytes = Buffer.from(Array.from({ length: 50_000 }, (_, index) => index % 251));
  const chunks = [];
  for (const byte of bytes) gather(chunks, Buffer.of(byte));
  assert.ok(chunks.length < 25, `${chunks.length} pieces`);
  gather(chunks, bytes);
  assert.is(chunks.at(-1), bytes);
  assert.ok(Buffer.concat([bytes, bytes]).equals(concat(chunks)));
  assert.equal(chunks, [], "the chunks can be collected while the message is parsed");
});

test("half an emoji is replaced in a result, and kept in the id by which the client finds its request", () => {
  for (const id of [1, "a", "\ud83d"]) {
    const response = JSON.parse(encodeResult(id, JSON.stringify({ text: "\ud83d" })));
    assert.equal(response, { jsonrpc: "2.0", id, result: { text: "\ufffd" } });
  }
});

test.run();
