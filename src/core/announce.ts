import type { GateStep, JsonObject, Plan } from "../definition/plan.js";
import { flatten, type Step } from "../definition/plan.js";
import type { Machine } from "./machine.js";
import { gateTopic, type Notice } from "./notice.js";
import { type Failure, type Gate, OPERATOR, type Run, type StepState } from "./state.js";
import { childPlan } from "./tree.js";

/** A card lists this many failures, and says how many more there are. */
const LISTED_FAILURES = 20;

export function tell(machine: Machine, conversations: string[], notice: Notice, topic?: string): void {
  for (const conversation of new Set(conversations)) {
    machine.changes.outbox.push({ conversation, notice, run: machine.run.id, topic });
  }
}

export function emit({ changes, run, world }: Machine, name: string, payload: JsonObject): void {
  changes.events.push({
    name,
    time: new Date(world.now).toISOString(),
    source: "engine",
    payload: { run: run.id, workflow: run.workflow, ...payload },
    conversation: run.trigger.conversation,
    user: run.trigger.user,
    depth: run.trigger.depth ?? 0,
  });
}

/** A resumed run gets a new card, since its old one may be far up the conversation. */
const progressTopic = (run: Run): string => `progress:${run.id}:${run.resumes ?? 0}`;
const hasCard = (run: Run, plan: Plan): boolean => run.audience.length > 0 && !plan.quiet && plan.mode === "steps";

export function postProgress(machine: Machine): void {
  const { run, plan } = machine;
  if (hasCard(run, plan)) tell(machine, run.audience, { kind: "progress", run: run.id }, progressTopic(run));
}

export function refreshProgress({ run, plan, changes }: Machine): void {
  if (hasCard(run, plan))
    changes.rewrites.push({ topic: progressTopic(run), notice: { kind: "progress", run: run.id } });
}

export function postObservation(machine: Machine, { key, observation }: StepState): void {
  const { id, audience, reviewers } = machine.run;
  if (!observation) return;
  tell(machine, isUnreviewed(machine) ? reviewers : audience, { kind: "observation", run: id, step: key, observation });
}

/** Whether the run reports to `notify`, and has a gate that it has not passed. Its work is then still a draft. */
export function isUnreviewed({ run, plan, steps }: Machine): boolean {
  if (run.trigger.conversation !== undefined || plan.notify.length === 0 || run.audience.length === 0) return false;
  const holdsGate = (step: Step): boolean =>
    flatten([step]).some(
      (one) => one.kind === "gate" || (one.kind === "workflow" && childPlan(plan, one.call).steps.some(holdsGate)),
    );
  return plan.steps.some((step) => steps.get(step.id)?.status !== "done" && holdsGate(step));
}

export function postGate(machine: Machine, step: GateStep, gate: Gate): void {
  tell(machine, gateReaders(machine.run, step, gate), { kind: "gate", gate }, gateTopic(gate.token));
}

export function rewriteGate({ changes }: Machine, gate: Gate): void {
  changes.rewrites.push({ topic: gateTopic(gate.token), notice: { kind: "gate", gate } });
}

/** Never the audience of `notify`, which must not see a draft before it is reviewed. */
function gateReaders({ trigger, reviewers }: Run, step: GateStep, gate: Gate): string[] {
  if (step.to) return step.to;
  const approvers = gate.approvers?.filter((person) => person !== OPERATOR);
  const { conversation, user } = trigger;
  if (conversation === undefined) return approvers ?? reviewers;
  if (conversation !== user?.id && !user?.operator) return [conversation];
  // In a private chat nobody else could press, so the card also goes to those who may.
  return [conversation, ...(approvers ?? (step.notInitiator ? reviewers : []))];
}

export function listFailures(machine: Machine, first: Failure[] = []): { failures: Failure[]; failureCount: number } {
  const failures = first.slice(0, LISTED_FAILURES);
  for (const failure of machine.failures.values()) {
    if (failures.length >= LISTED_FAILURES) break;
    failures.push(failure);
  }
  return { failures, failureCount: first.length + machine.failures.size };
}
