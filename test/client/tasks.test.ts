import { test } from "uvu";
import * as assert from "uvu/assert";
import { taskServer } from "../support/task-server.js";
import { until } from "../support/wait.js";
import { cleanUp, LEGACY, later, open, said, scriptedHttp, textOf } from "./scripted.js";

test.after.each(cleanUp);

for (const era of ["legacy", "modern"]) {
  test(`${era}: onStatus hears of progress from a server that pushes nothing to this client`, async () => {
    const server = taskServer();
    later(() => server.close());
    const { task } = await (await open(server, { era })).startTool("hold");
    const heard = [];
    const onStatus = ({ status, statusMessage }) => {
      heard.push([status, statusMessage]);
      if (statusMessage) server.release();
    };
    const client = await open(server, { era });
    assert.is(textOf(await client.waitForTask(task, { onStatus, signal: AbortSignal.timeout(10_000) })), "released");
    assert.equal(heard.slice(-2), [
      ["working", "half"],
      ["completed", undefined],
    ]);
  });
}

test("legacy: polling for onStatus goes on after a poll has failed", async () => {
  const now = new Date().toISOString();
  const task = { taskId: "t", status: "working", createdAt: now, lastUpdatedAt: now, ttl: null, pollInterval: 5 };
  const heard = [];
  let polls = 0;
  const { url } = await scriptedHttp({
    ...LEGACY,
    "tasks/get": (_, { status }) => (++polls === 2 ? status(503) : { result: { ...task, statusMessage: `${polls}` } }),
    "tasks/result": () =>
      until(() => heard.length > 1, 5000).then(
        () => said("done"),
        () => said("not polled"),
      ),
  });
  const client = await open(url, { era: "legacy" });
  const onStatus = ({ statusMessage }) => heard.push(statusMessage);
  assert.is(textOf(await client.waitForTask({ taskId: "t" }, { onStatus })), "done");
  assert.equal(heard.slice(0, 2), ["1", "3"]);
});

test.run();
