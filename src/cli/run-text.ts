import type { Observation, Usage } from "../core/state.js";
import { countedRound, wasRejected } from "../core/step-state.js";
import type { Gate, GateAction } from "../core/wait.js";
import type { RunView, StepView } from "../engine/engine-port.js";
import type { CallerOperations } from "../operations/operations-port.js";
import type { CallerRunView } from "../operations/run-view.js";
import { fieldText, gateProgress, gateWarnings, waitText } from "../operations/wait-text.js";
import { duration, indent, inert, moment, paint } from "./output.js";

const MARKS: Record<StepView["status"], [mark: string, colour: Parameters<typeof paint>[0]]> = {
  pending: ["·", "dim"],
  running: ["▸", "cyan"],
  waiting: ["?", "yellow"],
  done: ["✓", "green"],
  failed: ["✗", "red"],
  skipped: ["-", "dim"],
};
const LISTED_FAILURES = 20;

type StepSummary = Pick<StepView, "id" | "status" | "round" | "resumed" | "attempt"> &
  Partial<
    Pick<StepView, "kind" | "title" | "count" | "result" | "error" | "notes" | "usage" | "startedAt" | "finishedAt">
  >;

export function roundLabels(step: Pick<StepView, "round" | "resumed">): string[] {
  const round = countedRound(step);
  return [...(round > 1 ? [`round ${round}`] : []), ...(step.resumed ? ["resumed"] : [])];
}

export function stepLine(step: StepSummary): string {
  const [mark, colour] = MARKS[wasRejected(step) ? "failed" : step.status];
  const { count, startedAt, finishedAt } = step;
  const details = [
    count && `${count.done}/${count.total}${count.failed > 0 ? ` · ${count.failed} failed` : ""}`,
    ...roundLabels(step),
    step.attempt > 1 && `attempt ${step.attempt}`,
    step.kind === "gate" && step.result,
    step.status === "skipped" && "skipped",
    step.status === "pending" && step.error && "will be tried again",
    step.kind !== "gate" && step.kind !== "ask" && startedAt && finishedAt && duration(finishedAt - startedAt),
    step.usage && usageText(step.usage),
  ].filter(Boolean);
  const error = step.error ? `\n${indent(inert(step.error), "    ")}` : "";
  const notes = (step.notes ?? []).map((note) => `\n    note: ${inert(note)}`).join("");
  return `${paint(colour, mark)} ${step.id}${step.title && step.title !== step.id ? ` · ${inert(step.title)}` : ""}${details.length > 0 ? paint("dim", `  ${details.join(" · ")}`) : ""}${error}${notes}`;
}

export function usageText({ inputTokens, outputTokens, usd }: Usage): string {
  return `${inputTokens} tokens in, ${outputTokens} out${usd === undefined ? "" : `, $${usd.toFixed(4)}`}`;
}

export async function observationText(
  operator: CallerOperations,
  run: Pick<RunView, "id" | "workspace">,
  observation: Observation,
): Promise<string> {
  const { label, text, file, problem } = observation;
  const isShown = file && observation.as === "inline";
  const body = isShown
    ? await operator.fileText(run.id, file)
    : file
      ? `${file.name} (in ${run.workspace})`
      : (text ?? problem);
  return `${paint("bold", inert(label))}\n${indent(inert(body ?? "").trimEnd())}`;
}

export async function gateText(operator: CallerOperations, gate: Gate): Promise<string> {
  const parts = [
    paint("bold", inert(gate.title)) + paint("dim", `  round ${gate.round} · open until ${moment(gate.expiresAt)}`),
  ];
  for (const warning of gateWarnings(gate)) parts.push(paint("yellow", inert(warning)));
  parts.push(...gateProgress(gate).map(inert));
  if (gate.summary) parts.push(indent(inert(gate.summary)));
  for (const file of gate.files) {
    const text = await operator.fileText(gate.run, file);
    parts.push(`${paint("dim", `── ${inert(file.name)}`)}\n${indent(inert(text).trimEnd())}`);
  }
  if (gate.failureCount > 0) parts.push(failuresText(gate.failures, gate.failureCount));
  if (gate.asks) parts.push(indent(inert(gate.asks.map(fieldText).join("\n"))));
  if (gate.editable)
    parts.push(paint("dim", inert(`Can be edited: ${gate.editable.map(({ name }) => name).join(", ")}`)));
  return parts.join("\n\n");
}

export function waitLines({ waits }: Pick<RunView, "waits">): string[] {
  return waits.flatMap((wait) => waitText(wait, moment) ?? []).map(inert);
}

export function failuresText(failures: RunView["failures"], count = failures.length): string {
  const listed = failures.slice(0, LISTED_FAILURES);
  const lines = listed.map(({ step, key, error }) => indent(inert(`${step} (${key}): ${error}`)));
  const more = count > listed.length ? [`  and ${count - listed.length} more`] : [];
  return [`Failed items (${count}):`, ...lines, ...more].join("\n");
}

/** The commands that move a stopped run on. */
export function nextCommands(run: CallerRunView): string[] {
  const resume = run.actions.includes("resume") ? [`cuegate resume ${run.id}`] : [];
  if (run.actions.includes("resumeLatest")) resume.push(`cuegate resume ${run.id} --latest`);
  const resend = run.actions.includes("resend") ? [`cuegate resend ${run.id}`] : [];
  const decisions = run.gates.flatMap((gate) =>
    gate.actions.map((choice) => {
      const which = run.gates.length > 1 ? ` --gate '${gate.step}'` : "";
      return `cuegate ${choice} ${run.id}${argumentsFor(choice, gate)}${which}${gate.needsOverride ? " --override" : ""}`;
    }),
  );
  return [...decisions, ...resume, ...resend];
}

function argumentsFor(choice: GateAction, { asks = [], editable = [] }: Gate): string {
  if (choice === "revise") return ' "what to change"';
  if (choice === "edit") return inert(` --set ${editable[0]?.name}=...`);
  return choice === "answer" ? inert(asks.map(({ name }) => ` -i ${name}=...`).join("")) : "";
}

/** A run in which nothing succeeded has not partly failed. */
export const statusText = ({ status, failedOutright }: Pick<RunView, "status" | "failedOutright">): string =>
  failedOutright ? "failed" : status;
