import type { StepState } from "../../src/core/step-state.js";
import { stepAt } from "../../src/core/tree.js";
import type { Wait } from "../../src/core/wait.js";
import { flatten, listsIn, type Plan } from "../../src/definition/plan.js";
import type { RunView } from "../../src/engine/engine-port.js";
import type { CallerOperations } from "../../src/operations/operations-port.js";

type Brief = Pick<StepState, "key" | "id" | "kind" | "status">;

const FOR_PEOPLE: Wait["kind"][] = ["gate", "permission", "question"];

/** The steps inside these have keys that start with theirs. */
const nestsKeys = ({ kind }: Brief): boolean => kind === "map" || kind === "workflow";
const holdsSteps = (step: Brief): boolean => nestsKeys(step) || step.kind === "switch" || step.kind === "gate";
const isRunning = ({ status }: Brief): boolean => status === "running";

/**
 * A step that holds others is `running` until they have all ended. This marks each one inside which something waits and
 * nothing is at work, and says whether a person is awaited.
 */
export async function withInnerWaits<One extends Brief>(
  operator: CallerOperations,
  run: RunView,
  steps: One[],
): Promise<(One & { awaits?: "person" | "other" })[]> {
  const waits = [...run.gates, ...run.waits].filter(({ kind }) => kind !== "slot");
  const holders = steps.filter(isOpenHolder);
  if (waits.length === 0 || holders.length === 0) return steps;
  const plan = holders.every(nestsKeys) ? undefined : await operator.plan(run.id);
  const atWork = run.status === "waiting" ? [] : await keysAtWork(operator, run, waits);
  return steps.map((step) => {
    if (!isOpenHolder(step)) return step;
    const roots = nestsKeys(step) || !plan ? [step.key] : keysOfBranches(plan, step);
    const isInside = (key: string): boolean => roots.some((root) => isAtOrUnder(key, root));
    const own = waits.filter((wait) => isInside(wait.step));
    if (own.length === 0 || atWork.some(isInside)) return step;
    return { ...step, awaits: own.some(({ kind }) => FOR_PEOPLE.includes(kind)) ? "person" : "other" };
  });
}

export const isOpenHolder = (step: Brief): boolean => isRunning(step) && holdsSteps(step);

const isAtOrUnder = (key: string, root: string): boolean =>
  key.startsWith(root) && ["", "[", "/"].includes(key.charAt(root.length));

/** A map or a child in which nothing waits stands for all its steps, which are then not read. */
async function keysAtWork(operator: CallerOperations, run: RunView, waits: Wait[]): Promise<string[]> {
  const found = run.steps.filter(isRunning).map(async (step) => {
    if (!nestsKeys(step)) return holdsSteps(step) ? [] : [step.key];
    if (!waits.some((wait) => isAtOrUnder(wait.step, step.key))) return [step.key];
    const query = { under: step.key, status: "running", offset: 0, limit: Number.POSITIVE_INFINITY } as const;
    const { steps = [] } = (await operator.innerSteps(run.id, query)) ?? {};
    return steps.filter((inner) => !holdsSteps(inner)).map(({ key }) => key);
  });
  return (await Promise.all(found)).flat();
}

/** The steps of a switch or a gate have keys beside its own, so only the plan tells which they are. */
function keysOfBranches(root: Plan, { key, id }: Brief): string[] {
  const step = stepAt(root, key);
  const prefix = key.slice(0, -id.length);
  return flatten(step ? listsIn(step).flat() : []).map((inner) => prefix + inner.id);
}
