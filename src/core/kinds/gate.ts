import { renderText } from "../../definition/render.js";
import { emit, listFailures } from "../announce.js";
import { audienceFor } from "../audience.js";
import { conclude, controlStep } from "../conclude.js";
import type { Objection } from "../event.js";
import { fail } from "../frame.js";
import { renderGlob } from "../glob.js";
import { lookupIn } from "../lookup.js";
import { isKind, type Machine, type Node, save, setTask, stateOf, taskBase } from "../machine.js";
import { archive, carryLoops, lastFeedback, sendBack } from "../rewind.js";
import type { StepRules, WaitRules } from "../rules-port.js";
import { turnDown } from "../turn-down.js";
import type { AnswerTo, Gate } from "../wait.js";
import { closeWait, deadlineAround, openWait, waitBase, withdrawWaits } from "../waits/waiting.js";
import { summarize } from "./gate-summary.js";

export const gateRules: StepRules<"gate"> = {
  enter: controlStep(enterGate),
  receive(machine, node, task, outcome) {
    if (!outcome.ok) {
      fail(machine, node, outcome.error);
      return;
    }
    const { files = [], foreign } = outcome;
    const glob = task.kind === "snapshot" ? task.glob : undefined;
    const missing = files.length === 0 ? glob : undefined;
    openGate(machine, node, { files, glob, missing, foreign: foreign?.length ? foreign : undefined });
  },
  steers: true,
  carryOver: carryLoops,
};

export const gateWaitRules: WaitRules<"gate"> = {
  parks: true,
  card: (gate) => ({ kind: "gate", gate }),
  answer: (machine, node, gate, answer) => (isKind(node, "gate") ? decide(machine, node, gate, answer) : "superseded"),
  expire(machine, node, gate) {
    if (!isKind(node, "gate")) return;
    closeGate(machine, node, { ...gate, status: "expired" });
    const stop = { gate: gate.step, title: gate.title };
    turnDown(machine, node, { status: "expired", reason: "nobody decided in time", stop });
  },
};

function enterGate(machine: Machine, node: Node<"gate">): void {
  if (stateOf(machine, node).waits) return;
  const { summaryFrom } = node.step;
  if (summaryFrom && "glob" in summaryFrom) {
    const glob = renderGlob(summaryFrom.glob, lookupIn(machine, node.frame.scope));
    setTask(machine, { ...taskBase(machine, node), kind: "snapshot", glob });
  } else {
    openGate(machine, node, { files: [] });
  }
}

type ShownFiles = Pick<Gate, "files" | "glob" | "missing" | "foreign">;

function openGate(machine: Machine, node: Node<"gate">, shown: ShownFiles): void {
  const { run, plan, world } = machine;
  const { step, frame } = node;
  const { loops = 0, changed } = stateOf(machine, node);
  const gate: Gate = {
    ...waitBase(machine, node),
    kind: "gate",
    title: renderText(step.title, lookupIn(machine, frame.scope)),
    ...summarize(machine, frame.scope, step),
    ...shown,
    changed,
    ...listFailures(machine),
    allow: step.allow.filter((choice) => choice !== "revise" || loops < step.maxRevisions),
    approvers: step.approvers,
    barred: step.notInitiator ? (run.trigger.user?.id ?? "") : undefined,
    expiresAt: Math.min(world.now + step.timeoutMs, deadlineAround(machine, node)),
  };
  openWait(machine, node, gate, audienceFor(run, plan, { about: "gate", step }));
  emit(machine, "gate.opened", { gate: node.key, round: gate.round, title: gate.title });
}

function decide(machine: Machine, node: Node<"gate">, gate: Gate, answer: AnswerTo<"gate">): Objection | undefined {
  const { choice, by, override, changed = [] } = answer;
  const feedback = answer.feedback?.trim() || undefined;
  if (!gate.allow.includes(choice)) return "choice-not-offered";
  if (choice === "revise" && feedback === undefined) return "needs-feedback";
  if (changed.length > 0) {
    askAgain(machine, node, changed);
    return undefined;
  }

  const decision = { choice, by, at: machine.world.now, feedback, override: override || undefined };
  closeGate(machine, node, { ...gate, status: "decided", decision });
  emit(machine, "gate.decided", { gate: node.key, round: gate.round, choice, by: by.id, feedback: feedback ?? "" });
  const outputs = { choice, feedback: feedback ?? lastFeedback(stateOf(machine, node)), by: by.id };
  if (choice === "approve") {
    conclude(machine, node, { result: choice, outputs });
  } else if (choice === "revise") {
    sendBack(machine, node, node.step.reviseTo ?? "", feedback ?? "");
  } else {
    Object.assign(stateOf(machine, node), { result: choice, outputs });
    const reason = `rejected by ${by.name ?? by.id}${feedback ? `: ${feedback}` : ""}`;
    turnDown(machine, node, { status: "rejected", reason, by, stop: { gate: gate.step, title: gate.title, feedback } });
  }
  return undefined;
}

function closeGate(machine: Machine, node: Node<"gate">, closed: Gate): void {
  const state = stateOf(machine, node);
  state.gate = closed;
  closeWait(machine, state, closed);
}

/** In a new round, so that neither the old button nor the old round's number approves what nobody has seen. */
function askAgain(machine: Machine, node: Node<"gate">, changed: string[]): void {
  const state = stateOf(machine, node);
  withdrawWaits(machine, state);
  archive(machine, { ...state, status: "skipped", finishedAt: machine.world.now });
  save(machine, { ...state, status: "pending", round: state.round + 1, attempt: 0, changed });
  machine.agenda.push(node);
}
