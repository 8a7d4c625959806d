import { expect, test } from "vitest";
import { formatDiagnostics } from "../../src/definition/diagnostics.js";
import { entryOf, planOf, problemsOf } from "../support/catalog.js";
import { agent, call, gate, map, script } from "../support/steps.js";

test("a problem is shown with its place, its line and a likely fix", () => {
  const text =
    "---\nsteps:\n  - { id: research, kind: script, run: ls }\n  - id: sum\n    kind: agent\n    prompt: Sum up {{steps.reserch.result}}\n---\n";
  const shown = formatDiagnostics(entryOf(text, { file: "weekly.md" }).diagnostics).replace(/^.*workflows\//, "");
  expect(shown.split("\n")).toEqual([
    'weekly.md:6:27  no step is called "reserch"',
    "  6 |     prompt: Sum up {{steps.reserch.result}}",
    '    |                           ^ did you mean "research"?',
  ]);
});

test("every problem in a file is reported at once", () => {
  const steps = [
    agent("a", "{{input.topik}}", { persona: "writter", timout: 5 }),
    script("b", "true", { dependsOn: "c" }),
    { id: "d", kind: "scrpt" },
  ];
  expect(problemsOf({ inputs: [{ name: "topic" }], steps, colour: "red" })).toEqual([
    expect.stringContaining('no input is called "topik" (did you mean "topic"?)'),
    expect.stringContaining('no persona is called "writter" (did you mean "writer"?)'),
    expect.stringContaining('unknown field "timout" (did you mean "timeout"?)'),
    expect.stringContaining('no step is called "c"'),
    expect.stringContaining('did you mean "script"?'),
    expect.stringContaining('unknown field "colour"'),
  ]);
});

const typed = script("a", "true", { outputs: { kind: { type: "str", enum: ["x", "y"] }, n: "int", ok: "bool" } });
const branch = (on, cases, more) => ({ id: "s", kind: "switch", on, cases, ...more });
const rows = (step) => map("m", [{ "Cost centre": "0042" }], [step], { as: "row" });
const child = {
  "workflows/child.yaml": { inputs: [{ name: "n", type: "int", required: true }], steps: [script("c")] },
};
const nested = (depth) =>
  depth === 0 ? [script("leaf")] : [{ ...branch("{{run.id}}", { x: nested(depth - 1) }), id: `s${depth}` }];

test.each([
  ["no steps", { steps: [] }, "needs steps"],
  ["a repeated id", { steps: [script("a"), map("m", "*", [script("a")])] }, 'two steps are called "a"'],
  ["a cycle", { steps: [agent("a", "{{steps.b.result}}"), agent("b", "{{steps.a.result}}")] }, "cycle: a -> b -> a"],
  ["a step that waits for itself", { steps: [script("a", "echo $WF_STEP_A_RESULT")] }, "cannot wait for itself"],
  ["a wait across a gate", { steps: [agent("a", "{{steps.b.result}}"), gate("g"), agent("b")] }, "file order counts"],
  [
    "a step in workflow guidance",
    { guidance: "{{steps.a.result}}", steps: [agent("a")] },
    "applies to every agent step",
  ],
  ["a reference in a command", { inputs: ["x"], steps: [script("a", "echo {{input.x}}")] }, 'write "$WF_INPUT_X"'],
  [
    "a variable of no step",
    { steps: [script("fetch"), script("b", "echo $WF_STEP_FECH_RESULT")] },
    'did you mean "WF_STEP_FETCH_RESULT"',
  ],
  ["a variable of no input", { steps: [script("a", 'rm -r "$WF_INPUT_DIR/"')] }, "$WF_INPUT_DIR would be empty"],
  ["two names for one variable", { steps: [script("a-b"), script("a_b")] }, "would both be $WF_STEP_A_B_RESULT"],
  ["a heading with a space", { steps: [rows(agent("a", "{{item.Cost centre}}"))] }, "write {{item['Cost centre']}}"],
  ["the same under as", { steps: [rows(agent("a", "{{row.Sum (EUR)}}"))] }, "write {{row['Sum (EUR)']}}"],
  ["a heading in a command", { steps: [rows(script("a", "echo {{row.Cost centre}}"))] }, '"$WF_ITEM_COST_CENTRE"'],
  ["a quoted one there", { steps: [rows(script("a", "echo {{item['Cost centre']}}"))] }, '"$WF_ITEM_COST_CENTRE"'],
  [
    "JavaScript's operators",
    { steps: [script("a", "true", { when: "{{run.id}} == 1 && true" })] },
    '= for ==, and "and" for',
  ],
  ["Python's not", { steps: [script("a", "true", { when: "not {{run.id}}" })] }, 'no function "not"'],
  [
    "a ! beside a quoted ||",
    { steps: [gate("g", { when: '!{{run.id}} = "||"' })] },
    "(write $not(...) for the opposite)",
  ],
  ["text without quotes", { steps: [gate("g", { when: "{{run.id}} = travel" })] }, 'if it is text, write "travel"'],
  ["the same in a list", { steps: [gate("g", { when: "{{run.id}} in ['a', b]" })] }, "the plain word b"],
  ["Python's True", { steps: [gate("g", { when: "{{run.id}} = True" })] }, "or else true"],
  ["a value with no braces", { steps: [gate("g", { when: "{{run.id}} and input.x" })] }, "each value in braces"],
  ["JavaScript's length", { steps: [gate("g", { when: "{{run.id}}.length > 0" })] }, "$count(...)"],
  [
    "a list's length",
    { inputs: [{ name: "x", type: "list" }], steps: [gate("g", { when: "{{input.x.length}}" })] },
    "is a list",
  ],
  ["a map's length", { steps: [rows(script("a")), gate("g", { when: "{{steps.m.outputs.length}}" })] }, "is a list"],
  ["type for kind", { steps: [{ id: "a", type: "script", run: "true" }] }, '"kind" in place of "type"'],
  ["another tool's type", { steps: [script("a", "true", { outputs: { n: "number" } })] }, 'did you mean "float"?'],
  ["another tool's field", { steps: [script("a", "true", { if: "true" })] }, 'did you mean "when"?'],
  ["an unknown root", { steps: [agent("a", "{{inputs.x}}")] }, 'did you mean "input"?'],
  ["a filter in a reference", { inputs: ["x"], steps: [agent("a", "{{input.x | upper}}")] }, "is not a reference"],
  [
    "an undeclared output",
    { steps: [typed, agent("b", "{{steps.a.knd}}")] },
    'has no output "knd" (did you mean "kind"?)',
  ],
  ["a field of a number", { steps: [typed, agent("b", "{{steps.a.n.x}}")] }, "has no fields"],
  ["an unknown constant", { config: { size: 1 }, steps: [agent("a", "{{config.sise}}")] }, 'did you mean "size"?'],
  ["an item outside a map", { steps: [agent("a", "{{item}}")] }, "only inside a map"],
  ["an unknown field of a file", { steps: [map("m", "*.md", [agent("a", "{{item.steam}}")])] }, 'did you mean "stem"?'],
  [
    "a map's step seen from outside",
    { steps: [map("m", "*", [agent("a")]), agent("b", "{{steps.a.result}}")] },
    "use {{steps.m.outputs}}",
  ],
  [
    "a later step of a body",
    { steps: [map("m", "*", [agent("a", "{{steps.b.result}}"), agent("b")])] },
    "has not run yet",
  ],
  [
    "a field that no item has",
    { steps: [map("m", [{ name: "x" }], [agent("a", "{{item.nmae}}")])] },
    'did you mean "name"?',
  ],
  [
    "a map's variable in a command",
    { steps: [map("m", "*", [script("a", "cat {{f.stem}}")], { as: "f" })] },
    'write "$WF_ITEM_STEM"',
  ],
  ["a map over a number", { steps: [typed, map("m", "{{steps.a.n}}", [script("b")])] }, "must be a list or a glob"],
  [
    "a gate that goes on after errors",
    { steps: [gate("g", { onError: "continue" })] },
    "past a gate that nobody approved",
  ],
  ["an oversized range", { steps: [map("m", { range: 50_001 }, [script("b")])] }, "limit of 50000"],
  [
    "a map in a switch in a map",
    { steps: [map("m", "*", [branch("{{item}}", { x: [map("n", "*", [script("b")])] })])] },
    "a map cannot hold a map",
  ],
  ["a case that cannot be", { steps: [typed, branch("{{steps.a.kind}}", { z: [] }, { default: [] })] }, 'never "z"'],
  ["a case that is missing", { steps: [typed, branch("{{steps.a.kind}}", { x: [] })] }, 'no case handles "y"'],
  [
    "a step of another case",
    { steps: [branch("{{run.id}}", { x: [agent("p")], y: [agent("q", "{{steps.p.result}}")] })] },
    "another case",
  ],
  ["revise with nowhere to go", { steps: [gate("g", { allow: ["approve", "revise"] })] }, "add reviseTo"],
  ["revise to a later step", { steps: [gate("g", { reviseTo: "b" }), agent("b")] }, "cycle"],
  ["revise into a map", { steps: [map("m", "*", [agent("a")]), gate("g", { reviseTo: "a" })] }, 'go back to "m"'],
  ["a chat as an approver", { steps: [gate("g", { approvers: ["telegram:-100"] })] }, "not a name or a chat"],
  [
    "a repeat that cannot end",
    { steps: [typed, { id: "r", kind: "repeat", from: "a", until: "{{steps.a.kind}}" }] },
    "never true",
  ],
  ["a gate in onFailure", { steps: [script("a")], onFailure: [gate("g")] }, "onFailure cannot hold a gate"],
  ["a path out of the workspace", { steps: [agent("a", "x", { out: "a/../../x.md" })] }, "outside the workspace"],
  ["an absolute glob", { steps: [map("m", "/etc/*", [script("a")])] }, "outside the workspace"],
  [
    "an ingest from outside",
    { steps: [call("a", "ingest_to_collection", { collection: "c", path: "../x" })] },
    "outside the workspace",
  ],
  ["a missing argument", { steps: [call("a", "ingest_to_collection", { path: "x" })] }, 'needs "collection"'],
  [
    "an unknown check",
    { steps: [script("a", "true", { check: { file_empty: { path: "x" } } })] },
    'did you mean "file_nonempty"?',
  ],
  ["a bad timeout", { steps: [script("a", "true", { timeout: "soon" })] }, "not a length of time"],
  [
    "a default of the wrong type",
    { inputs: [{ name: "n", type: "int", default: "many" }], steps: [script("a")] },
    "must be a whole number",
  ],
  ["a missing script file", { steps: [{ id: "a", kind: "script", scriptFile: "gone.sh" }] }, "there is no file at"],
  ["a child's missing input", { steps: [{ id: "w", kind: "workflow", call: "child" }] }, 'requires the input "n"'],
  [
    "a child's mistyped input",
    { steps: [{ id: "w", kind: "workflow", call: "child", with: { n: "x" } }] },
    "must be a whole number",
  ],
  ["a workflow that calls itself", { steps: [{ id: "w", kind: "workflow", call: "flow" }] }, "cycle: flow -> flow"],
  ["a bad cron line", { triggers: [{ cron: "0 25 * * *" }], steps: [script("a")] }, "not a cron line"],
  ["a cron line with no slot", { triggers: [{ cron: "0 0 30 2 *" }], steps: [script("a")] }, "cron line"],
  ["a bad zone", { triggers: [{ cron: "0 9 * * *", timezone: "Taipei" }], steps: [script("a")] }, "not a time zone"],
  [
    "a schedule that lacks an input",
    { inputs: [{ name: "x", required: true }], triggers: [{ cron: "0 9 * * *" }], steps: [script("a")] },
    'requires the input "x"',
  ],
  ["a webhook with no secret", { triggers: [{ webhook: {} }], steps: [script("a")] }, '"secret" is missing'],
  ["a session with steps", { mode: "session", steps: [script("a")] }, "a session has no steps"],
  ["too many steps", { steps: Array.from({ length: 2001 }, (_, at) => script(`s${at}`)) }, "limit of 2000 steps"],
  ["too many levels", { steps: nested(33) }, "32 levels"],
])("%s is a load error", (_, workflow, message) => {
  const { plan, diagnostics } = entryOf(workflow, child);
  expect(diagnostics.map((one) => `${one.message} (${one.hint})`)).toEqual([expect.stringContaining(message)]);
  expect(plan).toBeUndefined();
});

test.each([
  "{{trigger.payload}}.labels[name = 'bug']",
  "$count({{trigger.payload}}[amount > 5].id) > 0 and {{run.id}} != null",
  "$sum({{trigger.payload}}.(price * count)) > 500",
  "$filter({{trigger.payload}}, function($row) { $row.amount > 5 })",
  "({{trigger.payload}}^(date))[0].ok",
  "{{trigger.payload}}{kind: $count(id)}.bug > 1",
])("plain names are fields in %s", (when) => {
  expect(problemsOf({ steps: [gate("g", { when })] })).toEqual([]);
});

const hooked = (secret) => ({ triggers: [{ webhook: { secret } }], steps: [script("a")] });

test.each(
  "$S3_KEY|@{S3_KEY:-x}|@{S3_KEY:?}|@{env:S3_KEY}|@{ S3_KEY }|$env:S3_KEY|$(S3_KEY)|%S3_KEY%|{{secret.S3_KEY}}|@{{ secrets.S3_KEY }}"
    .replaceAll("@", "$")
    .split("|"),
)("%s does not become a webhook's secret, which anybody could guess", (secret) => {
  expect(problemsOf(hooked(secret))).toEqual([expect.stringMatching(/not read as a variable.*\$\{S3_KEY\}/)]);
  expect(entryOf(hooked(secret)).plan).toBeUndefined();
});

test.each(["$ecretWord9", "$X7Q9ZK2M4P", "100%sure%"])("%s is a webhook's secret as it stands", (secret) => {
  expect(planOf(hooked(secret)).triggers[0].secret).toBe(secret);
});

test("text that YAML cuts short at a # is pointed out", () => {
  expect(problemsOf("steps:\n  - id: a # fine\n    kind: agent\n    prompt: Sum up ticket #12 for us")).toEqual([
    expect.stringContaining("ends this text at the #"),
  ]);
});

test("32 levels and 2,000 steps load", () => {
  expect(planOf({ steps: nested(31) }).steps).toHaveLength(1);
  const chain = Array.from({ length: 2000 }, (_, at) =>
    script(`s${at}`, "true", { dependsOn: at < 1999 ? `s${at + 1}` : [] }),
  );
  expect(planOf({ steps: chain }).steps).toHaveLength(2000);
});

test("child workflows go five levels deep and no further", () => {
  const level = (at) => ({
    steps: [at === 0 ? script("end") : { id: "down", kind: "workflow", call: `level${at - 1}` }],
  });
  const files = Object.fromEntries([0, 1, 2, 3, 4, 5].map((at) => [`workflows/level${at}.yaml`, level(at)]));
  expect(Object.keys(planOf(level(5), files).children)).toHaveLength(5);
  expect(problemsOf(level(6), files)).toEqual([expect.stringContaining("limit of 5 levels")]);
});

const bomb = Array.from(
  { length: 12 },
  (_, at) => `x-${at}: &a${at} [${Array(9).fill(at ? `*a${at - 1}` : "lol")}]`,
).join("\n");

test.each([
  ["an alias bomb", "flow.yaml", bomb, "limit of 4 MiB"],
  ["a file over 1 MiB", "flow.yaml", `description: ${"x".repeat(1 << 20)}`, "limit of 1 MiB"],
  ["deep YAML", "flow.yaml", `steps: ${"[".repeat(100_000)}`, "nested too deeply"],
  ["deep JSON", "flow.json", "[".repeat(100_000), "nested too deeply"],
  ["UTF-16", "flow.yaml", Buffer.from("\ufeffname: x", "utf16le"), "not UTF-8"],
  ["Latin-1", "flow.yaml", Buffer.from("description: café", "latin1"), "not UTF-8"],
  ["a no-break space", "flow.yaml", "name: a\nsteps:\u00a0[]\nversion: 1", "no-break space"],
  ["a code fence", "flow.json", "```json\n{}\n```", "remove the ``` lines"],
  ["an empty file", "flow.yaml", "", "it is empty"],
  ["Markdown with no frontmatter", "flow.md", "# Notes\n", "no frontmatter"],
  ["frontmatter left open", "flow.md", "---\nname: flow\n", "never closed"],
  ["an unquoted reference", "flow.yaml", "steps:\n  - id: a\n    kind: agent\n    prompt: {{input.x}}\n", "in quotes"],
  ["a tab for indentation", "flow.yaml", "steps:\n\t- id: a\n", "indent with spaces"],
])("%s is refused with its cause", (_, file, content, message) => {
  expect(problemsOf(content, { file })[0]).toContain(message);
});

test("a skill that does not load is a warning on the step that wants it", () => {
  const workflow = { roles: { r: { identity: "x", skills: ["law"] } }, steps: [agent("a", "x", { role: "r" })] };
  expect(problemsOf(workflow, { "skills/law/SKILL.md": "---\nname: law\n" })).toEqual([
    expect.stringMatching(/the skill "law" does not load: .*never closed/),
  ]);
});
