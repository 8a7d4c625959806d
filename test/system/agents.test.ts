import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { GREETING, GREETING_TEST, makeRepository, playRoles } from "../agents/code-change.js";
import { processesOf } from "../agents/processes.js";
import { workflow } from "../support/app.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { assertIsolated } from "../support/isolated.js";
import { startModel, withUsage } from "../support/model.js";
import installAgents from "./agents.install.js";
import { DUMMY_KEY, SETUPS } from "./agents-setups.js";

assertIsolated();
const modules = join(await installAgents(), "node_modules");

async function homeFor(setup, answer, more = {}) {
  const model = await startModel(answer);
  const { files, ...agent } = await setup.configure(modules, model.url);
  return { model, home: makeHome({ ...files, ...more, "cuegate.yaml": { agents: { default: agent } } }) };
}

describe.each(Object.entries(SETUPS))("%s", (_name, setup) => {
  test("runs the shipped code-change workflow through its review loop and gate, and leaves no process", async () => {
    const repository = await makeRepository();
    const inWorkspace = (path) => join(home, "workspaces/code-change/code-change-0001", path);
    const play = playRoles((path, content) => setup.write(inWorkspace(path), content));
    const { home } = await homeFor(setup, (request) => withUsage(play(request), 100, 10));

    const run = await cuegateJson(home, [
      "run",
      "code-change",
      "-i",
      "task=Add greet",
      "-i",
      `repo=${repository.folder}`,
    ]);
    const steps = Object.fromEntries(run.steps.map((step) => [step.id, step]));
    expect(run.steps.flatMap(({ error }) => error ?? [])).toEqual([]);
    expect(run.status).toBe("waiting");
    expect(steps.plan).toMatchObject({ result: "1. Add greet.js.", outputs: { files: ["greet.js"] } });
    expect(steps.plan.usage.inputTokens).toBeGreaterThanOrEqual(300);
    expect(steps.plan.usage.inputTokens).toBeLessThanOrEqual(400);
    expect(steps.review).toMatchObject({ round: 2, outputs: { approved: true } });
    await expect.poll(() => processesOf(home)).toEqual([]);

    const shown = await cuegateJson(home, ["show", run.id]);
    const stages = shown.attempts.flatMap(({ transcript }) =>
      transcript ? [transcript.map(({ stage }) => stage)] : [],
    );
    expect(stages).toEqual(Array(5).fill(["prepare", "execute", "report"]));
    expect(JSON.stringify(shown)).not.toContain(DUMMY_KEY);

    expect(await cuegateJson(home, ["approve", run.id])).toMatchObject({ status: "done" });
    await repository.git("apply", inWorkspace("change.patch"));
    expect([repository.read("greet.js"), repository.read("greet.test.js")]).toEqual([GREETING, GREETING_TEST]);
  });

  test("asks before it does what the role does not list, and a model's error is no result", async () => {
    const file = (name) => join(home, "workspaces/w", name);
    const answer = ({ messages, tools }) => {
      const all = messages.map(({ text }) => text).join("\n");
      if (all.includes("TASK-key"))
        return { error: { message: "Invalid API key", type: "authentication_error" }, status: 401 };
      if (all.includes("TASK-error"))
        return { error: { message: "The mock declines", type: "invalid_request_error" }, status: 400 };
      if (tools.length === 0 || messages.some(({ role }) => role === "tool")) return "Finished.";
      if (all.includes("TASK-write")) return setup.write(file("written"), "text\n");
      return setup.shell(`touch ${file(all.includes("TASK-listed") ? "listed" : "unlisted")}`);
    };
    const step = (id, tools) => ({ id, kind: "agent", prompt: `TASK-${id}`, tools });
    const { folder } = await makeRepository({ "private.txt": "Not for the model." });
    const mention = { id: "mention", kind: "agent", prompt: `TASK-error about @${folder}/private.txt` };
    const steps = [
      step("write", ["read"]),
      step("unlisted", ["read", "write"]),
      step("listed", ["bash"]),
      step("key"),
      step("error"),
      mention,
    ];
    const { home, model } = await homeFor(setup, answer, workflow("w", steps, { maxParallel: 1 }));

    const run = await cuegateJson(home, ["run", "w"]);
    const [write, unlisted, listed, key, error] = run.steps;
    expect(["written", "unlisted", "listed"].filter((name) => existsSync(file(name)))).toEqual(["listed"]);
    expect(JSON.stringify(model.requests)).not.toContain("Not for the model.");
    expect(write.notes.join()).toMatch(/Denied: .*written/s);
    expect(unlisted.notes.join()).toMatch(/Denied: .*touch/s);
    expect(listed).toMatchObject({ status: "done", result: "Finished." });
    expect(key).toMatchObject({ status: "failed", result: null, error: expect.stringContaining("agents.default.env") });
    expect(error).toMatchObject({
      status: "failed",
      result: null,
      error: expect.stringContaining("The mock declines"),
    });
  });

  test("serves a second step from the warm process", async ({ annotate }) => {
    const steps = ["cold", "warm"].map((id) => ({ id, kind: "agent", prompt: "Go." }));
    const seen = [];
    const answer = () => {
      seen.push(processesOf(home));
      return "Done.";
    };
    const { home } = await homeFor(setup, answer, workflow("w", steps, { sequential: true }));
    const child = cuegate(home, ["run", "w", "--json"]);
    const run = JSON.parse((await child).stdout);
    expect(run.status).toBe("done");
    expect(seen[0].filter((pid) => Number(pid) !== child.pid && seen.at(-1).includes(pid))).not.toEqual([]);
    await annotate(run.steps.map(({ id, startedAt, finishedAt }) => `${id} ${finishedAt - startedAt} ms`).join(", "));
  });

  test("passes doctor, and dies with a Cuegate that is killed in the middle of a turn", async () => {
    const { home, model } = await homeFor(setup, () => new Promise(() => {}));
    const findings = await cuegateJson(home, ["doctor"]);
    expect(findings).toContainEqual({ level: "ok", message: expect.stringContaining("speaks ACP") });

    writeFiles(home, workflow("w", [{ id: "wait", kind: "agent", prompt: "Wait." }]));
    const child = cuegate(home, ["run", "w"]);
    await expect.poll(() => model.requests.length).toBeGreaterThan(0);
    expect(processesOf(home).length).toBeGreaterThan(1);
    child.kill("SIGKILL");
    await expect.poll(() => processesOf(home)).toEqual([]);
  });
});
