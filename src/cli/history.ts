import { errorGist } from "../chat/error-gist.js";
import type { Actor } from "../core/state.js";
import { type Attempt, countedRound } from "../core/step-state.js";
import type { RunView, StepView } from "../engine/engine-port.js";
import type { PastDecision, PrunedRun } from "../engine/pruned-run.js";
import { unknownRun, unknownWorkflow } from "../engine/refusal.js";
import { gateJson, runJson } from "../operations/run-json.js";
import type { OutboxEntry } from "../operations/run-queries.js";
import { agentWaitWithCommands, isAgentWait } from "./agent-text.js";
import {
  duration,
  EXIT,
  type Flags,
  indent,
  inert,
  moment,
  paint,
  print,
  printJson,
  remark,
  reportRefusal,
} from "./output.js";
import { logTail } from "./run-log.js";
import { failuresText, gateText, nextCommands, statusText, stepLine, usageText, waitLines } from "./run-text.js";
import { table } from "./table.js";
import type { CliServices } from "./with-services.js";

const SHOWN_LOG_LINES = 40;

const OUTCOME_LENGTH = 60;

export async function listRuns(
  services: CliServices,
  name: string | undefined,
  flags: Flags & { limit: number },
): Promise<number> {
  const { operations, operator, catalog } = services;
  await operations.reconcile();
  const entry = name === undefined ? undefined : catalog.find(name);
  const runs = await operator.runs({ workflow: entry?.name ?? name, limit: flags.limit });
  if (name !== undefined && !entry && runs.length === 0)
    return reportRefusal(unknownWorkflow(name, catalog.nearest(name)), flags);
  if (flags.json) {
    const views = await Promise.all(runs.map(({ id }) => operator.view(id)));
    printJson(views.flatMap((view) => (view ? runJson(view) : [])));
  } else if (runs.length === 0) {
    remark("No runs yet. Start one with: cuegate run NAME");
  } else {
    const rows = runs.map(({ id, status, createdAt, finishedAt, trigger, error, result }) => [
      id,
      status,
      moment(createdAt),
      finishedAt ? duration(finishedAt - createdAt) : "",
      trigger.source,
      (error ? errorGist(error, OUTCOME_LENGTH) : (result ?? "")).slice(0, OUTCOME_LENGTH),
    ]);
    print(table(["RUN", "STATUS", "STARTED", "TOOK", "FROM", "OUTCOME"], rows));
  }
  return EXIT.done;
}

export async function showRun({ operations, operator }: CliServices, id: string, flags: Flags): Promise<number> {
  await operations.reconcile();
  const run = await operator.view(id);
  if (!run) return showPrunedRun(await operator.admin.prunedRun(id), id, flags);
  const attempts = (await operator.attempts(id)) ?? [];
  const decisions = (await operator.gates({ run: id })).filter(({ status }) => status !== "open");
  const deliveries = ((await operator.deliveries(id)) ?? []).map(
    ({ conversation, notice, status, attempts: tries, error }) => ({
      conversation,
      kind: notice.kind,
      status,
      attempts: tries,
      error,
    }),
  );
  if (flags.json) {
    printJson({ ...runJson(run), attempts, decisions: decisions.map(gateJson), deliveries });
    return EXIT.done;
  }
  const isUnattended = (await operator.run(id))?.isUnattended;
  const commands = isUnattended ? [`cuegate resume ${id}`] : nextCommands(run);
  const sections = [
    overview(run),
    section("Steps", run.steps.map(stepText)),
    run.failures.length > 0 ? failuresText(run.failures) : "",
    section("Attempts", attempts.map(attemptText)),
    section("Activity", await logTail(operator, id, SHOWN_LOG_LINES)),
    section("Decisions", decisions.map(decisionText)),
    section("Waiting", waitLines(run)),
    section("Delivery", deliveries.map(deliveryText)),
    section("Result", run.result ? [inert(run.result)] : []),
    ...(await Promise.all(run.gates.map((gate) => gateText(operator, gate)))),
    ...run.waits.filter(isAgentWait).map(agentWaitWithCommands),
    section(isUnattended ? "No process is running it" : "Next", commands),
  ];
  print(sections.filter(Boolean).join("\n\n"));
  return EXIT.done;
}

function showPrunedRun(run: PrunedRun | undefined, id: string, flags: Flags): number {
  if (!run) return reportRefusal(unknownRun(id), flags);
  if (flags.json) {
    printJson({ ...run, pruned: true });
    return EXIT.done;
  }
  const { status, createdAt, finishedAt, trigger, endedBy, decisions } = run;
  const facts = [
    `started    ${moment(createdAt)} from ${trigger.source}${trigger.user ? ` by ${personText(trigger.user)}` : ""}`,
    `ended      ${moment(finishedAt)}${endedBy ? ` by ${personText(endedBy)}` : ""}`,
  ];
  const lines = decisions.map((one) =>
    `${decisionText(one)}\n${indent(inert(one.title ?? one.request ?? ""))}`.trimEnd(),
  );
  const sections = [
    `${paint("bold", id)} ${status}\n${indent(inert(facts.join("\n")))}`,
    section("Decisions", lines),
    "It has left the history. Only the record of who decided what is kept.",
  ];
  print(sections.filter(Boolean).join("\n\n"));
  return EXIT.done;
}

export async function resendRun({ operator }: CliServices, id: string, flags: Flags): Promise<number> {
  const answer = await operator.resend(id);
  if ("refused" in answer) return reportRefusal(answer, flags);
  if (flags.json) printJson({ id, ...answer });
  else if (answer.queued > 0) remark(`Queued ${answer.queued} again, for the bot to send.`);
  else remark(`${id} has no undelivered messages.`);
  return EXIT.done;
}

function section(title: string, lines: string[]): string {
  return lines.length > 0 ? `${paint("bold", title)}\n${indent(lines.join("\n"))}` : "";
}

function overview(run: RunView): string {
  const { id, trigger, createdAt, finishedAt, workspace, inputs, usage, error } = run;
  const by = trigger.user ? ` by ${trigger.user.name ?? trigger.user.id}` : "";
  const facts = [
    `started    ${moment(createdAt)} from ${trigger.source}${by}`,
    finishedAt && `took       ${duration(finishedAt - createdAt)}`,
    `workspace  ${workspace}`,
    Object.keys(inputs).length > 0 && `inputs     ${JSON.stringify(inputs)}`,
    usage && `usage      ${usageText(usage)}`,
    error && `error      ${error}`,
  ];
  return `${paint("bold", id)} ${statusText(run)}\n${indent(inert(facts.filter(Boolean).join("\n")))}`;
}

function stepText(step: StepView): string {
  const stderr = step.stderr?.trim();
  // A failed script's error already ends with it.
  if (!stderr || step.error?.includes(stderr)) return stepLine(step);
  return `${stepLine(step)}\n${indent(`${paint("dim", "standard error")}\n${indent(inert(stderr))}`, "    ")}`;
}

function attemptText({ state, transcript = [] }: Attempt): string {
  const round = `round ${countedRound(state)}${state.resumed ? ", resumed" : ""}`;
  const lines = [`${state.key}, ${round}, attempt ${state.attempt}: ${state.status}`];
  const add = (title: string, text: string | undefined): void => {
    if (text) lines.push(indent(`${paint("dim", title)}\n${indent(inert(text))}`));
  };
  for (const { stage, system, prompt, reply } of transcript) {
    add(`${stage}: system prompt`, system);
    add(`${stage}: prompt`, prompt);
    add(`${stage}: reply`, reply);
  }
  add("error", state.error);
  return lines.join("\n");
}

function decisionText({
  step,
  round,
  status,
  decision,
}: Pick<PastDecision, "step" | "round" | "status" | "decision">): string {
  if (!decision) return `${step}, round ${round}: ${status}`;
  const { choice, by, at, feedback, values, override } = decision;
  const said = feedback ?? (values && Object.keys(values).length > 0 && JSON.stringify(values));
  const who = `${personText(by)}${override ? ", overriding its approvers" : ""}`;
  return inert(`${step}, round ${round}: ${choice} by ${who} at ${moment(at)}${said ? `: ${said}` : ""}`);
}

const personText = ({ id, name }: Actor): string => (name ? `${name} (${id})` : id);

function deliveryText(entry: Pick<OutboxEntry, "conversation" | "status" | "error"> & { kind: string }): string {
  const status = entry.status === "failed" ? "undelivered" : entry.status;
  return inert(`${entry.kind} to ${entry.conversation}: ${status}${entry.error ? ` (${entry.error})` : ""}`);
}
