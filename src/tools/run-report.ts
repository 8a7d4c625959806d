import type { Run } from "../core/state.js";
import { countedRound } from "../core/step-state.js";
import type { Gate } from "../core/wait.js";
import { asText } from "../definition/render.js";
import type { RunView, StepView } from "../engine/engine-port.js";
import type { CallerRunView } from "../operations/run-view.js";
import { fieldText, waitText } from "../operations/wait-text.js";
import { clip } from "../system/shorten.js";
import { pageOf } from "./page.js";
import { type ToolCaller, ToolError } from "./tool.js";

const LISTED_STEPS = 60;
const LISTED = 10;
const SHORT = 500;
const LONG = 2000;

/** A run as a model needs it: of bounded size, and saying what to do next. */
export async function runReport(
  caller: ToolCaller,
  run: CallerRunView,
  offset: number,
): Promise<Record<string, unknown>> {
  const { id, workflow, status, error, workspace, gates, failures } = run;
  const result = resultOf(run, offset);
  const isLong = run.steps.length > LISTED_STEPS;
  const steps = isLong ? run.steps.filter((step) => ["running", "waiting", "failed"].includes(step.status)) : run.steps;
  return {
    id,
    workflow,
    status,
    ...result,
    error: error && clip(error, LONG),
    steps: steps.slice(0, LISTED_STEPS).map(stepLine),
    stepCount: isLong ? run.steps.length : undefined,
    gates: gates.slice(0, LISTED).map(gateLine),
    failedItems: failures.slice(0, LISTED).map((failure) => ({ ...failure, error: clip(failure.error, SHORT) })),
    failedItemCount: failures.length || undefined,
    workspace,
    next: adviceOn(caller, run),
  };
}

/** A later page of a run's result. It leaves the steps unread, which can hold far more than the result does. */
export function resultReport({ id, status, result = "" }: Run, offset: number): Record<string, unknown> {
  return { id, status, ...resultOf({ result }, offset) };
}

export async function stepReport(run: CallerRunView, id: string, offset: number): Promise<Record<string, unknown>> {
  const step = run.steps.find((one) => one.id === id);
  if (!step)
    throw new ToolError(
      `${run.id} has no step called "${id}". Its steps are ${clip(run.steps.map((one) => one.id).join(", "), LONG)}.`,
    );
  const outputs = asText(step.outputs);
  return {
    ...stepLine(step),
    ...resultOf(step.kind === "map" ? { result: outputs } : step, offset),
    outputs: outputs.length > LONG ? clip(outputs, LONG) : step.outputs,
  };
}

function resultOf({ result: whole }: Pick<RunView, "result">, offset: number): object {
  if (whole === null) return { result: null };
  const { text, nextOffset } = pageOf(whole, offset);
  return { result: text, nextOffset };
}

function stepLine(step: StepView): object {
  const { id, status, count, error } = step;
  const round = countedRound(step);
  return {
    id,
    status,
    round: round > 1 ? round : undefined,
    items: count,
    error: error ? clip(error, SHORT) : undefined,
  };
}

/** The token stays out: it is what a button carries. */
function gateLine({ step, title, summary, files, round, approvers, asks, approvals, approvedBy }: Gate): object {
  return {
    step,
    title: clip(title, SHORT),
    round,
    summary: clip(summary, LONG),
    files: files.slice(0, LISTED).map(({ name }) => name),
    approvers,
    approvals: approvals && `${approvedBy?.length ?? 0} of ${approvals}`,
    asks: asks?.map((field) => clip(fieldText(field), SHORT)),
  };
}

function adviceOn(caller: ToolCaller, run: CallerRunView): string | undefined {
  if (run.gates.length > 0)
    return `Only a person can decide a gate or answer an ask, so do not try to. ${caller.gateAdvice(run)}`;
  const awaited = run.waits.flatMap((wait) => waitText(wait, (at) => new Date(at).toISOString()) ?? []);
  if (run.status === "waiting" && awaited.length > 0) {
    return `${clip(awaited.join("; "), LONG)}. It then goes on by itself, so do not start it again.`;
  }
  if (run.status === "running" || run.status === "queued") {
    return "It goes on in the background. Do not start it again: call cuegate_status with this run and a wait.";
  }
  const hasFailed = run.actions.includes("resume") && run.status !== "cancelled";
  return hasFailed ? "A person can resume it once the cause is mended, and finished steps are kept." : undefined;
}
