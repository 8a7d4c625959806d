import { askForWrapUp, closeRoot } from "./ending.js";
import { openFrame, settle } from "./frame.js";
import { openNextItem } from "./kinds/map.js";
import { type Frame, type Machine, type Node, rulesFor } from "./machine.js";
import { wasInterrupted } from "./step-state.js";
import { watchWait } from "./waits/waiting.js";

/** Follows through all that can happen without an executor or a person. On a loaded run it builds the index. */
export function advance(machine: Machine): void {
  const { run, plan, agenda } = machine;
  if (run.status !== "running" && run.status !== "waiting") return;
  if (run.ending) {
    if (!machine.tasks.has("")) askForWrapUp(machine);
    return;
  }
  machine.root ??= openFrame(machine, run.isOverBudget ? plan.onFailure : plan.steps, {
    plan,
    prefix: "",
    workflowPrefix: "",
    inputs: run.inputs,
    runKey: run.id,
  });
  for (const next of agenda) {
    if ("step" in next) enter(machine, next);
    else closeFrame(machine, next);
  }
  agenda.length = 0;
}

/** Starts steps up to `maxParallel`. Map items are opened only as there is room, so a large map costs no more each. */
export function startReadySteps(machine: Machine): void {
  const { ready, busy, plan } = machine;
  // A step can fail as it starts, which makes room and may settle others.
  for (;;) {
    while (busy.size + ready.size < plan.maxParallel && openNextItem(machine)) advance(machine);
    const [next] = ready;
    if (!next || !machine.world.executes || busy.size >= plan.maxParallel) return;
    const [node, start] = next;
    ready.delete(node);
    start();
    advance(machine);
  }
}

/** Starts a step whose needs have settled, or picks it up where its stored state left off. */
function enter(machine: Machine, node: Node): void {
  if (machine.active.get(node.key) !== node) return;
  const stored = machine.steps.get(node.key);
  if (stored && wasInterrupted(stored)) return;
  for (const wait of stored?.waits ?? []) watchWait(machine, node, wait);
  const isNew = stored === undefined || stored.status === "pending";
  if (isNew && isBlocked(machine, node)) settle(machine, node, "skipped");
  else rulesFor(machine, node.step).enter(machine, node);
}

function isBlocked(machine: Machine, { step, frame }: Node): boolean {
  return step.needs.some((need) => {
    const state = machine.steps.get(frame.scope.prefix + need);
    return state?.status !== "done" && !(state?.kind === "agent" && state.leftOut);
  });
}

function closeFrame(machine: Machine, frame: Frame): void {
  if (frame.dropped) return;
  const { owner } = frame;
  owner?.frames?.delete(frame);
  if (owner) rulesFor(machine, owner.step).container?.closeFrame(machine, owner, frame);
  else closeRoot(machine, frame);
}
