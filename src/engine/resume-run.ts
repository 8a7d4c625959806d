import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { approvalOf } from "../core/approvals.js";
import type { ResumeEvent } from "../core/event.js";
import { canReplan, isResumable } from "../core/resume.js";
import type { Run } from "../core/state.js";
import { hasWorked, outOf, type RunState } from "../core/step-state.js";
import type { Gate } from "../core/wait.js";
import { flatten, type Plan, type Step } from "../definition/plan.js";
import { changedFiles } from "./changed-files.js";
import type { Answer, Refusal } from "./command.js";
import type { Deps, RunCommand } from "./decisions.js";
import type { EngineOptions } from "./engine-options.js";
import type { ResumePreview } from "./engine-port.js";
import { approvedByOthers, busy, duplicate, refuse, unknownRun } from "./refusal.js";
import { latestFor, previewOf, tryResume, wasEdited } from "./resume-latest.js";
import type { ExtraWrites, StoredRun } from "./store-port.js";

const PAGE = 500;
const WORKING_KINDS = ["agent", "script", "capability"];

export async function resume(
  deps: Deps,
  { run: id, from, latest: wantsLatest, by, conversation, usedApprovals = [] }: RunCommand<"resume">,
  extraWrites?: ExtraWrites,
): Promise<Answer> {
  const { options, loops, plans } = deps;
  const { store, workspaces } = options;
  await loops.reconcileRun(id, false);
  const stored = await store.load(id);
  if (!stored) return unknownRun(id);
  const { run } = stored;
  const found = wantsLatest ? await latestFor(deps, stored) : undefined;
  if (found && "refused" in found) return found;
  const frozen = await plans.get(stored.planHash);
  const latest = found && plans.freeze(found.plan).planHash !== stored.planHash ? found : undefined;
  const plan = latest?.plan ?? frozen;
  const missing = options.executors.missing(plan);
  if (missing.length > 0) return refuse("not-configured", `${id} cannot run here: ${missing.join("\n")}`);
  // A run whose process died between steps only lacks a worker.
  if (run.status === "running" && stored.owner === null && from === undefined && !latest) {
    const taken = await loops.of(id).apply({ event: { type: "recover" }, extraWrites, claim: true });
    return taken.problem ? duplicate(id) : { run: taken.run };
  }
  if (!(latest ? canReplan(run) : isResumable(stored, from))) return notResumable(run, from);

  const { holder } = await store.admission(run.workflow, run.workspace);
  if (holder !== undefined && holder !== id && !(await loops.clearUp(holder))) return busy(holder);
  // Resuming is a person's word that the run may go on, even in a workspace that has to be made again.
  workspaces.create(run.workspace);
  const intruder = await laterUser(options, stored, plan);
  const first = plan.steps[0]?.id;
  if (intruder !== undefined && from !== first) {
    const message = `${intruder} has used the workspace since ${id} stopped, so the files there may no longer be its own. To make them again, resume it from the step "${first}", which runs every step again.`;
    return refuse("not-resumable", message, { run: id });
  }
  const changedGates = await gatesWithChangedFiles(options, stored);
  const resumedFrom =
    conversation === undefined ? undefined : { conversation, inPrivate: by.operator ? conversation : by.id };
  const event = {
    type: "resume",
    from,
    changedGates,
    latest,
    resumedFrom,
    startsOver: intruder !== undefined,
  } as const;
  const reused = reusedApproval(stored, frozen, event, usedApprovals);
  if (reused) return approvedByOthers(reused, "have its finished steps run again");
  const applied = await loops.of(id).apply({ event, extraWrites, claim: true });
  if (applied.problem === undefined)
    return { run: applied.run, isOutdated: !latest && wasEdited(deps, stored, frozen) };
  if (applied.problem === "duplicate") return duplicate(id);
  if (applied.problem === "locked") return busy((await store.admission(run.workflow, run.workspace)).holder);
  if (applied.problem !== "unknown-step") return notResumable(applied.run ?? run, from);
  const steps = flatten(plan.steps).map((step) => step.id);
  return refuse("unknown-step", `${id} has no step called "${from}". Its steps are ${steps.join(", ")}.`, { run: id });
}

export async function previewResume(deps: Deps, id: string, from?: string): Promise<ResumePreview | Refusal> {
  const { options, plans } = deps;
  const stored = await options.store.load(id);
  if (!stored) return unknownRun(id);
  if (!canReplan(stored.run)) return notResumable(stored.run, undefined);
  const latest = await latestFor(deps, stored);
  if ("refused" in latest) return latest;
  const changedGates = await gatesWithChangedFiles(options, stored);
  const startsOver = (await laterUser(options, stored, latest.plan)) !== undefined;
  return previewOf(stored, await plans.get(stored.planHash), {
    type: "resume",
    from,
    changedGates,
    startsOver,
    latest,
  });
}

/** One of these gates that the resume would not ask again, though it does finished work again: a payment, say. */
function reusedApproval(stored: StoredRun, before: Plan, event: ResumeEvent, gates: Gate[]): Gate | undefined {
  if (gates.length === 0) return undefined;
  const { steps } = tryResume(stored, before, event);
  const isKept = (key: string): boolean => steps.get(key)?.status === "done";
  // Every resume forgets what `onFailure` did.
  const cleanUp = [before, ...Object.values(before.children)].flatMap(({ onFailure }) => flatten(onFailure));
  const isRedone = [...stored.steps.values()].some(
    ({ key, id, kind, status }) =>
      status === "done" && WORKING_KINDS.includes(kind) && !isKept(key) && !cleanUp.some((step) => step.id === id),
  );
  return isRedone ? gates.find(({ step }) => isKept(step)) : undefined;
}

/** A run that has ended has let go of its workspace. This names one that has written there since. */
async function laterUser(options: EngineOptions, { run, steps }: RunState, plan: Plan): Promise<string | undefined> {
  const { store, workspaces } = options;
  const { finishedAt } = run;
  if (finishedAt === undefined || !hasWorked(steps) || plan.mode === "session") return undefined;
  const later: Run[] = [];
  for (let before: string | undefined, isLastPage = false; !isLastPage; ) {
    const page = (await store.runs({ workspace: run.workspace, before, limit: PAGE })).map((header) => header.run);
    later.push(...page.filter((other) => other.startedAt !== undefined && (other.finishedAt ?? 0) > finishedAt));
    before = page.at(-1)?.id;
    isLastPage = page.length < PAGE;
  }
  if (later.length === 0) return undefined;
  const done = [...steps.values()].filter(({ status }) => status === "done");
  // A file that is named after another run cannot pass for this one's, unless a script had cleared a folder for a glob.
  const isOpenToAny = done.some(({ kind }) => kind === "script") && usesWildcard(plan);
  const written = await workspaces.writtenBy(run, later);
  const isOverwritten = written.some((file) => isOpenToAny || !later.some(({ id }) => file.includes(id)));
  const outs = done.flatMap((state) => outOf(state) ?? []);
  const hasLostFiles = written.length > 0 && outs.some((out) => !existsSync(resolve(run.workspace, out)));
  return isOverwritten || hasLostFiles ? later[0]?.id : undefined;
}

/** In a prompt, a star is Markdown. */
function usesWildcard(root: Plan): boolean {
  const steps = [root, ...Object.values(root.children)].flatMap((plan) => flatten(plan.steps));
  const fieldsOf = (step: Step): unknown => (step.kind === "map" ? step.over : step.kind === "switch" ? "" : step);
  return steps.some((step) => step.kind !== "agent" && JSON.stringify(fieldsOf(step)).includes("*"));
}

async function gatesWithChangedFiles({ workspaces }: EngineOptions, { run, steps }: RunState): Promise<string[]> {
  const states = [...steps.values()];
  // The files of an item that was rejected have been set aside, and nobody wants to be asked about it again.
  const rejected = states.flatMap(({ key, isRejected }) => (isRejected ? key.slice(0, key.lastIndexOf("/") + 1) : []));
  const keys: string[] = [];
  for (const approval of states.flatMap((state) => approvalOf(state) ?? [])) {
    const isKept = !rejected.some((item) => approval.step.startsWith(item));
    if (isKept && (await changedFiles(workspaces, run, approval)).length > 0) keys.push(approval.step);
  }
  return keys;
}

function notResumable({ id, status, checkout }: Run, from: string | undefined): Refusal {
  const why: Partial<Record<Run["status"], string>> = {
    done:
      from === undefined
        ? "It is done; to run part of it again, name the step to start from."
        : `It never reached "${from}".`,
    waiting: "It is waiting, for a decision, an answer, a time or an event.",
    rejected: "It was rejected; start a new run.",
    expired: "It expired; start a new run.",
    running: "It is still running.",
    queued: "It is waiting for its workspace.",
  };
  if (checkout) why.done = "It is done, and its checkout is gone; start a new run.";
  return refuse("not-resumable", `${id} cannot be resumed. ${why[status] ?? "It has nothing left to run."}`, {
    run: id,
  });
}
