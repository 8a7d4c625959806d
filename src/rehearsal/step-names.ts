import { childPlan, withoutIndexes } from "../core/tree.js";
import { listsIn, type Plan, type Step } from "../definition/plan.js";

/** What a case may call the step with the key `each[2]/child/review`, the most exact first. */
export const namesOfKey = (key: string): string[] => [key, withoutIndexes(key), key.slice(key.lastIndexOf("/") + 1)];

/** Every step of a plan and of its children, by its key without the indexes of map items. */
export function stepsByPath(root: Plan): Map<string, Step> {
  const found = new Map<string, Step>();
  function add(steps: Step[], prefix: string): void {
    for (const step of steps) {
      found.set(prefix + step.id, step);
      const child = step.kind === "workflow" ? childPlan(root, step.call) : undefined;
      const lists = child ? [child.steps, child.onFailure] : listsIn(step);
      for (const list of lists) add(list, child || step.kind === "map" ? `${prefix}${step.id}/` : prefix);
    }
  }
  add([...root.steps, ...root.onFailure], "");
  return found;
}

/** The map items that a name goes through: `each[2]/review` has the item 2 of `each`. */
export function itemsIn(name: string): { map: string; index: number }[] {
  return [...name.matchAll(/\[(\d+)\]/g)].map((found) => ({
    map: name.slice(0, found.index),
    index: Number(found[1]),
  }));
}

/** The key that the step at this path has in the first item of each map around it. */
export function firstKeyAt(path: string, steps: Map<string, Step>): string {
  return path.replace(/\//g, (slash, at: number) => (steps.get(path.slice(0, at))?.kind === "map" ? "[0]/" : slash));
}
