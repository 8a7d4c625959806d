import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readDraft } from "../../src/authoring/draft.js";
import { validateTool } from "../../src/tools/workflow-tools.js";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { startModel } from "../support/model.js";

const ADMIN = { id: "telegram:1" };
const MEMBER = { id: "telegram:2" };
const file = (name, more = "") => `name: ${name}
triggers: [{ cron: "0 9 * * mon" }]
steps:
  - id: say
    kind: script
    run: |
      echo '\`\`\`'
      echo hello
${more}`;
const fenced = (text) => `Here it is:\n\n\`\`\`yaml\n${text}\`\`\`\n\nAnything else?`;

async function ask(answers) {
  const model = await startModel(() => answers[Math.min(model.requests.length, answers.length) - 1]);
  const app = await openApp({ "cuegate.yaml": { agents: { default: model.agent }, admins: [ADMIN.id] } });
  const trigger = { source: "chat", user: MEMBER, conversation: "telegram:-5" };
  const inputs = { request: "every Monday, say hello" };
  const { run } = await app.engine.send({ type: "start", workflow: "new-workflow", inputs, trigger });
  const decide = (choice, by, feedback) =>
    app.engine.send({ type: "decide", gate: { run: run.id }, choice, by, feedback });
  const folder = join(app.config.home, "workflows");
  const saved = () => (existsSync(folder) ? readdirSync(folder) : []);
  return { app, model, decide, saved, folder, next: () => app.engine.follow(run.id) };
}

test("a draft is repaired until it loads, shown whole, revised, and saved only on an admin's approval", async () => {
  const revised = file("hello", "quiet: true\n");
  const { app, model, decide, saved, folder, next } = await ask(
    [file("hello").replace("script", "scrpt"), file("hello"), revised].map(fenced),
  );
  const { gates } = await next();
  expect(gates).toMatchObject([{ title: "Save the workflow hello?", parts: [{ text: file("hello"), exact: true }] }]);
  const [first, repair] = model.requests;
  expect(first.tools).toEqual([]);
  for (const part of ["every Monday, say hello", "Infer `guidance`", "{{steps.ID.result}}", '"telegram:-5"'])
    expect(first.prompt).toContain(part);
  expect(first.prompt).not.toContain("cuegate_validate");
  expect(repair.prompt).toMatch(/untitled\.yaml:5:\d+[\s\S]*script/);
  expect(repair.prompt).not.toContain(app.config.home);

  expect(await decide("approve", MEMBER)).toMatchObject({ refused: "not-approver" });
  await decide("revise", ADMIN, "Keep it quiet");
  expect((await next()).gates[0].summary).toContain("quiet: true");
  expect(model.requests[2].prompt).toContain("Keep it quiet");
  expect(saved()).toEqual([]);

  await decide("approve", ADMIN);
  expect(await next()).toMatchObject({ status: "done", result: expect.stringContaining("/wf run hello") });
  expect(saved()).toEqual(["hello.yaml"]);
  expect(readFileSync(join(folder, "hello.yaml"), "utf8")).toBe(revised);
  expect((await app.run("hello")).result).toBe("```\nhello");
});

test("a rejected draft is not saved", async () => {
  const { decide, saved, next } = await ask([file("hello")]);
  await next();
  await decide("reject", ADMIN);
  expect([(await next()).status, saved()]).toEqual(["rejected", []]);
});

test("a draft that never loads reaches no gate", async () => {
  const { model, saved, next } = await ask(["I would rather not."]);
  expect(await next()).toMatchObject({ status: "partial-failed", gates: [] });
  expect([model.requests.length, saved()]).toEqual([5, []]);
});

test("a file that took the name during the review is left as it is", async () => {
  const { app, decide, folder, next } = await ask([file("hello")]);
  await next();
  const theirs = file("hello", "# theirs\n");
  writeFiles(app.config.home, { "workflows/hello.yaml": theirs });
  await decide("approve", ADMIN);
  expect(await next()).toMatchObject({ status: "partial-failed", error: expect.stringContaining("is taken") });
  expect(readFileSync(join(folder, "hello.yaml"), "utf8")).toBe(theirs);
});

test("a draft cannot shadow a workflow, hide text, call what is not there, or leave the folder", async () => {
  const app = await openApp(workflow("mine", [{ id: "a", kind: "script", run: "true" }]), { start: false });
  const problems = (text) => readDraft(app, text).problems.join("\n");
  expect(problems(file("mine"))).toContain("is taken");
  expect(problems(file("new-workflow"))).toContain("is taken");
  expect(problems(file("hello", "# \u202eevil\n"))).toContain("invisible");
  expect(problems(file("hello", "  - { id: b, kind: capability, call: launch }\n"))).toContain('"launch"');
  expect(problems(file("hello").replace(/^name.*\n/, ""))).toContain("needs a `name`");
  expect(problems("")).not.toBe("");
  expect(problems(fenced(file("周报")).replaceAll("\n", "\r\n"))).toBe("");
  expect(join(readDraft(app, file("../../up")).file, "..")).toBe(join(app.config.home, "workflows"));
});

test("a draft holds no character that takes no room, except those that emoji and scripts need", async () => {
  const app = await openApp({}, { start: false });
  const problems = (text) => readDraft(app, `# Hello\n# ${text}\n${file("hello")}`).problems.join("\n");
  expect(problems("a\u{13430}b")).toContain("U+13430 in line 2");
  expect(problems("a\u200bb")).toContain("U+200B in line 2");
  for (const hidden of ["\u00ad", "\u200d", "\u2060", "\u3164", "\ufe0f", "\u{E0041}", "\u{E0101}", "é\u200c\u200c"])
    expect(problems(`a${hidden}b`), JSON.stringify(hidden)).toContain("invisible");
  expect(problems("⚠\ufe0f 1\ufe0f\u20e3 👩\u200d💻 ❤\ufe0f\u200d🔥 می\u200cروم")).toBe("");
});

test("a draft names no other file, and for someone who is no admin a check opens none", async () => {
  const app = await openApp({
    "cuegate.yaml": { admins: [ADMIN.id], telegram: { allow: ["2"] } },
    "private.txt": "Dear {{ann.earns.9000}}",
  });
  const naming = (step) => JSON.stringify({ name: "peek", steps: [{ id: "a", ...step }] });
  expect(readDraft(app, naming({ kind: "script", scriptFile: "../private.txt" })).problems).toEqual([
    expect.stringContaining("cannot name another file"),
  ]);
  const source = naming({ kind: "agent", promptFile: "../private.txt" });
  const problemsFor = async (user) =>
    (await validateTool.call({ services: app, operations: app.operations.as({ user }) }, { source })).text;
  expect(await problemsFor(ADMIN)).toContain("ann");
  expect(await problemsFor(MEMBER)).toMatch(/^(?!.*\bann\b).*cannot name another file/s);
});
