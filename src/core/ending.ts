import type { Step } from "../definition/plan.js";
import { emit, isUnreviewed, listFailures, postHeldObservations, tell } from "./announce.js";
import { audienceFor, resumerBeyond } from "./audience.js";
import { haltFrame, openFrame } from "./frame.js";
import { rootScope, valueOfList } from "./list-value.js";
import { type Frame, type Machine, type Namespace, rulesFor, setTask } from "./machine.js";
import { outFiles } from "./out-files.js";
import { forgetFailure, isUnwatched, tellFailureOnce } from "./repeated-failures.js";
import type { EndStatus, Failure, Run } from "./state.js";
import { hasPassed } from "./step-state.js";
import { isNested, listsUnder } from "./tree.js";

type ListValue = ReturnType<typeof valueOfList>;

export const INTERRUPTED = "interrupted: Cuegate stopped while this step was running";

/** The top level has settled: runs `onFailure` if a step failed, and then ends the run. */
export function closeRoot(machine: Machine, frame: Frame): void {
  const { plan } = machine;
  const failed = frame.failure !== undefined || hasFailedItem(machine) || frame.steps === plan.onFailure;
  if (failed && frame.steps === plan.steps && plan.onFailure.length > 0) {
    machine.root = openFrame(machine, plan.onFailure, frame.scope);
  } else {
    finish(machine, failed ? "partial-failed" : "done");
  }
}

function hasFailedItem({ failures, steps }: Machine): boolean {
  return [...failures.keys()].some((key) => !steps.get(key)?.item?.isTolerated);
}

/** Ends a run early. It keeps its workspace until its steps have stopped and rejected files are out of the way. */
export function end(
  machine: Machine,
  status: EndStatus,
  { error, endedBy, stop }: Pick<Run, "error" | "endedBy" | "stop">,
): void {
  const { run } = machine;
  const wasWorking = machine.tasks.size > 0;
  if (machine.root) haltFrame(machine, machine.root, status === "interrupted" ? INTERRUPTED : undefined);
  run.error = error;
  run.endedBy = endedBy;
  run.stop = stop;
  run.ending = status;
  if (wasWorking || discarded(machine).length > 0) askForWrapUp(machine);
  else finish(machine, status);
}

/** Stops every step, and then runs `onFailure` if there is one. */
export function stopForBudget(machine: Machine, error: string): void {
  const { run, plan, root } = machine;
  if (!root || plan.onFailure.length === 0) {
    end(machine, "partial-failed", { error });
    return;
  }
  haltFrame(machine, root);
  run.error = error;
  run.isOverBudget = true;
  machine.root = openFrame(machine, plan.onFailure, root.scope);
}

export function askForWrapUp(machine: Machine): void {
  const { run } = machine;
  setTask(machine, { kind: "wrap-up", key: "", round: 0, attempt: 0, run, discard: discarded(machine) });
}

function discarded({ run, steps }: Machine): string[] {
  return run.ending === "rejected" || run.ending === "expired" ? outFiles(steps.values()) : [];
}

export function finish(machine: Machine, status: EndStatus): void {
  const { run, plan } = machine;
  const hasResult = status === "done" || status === "partial-failed";
  const last = hasResult ? valueOfList(machine, plan.steps, rootScope(machine)) : undefined;
  const failedSteps = topLevelFailures(machine);
  const { failures, failureCount } = listFailures(machine, failedSteps);
  run.status = status;
  run.ending = undefined;
  run.result = last?.result;
  run.finishedAt = machine.world.now;
  run.failedOutright =
    (status === "partial-failed" && !hasSucceeded(machine, plan.steps, rootScope(machine))) || undefined;
  if (status === "done") remember(machine);
  else if (status !== "cancelled") run.error ??= describe(failures[0]);

  emit(machine, "run.finished", { status, result: run.result ?? null });
  if (status === "partial-failed" || status === "interrupted") {
    emit(machine, "run.failed", { status, error: run.error ?? null });
  }
  if (status === "done") forgetFailure(machine);
  postEnding(machine, status, last, { failures, failureCount });
}

function remember({ steps, changes, world: { now } }: Machine): void {
  for (const state of steps.values()) {
    if (!("toRemember" in state) || !state.toRemember) continue;
    const { space, keys, forMs } = state.toRemember;
    for (const key of keys) changes.records.push({ space, key, value: now, expiresAt: now + forMs });
  }
}

function postEnding(
  machine: Machine,
  status: EndStatus,
  last: ListValue,
  failures: ReturnType<typeof listFailures>,
): void {
  const { run, plan } = machine;
  const hasFailed = status === "partial-failed" || status === "interrupted";
  const audience = audienceFor(run, plan, { about: hasFailed ? "failure" : "progress" });
  const hasNothingToSay = plan.quiet && status === "done" && !run.result?.trim();
  if (!run.resumedFrom && (audience.length === 0 || hasNothingToSay)) return;
  if (plan.quiet && (status === "done" || status === "partial-failed")) postHeldObservations(machine);
  const { id, workflow, title, error, endedBy: by, stop, failedOutright } = run;
  const shown = last && !wasObserved(machine, last) && !isUnreviewed(machine) ? last : undefined;
  const outcome = { status, result: shown?.result, exact: shown?.exact, error, by, stop, failedOutright, ...failures };
  const gotAsFarAs = hasFailed ? intermediateStep(machine, shown?.key) : undefined;
  const session = plan.mode === "session";
  const notice = { kind: "ended", run: id, workflow, title, session, gotAsFarAs, ...outcome } as const;
  // Each interrupted run is told of, since it waits for someone to resume it.
  const isToldOnce = status === "partial-failed" && isUnwatched(machine);
  const told = isToldOnce || hasNothingToSay ? [] : audience;
  tell(machine, [...told, ...resumerBeyond(run, told)], notice);
  if (isToldOnce) tellFailureOnce(machine, { ...notice, once: true }, failures.failures);
}

/** The step that gave the run's result, if one below it would have answered but for a failure. */
function intermediateStep(machine: Machine, key: string | undefined): { key: string; title?: string } | undefined {
  if (key === undefined) return undefined;
  const { plan, steps } = machine;
  const below = plan.steps.slice(plan.steps.findIndex(({ id }) => id === key) + 1);
  const isCutShort = below.some((step) => !rulesFor(machine, step).steers && !hasPassed(steps.get(step.id)));
  return isCutShort ? { key, title: steps.get(key)?.title } : undefined;
}

/** Clean-up does not count: that is `onFailure` at any depth, and the lists of a gate. */
function hasSucceeded(machine: Machine, steps: Step[], namespace: Namespace): boolean {
  if (steps === namespace.plan.onFailure) return false;
  return steps.some(
    (step) =>
      machine.steps.get(namespace.prefix + step.id)?.status === "done" ||
      (step.kind !== "gate" &&
        [...listsUnder(machine, step, namespace)].some(([list, inside]) => hasSucceeded(machine, list, inside))),
  );
}

function topLevelFailures(machine: Machine): Failure[] {
  const failed = [...machine.steps.values()].filter(({ key, status }) => status === "failed" && !isNested(key));
  const causes = failed.filter((state) => !rulesFor(machine, state).repeatsFailure?.(state));
  // The first explains the run's end, so those that it went on after come last.
  return (causes.length > 0 ? causes : failed)
    .toSorted((one, other) => Number(one.isPassedOver ?? false) - Number(other.isPassedOver ?? false))
    .map(({ key, title, error }) => ({ step: key, title, key: "", error: error ?? "" }));
}

function describe(failure: Failure | undefined): string | undefined {
  return failure && `${failure.step}${failure.key ? ` (${failure.key})` : ""}: ${failure.error}`;
}

function wasObserved({ steps, plan }: Machine, last: NonNullable<ListValue>): boolean {
  const { observe } = plan.steps.find(({ id }) => id === last.key) ?? {};
  if (observe && !observe.file && !steps.get(last.key ?? "")?.observation?.problem) return true;
  const result = last.result?.trim();
  return [...steps.values()].some(({ observation }) => observation?.text?.trim() === result);
}
