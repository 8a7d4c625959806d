import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { workflowJsonSchema } from "../../src/definition/json-schema.js";
import { toMermaid } from "../../src/definition/mermaid.js";
import { openCatalog, planOf } from "../support/catalog.js";
import { agent, gate, map, script } from "../support/steps.js";

const clean = `---
name: 周报
version: "1.0"
inputs:
  - { name: size, default: "3" }
steps:
  - id: first
    kind: script
    timeout: 5400
    run: |
      echo one
      ---
      echo two
  - id: second
    kind: agent
    dependsOn: [first]
    prompt: "Write {{input.size}}"
---
Notes for people.
`;

test.each([
  ["a byte-order mark", `\ufeff${clean}`],
  ["CRLF", clean.replaceAll("\n", "\r\n")],
  ["blank lines above", `\n\n${clean}`],
  ["a title above", `# Weekly\n\n${clean}`],
  ["spaces after the fences", clean.replace(/^---$/gm, "---  ")],
  ["an unquoted version", clean.replace('"1.0"', "1.0")],
  ["a number as a default", clean.replace('"3"', "3")],
  ["one value for a list", clean.replace("[first]", "first")],
  [
    "names in another case",
    clean.replace("dependsOn", "depends_on").replace("kind: agent", "Kind: Agent").replace("steps:", "Steps:"),
  ],
  ["spaces inside braces", clean.replace("{{input.size}}", "{{ input.size }}")],
  ["a time in units", clean.replace("5400", "1h 30m")],
  ["inputs as a mapping", clean.replace('- { name: size, default: "3" }', "size: { default: 3 }")],
  ["fields of one's own", clean.replace("version:", "x-owner: me\nversion:")],
])("a file with %s reads as the clean one does", (_, text) => {
  const expected = planOf(clean, { file: "a.md" });
  expect(expected).toMatchObject({
    name: "周报",
    version: "1.0",
    inputs: [{ default: "3" }],
    steps: [{ run: ["echo one\n---\necho two\n"] }, { needs: ["first"] }],
  });
  expect(planOf(text, { file: "a.md" })).toEqual(expected);
});

const needsOf = (workflow, files) =>
  Object.fromEntries(planOf(workflow, files).steps.map(({ id, needs }) => [id, needs.sort().join()]));

test("references and variables make edges, and feedback makes none", () => {
  const steps = [
    script("fetch-data"),
    script("count", 'echo "$WF_STEP_FETCH_DATA_RESULT" # not\n# $WF_STEP_GONE_RESULT'),
    agent("draft", "{{steps.review.feedback}}", { guidance: "{{steps.count.result}}" }),
    map("each", "*", [agent("inner", "{{steps.draft.result}}")]),
    gate("review", { reviseTo: "draft", independent: true }),
  ];
  expect(needsOf({ steps })).toEqual({
    "fetch-data": "",
    count: "fetch-data",
    draft: "count",
    each: "draft",
    review: "draft",
  });
});

test("file order counts around a checkpoint, whatever dependsOn says", () => {
  const steps = [
    script("a"),
    script("b"),
    gate("g", { dependsOn: ["a"] }),
    script("c", "true", { dependsOn: [] }),
    script("free", "true", { independent: true }),
  ];
  expect(needsOf({ steps })).toEqual({ a: "", b: "", g: "a,b", c: "g", free: "" });
});

test("a step that holds a gate, in a case or a child, is a checkpoint", () => {
  const files = {
    "workflows/inner.yaml": { steps: [gate("g")] },
    "workflows/outer.yaml": { steps: [{ id: "i", kind: "workflow", call: "inner" }] },
  };
  const holders = [
    map("h", "*", [{ id: "w", kind: "workflow", call: "outer" }]),
    { id: "h", kind: "switch", on: "{{run.id}}", cases: { x: [gate("g")] } },
  ];
  for (const holder of holders)
    expect(needsOf({ steps: [script("a"), holder, script("b")] }, files)).toEqual({ a: "", h: "a", b: "h" });
});

test("independent gates stand side by side, and what is below waits for both", () => {
  const steps = [gate("one", { independent: true }), gate("two", { independent: true }), script("join")];
  expect(needsOf({ steps })).toEqual({ one: "", two: "", join: "one,two" });
});

test("sequential chains the top level", () => {
  expect(needsOf({ sequential: true, steps: [script("a"), script("b"), script("c")] })).toEqual({
    a: "",
    b: "a",
    c: "b",
  });
});

test("braces that are no reference stay text, and a backslash keeps any", () => {
  const { steps } = planOf({
    steps: [
      agent("a", '\\{{input.x}} {{"a": 1}} {{.Name}}'),
      script("b", "docker ps -f '{{.Id}}{{end}}' \\{{input.x}}"),
    ],
  });
  expect(steps[0].prompt).toEqual(['{{input.x}} {{"a": 1}} {{.Name}}']);
  expect(steps[1].run).toEqual(["docker ps -f '{{.Id}}{{end}}' {{input.x}}"]);
});

test("a 19-digit id keeps every digit", () => {
  const text =
    "config: { channel: 1234567890123456789 }\nsteps: [{ id: a, kind: capability, call: mine, with: { id: 1234567890123456789 } }]";
  expect(planOf(text)).toMatchObject({
    config: { channel: "1234567890123456789" },
    steps: [{ with: { id: { literal: "1234567890123456789" } } }],
  });
});

test("a persona may be key: rest of line, with its body as the system prompt", () => {
  const persona =
    "---\nname: critic\ndescription: Checks things: facts, [links]\ntools: Read, Bash(git diff:*, x)\nmax_concurrent: 2\n---\nBe hard.\n\n---\nBut fair.\n";
  expect(
    planOf({ steps: [agent("a", "x", { persona: "critic" })] }, { "personas/other-name.md": persona }).roles.critic,
  ).toEqual({
    name: "critic",
    description: "Checks things: facts, [links]",
    tools: ["Read", "Bash(git diff:*, x)"],
    maxConcurrent: 2,
    systemPrompt: "Be hard.\n\n---\nBut fair.",
  });
});

test("a role's schema and skills are frozen into the plan, and an inline role wins", () => {
  const outputSchema = { type: "object", properties: { ok: { type: "boolean" } } };
  const files = {
    "personas/team.yaml": { roles: { judge: { identity: "Judge.", skills: ["law", "absent"], outputSchema } } },
    "skills/law/SKILL.md": "---\nname: law\ndescription: Rules: all of them\nlicense: MIT\n---\nBe just.",
  };
  const steps = [agent("a", "x", { role: "judge" }), agent("b", "{{steps.a.ok}}", { role: "writer" })];
  const plan = planOf({ roles: { writer: { identity: "Mine." } }, steps }, files);
  expect(plan.steps[0].schema).toEqual(outputSchema);
  expect(plan.skills).toEqual({ law: { name: "law", description: "Rules: all of them", text: "Be just." } });
  expect(plan.roles.writer.identity).toBe("Mine.");
});

test("the shipped files load cleanly, fit the editors' schema, and never fire by themselves", () => {
  const catalog = openCatalog();
  const fits = new Ajv({ strict: false }).compile(workflowJsonSchema());
  expect([...catalog.list(), ...catalog.personas()].flatMap(({ diagnostics }) => diagnostics)).toEqual([]);
  for (const { file, plan } of catalog.list()) {
    const text = readFileSync(file, "utf8");
    expect(fits(parse(file.endsWith(".md") ? text.split(/^---$/m)[1] : text)), file).toBe(true);
    expect(plan.triggers).toEqual([]);
  }
  expect(fits({ steps: [script("a", "x", { retrys: 1 })] })).toBe(false);
});

test("a graph shows edges and ways back, and a name cannot be Mermaid syntax", () => {
  const graph = toMermaid(planOf({ steps: [agent('say "end"'), gate("g", { reviseTo: 'say "end"' })] }));
  expect(graph.split("\n")).toEqual([
    "flowchart TD",
    '  s0(["say #34;end#34;: agent"])',
    '  s1{{"g: gate"}}',
    "  s0 --> s1",
    "  s1 -. revise .-> s0",
  ]);
});
