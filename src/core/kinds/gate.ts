import { type GateStep, listsIn, type Step } from "../../definition/plan.js";
import { emit } from "../announce.js";
import { leadsToKnowledge } from "../approvals.js";
import { conclude, controlStep } from "../conclude.js";
import { INTERRUPTED } from "../ending.js";
import type { Objection } from "../event.js";
import { fail, openFrame } from "../frame.js";
import { type Frame, type Machine, type Node, save, setTask, stateOf, taskBase } from "../machine.js";
import { carryLoops, lastFeedback, revisionsOf, sendBack } from "../rewind.js";
import type { StepRules } from "../rules-port.js";
import { ADMINS } from "../state.js";
import type { StateOf } from "../step-state.js";
import { turnDown, verdictOn } from "../turn-down.js";
import type { AnswerTo, Decision, Gate } from "../wait.js";
import { replaceWait } from "../waits/waiting.js";
import { diffAt } from "./gate-diff.js";
import { applyEdits, editableAt, editedFiles } from "./gate-edit.js";
import { askAgain, cardOf, closeCard, postCard, receiveFiles, type ShownFiles, showFiles } from "./people.js";

export const gateRules: StepRules<"gate"> = {
  enter: controlStep(enterGate),
  receive(machine, node, task, outcome) {
    if (task.kind !== "write" || !outcome.ok) {
      receiveFiles(machine, node, task, outcome, (shown) => openGate(machine, node, shown));
      return;
    }
    const state = stateOf(machine, node);
    state.unwritten = undefined;
    save(machine, state);
    enterGate(machine, node);
  },
  steers: true,
  carryOver: carryLoops,
  container: {
    timesItself: true,
    lists: (_machine, step, namespace) => listsIn(step).map((list) => [list, namespace]),
    // A gate that was turned down is not asked again for the sake of a clean-up that is under way or was cut short.
    enteredLists(_machine, step, namespace, state) {
      const isUnfinished = state.status === "running" || state.status === "skipped" || state.error === INTERRUPTED;
      const handler = isUnfinished && handlerOf(step, state);
      return handler ? [[handler, namespace]] : undefined;
    },
    closeFrame: (machine, node, { failure }: Frame) => turnDown(machine, node, failure),
  },
};

function enterGate(machine: Machine, node: Node<"gate">): void {
  const state = stateOf(machine, node);
  if (state.waits) return;
  const files = state.unwritten ? editedFiles(machine, node, state.unwritten) : [];
  if (state.gate && verdictOn(state.gate)) leaveGate(machine, node);
  else if (files.length > 0) setTask(machine, { ...taskBase(machine, node), kind: "write", files });
  else showFiles(machine, node, (shown) => openGate(machine, node, shown));
}

function openGate(machine: Machine, node: Node<"gate">, shown: ShownFiles): void {
  const { step } = node;
  const state = stateOf(machine, node);
  const { loops = 0, approval, edited } = state;
  const card = cardOf(machine, node, shown);
  if (!card) return;
  const gate: Gate = {
    ...card,
    ...diffAt(machine, node),
    allow: step.allow.filter((choice) => choice !== "revise" || loops < step.maxRevisions),
    barred: step.notInitiator ? (machine.run.trigger.user?.id ?? "") : undefined,
    leadsToKnowledge: leadsToKnowledge(machine, node) || undefined,
    approvals: step.approvals,
    editable: editableAt(machine, node),
    edited,
  };
  state.approval = state.unwritten = undefined;
  const problem = whyNeverApproved(gate);
  if (problem) fail(machine, node, problem);
  // Whoever edited and approved in one go has seen all of this round, so it needs no card if they are enough.
  else if (approval && (step.approvals ?? 1) === 1) pass(machine, node, gate, approval);
  else postCard(machine, node, { ...gate, approvedBy: approval && [approval] });
}

function whyNeverApproved({ approvals = 1, approvers, escalation, barred }: Gate): string | undefined {
  const able = new Set([...(approvers ?? []), ...(escalation?.to ?? [])].filter((person) => person !== barred));
  if (!approvers || approvals === 1 || able.has(ADMINS) || able.size >= approvals) return undefined;
  return `it needs ${approvals} approvals, and only ${able.size} may give one`;
}

export function decide(
  machine: Machine,
  node: Node<"gate">,
  gate: Gate,
  answer: AnswerTo<"gate">,
): Objection | undefined {
  const { choice, by, override, values, changed = [] } = answer;
  const feedback = answer.feedback?.trim() || undefined;
  if (choice === "answer" || (choice === "edit" ? !gate.editable : !gate.allow.includes(choice)))
    return "choice-not-offered";
  if (choice === "revise" && feedback === undefined) return "needs-feedback";
  if (changed.length > 0) {
    askAgain(machine, node, changed);
    return undefined;
  }
  const decision: Decision = { choice, by, at: machine.world.now, feedback, override: override || undefined };
  const edited = values && (choice === "edit" || choice === "approve") ? applyEdits(machine, node, values, by) : [];
  if (edited.length > 0) {
    closeCard(machine, node, { ...gate, status: "decided", decision: { ...decision, choice: "edit", values } });
    const approval = choice === "approve" ? decision : undefined;
    Object.assign(stateOf(machine, node), { unwritten: edited, edited: { by, fields: edited }, approval });
    askAgain(machine, node);
    return undefined;
  }
  if (choice === "edit") return "unchanged";
  if (choice === "approve") return approve(machine, node, gate, decision);
  record(machine, node, gate, decision);
  if (choice === "revise") sendBack(machine, node, node.step.reviseTo ?? "", feedback ?? "");
  else leaveGate(machine, node);
  return undefined;
}

function approve(machine: Machine, node: Node<"gate">, gate: Gate, decision: Decision): Objection | undefined {
  const { approvals = 1, approvedBy = [] } = gate;
  if (approvedBy.some(({ by }) => by.id === decision.by.id)) return "already-approved";
  if (approvedBy.length + 1 < approvals) replaceWait(machine, node, { ...gate, approvedBy: [...approvedBy, decision] });
  else pass(machine, node, gate, decision);
  return undefined;
}

function pass(machine: Machine, node: Node<"gate">, gate: Gate, decision: Decision): void {
  const approvedBy = gate.approvals ? [...(gate.approvedBy ?? []), decision] : undefined;
  record(machine, node, { ...gate, approvedBy }, decision);
  conclude(machine, node, stateOf(machine, node));
}

function record(machine: Machine, node: Node<"gate">, gate: Gate, decision: Decision): void {
  const state = stateOf(machine, node);
  const { choice, by, feedback } = decision;
  closeCard(machine, node, { ...gate, status: "decided", decision });
  emit(machine, "gate.decided", { gate: node.key, round: gate.round, choice, by: by.id, feedback: feedback ?? "" });
  const approvedBy = choice === "approve" ? (gate.approvedBy ?? [decision]).map((one) => one.by.id) : [];
  state.result = choice;
  state.outputs = {
    choice,
    feedback: feedback ?? lastFeedback(state),
    by: by.id,
    approvedBy,
    revisions: revisionsOf(state),
  };
}

/** The gate was rejected or has expired. Its steps for that case run first. */
export function leaveGate(machine: Machine, node: Node<"gate">): void {
  const state = stateOf(machine, node);
  const handler = handlerOf(node.step, state);
  if (!handler) {
    turnDown(machine, node);
    return;
  }
  state.status = "running";
  save(machine, state);
  openFrame(machine, handler, node.frame.scope, node);
}

function handlerOf(step: GateStep, { gate }: StateOf<"gate">): Step[] | undefined {
  const verdict = gate && verdictOn(gate);
  return verdict && (verdict === "rejected" ? step.onReject : step.onTimeout);
}
