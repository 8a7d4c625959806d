import { expect, test } from "vitest";
import { isMisspelling } from "../../src/definition/suggest.js";
import { openApp, workflow } from "../support/app.js";
import { call, gate, map, script, sendAndFollow, statusesOf } from "../support/steps.js";

const say = (id, result) => call(id, "evaluate_condition", { expression: "true", result });
const branch = (on) => ({ id: "pick", kind: "switch", on, cases: { travel: [say("a", "trip")] }, default: [] });

async function runWith(payload, ...steps) {
  const app = await openApp(workflow("flow", steps, { sequential: true }));
  return sendAndFollow(app, { type: "start", workflow: "flow", inputs: {}, trigger: { source: "http", payload } });
}
const overRows = (rows, ...body) => runWith({ rows }, map("each", "{{trigger.payload.rows}}", body));

test.each([
  ["category", "Category", true],
  ["Catgory", "Category", true],
  ["cost_centre", "Cost centre", true],
  ["nmae", "name", true],
  ["note", "name", false],
  ["date", "rate", false],
  ["address2", "address1", false],
  ["label", "labels", false],
  ["min_price", "max_price", false],
])("%s for %s is a misspelling: %s", (typed, field, expected) => {
  expect(isMisspelling(typed, field)).toBe(expected);
});

test.each([
  ["a gate's when", gate("ok", { when: '{{item.category}} = "travel"' }), "Category"],
  ["a switch", branch("{{item.Catgory}}"), "Category"],
  ["a field's field", say("who", "{{item.owner.emial}}"), "email"],
])("a map fails before any item runs when %s names a misspelt field", async (_, step, meant) => {
  const run = await overRows([{}, { Category: "travel", owner: { email: "a" } }], say("first", "ran"), step);
  expect(run.error).toMatch(new RegExp(`^each: no item has .*did you mean "${meant}"`));
  expect(run.steps[0].count).toBeUndefined();
});

test("a field that some items have, or that is like no other, may be missing", async () => {
  const rows = [{ name: "a", State: "x" }, { state: null }];
  const when = '"{{item.name}}:{{item.note}}:{{item.state}}" = "a::"';
  const run = await overRows(rows, script("line", "echo chosen", { when }));
  expect([run.status, run.result]).toEqual(["done", '["chosen",null]']);
});

test.each([
  ["when", gate("ok", { when: '{{trigger.payload.kind}} = "travel"' })],
  ["switch", branch("{{trigger.payload.kind}}")],
  ["evaluate_condition", call("if", "evaluate_condition", { expression: '{{steps.read.row.kind}} = "travel"' })],
])("%s on a misspelt field of data fails, and nothing gets past it", async (_, step) => {
  const read = script("read", `echo '{"row": {"Kind": "travel"}}'`, { outputs: { row: "obj" } });
  const run = await runWith({ Kind: "travel" }, read, step, say("pay", "paid"));
  expect([run.error, statusesOf(run).pay]).toEqual([expect.stringContaining('did you mean "Kind"?'), "skipped"]);
});

test("a condition may read a field that the payload lacks", async () => {
  const when = "{{trigger.payload.urgent}} or {{trigger.payload.stale}} or {{trigger.payload}}.stage";
  const run = await runWith({ state: "open", stale: null }, gate("ok", { when }), say("pay", "paid"));
  expect([run.status, run.result]).toEqual(["done", "paid"]);
});
