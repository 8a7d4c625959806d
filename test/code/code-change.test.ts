import { join } from "node:path";
import { expect, test } from "vitest";
import { hostAgent } from "../agents/harness.js";
import { openStage } from "../chat/stage.js";
import { cuegate } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { COMMANDS, INSTRUCTION, PROJECT, playRoles, sourceOf } from "./code-change.js";
import { appOn, branchesOf, gitIn, leftIn, makeRepository, stepOf } from "./repository.js";

const startPlayer = () => startModel(playRoles((path, content) => toolCall("write_file", { path, content })));

/** Agents whose coder writes these files, and whose reviewer approves. */
const writing = (files) =>
  hostAgent(({ stage }, { step, workspace }) => {
    if (step === "code") writeFiles(workspace, files);
    const reports = { review: { approved: true, comments: "Good." }, code: { subject: "Add a", summary: "A." } };
    return stage === "report" ? { text: "", report: reports[step] ?? { summary: "A.", files: [] } } : "Done.";
  }).agents;

test("from chat it asks which repository, mends a failed test, takes revisions and pushes the branch", async (context) => {
  const [repository, model] = [await makeRepository(PROJECT, { remote: true }), await startPlayer()];
  writeFiles(repository.folder, { "draft.txt": "Mine." });
  const app = { path: repository.folder, remote: "origin", ...COMMANDS };
  const repos = { app, site: app, payroll: { ...app, allow: [] } };
  const config = { sandbox: "none", agents: { default: model.agent }, repos };
  const stage = await openStage(telegramAdapter, context, {}, { config });

  expect(await stage.ask("/wf run code-change Add greet", "app, site")).not.toContain("payroll");
  await stage.driver.answer(stage.ann, stage.ann.address, "App");
  await stage.sees("uncommitted work in 1 file");
  await stage.sees("1. Write greet.js.");
  for (const [round, file] of [
    ["greet.test.js (new) +1 -0", "one.md"],
    ["one.md (new)", "two.md"],
  ]) {
    await stage.press(await stage.card(round), "Revise");
    await stage.driver.answer(stage.ann, stage.ann.address, `Also ${file}`);
  }
  const card = await stage.card("4 files changed, +4 -0");
  expect(card.text).toContain("✅ Tests passed: sh check.sh");
  expect(card.text).toContain(`+${sourceOf("greet")}`);
  expect(stage.messages().flatMap(({ files }) => files)).toEqual([]);
  const review = model.requests.findLast(({ prompt }) => prompt.includes("Review this change")).prompt;
  for (const words of ["Also one.md", "Also two.md", "Tests passed", INSTRUCTION]) expect(review).toContain(words);
  const coder = model.requests.findLast(({ prompt }) => prompt.includes("Make this change"));
  for (const words of ["UNTESTED greet", "Also one.md", INSTRUCTION]) {
    expect(coder.messages.filter(({ text }) => text.includes(words))).toHaveLength(1);
    expect(coder.prompt).not.toContain(words);
  }

  await stage.press(card, "Approve");
  await stage.sees("The branch cuegate/code-change-0001 is pushed to origin");
  expect(await repository.remote.git("show", "--format=%B", "--name-only", "cuegate/code-change-0001")).toBe(
    "Add greet\n\nPeople can now greet.\n\n\ngreet.js\ngreet.test.js\none.md\ntwo.md",
  );
});

test("the coder can ask and be steered, and the reviewer is told of both", async (context) => {
  const { folder } = await makeRepository();
  const play = playRoles((path, content) => toolCall("write_file", { path, content }));
  let goOn = (_value = undefined) => {};
  const steered = new Promise((resolve) => (goOn = resolve));
  let isAtWork = false;
  const model = await startModel(async (request) => {
    if (!request.prompt.includes("Make this change") || request.toolResults.length > 0) return play(request);
    isAtWork = true;
    await steered;
    return toolCall("ask", { question: "Which language?", options: ["Welsh", "Irish"] });
  });
  const config = { agents: { default: model.agent }, repos: { app: { path: folder } } };
  const stage = await openStage(telegramAdapter, context, {}, { config });
  await stage.say("/wf run code-change Add greet");
  await expect.poll(() => isAtWork).toBe(true);
  await stage.say("/wf tell code-change-0001 Keep it short");
  await expect.poll(async () => stepOf(await stage.app.engine.view("code-change-0001"), "code").told).toHaveLength(1);
  goOn();
  await stage.press(await stage.sees("Which language?"), "Welsh");
  await stage.card();
  const review = model.requests.findLast(({ prompt }) => prompt.includes("Review this change")).prompt;
  expect(review).toContain('To the coder: ["Keep it short","Which language? Answer: Welsh"]');
});

test("a large diff is attached, and the card keeps the tests' verdict and the counts", async (context) => {
  const { folder } = await makeRepository();
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`f${at}.txt`, "A line.\n".repeat(at + 1)]));
  const options = { config: { repos: { app: { path: folder } } }, agents: writing(files) };
  const stage = await openStage(telegramAdapter, context, {}, options);
  await stage.say("/wf run code-change Add files");
  const { text } = await stage.card();
  expect(text).toMatch(/Not tested.*40 files changed, \+820 -0.*f39.txt.*and 25 more files.*approved: true\): Good/s);
  const [patch, ...others] = stage.messages().flatMap((message) => message.files);
  expect([patch.name, others]).toEqual(["code-change-0001.diff", []]);
  expect(
    Buffer.from(patch.bytes)
      .toString()
      .match(/^\+A line/gm),
  ).toHaveLength(820);
});

test("tests that keep failing stop after three rounds, and the gate says that they failed", async () => {
  const options = { settings: { test: "echo 1 failing; exit 1" }, agents: writing({ a: "A\n" }) };
  const { app } = await appOn(await makeRepository(), [{ id: "g", kind: "gate" }], options);
  const run = await app.run("code-change", { task: "Add a" });
  expect(stepOf(run, "code").round).toBe(3);
  expect(run.gates[0].summary).toContain("❌ Tests failed");
});

test("at the command line it takes a path, and with no repository it makes one", async () => {
  const [repository, model] = [await makeRepository(), await startPlayer()];
  const home = makeHome(model.files);
  const start = (...args) => cuegate(home, ["run", "code-change", "task=Add greet", ...args]);
  const [given] = [await start(`repo=${repository.folder}`), await start()];
  expect(given).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("+++ b/greet.js") });
  const { stdout: shown } = await cuegate(home, ["show", "code-change-0002"]);
  const unindented = (text) => text.replace(/^ +/gm, "");
  expect(unindented(shown)).toContain(unindented(model.requests.at(-2).prompt));

  await cuegate(home, ["approve", "code-change-0001"]);
  expect(await branchesOf(repository)).toEqual(["cuegate/code-change-0001", "main"]);
  const project = join(home, "workspaces/projects/code-change-0002");
  expect((await cuegate(home, ["approve", "code-change-0002"])).stdout).toContain(project);
  expect(await gitIn(project)("show", "HEAD:greet.js")).toBe(sourceOf("greet").trim());
  expect(leftIn(home, "code-change")).toEqual([]);
});
