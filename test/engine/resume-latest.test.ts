import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { call, decide, gate, map, script } from "../support/steps.js";

const say = (id, value = id, more = {}) => call(id, "say", { value }, more);
const by = { id: "operator", operator: true };

/** `edit` saves other steps, resumes with them, and gives what the preview said and which calls were then made. */
async function begin(steps, fields = {}, more = {}) {
  const said = [];
  const capabilities = {
    say({ value }) {
      if (value === "typo") throw new Error("a typo");
      said.push(value);
      return value;
    },
  };
  const app = await openApp({ ...workflow("flow", steps, fields), ...more }, { capabilities });
  const first = await app.run("flow");
  async function edit(edited, editedFields = fields, files = {}) {
    writeFiles(app.config.home, { ...workflow("flow", edited, editedFields), ...files });
    await expect.poll(async () => (await app.engine.view(first.id)).isEdited).toBe(true);
    said.length = 0;
    const preview = await app.operations.as({ user: by }).previewResume(first.id);
    const answer = await app.engine.send({ type: "resume", run: first.id, latest: true, by });
    if (answer.refused) return { refusal: answer.message };
    const run = await app.engine.follow(first.id);
    return { run, said: said.toSorted(), fates: preview.map(({ id, fate }) => `${id} ${fate}`).join(", ") };
  }
  return { app, first, edit };
}

test("a mended last step is all that runs, and the run then follows the edited file", async () => {
  const chain = (last) => [say("a"), say("b", "{{steps.a.result}}!"), say("c", last)];
  const { edit } = await begin(chain("typo"), { sequential: true });
  const { run, said, fates } = await edit(chain("{{steps.b.result}}?"));
  expect([fates, said]).toEqual(["a kept, b kept, c runs", ["a!?"]]);
  expect(run).toMatchObject({ status: "done", result: "a!?", isEdited: undefined });
});

test("what waits for a changed step runs again, and its gate asks again", async () => {
  const steps = (text) => [say("a", text), say("aside"), gate("g"), say("end", "{{steps.a.result}}")];
  const { app, first, edit } = await begin(steps("one"));
  await decide(app, first, "approve");
  const { run, said, fates } = await edit(steps("two"));
  expect([fates, said]).toEqual(["a runs, aside kept, g runs, end runs", ["two"]]);
  expect(run.gates).toMatchObject([{ step: "g", round: 2 }]);
  expect((await decide(app, run, "approve")).result).toBe("two");
});

test("an open gate stays if it is untouched, and an old card cannot approve a changed one", async () => {
  const steps = (title, last) => [say("a"), gate("g", { title }), say("end", last)];
  const { app, first, edit } = await begin(steps("Pay 10?", "x"));
  const [{ token }] = first.gates;
  expect((await edit(steps("Pay 10?", "y"))).run.gates).toMatchObject([{ token }]);
  expect((await edit(steps("Pay 900?", "y"))).run.gates).toMatchObject([{ title: "Pay 900?", round: 2 }]);
  expect((await app.engine.send({ type: "decide", gate: { token }, choice: "approve", by })).refused).toBe(
    "superseded",
  );
});

test("in a map and a child workflow only the changed step runs", async () => {
  const child = (last) => workflow("child", [say("slow"), say("last", last)], { sequential: true });
  const steps = [map("each", ["x", "y"], [say("one", "{{item}}"), { id: "sub", kind: "workflow", call: "child" }])];
  const { edit } = await begin(steps, {}, child("typo"));
  const { run, said, fates } = await edit(steps, {}, child("mended"));
  expect([fates, said, run.status, run.failures]).toEqual(["each partly", ["mended", "mended"], "done", []]);
});

test("steps may be added, removed, or become another kind", async () => {
  const { edit } = await begin([say("a"), say("gone", "typo"), say("b"), map("m", [1], [say("in"), say("out")])]);
  const { run, said } = await edit([say("a"), say("new"), script("b", "echo script"), map("m", [1], [say("in")])]);
  expect(said).toEqual(["in", "new"]);
  expect(run.steps.map(({ id, kind, status, result }) => [id, kind, status, result])).toEqual([
    ["a", "capability", "done", "a"],
    ["new", "capability", "done", "new"],
    ["b", "script", "done", "script"],
    ["m", "map", "done", '["in"]'],
  ]);
});

test("a constant counts where it is used, and a title or a retry nowhere", async () => {
  const steps = (more) => [say("a", "{{config.a}}"), say("b", "{{config.b}}", more)];
  const { edit } = await begin(steps(), { config: { a: "1", b: "2" } });
  expect((await edit(steps({ title: "Two", retries: 2 }), { config: { a: "3", b: "2" } })).said).toEqual(["3"]);
});

test("a new input takes its default, and without one the resume is refused", async () => {
  const { app, first, edit } = await begin([say("a", "typo")]);
  const steps = [say("a", "{{input.word}}")];
  expect((await edit(steps, { inputs: [{ name: "word", required: true }] })).refusal).toContain(
    'needs the input "word"',
  );
  writeFiles(app.config.home, workflow("flow", steps, { inputs: [{ name: "word", default: "hello" }] }));
  await expect.poll(() => app.catalog.find("flow").plan.inputs[0].default).toBe("hello");
  expect((await edit(steps, { inputs: [{ name: "word", default: "hello" }] })).run.result).toBe("hello");
  expect((await app.engine.view(first.id)).inputs).toEqual({ word: "hello" });
});

test("the command says what it keeps before it goes on", async () => {
  const steps = (last) => workflow("flow", [script("a", "echo x >> count"), script("b", last)], { sequential: true });
  const home = makeHome(steps("false"));
  await cuegate(home, ["run", "flow"]);
  writeFiles(home, steps("cat count"));
  expect((await cuegate(home, ["show", "flow-0001"])).stdout).toContain("cuegate resume flow-0001 --latest");
  const resume = (...flags) => cuegate(home, ["resume", "flow-0001", "--latest", ...flags]);
  expect(await resume("--dry-run")).toMatchObject({ exitCode: 0, stderr: "kept         a\nto run       b" });
  expect(await resume()).toMatchObject({ exitCode: 0, stdout: "x" });
});
