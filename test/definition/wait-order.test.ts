import { expect, test } from "vitest";
import { planOf } from "../support/catalog.js";
import { script } from "../support/steps.js";

const pause = { id: "pause", kind: "wait", for: "4h" };
const needsIn = (steps) => Object.fromEntries(planOf({ steps }).steps.map(({ id, needs }) => [id, needs]));

test.each([
  pause,
  { id: "pause", kind: "wait", event: "ci.done" },
  { id: "pause", kind: "switch", on: "{{run.id}}", cases: { night: [{ ...pause, id: "inner" }] } },
])("a wait comes after the steps above it and before those below: %j", (step) => {
  expect(needsIn([script("draft"), step, script("send")])).toEqual({ draft: [], pause: ["draft"], send: ["pause"] });
});

test("an independent step runs beside a wait", () => {
  expect(needsIn([pause, { ...script("send"), independent: true }])).toEqual({ pause: [], send: [] });
});
