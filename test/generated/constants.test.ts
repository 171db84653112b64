import assert from "node:assert/strict";
import { ErrorCode, MetaKey } from "mcpwright";
import * as november from "mcpwright/2025-11-25";
import * as mcp from "mcpwright/2026-07-28";
import * as tasks from "mcpwright/tasks";
import { test } from "uvu";
import { z } from "zod";
import { reaches } from "../../runtime/protocol/names.js";

test("an enum lists its values, in a form that schema libraries take", () => {
  assert.deepEqual(mcp.Role.values, ["user", "assistant"]);
  assert.deepEqual(tasks.TaskStatus.values, ["working", "input_required", "completed", "failed", "cancelled"]);
  assert.deepEqual(november.TaskStatus.values, tasks.TaskStatus.values);
  assert.equal(z.enum(mcp.LoggingLevel.values).parse("notice"), "notice");
});

test("logging levels are listed from the least to the most serious, as servers filter them", () => {
  const levels = mcp.LoggingLevel.values;
  assert.equal(levels.length, 8);
  for (const [index, threshold] of levels.entries()) {
    assert.deepEqual(
      levels.filter((level) => reaches(level, threshold)),
      levels.slice(index),
    );
  }
});

test("MetaKey has the keys of the schemas and those of the prose", () => {
  assert.deepEqual(mcp.NotificationMetaObject.new().withSubscriptionId(1), { [MetaKey.subscriptionId]: 1 });
  assert.equal(MetaKey.progressToken, "progressToken");
  assert.equal(MetaKey.relatedTask, "io.modelcontextprotocol/related-task");
  assert.equal(MetaKey.traceparent, "traceparent");
});

test("ErrorCode agrees with the codes that the schemas fix", () => {
  assert.equal(mcp.ParseError.new("").code, ErrorCode.ParseError);
  assert.equal(mcp.InvalidRequestError.new("").code, ErrorCode.InvalidRequest);
  assert.equal(mcp.MethodNotFoundError.new("").code, ErrorCode.MethodNotFound);
  assert.equal(mcp.InvalidParamsError.new("").code, ErrorCode.InvalidParams);
  assert.equal(mcp.InternalError.new("").code, ErrorCode.InternalError);
});

test.run();
