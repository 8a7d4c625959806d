import type { Config } from "../config/config.js";
import type { Fault, Outcome, StepTask, Success } from "../core/task.js";
import { type CapabilityStep, type ExecutedStep, everyStepOf, type Plan } from "../definition/plan.js";
import { secretsNamedIn } from "../definition/secrets.js";
import type { Executors, TaskContext } from "../engine/executor-port.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import { messageOf } from "../system/log.js";
import { holdsLostSecret, LOST_SECRET_ERROR } from "../system/lost-secret.js";
import type { AgentSteps } from "./agent/agent-steps.js";
import { withOutFile } from "./agent/out-file.js";
import type { Capabilities } from "./capability-port.js";
import { failedCheck } from "./checks.js";
import { performChore } from "./chores.js";
import { observationOf } from "./observe.js";
import { whyUnset } from "./secrets.js";

export interface ExecutorOptions {
  config: () => Config;
  knowledge: Knowledge;
  agentSteps: AgentSteps;
  capabilities: Capabilities;
}

type Kind = ExecutedStep["kind"];
type TaskOf<K extends Kind> = StepTask<ExecutedStep & { kind: K }>;
type StepExecutors = { [K in Kind]: (task: TaskOf<K>, context: TaskContext) => Promise<Outcome> };

export function createExecutors({ config, knowledge, agentSteps, capabilities }: ExecutorOptions): Executors {
  /** Kept, since `import()` looks the module up again each time. */
  let scripts: Promise<typeof import("./script/script.js")> | undefined;
  const executors: StepExecutors = {
    agent: (task, context) => withOutFile(task, context, () => agentSteps.perform(task, context)),
    capability: capabilities.call,
    async script(task, context) {
      scripts ??= import("./script/script.js");
      return (await scripts).runScript(task, context, config());
    },
  };
  const execute = <K extends Kind>(kind: K, task: TaskOf<K>, context: TaskContext) => executors[kind](task, context);

  async function check(task: StepTask, work: Success, context: TaskContext): Promise<Fault | undefined> {
    const { check } = task.step;
    if (check?.name === "run") {
      const { runCheck } = await import("./script/check-run.js");
      // The work has been paid for, so its usage is kept even when the check cannot start.
      return runCheck(check.command, task, work, context, config()).catch((error) => ({
        ok: false,
        error: messageOf(error),
      }));
    }
    const error = check && (await failedCheck(check, task, knowledge));
    return error ? { ok: false, error } : undefined;
  }

  async function performStep(task: StepTask, context: TaskContext): Promise<Outcome> {
    const { step } = task;
    if (holdsLostSecret(task.values)) return { ok: false, error: LOST_SECRET_ERROR, final: true };
    const outcome = await execute(step.kind, task, context);
    if (!outcome.ok) return outcome;
    const fault = await check(task, outcome, context);
    if (fault) return { ...outcome, ...fault };
    if (!step.observe) return outcome;
    return { ...outcome, observation: observationOf(task, step.observe, outcome, context.keep) };
  }

  return {
    missing(plan) {
      const { calls, secrets } = needsOf(plan);
      const lacking = [
        ...calls.map((step) => capabilities.missing(step)),
        ...secrets.map((name) => whyUnset(name, config())),
      ];
      return [...agentSteps.missing(plan), ...new Set(lacking.flatMap((problem) => problem ?? []))];
    },
    perform: (task, context) =>
      (task.kind === "step" ? performStep(task, context) : performChore(task, context)).catch((error) => ({
        ok: false,
        error: messageOf(error),
      })),
  };
}

type Needs = { calls: CapabilityStep[]; secrets: string[] };
const knownNeeds = new WeakMap<Plan, Needs>();

/** What a plan and its children ask of the config. It is looked up at every start, so it is found only once. */
function needsOf(root: Plan): Needs {
  const needs = knownNeeds.get(root) ?? {
    calls: everyStepOf(root).filter((step) => step.kind === "capability"),
    secrets: secretsNamedIn(root),
  };
  knownNeeds.set(root, needs);
  return needs;
}
