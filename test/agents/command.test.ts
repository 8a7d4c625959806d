import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkAgent } from "../../adapters/agents/index.js";
import { appWith, cancel, runSteps, startRun } from "./harness.js";
import { isRunning } from "./processes.js";

const shell = (script, env) => ({ config: { agents: { default: { command: ["sh", "-c", script], env } } } });

test("the prompt arrives on stdin as it is, in the workspace, with the agent's variables and none of our keys", async () => {
  const prompt = `it's $(touch x) "y" \`z\` 周 ${"long ".repeat(50_000)}end`;
  const options = shell('cat > prompt; printf "\\033[1m%s\\033[0m" "$MINE $CUEGATE_RUN ${OPENAI_API_KEY:-unset}"', {
    MINE: "mine",
  });
  const { step, run } = await runSteps({ prompt }, { ...options, env: { OPENAI_API_KEY: "sk-very-secret" } });
  expect(step.result).toBe("mine w-0001 unset");
  expect(readFileSync(join(run.workspace, "prompt"), "utf8")).toBe(prompt);
});

test("a four-part role is one prompt, and its report is frontmatter", async () => {
  const options = shell("printf '%s\\n' --- 'approved: true' 'comments: Fine' --- 'The review.'");
  const { step, transcript } = await runSteps({ role: "code-reviewer", prompt: "Go." }, options);
  expect(step).toMatchObject({ result: "The review.", outputs: { approved: true, comments: "Fine" } });
  expect(transcript).toMatchObject([
    { prompt: expect.stringMatching(/^You are a code reviewer.*## Prepare.*## Task.*## Report/s) },
  ]);
});

test.each([
  [["no-such-agent"], /"no-such-agent" was not found\. Install it.*agents\.default\.command/],
  [[import.meta.filename], /is not executable/],
  [["sh", "-c", "echo Half; echo Bad key >&2; exit 127"], /exited with status 127:\nBad key\nRun the command/],
  [["sh", "-c", "echo Half; kill -9 $$"], /killed by SIGKILL/],
  [["true"], /reply was empty/],
  [["yes"], /limit of 16 MiB/],
])("%j fails the step with the cause", async (command, cause) => {
  const { step } = await runSteps({ prompt: "Go." }, { config: { agents: { default: { command } } } });
  expect(step).toMatchObject({ status: "failed", result: null, error: expect.stringMatching(cause) });
});

test("cancel ends the command and what it started", async () => {
  const app = await appWith({ prompt: "Go." }, shell("sleep 600 & echo $! > next; mv next pid; wait"));
  const run = await startRun(app);
  const file = join(app.config.home, "workspaces/w/pid");
  await expect.poll(() => existsSync(file)).toBe(true);
  await cancel(app, run);
  await expect.poll(() => isRunning(Number(readFileSync(file, "utf8")))).toBe(false);
});

test("doctor's check finds the program without running it", async () => {
  const { config } = await appWith({ prompt: "Go." });
  const check = (...command) => checkAgent("a", { command, env: {} }, config);
  expect(await check("sh", "-c", "exit 1")).toMatchObject([{ level: "ok" }]);
  expect(await check("no-such-agent")).toMatchObject([
    { level: "error", message: expect.stringContaining("Install it") },
  ]);
});

test("doctor finds a program that the shell also has built in", async () => {
  const { config } = await appWith({});
  expect(await checkAgent("plain", { command: ["echo"], env: {} }, config)).toEqual([
    { level: "ok", message: expect.stringMatching(/\/echo is installed$/) },
  ]);
});
