import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { askAndEdit } from "../support/ask-and-edit.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { script } from "../support/steps.js";

test("an ask is answered and a gate edited by commands that the output names", async () => {
  const home = makeHome({ ...askAndEdit, "mine.txt": "noted" });
  const run = (...args) => cuegate(home, args, { cwd: home });
  expect(await run("run", "flow")).toMatchObject({
    exitCode: 3,
    stderr: expect.stringMatching(/keep \(any of these, required\)\s+1\. a[\s\S]*cuegate answer flow-0001 -i keep=/),
  });
  expect(await run("answer", "flow-0001", "-i", "keep=z", "-i", "count=many")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/still open: .*"count".*"keep" must be some of 1\. a/),
  });
  expect((await run("approve", "flow-0001")).stderr).toContain("needs an answer");
  expect((await run("answer", "flow-0001", "keep=1,c", "notes=mine.txt")).stderr).toContain("--set draft=");
  expect(await run("approve", "flow-0001", "draft=other")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("--set draft="),
  });
  expect((await run("approve", "flow-0001", "--set", "draft=a=b")).stdout).toBe('a=b ["a","c"] 1 noted.');
  expect((await run("show", "flow-0001")).stdout).toMatch(/review, round 1: edit by .*"draft":"a=b"/);
});

test("a run stays for a short wait, and says what a long one is for", async () => {
  const steps = [
    { id: "short", kind: "wait", for: "200ms" },
    script("between", "true"),
    { id: "ci", kind: "wait", event: "ci.done", match: { branch: "{{run.id}}" } },
  ];
  const home = makeHome(workflow("flow", steps, { sequential: true }));
  expect(await cuegate(home, ["run", "flow"])).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('ci waits for the event ci.done with {"branch":"flow-0001"}, until'),
  });
  expect((await cuegateJson(home, ["show", "flow-0001"])).steps[1].status).toBe("done");
});

test("an event's payload that is not UTF-8 is refused, and not garbled", async () => {
  const input = Buffer.from('{"v":"café"}', "latin1");
  expect(await cuegate(makeHome(), ["hook", "go"], { input })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("UTF-8"),
  });
});
