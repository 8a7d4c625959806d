import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPlatform } from "../chat/bare-platform.js";
import { openApp, workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { agent, decide, gate, map, operator, script, scriptedAgent, sendAndFollow } from "../support/steps.js";
import { filesUnder } from "./world.js";

const agents = () => ({ default: scriptedAgent((prompt) => /for (\w+)/.exec(prompt)?.[1] ?? "Noted.") });
const holding = (folder, word) => filesUnder(folder).flatMap(({ path, text }) => (text.includes(word) ? path : []));
const start = (app, inputs, files = {}, trigger = { source: "library" }) => {
  const attachments = Object.entries(files).map(([name, text]) => ({ name, bytes: Buffer.from(text) }));
  return sendAndFollow(app, { type: "start", workflow: "flow", inputs, trigger, attachments });
};

test("a run finds no other run's saved results, rejected drafts, replaced files or uploads", async () => {
  const steps = [
    script("long", 'yes "$WF_INPUT_WHO" | head -2000'),
    agent("draft", "Write for {{input.who}}", { out: "draft.md" }),
    gate("review"),
  ];
  const old = { "workspaces/flow/.uploads/flow-0000/scan.txt": "zoe", "workspaces/flow/draft.md": "zoe" };
  const app = await openApp({ ...workflow("flow", steps, { inputs: ["who"] }), ...old }, { agents: agents() });
  await decide(app, await start(app, { who: "ann" }, { "pay.txt": "ann" }), "reject");
  const { workspace } = await start(app, { who: "b" });
  expect(holding(workspace, "ann")).toEqual([]);
  expect(holding(workspace, "zoe")).toEqual([".replaced/flow-0002/draft.md"]);
  expect(readFileSync(join(workspace, "../.earlier/flow-0001/.rejected/draft.md"), "utf8")).toBe("ann");
});

test("a resumed run has its own saved results and uploads again", async () => {
  const steps = [
    script("long", 'yes "$WF_INPUT_WHO" | head -2000'),
    script("use", 'test -e "$HOME/ready"; head -1 .results/long.txt; cat uploads/a.txt', { dependsOn: "long" }),
  ];
  const app = await openApp(workflow("flow", steps, { inputs: ["who"] }));
  const first = await start(app, { who: "ann" }, { "a.txt": "hers" });
  await start(app, { who: "bob" }, { "a.txt": "his" });
  writeFileSync(join(app.config.home, "ready"), "");
  expect((await sendAndFollow(app, { type: "resume", run: first.id })).result).toBe("ann\nhers");
});

test.each([
  ["only files of its own name", "cat out/$WF_RUN_ID", "", undefined],
  ["the files that a glob would take", "cat out/*", "rm -rf out;", "not-resumable"],
])("a resume after a run that wrote %s", async (_, use, clear, refused) => {
  const steps = [
    script("make", `${clear} mkdir -p out; echo x > out/$WF_RUN_ID`),
    script("use", `test -e ready; ${use}`),
  ];
  const app = await openApp(workflow("flow", steps, { sequential: true, concurrency: "queue" }));
  const [first] = await Promise.all([app.run("flow"), app.run("flow")]);
  expect((await app.engine.send({ type: "resume", run: first.id, by: operator })).refused).toBe(refused);
});

test("someone's own file that an attachment displaced comes back, and outlasts the run", async () => {
  const files = { "cuegate.yaml": { history: 1, historyDays: 0 }, "workspaces/flow/uploads/a.txt": "same" };
  const app = await openApp({ ...workflow("flow", [script("read", "cat uploads/a.txt")]), ...files });
  await start(app, {}, { "a.txt": "same" });
  const last = await start(app, {}, { "b.txt": "other" });
  await expect.poll(() => app.engine.view("flow-0001")).toBeUndefined();
  expect([last.result, existsSync(join(last.workspace, "uploads/a.txt"))]).toEqual(["same", true]);
});

test("a session's files go with the turns that brought them, and no sooner", async () => {
  const files = { "cuegate.yaml": { history: 2, historyDays: 0 }, "workflows/flow.yaml": { mode: "session" } };
  const app = await openApp(files, { agents: agents() });
  await start(app, {}, { "a.txt": "twice", "b.txt": "once" });
  await start(app, {}, { "a.txt": "twice" });
  await start(app, {}, { "c.txt": "last" });
  const workspaces = join(app.config.home, "workspaces");
  await expect.poll(() => holding(workspaces, "once")).toEqual([]);
  expect(holding(workspaces, "twice")).toEqual(["flow/default/uploads/a.txt"]);
});

test("a map over a folder fails on a link that leads out of it or nowhere, and names only the link", async () => {
  const outside = makeHome({ "payslip.md": "private" });
  for (const target of [outside, join(outside, "payslip.md"), "absent"]) {
    const app = await openApp({
      ...workflow("flow", [map("each", "docs", [script("read", 'cat "$WF_ITEM"')])]),
      "workspaces/flow/docs/a": "",
    });
    symlinkSync(target, join(app.config.home, "workspaces/flow/docs/link"));
    expect((await app.run("flow")).error, target).toMatch(/docs\/link( is outside|\W+No such file)/);
  }
});

test("the files of a message that fill no input are named to their sender", async () => {
  const inputs = [{ name: "doc", type: "file" }];
  const { say, sees } = await openPlatform(workflow("flow", [script("read", 'cat "$WF_INPUT_DOC"')], { inputs }));
  await say("/flow", {
    attachments: ["a", "b", "c"].map((name) => ({ name: `${name}.txt`, read: async () => Buffer.from(name) })),
  });
  expect((await sees("Not used")).text).toContain("Not used: b.txt, c.txt. flow has no input left for a file.");
});

test("validate points at an out that all items of a map would write, also in a child", async () => {
  const steps = [
    map("direct", [1, 2], [agent("a", "x", { out: "a.md" }), agent("b", "x", { out: "{{run.key}}.md" })]),
    map("nested", [1, 2], [{ id: "c", kind: "workflow", call: "child" }]),
  ];
  const app = await openApp({ ...workflow("flow", steps), ...workflow("child", [agent("d", "x", { out: "d.md" })]) });
  expect(app.catalog.find("flow").diagnostics.map(({ message }) => message)).toEqual(
    ["a.md", "d.md"].map((out) => `every item of the map writes ${out}, so a second item fails`),
  );
});

test("doctor points at a workflow whose users no longer get the folder that they ran it in", async () => {
  const { app, say, sees } = await openPlatform(workflow("flow", [script("a", "echo ran")], { workspace: "flow" }));
  await say("/flow");
  await sees("ran");
  const advice = async () => (await cuegate(app.config.home, ["doctor"])).stdout;
  expect(await advice()).not.toContain("workspace: flow");
  writeFiles(app.config.home, workflow("flow", [script("a")]));
  expect(await advice()).toMatch(/flow\.yaml: people who are not admins.*`workspace: flow`/s);
});

test("someone who is no admin is not shown a card for others through the steps of their run", async () => {
  const steps = [gate("review", { summary: "For finance only", to: "irc:finance" })];
  const { app, say, sees, from } = await openPlatform(
    workflow("flow", [map("each", [1], [{ id: "c", kind: "workflow", call: "child" }])]),
  );
  writeFiles(app.config.home, workflow("child", steps));
  await say("/flow");
  await sees("For finance only");
  const ann = app.operations.as({ user: from.sender, conversation: from.conversation, authorised: true });
  const read = async () => {
    const inner = await ann.innerSteps("flow-0001", { under: "each", offset: 0, limit: 10 });
    return JSON.stringify([
      inner,
      await ann.view("flow-0001"),
      await ann.step("flow-0001", "each[0]/c/review"),
      await ann.attempts("flow-0001"),
    ]);
  };
  expect(await read()).toContain("each[0]/c/review");
  expect(await read()).not.toContain("For finance only");
});
