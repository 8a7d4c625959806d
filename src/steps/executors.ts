import type { Config } from "../config/config.js";
import type { Outcome, StepTask } from "../core/task.js";
import { type ExecutedStep, flatten, type Plan } from "../definition/plan.js";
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
  const lackingCapabilities = new WeakMap<Plan, string[]>();
  const executors: StepExecutors = {
    agent: (task, context) => withOutFile(task, context, () => agentSteps.perform(task, context)),
    capability: capabilities.call,
    script: async (task, context) => (await import("./script/script.js")).runScript(task, context, config()),
  };
  const execute = <K extends Kind>(kind: K, task: TaskOf<K>, context: TaskContext) => executors[kind](task, context);

  async function performStep(task: StepTask, context: TaskContext): Promise<Outcome> {
    const { step } = task;
    if (holdsLostSecret(task.values)) return { ok: false, error: LOST_SECRET_ERROR, final: true };
    const outcome = await execute(step.kind, task, context);
    if (!outcome.ok) return outcome;
    const error = step.check && (await failedCheck(step.check, task, knowledge));
    if (error) return { ...outcome, ok: false, error };
    if (!step.observe) return outcome;
    return { ...outcome, observation: observationOf(task, step.observe, outcome, context.keep) };
  }

  function findLackingCapabilities(root: Plan): string[] {
    const steps = [root, ...Object.values(root.children)].flatMap((plan) =>
      flatten([...plan.steps, ...plan.onFailure]),
    );
    const called = new Set(steps.flatMap((step) => (step.kind === "capability" ? [step.call] : [])));
    return [...called].flatMap((name) => capabilities.missing(name) ?? []);
  }

  return {
    missing(plan) {
      const lacking = lackingCapabilities.get(plan) ?? findLackingCapabilities(plan);
      lackingCapabilities.set(plan, lacking);
      return [...agentSteps.missing(plan), ...lacking];
    },
    perform: (task, context) =>
      (task.kind === "step" ? performStep(task, context) : performChore(task, context)).catch((error) => ({
        ok: false,
        error: messageOf(error),
      })),
  };
}
