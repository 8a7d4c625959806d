import { flatten, type Step } from "../definition/plan.js";
import { upstreamOf, withDownstream } from "./graph.js";
import type { Frame, Machine, Node } from "./machine.js";
import { outOf, type StepState } from "./step-state.js";

/** The files that these steps have written as their `out`, in this round or in one that was sent back. */
export function outFiles(states: Iterable<StepState>): string[] {
  const files = new Set<string>();
  for (const state of states) {
    const out = outOf(state);
    for (const path of out === undefined ? (state.stale ?? []) : [out]) files.add(path);
  }
  return [...files];
}

/** One spelling for a path in the workspace, so that `./a.md` and `b/../a.md` are known to be one file. */
export function plainPath(path: string, workspace: string): string {
  const parts: string[] = [];
  const relative = path.startsWith(`${workspace}/`) ? path.slice(workspace.length + 1) : path;
  for (const part of relative.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  return (relative.startsWith("/") ? "/" : "") + parts.join("/");
}

export function addWriter({ writers }: Machine, path: string, key: string): void {
  writers.set(path, (writers.get(path) ?? new Set()).add(key));
}

/** Whether a step of this run has written the file. */
export function hasWritten({ writers, steps }: Machine, path: string): boolean {
  return [...(writers.get(path) ?? [])].some((key) => {
    const state = steps.get(key);
    return state !== undefined && outOf(state) === path;
  });
}

/** The key of a step that writes the same file as this one, with no order between the two. */
export function rivalWriter(machine: Machine, node: Node, path: string): string | undefined {
  return [...(machine.writers.get(path) ?? [])].find((key) => {
    const state = machine.steps.get(key);
    const isWriter = (state && outOf(state) === path) || machine.active.get(key)?.out === path;
    return key !== node.key && isWriter && !isOrdered(node, key);
  });
}

/** Climbs to the innermost list that holds both steps, where `needs` says whether one waits for the other. */
function isOrdered(node: Node, otherKey: string): boolean {
  const { frame, step } = node;
  const holder = holderIn(frame, otherKey);
  // Nothing holds both when one is under `onFailure`, which runs last.
  if (!holder) return frame.owner === undefined || isOrdered(frame.owner, otherKey);
  // The two are in different lists of one step. Only a map runs those side by side.
  if (holder === step) return step.kind !== "map";
  return upstreamOf(frame.steps, step).includes(holder) || withDownstream(frame.steps, step).has(holder);
}

function holderIn({ steps, scope: { prefix } }: Frame, key: string): Step | undefined {
  if (!key.startsWith(prefix)) return undefined;
  const [id] = key.slice(prefix.length).split(/[/[]/);
  return steps.find((step) => flatten([step]).some((inner) => inner.id === id));
}
