import type { Step } from "../definition/plan.js";
import { upstreamOf, withDownstream } from "./graph.js";
import { type Machine, type Namespace, type Node, save } from "./machine.js";
import { hasFailed, type StepState } from "./step-state.js";
import type { Approval } from "./task.js";
import { holds, listsUnder, statesIn } from "./tree.js";

/** The files that a gate has approved, as the steps behind it have left them since. */
export function approvalOf(state: StepState): Approval | undefined {
  if (state.kind !== "gate" || state.status !== "done" || state.gate?.decision?.choice !== "approve") return undefined;
  const { token, step, title, glob, files } = state.gate;
  return glob === undefined ? undefined : { token, step, title, glob, files: state.leftFiles ?? files };
}

/** Tells each new task which approvals it stands behind, at every level around its step. */
export function attachApprovals(machine: Machine): void {
  for (const key of machine.changes.tasks) {
    const task = machine.tasks.get(key);
    if (!task || task.kind === "slot" || task.kind === "search") continue;
    const approvals: Approval[] = [];
    for (let node = machine.active.get(key); node; node = node.frame.owner) {
      node.gatesBefore ??= gatesBefore(machine, node);
      for (const gate of node.gatesBefore) {
        const approval = approvalOf(machine.steps.get(gate.key) ?? gate);
        if (approval) approvals.push(approval);
      }
    }
    if (approvals.length > 0) task.approvals = approvals;
  }
}

/** Steps behind a gate may change what it showed. From then on, that is what must not change from outside. */
export function noteLeftFiles(machine: Machine, left: Approval[]): void {
  for (const { step, token, files } of left) {
    const state = machine.steps.get(step);
    if (state?.kind === "gate" && state.gate?.token === token)
      save(machine, Object.assign(state, { leftFiles: files }));
  }
}

/** Whether a step behind this one files knowledge, which everyone who may use the bot can read. */
export function leadsToKnowledge(machine: Machine, node: Node | undefined): boolean {
  if (!node) return false;
  const behind = [...withDownstream(node.frame.steps, node.step)].filter((step) => step !== node.step);
  return (
    behind.some((step) => holds(machine.plan, step, filesKnowledge)) || leadsToKnowledge(machine, node.frame.owner)
  );
}

const filesKnowledge = (step: Step): boolean =>
  step.kind === "capability" && ["ingest_to_collection", "upsert_context_card"].includes(step.call);
const showsFiles = (step: Step): boolean => step.kind === "gate" && "glob" in (step.summaryFrom ?? {});

/** For each list, those of its steps that are or hold a gate which shows files. Most lists have none. */
const holders = new WeakMap<Step[], Set<Step>>();

function gatesBefore(machine: Machine, { step, frame: { steps, scope } }: Node): StepState[] {
  const showing = holders.get(steps) ?? new Set(steps.filter((one) => holds(machine.plan, one, showsFiles)));
  holders.set(steps, showing);
  if (showing.size === 0) return [];
  return upstreamOf(steps, step)
    .filter((earlier) => showing.has(earlier))
    .flatMap((earlier) => {
      const latest = latestByGlob(statesIn(machine, [earlier], scope));
      return [...keptStates(machine, [earlier], scope)].filter((state) => latest.has(state));
    });
}

/** Items that take turns with one file have each replaced what the one before had approved. */
function latestByGlob(states: Iterable<StepState>): Set<StepState> {
  const latest = new Map<string, StepState>();
  for (const state of states) {
    const glob = state.kind === "gate" ? state.gate?.glob : undefined;
    if (glob !== undefined && (latest.get(glob)?.finishedAt ?? 0) <= (state.finishedAt ?? 0)) latest.set(glob, state);
  }
  return new Set(latest.values());
}

/** Leaves out the items that failed or were rejected, as their map does. */
function* keptStates(machine: Machine, steps: Step[], namespace: Namespace): Generator<StepState> {
  const states = steps.map(({ id }) => machine.steps.get(namespace.prefix + id));
  if (states.some((state) => state?.isRejected || hasFailed(state))) return;
  for (const state of states) if (state) yield state;
  for (const step of steps) {
    for (const [list, inside] of listsUnder(machine, step, namespace)) yield* keptStates(machine, list, inside);
  }
}
