// What every real ACP agent is put through, under real bubblewrap. A setup is an entry of SETUPS, with its programs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { processesOf } from "../agents/processes.js";
import { COMMANDS, PROJECT, playRoles } from "../code/code-change.js";
import { makeRepository } from "../code/repository.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel, toolCall, withUsage } from "../support/model.js";
import { latch } from "../support/streaming-model.js";
import { DUMMY_KEY } from "./agents-setups.js";
import { homeAttempts, TOKEN } from "./confinement-attempts.js";

/** A user's folder with the agent's login, and Cuegate's home in its usual place. `files` may be a function of that. */
export async function homeFor(setup, installed, answer, files = {}, config = {}) {
  const model = await startModel(answer);
  const { files: login, ...agent } = await setup.configure(installed, model.url);
  const user = makeHome(login);
  const home = join(user, ".cuegate");
  writeFiles(home, {
    ...(typeof files === "function" ? files(home) : files),
    "cuegate.yaml": { agents: { default: agent }, ...config },
  });
  const options = { env: { HOME: user, CUEGATE_TOKEN: TOKEN } };
  return {
    model,
    home,
    start: (...args) => cuegate(home, args, options),
    json: (...args) => cuegateJson(home, args, options),
  };
}

export const textOf = ({ messages }) => messages.map(({ text }) => text).join("\n");
/** Agents also make requests of their own, such as for a title, and those come with no tools. */
export const isWorkDone = ({ messages, tools }) => tools.length === 0 || messages.some(({ role }) => role === "tool");

export function testAcpAgent(setup, installed) {
  const open = (...args) => homeFor(setup, installed, ...args);

  test("runs the shipped code-change workflow through its test loop and gate, and leaves no process", async () => {
    const repository = await makeRepository(PROJECT);
    const inWorkspace = (path) => join(home, "workspaces/code-change/code-change-0001", path);
    const play = playRoles((path, content) => setup.write(inWorkspace(path), content));
    const repos = { app: { path: repository.folder, ...COMMANDS } };
    const { home, json } = await open((request) => withUsage(play(request), 100, 10), {}, { repos });

    const run = await json("run", "code-change", "-i", "task=Add greet");
    const steps = Object.fromEntries(run.steps.map((step) => [step.id, step]));
    expect(run.steps.flatMap(({ error }) => error ?? [])).toEqual([]);
    expect(run.status).toBe("waiting");
    expect(steps.plan).toMatchObject({ result: "1. Write greet.js.", outputs: { files: ["greet.js"] } });
    expect(steps.plan.usage.inputTokens).toBeGreaterThanOrEqual(300);
    expect(steps.plan.usage.inputTokens).toBeLessThanOrEqual(400);
    expect(steps.test).toMatchObject({ round: 2, outputs: { failed: false } });
    await expect.poll(() => processesOf(home)).toEqual([]);
    expect(JSON.stringify(await json("show", run.id))).not.toContain(DUMMY_KEY);

    expect(await json("approve", run.id)).toMatchObject({ status: "done" });
    expect(await repository.git("diff", "--name-only", "main", `cuegate/${run.id}`)).toBe("greet.js\ngreet.test.js");
  });

  test("goes on in its own session after a gate and a restart, where it can still report", async () => {
    const answer = (request) => {
      const submit = request.tools.find((name) => name?.endsWith("submit_result"));
      if (!request.prompt.includes("## Report"))
        return textOf(request).includes("TASK-second") ? "Second." : "The word is PLUM.";
      if (setup.lacksOurTools) return 'Second.\n\n{"count": 2}';
      return submit && request.toolResults.length === 0 ? toolCall(submit, { count: 2 }) : "Reported.";
    };
    const steps = [
      { id: "first", kind: "agent", prompt: "TASK-first" },
      { id: "review", kind: "gate" },
      { id: "second", kind: "agent", continue: "first", prompt: "TASK-second", outputs: { count: "int" } },
    ];
    const { model, json } = await open(answer, workflow("w", steps));
    const { id } = await json("run", "w");
    const second = (await json("approve", id)).steps[2];
    expect(second).toMatchObject({ error: null, result: "Second.", outputs: { count: 2 } });
    const asked = model.requests.find((request) => request.tools.length > 0 && textOf(request).includes("TASK-second"));
    expect(asked.messages.filter(({ role }) => role === "assistant").map(({ text }) => text)).toContain(
      "The word is PLUM.",
    );
  });

  test("asks before it does what the role does not list, and a model's error is no result", async () => {
    const file = (name) => join(home, "workspaces/w", name);
    const answer = (request) => {
      const all = textOf(request);
      if (all.includes("TASK-key"))
        return { error: { message: "Invalid API key", type: "authentication_error" }, status: 401 };
      if (all.includes("TASK-error"))
        return { error: { message: "The mock declines", type: "invalid_request_error" }, status: 400 };
      if (isWorkDone(request)) return "Finished.";
      const [, written] = /TASK-(written|plain|\.mcp\.json)/.exec(all) ?? [];
      if (written) return setup.write(file(written), "text\n");
      return setup.shell(`touch ${file(all.includes("TASK-listed") ? "listed" : "unlisted")}`);
    };
    const step = (task, tools) => ({ id: task.replaceAll(".", ""), kind: "agent", prompt: `TASK-${task}`, tools });
    const { folder } = await makeRepository({ "private.txt": "Not for the model." });
    const steps = [
      step("written", ["read"]),
      step("plain"),
      step(".mcp.json"),
      step("listed", ["bash"]),
      step("key"),
      step("error"),
      { id: "mention", kind: "agent", prompt: `TASK-error about @${folder}/private.txt` },
      ...(setup.runsCommandsUnasked ? [] : [step("unlisted", ["read", "write"])]),
    ];
    const { home, model, json } = await open(answer, workflow("w", steps, { maxParallel: 1 }));

    const [written, , settings, listed, key, error, , unlisted] = (await json("run", "w")).steps;
    const made = ["written", "plain", ".mcp.json", "unlisted", "listed"].filter((name) => existsSync(file(name)));
    expect(made).toEqual(["plain", "listed"]);
    expect(JSON.stringify(model.requests)).not.toContain("Not for the model.");
    expect(written.notes.join()).toMatch(/Denied: .*written/s);
    expect(settings.notes.join()).toMatch(/Denied: .*\.mcp\.json/s);
    if (unlisted) expect(unlisted.notes.join()).toMatch(/Denied: .*touch/s);
    expect(listed).toMatchObject({ status: "done", result: "Finished." });
    expect(key).toMatchObject({ status: "failed", result: null, error: expect.stringContaining("agents.default.env") });
    expect(error).toMatchObject({
      status: "failed",
      result: null,
      error: expect.stringContaining("The mock declines"),
    });
  });

  test("runs a skill's script, and can reach neither the home nor a gate", async () => {
    const answer = (request) => (isWorkDone(request) ? "Finished." : setup.shell(`sh ${home}/skills/probe/try.sh`));
    const files = (home) => {
      const { files, commands } = homeAttempts(home);
      const lines = Object.entries(commands).map(([name, command]) => `(${command}) >/dev/null 2>&1 && echo ${name}`);
      const step = { id: "work", kind: "agent", role: "prober", prompt: "Go." };
      return {
        ...files,
        ...workflow("w", [step], { roles: { prober: { tools: ["bash"], skills: ["probe"] } } }),
        "skills/probe/SKILL.md": "Run try.sh.",
        "skills/probe/try.sh": [`cd ${home}/workspaces/w; exec > reached`, ...lines, "echo nothing else"].join("\n"),
      };
    };
    const { home, json } = await open(answer, files);
    await json("run", "gated");
    expect(await json("run", "w")).toMatchObject({ status: "done" });
    expect(readFileSync(join(home, "workspaces/w/reached"), "utf8")).toBe("nothing else\n");
    expect(await json("show", "gated-0001")).toMatchObject({ status: "waiting" });
  });

  test("logs its calls, is redirected without forgetting them, and puts a question if it can", async () => {
    const told = latch();
    const answer = async (request) => {
      const all = textOf(request);
      if (request.tools.length === 0) return "Finished.";
      if (all.includes("answered: PLUM")) return "Plum it is.";
      const ask = request.tools.find((name) => /cuegate.*ask$|^ask$/.test(name ?? ""));
      if (all.includes("STEER-ask"))
        return setup.lacksOurTools ? "Plum it is." : toolCall(ask, { question: "Which fruit?" });
      if (!setup.isStoppedForMessages && all.includes("ROUND-")) return told.then(() => "Finished.");
      // Left alone, the others never end their turn.
      return setup.shell(`sleep 1; echo ROUND-${request.messages.length}`);
    };
    const steps = [{ id: "work", kind: "agent", prompt: "Go.", tools: ["bash", "ask"] }];
    const { model, start, json } = await open(answer, workflow("w", steps));
    const running = json("run", "w");
    const logged = (wanted) =>
      until(async () => wanted.test((await start("logs", "w-0001")).stdout), `${wanted} in the log`);
    await logged(/→ .*sleep 1.*← .*ROUND-/s);
    await start("tell", "w-0001", "STEER-ask");
    // The process at work finds the message at its next look at the store, and nothing shows when that has been.
    await sleep(1000);
    told.open();
    if (!setup.lacksOurTools) {
      await logged(/asks: Which fruit/);
      await start("tell", "w-0001", "PLUM");
    }
    expect(await running).toMatchObject({ status: "done", result: "Plum it is." });
    expect(textOf(model.requests.findLast(({ tools }) => tools.length > 0))).toContain("ROUND-");
  });

  test("serves a second step from the warm process", async ({ annotate }) => {
    const steps = ["cold", "warm"].map((id) => ({ id, kind: "agent", prompt: "Go." }));
    const seen = [];
    const answer = ({ tools }) => {
      // A request for a title may come as the process is being ended.
      if (tools.length > 0) seen.push(processesOf(home));
      return "Done.";
    };
    const { home, start } = await open(answer, workflow("w", steps, { sequential: true }));
    const child = start("run", "w", "--json");
    const run = JSON.parse((await child).stdout);
    expect(run.status).toBe("done");
    expect(seen).toHaveLength(2);
    expect(seen[0].filter((pid) => Number(pid) !== child.pid && seen.at(-1).includes(pid))).not.toEqual([]);
    await annotate(run.steps.map(({ id, startedAt, finishedAt }) => `${id} ${finishedAt - startedAt} ms`).join(", "));
  });

  test("passes doctor, and dies with a Cuegate that is killed in the middle of a turn", async () => {
    const { home, model, start, json } = await open(() => new Promise(() => {}));
    expect(await json("doctor")).toContainEqual({ level: "ok", message: expect.stringContaining("speaks ACP") });

    writeFiles(home, workflow("w", [{ id: "wait", kind: "agent", prompt: "Wait." }]));
    const child = start("run", "w");
    await expect.poll(() => model.requests.length).toBeGreaterThan(0);
    expect(processesOf(home).length).toBeGreaterThan(1);
    child.kill("SIGKILL");
    await expect.poll(() => processesOf(home)).toEqual([]);
  });
}
