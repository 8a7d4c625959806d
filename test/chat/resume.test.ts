import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { counted, openStage, script } from "./stage.js";

test("Resume after an edit says what the edited file would run, and runs neither file unasked", async (context) => {
  const files = (last) =>
    workflow("flow", [counted("slow", { title: "Slow work" }), script("last", last)], { sequential: true });
  const stage = await openStage(telegramAdapter, context, files("false"));
  await stage.say("/wf run flow");
  const ending = await stage.sees(({ buttons }) => buttons[0]?.label.includes("Resume"));
  stage.write(files("echo mended"));
  await expect.poll(async () => (await stage.app.engine.view("flow-0001")).isEdited).toBe(true);
  await stage.press(ending, "Resume");
  const offer = await stage.sees(/has been edited.*Kept: Slow work\n○ To run: last/s);
  expect((await stage.app.engine.view("flow-0001")).resumes).toBeUndefined();
  await stage.press(offer, "edited");
  await stage.sees("mended");
  expect(stage.runsOf("slow")).toBe(1);
});
