import type { JsonObject, OwnEvent, Step } from "../definition/plan.js";
import { literalMarkdown } from "../system/literal-markdown.js";
import { audienceFor, isUnasked } from "./audience.js";
import type { Machine } from "./machine.js";
import type { Notice } from "./notice.js";
import { failing, isUnwatched } from "./repeated-failures.js";
import type { Failure, Run } from "./state.js";
import { hasPassed, type StepState } from "./step-state.js";
import { holds, statesIn } from "./tree.js";

/** A card lists this many failures, and says how many more there are. */
const LISTED_FAILURES = 20;

export function tell(machine: Machine, conversations: string[], notice: Notice, topic?: string): void {
  for (const conversation of new Set(conversations)) {
    machine.changes.outbox.push({ conversation, notice, run: machine.run.id, topic });
  }
}

export function emit({ changes, run, world }: Machine, name: OwnEvent, payload: JsonObject): void {
  changes.events.push({
    name,
    time: new Date(world.now).toISOString(),
    source: "engine",
    payload: { run: run.id, workflow: run.workflow, ...payload },
    conversation: run.trigger.conversation,
    user: run.trigger.user,
    depth: run.trigger.depth ?? 0,
  });
}

/** A resumed run gets a new card, since its old one may be far up the conversation. */
export const progressTopic = (run: Pick<Run, "id" | "resumes">): string => `progress:${run.id}:${run.resumes ?? 0}`;

function progressAudience({ run, plan }: Machine): string[] {
  return plan.quiet || plan.mode !== "steps" ? [] : audienceFor(run, plan, { about: "progress" });
}

export function postProgress(machine: Machine): void {
  const { run, changes } = machine;
  const audience = new Set(progressAudience(machine));
  // A card for each run would repeat a failure that is told only once.
  const unless = audience.size > 0 && isUnwatched(machine) ? failing(run) : undefined;
  const notice = { kind: "progress", run: run.id } as const;
  for (const conversation of audience) {
    changes.outbox.push({ conversation, notice, run: run.id, topic: progressTopic(run), unless });
  }
}

export function postCheckoutNotes(machine: Machine): void {
  const { id, checkout } = machine.run;
  // A branch's name is no Markdown.
  const text = checkout?.notes.map((note) => `ℹ️ ${literalMarkdown(note)}`).join("\n\n");
  if (text) tell(machine, progressAudience(machine), { kind: "message", run: id, text, files: [] });
}

export function refreshProgress(machine: Machine): void {
  const { run, changes } = machine;
  if (progressAudience(machine).length === 0) return;
  changes.rewrites.push({ topic: progressTopic(run), notice: { kind: "progress", run: run.id } });
}

export function postObservation(machine: Machine, { key, observation }: StepState, isDraft = false): void {
  const { run, plan } = machine;
  if (!observation) return;
  const audience = audienceFor(run, plan, { about: isDraft || isUnreviewed(machine) ? "draft" : "progress" });
  tell(machine, audience, { kind: "observation", run: run.id, step: key, observation });
}

/** Posts what a quiet run has held back. The work of an item that its map left out has passed no review. */
export function postHeldObservations(machine: Machine): void {
  const { plan, steps } = machine;
  const reviewed = plan.steps.filter((step) => holds(plan, step, isReview));
  const leftOut = new Set<string>();
  for (const { key, id, isRejected, item } of statesIn(machine, reviewed, { plan, prefix: "" })) {
    if (isRejected || item) leftOut.add(key.slice(0, -id.length));
  }
  for (const state of steps.values()) {
    const itemsAround = [...state.key.matchAll(/\]\//g)].map(({ index }) => state.key.slice(0, index + 2));
    const isDraft = itemsAround.some((prefix) => leftOut.has(prefix));
    postObservation(machine, state, isDraft);
  }
}

const isReview = ({ kind }: Step): boolean => kind === "gate" || kind === "ask";

/** Whether the run reports to `notify`, and has a gate that it has not passed. Its work is then still a draft. */
export function isUnreviewed({ run, plan, steps }: Machine): boolean {
  if (!isUnasked(run.trigger) || plan.notify.length === 0) return false;
  return plan.steps.some((step) => !hasPassed(steps.get(step.id)) && holds(plan, step, isReview));
}

export function listFailures(machine: Machine, first: Failure[] = []): { failures: Failure[]; failureCount: number } {
  const failures = first.slice(0, LISTED_FAILURES);
  for (const failure of machine.failures.values()) {
    if (failures.length >= LISTED_FAILURES) break;
    failures.push(failure);
  }
  return { failures, failureCount: first.length + machine.failures.size };
}
