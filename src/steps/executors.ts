import { existsSync, statSync } from "node:fs";
import type { Config } from "../config/config.js";
import type { MapItems, Run } from "../core/state.js";
import type { Chore, Expansion, Outcome, StepTask } from "../core/task.js";
import { splitLines } from "../definition/inputs.js";
import { type AgentStep, type CapabilityStep, flatten, type Plan, type ScriptStep } from "../definition/plan.js";
import { asText, renderText } from "../definition/render.js";
import type { Executors, TaskContext } from "../engine/executor-port.js";
import type { Knowledge } from "../knowledge/knowledge-port.js";
import { contentHash } from "../system/content-hash.js";
import { messageOf } from "../system/log.js";
import { redact } from "../system/redact.js";
import { resolveInside, shownPath } from "../system/workspace-path.js";
import type { AgentSteps } from "./agent/agent-steps.js";
import type { Capabilities } from "./capability-port.js";
import { failedCheck } from "./checks.js";
import { expandGlob, type Source, snapshotFiles } from "./files.js";
import { observationOf } from "./observe.js";
import { unspill } from "./script/spill.js";
import { enterWorkspace, keepOriginal, setAsideRejected, writeInside } from "./workspace.js";

export interface ExecutorOptions {
  config: () => Config;
  knowledge: Knowledge;
  agentSteps: AgentSteps;
  capabilities: Capabilities;
}

export function createExecutors({ config, knowledge, agentSteps, capabilities }: ExecutorOptions): Executors {
  let scripts: typeof import("./script/script.js") | undefined;
  const lackingCapabilities = new WeakMap<Plan, string[]>();
  const sourceOf = ({ workspace, readable }: Run): Source => ({ workspace, readable, secrets: config().secrets });

  async function execute(task: StepTask, context: TaskContext): Promise<Outcome> {
    if (task.step.kind === "agent") return askAgent(task as StepTask<AgentStep>, context);
    if (task.step.kind === "capability") return capabilities.call(task as StepTask<CapabilityStep>, context);
    scripts ??= await import("./script/script.js");
    return scripts.runScript(task as StepTask<ScriptStep>, context, config());
  }

  async function askAgent(task: StepTask<AgentStep>, context: TaskContext): Promise<Outcome> {
    const { run, step, lookup } = task;
    if (!step.out) return agentSteps.perform(task, context);
    const lacking = step.out.find(
      (part) => typeof part !== "string" && part.root === "item" && lookup(part) === undefined,
    );
    if (typeof lacking === "object")
      return { ok: false, error: `"out" names item.${lacking.path.join(".")}, which this item lacks`, final: true };
    const path = renderText(step.out, lookup);
    // This also refuses a path out of bounds before the agent has been paid for.
    const stamp = (): bigint | undefined =>
      statSync(resolveInside(run, path, "write"), { bigint: true, throwIfNoEntry: false })?.ctimeNs;
    const before = stamp();
    const out = shownPath(run.workspace, path);
    if (before !== undefined && task.attempt === 1 && !task.hasWritten(out)) keepOriginal(run, out);
    const outcome = await agentSteps.perform(task, context);
    if (!outcome.ok || context.signal.aborted) return outcome;
    try {
      const after = stamp();
      if (after === undefined || after === before) writeInside(run, path, outcome.result ?? "");
      if (task.previousOut !== undefined && task.previousOut !== out) setAsideRejected(run, [task.previousOut]);
      return { ...outcome, out };
    } catch (error) {
      return { ...outcome, ok: false, error: `its answer could not be saved: ${messageOf(error)}` };
    }
  }

  async function performStep(task: StepTask, context: TaskContext): Promise<Outcome> {
    const outcome = await execute(task, context);
    if (!outcome.ok) return outcome;
    const { check, observe } = task.step;
    const error = check && (await failedCheck(check, task, sourceOf(task.run), knowledge));
    if (error) return { ...outcome, ok: false, error };
    return observe
      ? { ...outcome, observation: observationOf({ ...task, ...outcome, observe }, sourceOf(task.run), context.keep) }
      : outcome;
  }

  async function performChore(chore: Chore, { keep }: TaskContext): Promise<Outcome> {
    const { run } = chore;
    if (chore.kind === "observe") return { ok: true, observation: observationOf(chore, sourceOf(run), keep) };
    if (chore.kind === "expand") return { ok: true, items: await expand(sourceOf(run), chore.source) };
    if (chore.kind === "snapshot")
      return { ok: true, files: snapshotFiles(sourceOf(run), await expandGlob(run, chore.glob), keep) };
    setAsideRejected(run, chore.discard);
    return { ok: true };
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
    enter: enterWorkspace,
    perform: (task, context) =>
      (task.kind === "step" ? performStep(task, context) : performChore(task, context)).catch((error) => ({
        ok: false,
        error: redact(messageOf(error), config().secrets),
      })),
    async fingerprint(run, glob) {
      const files = await expandGlob(run, glob);
      return snapshotFiles(sourceOf(run), files, (name, bytes) => ({
        name,
        hash: contentHash(bytes),
        size: bytes.length,
      }));
    },
  };
}

async function expand(source: Source, from: Expansion): Promise<MapItems> {
  if ("printed" in from) return { values: splitLines(asText(unspill(source, from.printed))) };
  const files = await expandGlob(source, from.glob);
  // A pattern may rightly match nothing, where a plain name that is not there is a mistake.
  const isMissing =
    files.length === 0 && !/[*?[{\\]/.test(from.glob) && !existsSync(resolveInside(source, from.glob, "read"));
  if (isMissing) throw new Error(`there is no file or folder called ${JSON.stringify(from.glob.slice(0, 200))}`);
  return { files };
}
