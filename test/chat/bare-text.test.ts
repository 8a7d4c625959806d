import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { openStage, script } from "./stage.js";

test("bare text reaches a workflow that reads it only in a child, or in its result", async (context) => {
  const stage = await openStage(telegramAdapter, context, {
    ...workflow("kid", [script("say", 'echo "kid heard $WF_TRIGGER_TEXT"')]),
    ...workflow("parent", [{ id: "child", kind: "workflow", call: "kid" }]),
    ...workflow("echo", [script("idle", "true")], { result: "echo heard {{trigger.text}}" }),
  });
  expect(await stage.ask("/wf run parent two words", "kid heard")).toContain("kid heard two words");
  expect(await stage.ask("/wf run echo two words", "echo heard")).toContain("echo heard two words");
});
