import { expect, test } from "vitest";
import { problemsOf } from "../support/catalog.js";
import { gate, script } from "../support/steps.js";

const pause = { id: "pause", kind: "wait", for: "4h" };
const send = script("send", "true");

test.each([[[pause, send]], [[pause, send, gate("review")]]])(
  "a wait that the step below runs past is warned of: %#",
  (steps) => {
    expect(problemsOf({ steps })).toEqual([expect.stringContaining('"send" does not wait for "pause"')]);
  },
);

test.each([
  { steps: [pause, send], sequential: true },
  { steps: [pause, { ...send, dependsOn: "pause" }] },
  { steps: [pause, { ...send, independent: true }] },
  { steps: [pause, gate("review"), send] },
  { steps: [send, pause] },
  { steps: [{ id: "ci", kind: "wait", event: "ci.done" }, send, script("report", 'echo "$WF_STEP_CI_PAYLOAD"')] },
])("a wait that holds something back, or is not meant to, is not: %#", (workflow) => {
  expect(problemsOf(workflow)).toEqual([]);
});
