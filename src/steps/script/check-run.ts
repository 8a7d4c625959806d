import { stripVTControlCharacters } from "node:util";
import type { Config } from "../../config/config.js";
import type { Fault, StepTask, Success } from "../../core/task.js";
import { everyStepOf, type Plan, type ScriptStep } from "../../definition/plan.js";
import type { TaskContext } from "../../engine/executor-port.js";
import { blankedEnd } from "../../system/redact.js";
import type { Ending } from "../../system/run-to-end.js";
import { shorten } from "../../system/shorten.js";
import { runConfined, sandboxProblem } from "./confine.js";
import { execute, isSandboxedBy, withInvocation } from "./script.js";
import { shellFor } from "./shell.js";
import { type Invocation, UnfitValue } from "./variables.js";

/** A test runner's account of a few failures. Its verdict comes last. */
const SHOWN_LENGTH = 6000;

/** Runs `check: { run }`, and says why the work does not pass, if it does not. */
export async function runCheck(
  command: string,
  checked: StepTask,
  { result, outputs }: Success,
  context: TaskContext,
  config: Config,
): Promise<Fault | undefined> {
  const {
    step: { id, needs, timeoutMs },
    upstream = [],
  } = checked;
  const { env, shell, sandbox = false } = checked.step.kind === "script" ? checked.step : {};
  // It has none of the step's secrets, as the tests that it runs may be a model's.
  const step: ScriptStep = {
    id,
    needs,
    timeoutMs,
    kind: "script",
    run: [command],
    env,
    shell,
    sandbox,
    retries: 0,
    idempotent: true,
  };
  const task = { ...checked, step, upstream: [...upstream, { id, result, outputs }] };
  const refusal = await refusalWithoutSandbox(command, task, context, config);
  if (refusal) return { ok: false, error: refusal, final: true };
  let ending: Ending;
  try {
    ending = await withInvocation(task, (invocation) =>
      (isSandboxedBy(config, step) ? execute : executeConfined)(task, invocation, context, config),
    );
  } catch (error) {
    if (!(error instanceof UnfitValue)) throw error;
    return { ok: false, error: `the check failed, as ${error.message}`, final: true };
  }
  if (!ending.failure) return undefined;
  const printed = [ending.stdout.trim(), ending.stderr].filter(Boolean).join("\n");
  const tail = blankedEnd(stripVTControlCharacters(printed), config.secrets, SHOWN_LENGTH);
  return { ok: false, error: `the check ${nameOf(command)} ${ending.failure}${tail && `:\n${tail}`}` };
}

function nameOf(command: string): string {
  const [first = "", ...more] = command.trim().split("\n");
  return `\`${shorten(more.length > 0 ? `${first} …` : first, 100)}\``;
}

function executeConfined(
  { run, step }: StepTask<ScriptStep>,
  { command, variables }: Invocation,
  { signal, emit }: TaskContext,
  config: Config,
): Promise<Ending> {
  const { file, args } = shellFor(step, config.childEnv);
  const launch = file === "cmd.exe" ? { script: command } : { file, args: [...args, "-c", `set -e; ${command}`] };
  return runConfined(launch, { workspace: run.workspace, readable: run.readable }, config, {
    env: { ...variables, CUEGATE_RUN: run.id },
    signal,
    onOutput: (stream, text) => emit({ type: "output", stream, text }),
  });
}

/** A workflow and its children share one workspace. */
const hasAgent = (root: Plan): boolean => everyStepOf(root).some(({ kind }) => kind === "agent");

/** What an agent has written could decide the run's gates, so with nothing to confine it an admin is asked. */
async function refusalWithoutSandbox(
  command: string,
  { rootPlan }: StepTask,
  { askPermission }: TaskContext,
  config: Config,
): Promise<string | undefined> {
  const problem = hasAgent(rootPlan) && sandboxProblem(config);
  const request = `Run this check on an agent's work, with no sandbox:\n${command}`;
  if (!problem || (await askPermission(request, { isForAdmins: true }))) return undefined;
  return `the check ${nameOf(command)} was not run, as it needs a sandbox or an admin's leave. ${problem}`;
}
