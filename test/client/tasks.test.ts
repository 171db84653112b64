import { test } from "uvu";
import * as assert from "uvu/assert";
import { taskServer } from "../support/task-server.js";
import { cleanUp, later, open, textOf } from "./scripted.js";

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

test.run();
