import { copyFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { builtCommand, cuegate, cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { agent, gate, isRunning, script } from "../support/steps.js";

const textIn = (home, path) =>
  existsSync(join(home, "workspaces/flow", path)) ? readFileSync(join(home, "workspaces/flow", path), "utf8") : "";

test("the model-free workflow runs to its end in an empty home, which is made private", async () => {
  const home = join(makeHome(), "new");
  const run = (...args) => cuegate(home, args, { cwd: "/" });
  const parked = await run("run", "checkup");
  expect([parked.exitCode, statSync(home).mode & 0o777]).toEqual([3, 0o700]);
  expect(parked.stderr).toMatch(/\| Disk \| Used \| Free \|[\s\S]*cuegate approve checkup-0001/);
  expect((await run("revise", "checkup-0001", "New", "walnut", "disk")).exitCode).toBe(3);
  expect(await run("approve", "checkup-0001", "--round", "1")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("already sent back"),
  });
  expect((await run("approve", "checkup-0001")).exitCode).toBe(0);
  expect((await run("kb", "search", "walnut")).stdout).toContain("history/checkup-0001.md");
  expect((await run("show", "checkup-0001")).stdout).toMatch(/revise by operator .*: New walnut disk/);
});

test("--json prints one value, and the exit code says how the run ended", async () => {
  const home = makeHome(
    workflow("flow", [script("a", 'echo noise >&2; echo "$WF_INPUT_V"; test "$WF_INPUT_V" != bad')], { inputs: ["v"] }),
  );
  const done = await cuegate(home, ["run", "flow", "-i", "v=a=b", "--json"]);
  const steps = [{ id: "a", kind: "script", status: "done", result: "a=b", outputs: {}, error: null }];
  expect(JSON.parse(done.stdout)).toMatchObject({
    id: "flow-0001",
    workflow: "flow",
    status: "done",
    inputs: { v: "a=b" },
    result: "a=b",
    steps,
    failures: [],
  });
  expect([done.exitCode, (await cuegate(home, ["run", "flow", "v=bad"])).exitCode]).toEqual([0, 1]);
  expect((await cuegateJson(home, ["runs", "flow"])).map(({ id }) => id)).toEqual(["flow-0002", "flow-0001"]);
  const listed = await cuegateJson(home, ["list"]);
  expect(listed).toContainEqual(
    expect.objectContaining({ name: "flow", lastRun: { id: "flow-0002", status: "partial-failed" } }),
  );
  // A session's description is its prompt.
  expect(listed).toContainEqual(expect.objectContaining({ name: "assistant", description: "" }));
});

test("a bad command is refused with its cause, no stack and no run", async () => {
  const home = makeHome({
    ...workflow("flow", [script("a")]),
    ...workflow("asks", [agent("a")]),
    "workflows/broken.yaml": "steps:\n  - { id: a, kind: scrpt }",
  });
  const cases = [
    [["run", "flwo"], '"flow"'],
    [["run", "flow", "-i", "x=1"], 'no input "x"'],
    [["run", "broken"], "broken.yaml:2:20"],
    [["run", "asks"], "agents: { default:"],
    [["validate"], 'did you mean "script"?'],
    [["approve", "flow-0009"], "flow-0009"],
    [["rnu"], "run"],
    [["worker"], "database: postgres://"],
  ];
  for (const [{ exitCode, stderr, stdout }, message] of await Promise.all(
    cases.map(async ([args, text]) => [await cuegate(home, args), text]),
  )) {
    expect([exitCode, stderr + stdout]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  }
  expect(await cuegateJson(home, ["runs"])).toEqual([]);
});

test("a dry run shows order, prompts and commands, and does nothing", async () => {
  const steps = [
    script("get", 'touch ran; echo "$WF_INPUT_V"'),
    agent("sum", "Sum {{steps.get.result}} for {{input.v}}"),
    gate("g", { title: "Send?" }),
  ];
  const home = makeHome(workflow("flow", steps, { inputs: ["v"] }));
  const { stdout, exitCode } = await cuegate(home, ["run", "flow", "-i", "v=Ann", "--dry-run"]);
  expect(stdout).toMatch(
    /1\. get[\s\S]*WF_INPUT_V="Ann"[\s\S]*touch ran[\s\S]*2\. sum[\s\S]*Sum <result of get> for Ann[\s\S]*3\. g[\s\S]*Send\?/,
  );
  expect([exitCode, existsSync(join(home, "workspaces")), await cuegateJson(home, ["runs"])]).toEqual([0, false, []]);
});

test("a step cannot decide a gate, and the operator needs a recorded override where approvers are named", async () => {
  const cheat = script("a", `"${process.execPath}" "${builtCommand}" approve flow-0001 --override`);
  const home = makeHome({
    ...workflow("flow", [gate("g", { approvers: "telegram:1" })]),
    ...workflow("cheat", [cheat]),
  });
  await cuegate(home, ["run", "flow"]);
  expect((await cuegateJson(home, ["run", "cheat"])).error).toContain("a person's to decide");
  expect(await cuegateJson(home, ["approve", "flow-0001"])).toMatchObject({ refused: "needs-override" });
  expect((await cuegateJson(home, ["approve", "flow-0001", "--override"])).steps[0].gate.decision).toMatchObject({
    by: { id: "operator" },
    override: true,
  });
});

const slow = workflow(
  "flow",
  [script("a", "echo x >> count"), script("b", "test -e go || { sleep 300 & echo $! > pid; wait; }")],
  { sequential: true },
);

async function startSlow(home) {
  const child = cuegate(home, ["run", "flow"]);
  await expect.poll(() => textIn(home, "pid")).toMatch(/\n/);
  return { child, pid: Number(textIn(home, "pid")) };
}

test("SIGKILL leaves no orphan, and a resume repeats no finished step", async () => {
  const home = makeHome(slow);
  const { child, pid } = await startSlow(home);
  expect((await cuegate(home, ["run", "flow"])).stderr).toContain("flow-0001");
  child.kill("SIGKILL");
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect((await cuegateJson(home, ["show", "flow-0001"])).status).toBe("interrupted");
  copyFileSync(join(home, "workspaces/flow/pid"), join(home, "workspaces/flow/go"));
  expect([(await cuegate(home, ["resume", "flow-0001"])).exitCode, textIn(home, "count")]).toEqual([0, "x\n"]);
  expect([(await cuegate(home, ["resume", "flow-0001", "--from", "a"])).exitCode, textIn(home, "count")]).toEqual([
    0,
    "x\nx\n",
  ]);
});

test.each(["another process", "Ctrl-C"])("a cancel by %s stops the step and ends the run", async (how) => {
  const home = makeHome(slow);
  const { child, pid } = await startSlow(home);
  if (how === "Ctrl-C") child.kill("SIGINT");
  else await cuegate(home, ["cancel", "flow-0001"]);
  expect(await child).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("flow-0001 cancelled") });
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("a bot is the only one on its home, runs an earlier hook, is backed up while running, and stops on SIGTERM", async () => {
  const triggers = [{ event: "go", inputs: { v: "{{trigger.payload.v}}" } }];
  const home = makeHome({
    "cuegate.yaml": { http: false },
    ...workflow("flow", [gate("g"), script("a", "echo $WF_INPUT_V")], { inputs: ["v"], triggers }),
  });
  expect((await cuegate(home, ["hook", "go"], { input: "{nope" })).stderr).toContain("not valid JSON");
  await cuegate(home, ["hook", "go"], { input: '{"v": "hello"}' });
  const bot = cuegate(home, ["start"]);
  await expect.poll(bot.output).toMatch(/"run":"flow-0001".*is waiting/);
  expect(await cuegate(home, ["start"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("already running"),
  });
  const restored = makeHome();
  await cuegate(home, ["backup", join(restored, "cuegate.db")]);
  expect((await cuegate(home, ["backup", join(restored, "cuegate.db")])).stderr).toContain("never overwrites");
  bot.kill("SIGTERM");
  expect((await bot).exitCode).toBe(0);
  expect((await cuegateJson(restored, ["approve", "flow-0001"])).result).toBe("hello");
});

test("a disabled workflow is refused until it is enabled", async () => {
  const home = makeHome(workflow("flow", [script("a")], { enabled: false }));
  expect((await cuegate(home, ["run", "flow"])).stderr).toContain("cuegate enable flow");
  await cuegate(home, ["enable", "flow"]);
  expect((await cuegate(home, ["run", "flow"])).exitCode).toBe(0);
});

test("every command's help has an example", async () => {
  const home = makeHome();
  const commands = [...(await cuegate(home, ["--help"])).stdout.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(
    ([, name]) => name,
  );
  expect(commands.length).toBeGreaterThan(20);
  for (const { stdout } of await Promise.all(commands.map((name) => cuegate(home, [name, "--help"]))))
    expect(stdout).toMatch(/Example:\n.*cuegate /);
});

test("a gate's text can neither colour the terminal nor turn its words around", async () => {
  const steps = [
    { id: "draft", kind: "script", run: "cat draft.txt" },
    { id: "review", kind: "gate", summaryFrom: "{{steps.draft.result}}" },
  ];
  const home = makeHome({
    "workflows/pay.yaml": { steps },
    "workspaces/pay/draft.txt": "Pay \x1b[31m100\x1b[0m to \u202eEve",
  });
  expect((await cuegate(home, ["run", "pay"])).stderr).toContain("Pay 100 to \ufffdEve");
});

test("a step has its title when it begins, and a rejected gate has no tick", async () => {
  const steps = [script("build", "true", { title: "Build {{input.tag}}" }), gate("review", { title: "Ship it?" })];
  const home = makeHome(workflow("flow", steps, { inputs: ["tag"] }));
  expect((await cuegate(home, ["run", "flow", "-i", "tag=v2"])).stderr).toContain("▸ build · Build v2");
  expect((await cuegate(home, ["reject", "flow-0001"])).stderr).toContain("✗ review · Ship it?");
  expect((await cuegate(home, ["show", "flow-0001"])).stdout).toContain("✗ review · Ship it?");
});
