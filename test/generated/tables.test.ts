import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { methods as november } from "mcpwright/2025-11-25";
import { methods as modern } from "mcpwright/2026-07-28";
import * as tasks from "mcpwright/tasks";
import { test } from "uvu";
import { FACTS, METHODS, REVISIONS } from "../../generated/revisions.js";

const FIVE = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

test("revisions are listed newest first, each with its own entry point", async () => {
  assert.deepEqual(REVISIONS.slice(-5), FIVE);
  const entries = await Promise.all(FIVE.map((name) => import(`../../generated/${name}/index.js`)));
  assert.deepEqual(
    entries.map(({ REVISION, facts, methods }) => [REVISION, facts, Object.keys(methods).length]),
    [21, 31, 25, 24, 24].map((count, index) => [FIVE[index], FACTS[FIVE[index]], count]),
  );
});

test("facts tell the revisions apart", () => {
  const where = (fact, value = true) => FIVE.filter((name) => FACTS[name][fact] === value);
  assert.deepEqual(where("era", "modern"), ["2026-07-28"]);
  assert.deepEqual(where("batches"), ["2025-03-26"]);
  assert.deepEqual(where("ssePolling"), ["2025-11-25"]);
  assert.deepEqual(where("errorIdOptional"), ["2026-07-28", "2025-11-25"]);
  assert.deepEqual(where("defaultDialect", "2020-12"), ["2026-07-28", "2025-11-25"]);
});

test("a method's row gives its direction, params and answers", () => {
  assert.deepEqual(modern["tools/call"], {
    kind: "request",
    from: "client",
    embedded: false,
    message: "CallToolRequest",
    params: "CallToolRequestParams",
    result: "CallToolResult",
    interim: ["InputRequiredResult"],
  });
  assert.equal(modern["notifications/cancelled"].message, "CancelledNotification");
  assert.deepEqual([november.ping.from, november.ping.result], ["both", "EmptyResult"]);
  assert.deepEqual(
    Object.keys(november).filter((name) => november[name].interim.includes("CreateTaskResult")),
    ["elicitation/create", "sampling/createMessage", "tools/call"],
  );
  assert.deepEqual([tasks.REVISION, tasks.methods["tasks/update"].from], ["2026-07-28", "client"]);
});

test("an embedded request is no message of the server's", () => {
  assert.equal(modern["roots/list"].embedded, true);
  assert.equal(METHODS["2026-07-28"].server.includes("roots/list"), false);
  assert.equal(METHODS["2025-11-25"].server.includes("roots/list"), true);
  assert.ok(METHODS["2024-11-05"].client.includes("ping") && METHODS["2024-11-05"].server.includes("ping"));
});

test("doc comments say when a type came, went or was deprecated", () => {
  const comment = (revision, name) => {
    const blocks = readFileSync(`generated/${revision}/types.ts`, "utf8").split("\n\n");
    return blocks.find((block) => block.includes(`export type ${name} =`));
  };
  assert.match(comment("2026-07-28", "AudioContent"), /@since 2025-03-26.*@see https:.*#audiocontent/s);
  assert.match(comment("2025-11-25", "PingRequest"), /Removed in 2026-07-28/);
  assert.match(comment("2026-07-28", "Root"), /@deprecated/);
  assert.doesNotMatch(comment("2025-11-25", "Root"), /@deprecated/);
  assert.match(comment("2026-07-28", "ServerCapabilities"), /@deprecated.*\n +\*\/\n +logging\?/);
});

test.run();
