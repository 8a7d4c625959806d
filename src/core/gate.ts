import type { GateStep } from "../definition/plan.js";
import { asText, renderText } from "../definition/render.js";
import { emit, listFailures, postGate } from "./announce.js";
import { close, conclude } from "./conclude.js";
import { end } from "./ending.js";
import type { DecideEvent, Objection } from "./event.js";
import { closeGate, haltInside } from "./frame.js";
import { renderGlob } from "./glob.js";
import { findState, lookupIn } from "./lookup.js";
import { type Machine, type Node, save, setDeadline, setTask, stateOf, ticket } from "./machine.js";
import { lastFeedback, sendBack } from "./rewind.js";
import { type Actor, type Gate, OPERATOR, type Snapshot } from "./state.js";
import { statesIn } from "./tree.js";

/** In `approvers`, this word stands for the admins at the run's start, and for the operator. */
const ADMINS = "admins";

export function enterGate(machine: Machine, node: Node<GateStep>): void {
  const { gate } = stateOf(machine, node);
  const { summaryFrom } = node.step;
  if (gate?.status === "open") {
    watchGate(machine, node, gate);
  } else if (summaryFrom && "glob" in summaryFrom) {
    const glob = renderGlob(summaryFrom.glob, lookupIn(machine, node.frame.scope));
    setTask(machine, { ...ticket(machine, node), kind: "snapshot", glob });
  } else {
    openGate(machine, node, []);
  }
}

export function openGate(machine: Machine, node: Node<GateStep>, files: Snapshot[], glob?: string): void {
  const { run, world } = machine;
  const { step } = node;
  const state = stateOf(machine, node);
  const mayRevise = (state.loops ?? 0) < step.maxRevisions;
  const gate: Gate = {
    token: world.newToken(),
    run: run.id,
    workflow: run.workflow,
    step: node.key,
    round: state.round,
    status: "open",
    title: renderText(step.title, lookupIn(machine, node.frame.scope)),
    ...summarize(machine, node, files),
    glob,
    ...listFailures(machine),
    allow: step.allow.filter((choice) => choice !== "revise" || mayRevise),
    approvers: step.approvers?.flatMap((person) => (person === ADMINS ? [...run.reviewers, OPERATOR] : [person])),
    barred: step.notInitiator ? (run.trigger.user?.id ?? "") : undefined,
    openedAt: world.now,
    expiresAt: Math.min(world.now + step.timeoutMs, deadlineAround(machine, node)),
  };
  state.status = "waiting";
  state.gate = gate;
  save(machine, state);
  machine.changes.gates.set(gate.token, gate);
  watchGate(machine, node, gate);
  postGate(machine, step, gate);
  emit(machine, "gate.opened", { gate: node.key, round: gate.round, title: gate.title });
}

/** A gate cannot outlast the timeout of a step that holds it. */
function deadlineAround(machine: Machine, { frame: { owner } }: Node): number {
  const never = Number.POSITIVE_INFINITY;
  return owner ? Math.min(machine.deadlines.get(owner) ?? never, deadlineAround(machine, owner)) : never;
}

function summarize(machine: Machine, node: Node<GateStep>, files: Snapshot[]): Pick<Gate, "summary" | "files"> {
  const { summary, summaryFrom } = node.step;
  const { scope } = node.frame;
  const lookup = lookupIn(machine, scope);
  const text = renderText(summary ?? [], lookup);
  if (!summaryFrom || "glob" in summaryFrom) return { summary: text, files };
  const { root, path } = summaryFrom.value;
  // The approver must see all of a spilled result, not its pointer.
  const whole = root === "steps" && path[1] === "result" && findState(machine, scope, path[0] ?? "")?.fullResult;
  if (whole) return { summary: text, files: [whole] };
  return { summary: [text, asText(lookup(summaryFrom.value))].filter(Boolean).join("\n\n"), files };
}

function watchGate(machine: Machine, node: Node, gate: Gate): void {
  machine.openGates.add(node);
  setDeadline(machine, node, gate.expiresAt);
}

/** Decides a gate. The first valid decision of a round wins. */
export function decide(machine: Machine, event: DecideEvent): Objection | undefined {
  const node = machine.active.get(event.step) as Node<GateStep> | undefined;
  const state = machine.steps.get(event.step);
  const gate = state?.gate;
  if (!node || !state || gate?.token !== event.token || gate.status !== "open") return "superseded";
  const { choice, by } = event;
  const feedback = event.feedback?.trim() || undefined;
  const objection = objectionTo(gate, by, event.override);
  if (objection) return objection;
  // The timer may not have fired yet, so the deadline is checked here too.
  if (machine.world.now >= gate.expiresAt) return "expired";
  if (!gate.allow.includes(choice)) return "choice-not-offered";
  if (choice === "revise" && feedback === undefined) return "needs-feedback";

  const override = (by.operator && isRestricted(gate)) || undefined;
  closeGate(machine, state, { status: "decided", decision: { choice, by, at: machine.world.now, feedback, override } });
  emit(machine, "gate.decided", { gate: node.key, round: gate.round, choice, by: by.id, feedback: feedback ?? "" });
  const value = { result: choice, outputs: { choice, feedback: feedback ?? lastFeedback(state), by: by.id } };
  if (choice === "approve") {
    conclude(machine, node, value);
  } else if (choice === "revise") {
    sendBack(machine, node, node.step.reviseTo ?? "", feedback ?? "");
  } else {
    Object.assign(state, value, { status: "done" });
    turnDown(machine, node, "rejected", `rejected by ${by.name ?? by.id}${feedback ? `: ${feedback}` : ""}`, by);
  }
  return undefined;
}

/** Whether the operator needs an override. */
export function isRestricted({ approvers, barred }: Gate): boolean {
  return (approvers !== undefined && !approvers.includes(OPERATOR)) || barred !== undefined;
}

/** Why this person may not decide this gate, if they may not. */
export function objectionTo(gate: Gate, by: Actor, override = false): Objection | undefined {
  if (by.operator) return isRestricted(gate) && !override ? "needs-override" : undefined;
  if (gate.barred === by.id) return "initiator";
  if (gate.approvers && !gate.approvers.includes(by.id)) return "not-approver";
  return undefined;
}

export function expireGate(machine: Machine, node: Node): void {
  const state = stateOf(machine, node);
  const reason = "nobody decided in time";
  closeGate(machine, state, { status: "expired" });
  Object.assign(state, { status: "failed", error: reason });
  turnDown(machine, node, "expired", reason);
}

/** Ends the run, or under a map only the item that the gate is in. */
function turnDown(machine: Machine, gate: Node, status: "rejected" | "expired", reason: string, by?: Actor): void {
  const state = stateOf(machine, gate);
  const error = `${gate.step.id}: ${reason}`;
  state.finishedAt = machine.world.now;
  save(machine, state);
  let inItem: Node | undefined = gate;
  while (inItem && inItem.frame.owner?.step.kind !== "map") inItem = inItem.frame.owner;
  if (!inItem) {
    end(machine, status, { error, by });
    return;
  }
  // The run goes on and may be resumed, when neither this gate nor the work that is set aside may count as done.
  Object.assign(state, { status: "failed", error: reason });
  haltInside(machine, inItem);
  for (const step of statesIn(machine, inItem.frame.steps, inItem.frame.scope)) {
    if (step.out !== undefined) save(machine, Object.assign(step, { status: "skipped" }));
  }
  stateOf(machine, inItem).error = error;
  close(machine, inItem);
}
