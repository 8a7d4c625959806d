import { gapInPath, renderText } from "../../definition/render.js";
import { budgetReachedAt, isUnderOnFailure } from "../budget.js";
import { fail, settle } from "../frame.js";
import { lookupIn } from "../lookup.js";
import { type Machine, type Node, setTask, stateOf, taskBase } from "../machine.js";
import { addWriter, hasWritten, plainPath, rivalWriter } from "../out-files.js";
import type { StepRules } from "../rules-port.js";
import { dropUnheard } from "../steering.js";
import type { SlotRequest } from "../task.js";
import { openWait, waitBase, withdrawWaits } from "../waits/waiting.js";
import { enterWork, finishAttempt, launch, recoverWork } from "./work.js";

export const agentRules: StepRules<"agent"> = {
  enter(machine, node) {
    enterWork(machine, node, () => start(machine, node));
    if (machine.steps.get(node.key)?.waits?.some(({ kind }) => kind === "slot")) queueForSlot(machine, node);
  },
  receive(machine, node, task, outcome) {
    const state = stateOf(machine, node);
    if (task.kind === "slot") {
      withdrawWaits(machine, state);
      machine.busy.delete(node);
      // The slot is reserved for this step, so it goes ahead of those that are lined up.
      if (machine.world.executes) start(machine, node);
      else machine.agenda.push(node);
      return;
    }
    state.out = outcome.out ?? state.out;
    if (outcome.outFile) state.outFile = outcome.outFile;
    if (outcome.ok) state.previous = undefined;
    const notes = outcome.ok ? dropUnheard(machine, node, outcome.heard ?? 0, "too-late") : [];
    finishAttempt(
      machine,
      node,
      notes.length > 0 ? { ...outcome, notes: [...(outcome.notes ?? []), ...notes] } : outcome,
    );
  },
  recover: recoverWork,
  carryOver: ({ out, conversation, told, answered }) => ({ out, conversation, told, answered }),
};

function start(machine: Machine, node: Node<"agent">): void {
  const state = stateOf(machine, node);
  const { step, key, frame } = node;
  const path = step.out && plainPath(renderText(step.out, lookupIn(machine, frame.scope)), machine.run.workspace);
  if (state.status === "pending") {
    const usedUp = budgetReachedAt(machine, node);
    if (usedUp && isUnderOnFailure(node)) {
      state.isPassedOver = true;
      state.notes = [`It was left out, as ${usedUp}.`];
      settle(machine, node, "skipped");
      return;
    }
    const problem = usedUp ?? (path === undefined ? undefined : problemWithOut(machine, node, path));
    if (problem) {
      fail(machine, node, problem);
      return;
    }
    if (!machine.world.takeSlot(key, slotRequestOf(node))) {
      openWait(machine, node, { ...waitBase(machine, node), kind: "slot" });
      queueForSlot(machine, node);
      return;
    }
  }
  node.out = path;
  if (path !== undefined) addWriter(machine, path, key);
  const out = path === undefined ? undefined : { path, isOwn: hasWritten(machine, path), previous: state.out };
  launch(machine, node, { previous: state.previous, conversation: state.conversation, out, told: state.told });
}

function problemWithOut(machine: Machine, node: Node<"agent">, path: string): string | undefined {
  const gap = gapInPath(node.step.out ?? [], lookupIn(machine, node.frame.scope));
  if (gap) return `"out" ${gap}`;
  const rival = node.step.sharesOut ? undefined : rivalWriter(machine, node, path);
  return rival && `${rival} writes ${path} too. Give each its own "out", such as with {{run.key}} under a map`;
}

function queueForSlot(machine: Machine, node: Node<"agent">): void {
  machine.busy.add(node);
  setTask(machine, { ...taskBase(machine, node), kind: "slot", request: slotRequestOf(node) });
}

function slotRequestOf({ step, frame }: Node<"agent">): SlotRequest {
  const role = step.role === undefined ? undefined : frame.scope.plan.roles[step.role];
  return role?.maxConcurrent ? { role: { name: role.name, limit: role.maxConcurrent } } : {};
}
