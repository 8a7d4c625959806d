import type { Machine, Node } from "../machine.js";
import type { Diff } from "../state.js";
import type { StepState } from "../step-state.js";
import type { Gate } from "../wait.js";
import { diffNamedBy, diffOf } from "./gate-summary.js";

/**
 * The change that a gate in a checkout decides on: the one that it shows, or else the run's latest. One that it shows
 * becomes its file, so that a long patch can be had as a patch.
 */
export function diffAt(machine: Machine, { step, frame }: Node<"gate">): Partial<Pick<Gate, "diff" | "files">> {
  if (!machine.run.checkout) return {};
  const shown = diffNamedBy(machine, frame.scope, step);
  if (shown) return { diff: shown, files: shown.patch.size > 0 ? [shown.patch] : [] };
  return { diff: latestDiff([...machine.steps.values()]) };
}

function latestDiff(states: StepState[]): Diff | undefined {
  const taken = states.filter(diffOf).sort((one, other) => (one.finishedAt ?? 0) - (other.finishedAt ?? 0));
  return diffOf(taken.at(-1));
}
