import { expect, test } from "vitest";
import { openApp } from "../support/app.js";
import { openCatalog, planOf, problemsOf } from "../support/catalog.js";
import { decide, fileIn, scriptedAgent, stepOf } from "../support/steps.js";

const json = { file: "flow.json" };
const openList = (steps, { files, answer = (prompt) => prompt, ...fields } = {}) => {
  const agent = scriptedAgent(answer);
  return openApp(
    { "workflows/flow.json": { ...fields, steps }, "cuegate.yaml": { sandbox: "none" }, ...files },
    { agents: { default: agent } },
  ).then((app) => ({ app, agent }));
};

test("a step list runs in order, with inputs inferred and other braces left as text", async () => {
  const { app } = await openList(
    [
      {
        type: "sandbox",
        name: "size",
        phase: "look",
        run: "echo '{\"big\": true}' | awk '{print}'; : ${HOME}",
        outputs: { big: "bool" },
        cache: false,
      },
      {
        type: "switch",
        on: "{steps.size.big}",
        phase: "act",
        cases: {
          true: [{ type: "agent", phase: "act", prompt: 'Say {inputs.word} {config.n} {"a": {b}}', out: "o.md" }],
        },
        default: [],
      },
    ],
    { config: { n: 2 }, schema: 1, title: "Sizes", phases: [{ name: "look" }, { id: "act", title: "Act" }] },
  );
  await expect(app.run("flow")).rejects.toThrow('"word" is required');
  expect(fileIn(await app.run("flow", { word: "hi" }), "o.md")).toContain('Say hi 2 {"a": {b}}');
});

test("a step list maps over a glob, a list and a range, and collects", async () => {
  const files = { "workspaces/flow/src/a.md": "", "workspaces/flow/src/deep/b c.md": "" };
  const answer = (prompt) => (prompt.includes("List") ? '{"items": [{"id": "k1", "title": "Feed the cat"}]}' : "done");
  const { app } = await openList(
    [
      {
        type: "map",
        name: "tr",
        over: "src/**/*.md",
        as: "f",
        do: [{ type: "agent", prompt: "Do {f}", out: "out/{f}.en.md" }],
      },
      { type: "sandbox", name: "index", run: "printf '[%s]' {steps.tr.outputs}" },
      { type: "agent", name: "extract", prompt: "List them", outputs: { items: "list" } },
      {
        type: "map",
        over: "{steps.extract.items}",
        as: "t",
        do: [
          {
            type: "capability",
            call: "upsert_context_card",
            collection: "todo",
            keys: ["{t.id}"],
            title: "{t.title}",
            body: "...",
          },
        ],
      },
      {
        type: "map",
        name: "gen",
        over: { range: "{inputs.n}" },
        as: "i",
        do: [{ type: "agent", prompt: "No. {i}", out: "v/{i}.md" }],
      },
      { type: "capability", call: "ingest_to_collection", collection: "docs", path: "v/*.md" },
    ],
    { files, answer },
  );
  const run = await app.run("flow", { n: "2" });
  expect(stepOf(run, "index").result).toBe("[out/src/a.md.en.md][out/src/deep/b c.md.en.md]");
  expect(stepOf(run, "gen").outputs).toEqual(["v/0.md", "v/1.md"]);
  expect(await app.knowledge.collections()).toEqual([
    { name: "docs", documents: 2, cards: 0 },
    { name: "todo", documents: 0, cards: 1 },
  ]);
});

test("a step list's gate revises, even twice with the same words, and an approval does not outlive its run", async () => {
  const { app, agent } = await openList([
    {
      type: "agent",
      name: "draft",
      prompt: "Draft. Changes: {steps.review.feedback}",
      out: "r.md",
      check: { file_nonempty: { path: "r.md" } },
      retries: 2,
    },
    { type: "sandbox", run: "echo x >> checked" },
    {
      type: "gate",
      name: "review",
      title: "Good?",
      summary_from: "r.md",
      allow: ["approve", "revise", "reject"],
      revise_to: "draft",
    },
  ]);
  const run = await app.run("flow");
  for (const _ of [1, 2]) await decide(app, run, "revise", { feedback: "shorter" });
  expect(agent.prompts.map((prompt) => prompt.includes("Changes: shorter"))).toEqual([false, true, true]);
  expect(fileIn(run, "checked")).toBe("x\nx\nx\n");
  expect((await decide(app, run, "approve")).status).toBe("done");
  expect((await app.run("flow")).status).toBe("waiting");
});

test("a value reaches a step list's shell as data, however it is quoted", async () => {
  const value = `it's $(touch x) "y" \`touch x\` \\ * {inputs.v}\n;z`;
  const run = `printf '[%s]' {inputs.v} "a{inputs.v}" 'b{inputs.v}' "$(printf %s {inputs.v})" # it's {inputs.v}\ncat <<END\n{inputs.v}'\nEND\nprintf %s {inputs.v}; test ! -e x`;
  const { app } = await openList([{ type: "sandbox", run }]);
  expect((await app.run("flow", { v: value })).result).toBe(
    `[${value}][a${value}][b${value}][${value}]${value}'\n${value}`,
  );
});

test("a name used in two cases of a step list means that case's own step", () => {
  const body = [
    { type: "agent", name: "w", prompt: "x" },
    { type: "agent", prompt: "{steps.w.result}" },
  ];
  const [{ cases }] = planOf(
    { steps: [{ type: "switch", on: "{inputs.k}", cases: { a: body, b: body } }] },
    json,
  ).steps;
  expect(cases.map(({ steps }) => [steps[0].id, steps[1].prompt[0].path[0]])).toEqual([
    ["w", "w"],
    ["w-2", "w-2"],
  ]);
});

test("a step list's problems point into its own text", () => {
  const text =
    '{"steps": [\n  {"type": "agent", "prompt": "{steps.gone.x}"},\n  {"type": "sandbox", "run": "cat <<\'E\'\\n{inputs.a}\\nE", "retrys": 1}\n]}';
  const found = openCatalog({ "workflows/flow.json": text }).find("flow").diagnostics;
  expect(found.map(({ line, message }) => [line, message])).toEqual([
    [2, 'no step is called "gone"'],
    [3, "a value cannot reach a here-document whose marker is quoted"],
    [3, 'unknown field "retrys"'],
  ]);
});

test("a session list gives one session each, by id or name, and a bad entry stops no other", () => {
  const catalog = openCatalog({
    "workflows/all.json": [
      {
        id: "u-1",
        name: "早报",
        description: "Be {{brief}}.",
        prompt: "Go {{now}}",
        trigger: "cron",
        config: { cron: "0 8 * * *", model: "m" },
        session_id: "s",
        last_run: null,
      },
      {
        id: "u-2",
        name: "ask",
        enabled: false,
        trigger: "message",
        config: { keywords: "help, 帮助" },
        notify: "telegram:5",
      },
      { id: "u-3", trigger: { type: "cron", expression: "0 9 * * *" } },
      { id: "u-4", trigger: "cron", config: { time: "08:30" } },
      { id: "u-5", trigger: "cron" },
    ],
  });
  expect(catalog.find("u-1")).toBe(catalog.find("早报"));
  expect(catalog.find("u-1").plan).toMatchObject({
    mode: "session",
    triggers: [{ cron: "0 8 * * *" }],
    steps: [{ model: "m", prompt: ["Go {{now}}"] }],
  });
  expect(catalog.find("ask").plan).toMatchObject({
    enabled: false,
    notify: ["telegram:5"],
    triggers: [{ keywords: ["help", "帮助"] }],
  });
  expect(["u-3", "u-4"].map((id) => catalog.find(id).plan.triggers[0].cron)).toEqual(["0 9 * * *", "30 8 * * *"]);
  expect(catalog.find("u-5").diagnostics[0].message).toBe('a cron trigger needs "cron"');
});

const roles = {
  maker: { identity: "You make.", outputSchema: { type: "object", properties: { what: { type: "string" } } } },
  judge: { identity: "You judge.", outputSchema: { type: "object", properties: { score: { type: "integer" } } } },
};
const conditions = {
  low: { expression: "steps[-1].output.score < 3" },
  high: { expression: "steps[-1].output.score >= 3" },
};
const graphOf = (judge) => ({
  roles,
  conditions,
  graph: { $START: [{ role: "maker", condition: null }], maker: [{ role: "judge" }], judge },
});

test.each([
  [
    "back on a condition",
    [
      { role: "maker", condition: "low" },
      { role: "$END", condition: null },
    ],
  ],
  [
    "on to the end on a condition",
    [
      { role: "$END", condition: "high" },
      { role: "maker", condition: null },
    ],
  ],
])("a role graph that leads %s loops until the judge is content", async (_, edges) => {
  let score = 0;
  const agent = scriptedAgent((prompt) =>
    prompt.includes("You judge.") ? `---\nscore: ${++score}\n---\nVerdict ${score}` : "---\nwhat: a chair\n---\nMade",
  );
  const app = await openApp({ "workflows/flow.yaml": graphOf(edges) }, { agents: { default: agent } });
  const run = await app.run("flow", { prompt: "Furnish the room" });
  expect(run).toMatchObject({ status: "done", result: "Verdict 3" });
  expect(agent.prompts).toHaveLength(6);
  expect(agent.prompts[1]).toMatch(/Furnish the room[\s\S]*a chair/);
  expect(agent.prompts[2]).toContain("Verdict 1");
});

test.each([
  [[{ role: "maker" }], "the edge judge -> maker leaves no way to reach $END"],
  [[{ role: "$END", condition: "high" }], "the edge judge -> $END has a condition"],
  [[{ role: "maker", condition: "loww" }, { role: "$END" }], 'did you mean "low"?'],
  [[], "no edge leaves judge"],
])("a role graph of another shape names the edge: %j", (edges, message) => {
  expect(problemsOf(graphOf(edges))).toEqual([expect.stringContaining(message)]);
});

test("a role graph that branches is refused", () => {
  const graph = {
    $START: [{ role: "maker" }],
    maker: [{ role: "$END", condition: "low" }, { role: "judge" }],
    judge: [{ role: "$END" }],
  };
  expect(problemsOf({ roles, conditions, graph })).toEqual([
    expect.stringContaining("the edge maker -> $END makes the graph branch"),
  ]);
});

test("a step list's sum takes a whole number and nothing else", async () => {
  const { app } = await openList([
    { type: "sandbox", run: 'echo $(( ({inputs.n} << 1) + 1 )) "$(({inputs.n}))" {inputs.n}' },
  ]);
  expect((await app.run("flow", { n: "3" })).result).toBe("7 3 3");
  expect((await app.run("flow", { n: "a[$(id)]" })).error).toContain("not a whole number");
});
