import { renderText } from "../definition/render.js";
import { compute } from "./computation.js";
import { askForWrapUp, closeRoot } from "./ending.js";
import { fail, openFrame, settle } from "./frame.js";
import { openNextItem } from "./kinds/map.js";
import { rootScope } from "./list-value.js";
import { lookupIn, valuesFor } from "./lookup.js";
import { type Frame, type Machine, type Node, rulesFor, stateOf } from "./machine.js";
import { hasPassed, wasInterrupted } from "./step-state.js";
import { watchWait } from "./waits/waiting.js";

const MAX_TITLE_LENGTH = 200;

/** Follows through all that can happen without an executor or a person. On a loaded run it builds the index. */
export function advance(machine: Machine): void {
  const { run, plan, agenda } = machine;
  if (run.status !== "running" && run.status !== "waiting") return;
  if (run.ending) {
    if (!machine.tasks.has("")) askForWrapUp(machine);
    return;
  }
  machine.root ??= openFrame(machine, run.isOverBudget ? plan.onFailure : plan.steps, rootScope(machine));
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
    while (busy.size + ready.size + machine.computations.size < plan.maxParallel && openNextItem(machine))
      advance(machine);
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
  if (isNew && isBlocked(machine, node)) {
    settle(machine, node, "skipped");
    return;
  }
  const isFirstTry = isNew && !stored?.attempt && !stored?.waits;
  if (isFirstTry && node.step.title) {
    stateOf(machine, node).title = renderText(node.step.title, lookupIn(machine, node.frame.scope)).slice(
      0,
      MAX_TITLE_LENGTH,
    );
  }
  if (!isFirstTry || meetsCondition(machine, node)) rulesFor(machine, node.step).enter(machine, node);
}

/** False while its `when` is being worked out, and when that has settled the step. */
function meetsCondition(machine: Machine, node: Node): boolean {
  const { when } = node.step;
  if (!when) return true;
  const holds = compute(machine, node, "condition", () => ({
    kind: "condition",
    expression: when,
    values: valuesFor(machine, node),
  }));
  if (!holds) return false;
  if ("error" in holds) {
    fail(machine, node, `its "when" is faulty: ${holds.error}`);
    return false;
  }
  if (holds.value) return true;
  stateOf(machine, node).isPassedOver = true;
  settle(machine, node, "skipped");
  return false;
}

function isBlocked(machine: Machine, { step, frame }: Node): boolean {
  return step.needs.some((need) => !hasPassed(machine.steps.get(frame.scope.prefix + need)));
}

function closeFrame(machine: Machine, frame: Frame): void {
  if (frame.dropped) return;
  const { owner } = frame;
  owner?.frames?.delete(frame);
  if (owner) rulesFor(machine, owner.step).container?.closeFrame(machine, owner, frame);
  else closeRoot(machine, frame);
}
