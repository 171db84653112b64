import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "uvu";
import { readPinned } from "../../codegen/front/sources.js";
import { listen } from "../support/system.js";
import { scratch, snapshot } from "./support.js";

const BODY = '{"$defs":{}}';
let requests = 0;
const server = createServer((request, response) => {
  requests++;
  if (request.url === "/dropped") request.socket.destroy();
  else response.writeHead(request.url === "/gone" ? 404 : 200).end(request.url === "/altered" ? `${BODY} ` : BODY);
});
const source = (path) => ({
  name: "2030-01-01",
  url: `http://127.0.0.1:${server.address().port}${path}`,
  sha256: createHash("sha256").update(BODY).digest("hex"),
});

test.before(() => listen(server));
test.before.each(() => {
  requests = 0;
});
test.after(() => server.close().closeAllConnections());

test("a schema is downloaded once, then read from the cache", async () => {
  const cache = scratch();
  await readPinned(source("/"), { cache });
  const { bytes } = await readPinned(source("/"), { cache });
  assert.equal(Buffer.from(bytes).toString(), BODY);
  assert.deepEqual(Object.values(snapshot(cache)), [BODY]);
  assert.equal(requests, 1);
});

test("a failed or altered download is reported and not cached", async () => {
  const cache = scratch();
  await assert.rejects(readPinned(source("/altered"), { cache }), /\/altered#: checksum mismatch/);
  await assert.rejects(readPinned(source("/gone"), { cache }), /HTTP 404.*--from DIR/);
  await assert.rejects(readPinned(source("/dropped"), { cache }), /download failed.*--from DIR/);
  assert.deepEqual(snapshot(cache), {});
});

test("an altered file is refused, in the cache and in a given folder", async () => {
  const folder = scratch();
  const { file } = await readPinned(source("/"), { cache: folder });
  writeFileSync(file, "{}");
  await assert.rejects(readPinned(source("/"), { cache: folder }), /checksum mismatch.*Delete the file/);
  await assert.rejects(readPinned(source("/"), { from: folder, cache: scratch() }), /checksum mismatch.*Restore/);
});

test("a file missing from a given folder is not downloaded instead", async () => {
  await assert.rejects(readPinned(source("/"), { from: scratch(), cache: scratch() }), /schema\.json#: cannot be read/);
  assert.equal(requests, 0);
});

test.run();
