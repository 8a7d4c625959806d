import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { entryOf, planOf, problemsOf } from "../support/catalog.js";
import { agent, gate, map, script } from "../support/steps.js";

const writing = (id, out, more) => agent(id, "x", { out, ...more });
const branch = (id, cases) => ({ id, kind: "switch", on: "{{run.id}}", cases });
const child = { "workflows/child.yaml": { steps: [writing("inner", "{{run.key}}.md")] } };
const calling = (id) => ({ id, kind: "workflow", call: "child" });

test.each([
  ["two steps side by side", [writing("a", "r.md"), writing("b", "r.md")]],
  ["two spellings of a path", [writing("a", "out/r.md"), writing("b", "./out//r.md")]],
  ["a run's id and its key", [writing("a", "{{run.id}}.md"), writing("b", "{{run.key}}.md")]],
  ["steps that wait for the same one", [script("s"), ...["a", "b"].map((id) => writing(id, "r", { dependsOn: "s" }))]],
  ["a step beside a case", [writing("a", "r.md"), branch("s", { x: [writing("b", "r.md")] })]],
  ["a step beside a map", [writing("a", "r.md"), map("m", [1], [writing("b", "r.md")])]],
  ["two calls of one child", [calling("a"), calling("b")]],
])("one out for %s is refused", (_, steps) => {
  expect(problemsOf({ steps }, child).filter((problem) => !problem.startsWith("every item"))).toEqual([
    expect.stringMatching(/^"a" and "b" can run at once, and both write .*dependsOn/),
  ]);
});

test.each([
  [
    "steps in a chain",
    [writing("a", "r"), script("s", "true", { dependsOn: "a" }), writing("b", "r", { dependsOn: "s" })],
  ],
  ["a later step that comes first", [writing("a", "r", { dependsOn: "b" }), writing("b", "r")]],
  ["steps around a gate", [writing("a", "r"), gate("g"), writing("b", "r")]],
  ["the cases of a switch", [branch("s", { x: [writing("a", "r")], y: [writing("b", "r")] })]],
  ["two maps' items", ["a", "b"].map((id) => map(`m${id}`, [id], [writing(id, "{{item}}.md")]))],
  ["a step and the items of a map", [calling("a"), map("m", [1, 2], [calling("b")])]],
])("one out for %s loads", (_, steps) => {
  expect(problemsOf({ steps }, child)).toEqual([]);
});

test("a reference in workspace is refused at its place, with the fix", () => {
  const text = 'inputs: [r]\nworkspace: "w/{{input.r}}"\nsteps: [{ id: a, kind: script, run: ls }]\n';
  expect(entryOf(text).diagnostics).toMatchObject([
    { severity: "error", line: 2, column: 15, hint: expect.stringContaining("put {{input.r}} in the steps' paths") },
  ]);
});

test("ids in any writing are distinct as variables", async () => {
  const steps = [
    script("草稿", "echo draft"),
    script("审核", "echo review"),
    script("both", 'echo "$WF_STEP_U8349U7A3F_RESULT $WF_STEP_U5BA1U6838_RESULT"'),
  ];
  expect((await (await openApp(workflow("flow", steps))).run("flow")).result).toBe("draft review");
});

test("a variable that a shell cannot read is refused with its spelling", () => {
  expect(problemsOf({ inputs: ["主题"], steps: [script("a", 'echo "$WF_INPUT_主题"')] })).toEqual([
    expect.stringContaining('write "$WF_INPUT_U4E3BU9898"'),
  ]);
});

test("two ids that become one variable are refused", () => {
  expect(problemsOf({ steps: [script("a-b"), script("a_b")] })).toEqual([
    expect.stringContaining("would both be $WF_STEP_A_B_RESULT"),
  ]);
});

test("a script waits for the steps whose variables it names, in a script file too", () => {
  const steps = [script("a"), script("b"), { id: "c", kind: "script", scriptFile: "go.sh" }];
  const files = { "workflows/go.sh": 'cat "$WF_STEP_A_FILE"; echo "$WF_STEP_B_RESULT $WF_INPUT_OTHER"' };
  expect(planOf({ steps }, files).steps[2].needs).toEqual(["a", "b"]);
  expect(entryOf({ steps }, files).diagnostics).toMatchObject([
    { severity: "warning", message: expect.stringContaining("$WF_INPUT_OTHER would be empty") },
  ]);
});
