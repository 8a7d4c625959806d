import type { GateStep, MapStep, RepeatStep, SwitchStep, WorkflowStep } from "../definition/plan.js";
import { closeBranch, enterChild, enterSwitch } from "./branch.js";
import { childBudgetReached } from "./budget.js";
import { close } from "./conclude.js";
import { askForWrapUp, closeRoot } from "./ending.js";
import { isExecuted, launch } from "./execute.js";
import { fail, openFrame, settle } from "./frame.js";
import { enterGate } from "./gate.js";
import { type Frame, type Machine, markRunning, type Node, setDeadline, setTask, stateOf, ticket } from "./machine.js";
import { closeItem, enterMap, openNextItem } from "./map.js";
import { enterRepeat } from "./rewind.js";

/** Follows through all that can happen without an executor or a person. On a loaded run it builds the index. */
export function advance(machine: Machine): void {
  const { run, plan, agenda } = machine;
  if (run.status !== "running" && run.status !== "waiting") return;
  if (run.ending) {
    if (!machine.tasks.has("")) askForWrapUp(machine);
    return;
  }
  machine.root ??= openFrame(machine, plan.steps, { plan, prefix: "", workflowPrefix: "", inputs: run.inputs });
  for (const next of agenda) {
    if ("step" in next) enter(machine, next);
    else closeFrame(machine, next);
  }
  agenda.length = 0;
}

/** Hands out the free slots. Map items are opened only as slots call for them, so a large map costs no more each. */
export function fillSlots(machine: Machine): void {
  const { ready, busy, plan } = machine;
  while (busy.size + ready.size < plan.maxParallel && openNextItem(machine)) advance(machine);
  if (!machine.world.executes) return;
  for (const node of ready) {
    if (busy.size >= plan.maxParallel) return;
    if (isExecuted(node)) launch(machine, node);
  }
}

/** Starts a step whose needs have settled, or picks it up where its stored state left off. */
function enter(machine: Machine, node: Node): void {
  if (machine.active.get(node.key) !== node) return;
  const stored = machine.steps.get(node.key);
  if (stored?.interrupted) return;
  const isNew = stored === undefined || stored.status === "pending";
  const overspent = isNew && node.step.kind === "agent" && childBudgetReached(machine, node);
  if (isNew && isBlocked(machine, node)) settle(machine, node, "skipped");
  else if (overspent) fail(machine, node, overspent);
  else if (!isExecuted(node)) enterRule(machine, node);
  else if (isNew) machine.ready.add(node);
  else launch(machine, node);
}

function isBlocked(machine: Machine, { step, frame }: Node): boolean {
  return step.needs.some((need) => machine.steps.get(frame.scope.prefix + need)?.status !== "done");
}

function enterRule(machine: Machine, node: Node): void {
  const state = stateOf(machine, node);
  const { kind, timeoutMs } = node.step;
  markRunning(machine, state);
  if (state.closing) {
    close(machine, node);
    return;
  }
  if (state.stale) {
    setTask(machine, { ...ticket(machine, node), kind: "wrap-up", discard: state.stale });
    return;
  }
  if (timeoutMs !== undefined && kind !== "gate") setDeadline(machine, node, (state.startedAt ?? 0) + timeoutMs);
  if (kind === "map") enterMap(machine, node as Node<MapStep>);
  else if (kind === "switch") enterSwitch(machine, node as Node<SwitchStep>);
  else if (kind === "gate") enterGate(machine, node as Node<GateStep>);
  else if (kind === "repeat") enterRepeat(machine, node as Node<RepeatStep>);
  else enterChild(machine, node as Node<WorkflowStep>);
}

function closeFrame(machine: Machine, frame: Frame): void {
  if (frame.dropped) return;
  const { owner } = frame;
  owner?.frames?.delete(frame);
  if (!owner) closeRoot(machine, frame);
  else if (owner.step.kind === "map") closeItem(machine, owner as Node<MapStep>, frame);
  else closeBranch(machine, owner, frame);
}
