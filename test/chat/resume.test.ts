import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { counted, gate, openStage, script } from "./stage.js";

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

test("a resume is not shown as a round, and being sent back is", async (context) => {
  const flaky = script("flaky", "[ -e tried ] || { touch tried; exit 1; }");
  const each = { id: "each", kind: "map", over: [1], do: [script("one", "true")] };
  const steps = [flaky, each, gate("review", { reviseTo: "flaky" })];
  const stage = await openStage(telegramAdapter, context, workflow("flow", steps, { sequential: true }));
  await stage.say("/wf run flow");
  await stage.press(await stage.sees(({ buttons }) => buttons[0]?.label.includes("Resume")), "Resume");
  await stage.card();
  await stage.sees(/✓ flaky/);
  await stage.ask("/wf cancel flow-0001", "cancelled");
  await stage.say("/wf resume flow-0001 from=each");
  await stage.reaches("flow-0001", "waiting");
  await stage.delivered();
  expect(stage.texts().join("\n")).not.toMatch(/round \d/);
  const shown = (await cuegate(stage.home, ["show", "flow-0001"])).stdout;
  expect(shown).toMatch(/✓ flaky +resumed.*each\[0\]\/one done · resumed/s);
  expect(shown).not.toMatch(/(flaky|each).*round 2/);
  await stage.say("/wf revise flow-0001 again");
  await stage.sees("✓ flaky · round 2");
  expect((await cuegate(stage.home, ["usage"])).stdout).toContain(`Ann (${stage.ann.address})`);
});
