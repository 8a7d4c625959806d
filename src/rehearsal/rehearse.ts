import { randomUUID } from "node:crypto";
import { createMachine } from "../core/create-machine.js";
import type { RunEvent, World } from "../core/event.js";
import { hasEnded, type Run } from "../core/state.js";
import type { RunState, StepState } from "../core/step-state.js";
import type { Chore, Outcome, StepTask, Task } from "../core/task.js";
import type { AnswerTo, EventWait, Gate, Wait } from "../core/wait.js";
import type { Json, Plan } from "../definition/plan.js";
import { type Amend, transitionFully } from "../engine/computations.js";

/** All that a run gets from outside the scheduler. `wave` counts the turns in which steps ran side by side. */
export interface Surroundings {
  perform(task: StepTask | Chore, wave: number): Promise<Outcome>;
  /** What people do with a card, in order. With nothing, it expires. */
  decide(gate: Gate, wave: number): AnswerTo<"gate">[];
  /** The payload of the event that comes, if one does. */
  awaited(wait: EventWait, wave: number): Json | undefined;
  paused(wait: Wait, wave: number): void;
  amend?: Amend;
}

/** A step may end at once, as when its condition fails, and then has no start time. */
export const hasBegun = ({ startedAt, status }: StepState): boolean =>
  startedAt !== undefined || status === "done" || status === "failed";

export interface Rehearsal extends RunState {
  /** The keys of the steps that began in any round. A step's last state does not say: a rejection leaves it skipped. */
  begun: Set<string>;
}

/** Drives the real scheduler to a run's end, on a clock that jumps to whatever is due next. Nothing is stored. */
export async function rehearse(plan: Plan, run: Run, around: Surroundings, timezone?: string): Promise<Rehearsal> {
  const world: World = { now: run.createdAt, newToken: randomUUID, executes: true, takeSlot: () => true, backoffMs: 0 };
  const machine = createMachine(plan, { run, steps: new Map(), items: new Map() }, world);
  const open = new Map<string, Wait>();
  const begun = new Set<string>();
  const payloads = new Map<string, Json | undefined>();
  const answers: Extract<RunEvent, { type: "answer" }>[] = [];

  function noteWait(wait: Wait, wave: number): void {
    const { token } = wait;
    const isNew = !open.has(token);
    if (wait.status === "open") open.set(token, wait);
    else open.delete(token);
    if (!isNew || wait.status !== "open") return;
    if (wait.kind === "gate")
      for (const answer of around.decide(wait, wave)) answers.push({ type: "answer", token, answer });
    else if (wait.kind === "event") payloads.set(token, around.awaited(wait, wave));
    else if (wait.kind === "time") around.paused(wait, wave);
  }

  async function outcomeOf(task: Task, wave: number): Promise<Outcome> {
    if (task.kind === "slot") return { ok: true };
    if (task.kind !== "search") return around.perform(task, wave);
    const payload = payloads.get(task.wait.token);
    if (payload === undefined) return { ok: true };
    const event = { name: task.wait.event, source: "test", depth: 0, time: new Date(world.now).toISOString(), payload };
    return { ok: true, event: { id: [...payloads.keys()].indexOf(task.wait.token), storedAt: world.now, event } };
  }

  /** People answer one at a time, since one answer may close the card that the next was for. */
  function nextFromOutside(): RunEvent {
    for (let next = answers.shift(); next; next = answers.shift()) if (open.has(next.token)) return next;
    // Reminders change nothing here, and a week of them may be many. A step that is busy waits for its next attempt.
    const deadlines = machine.busy.size > 0 ? [] : [...open.values()].flatMap(({ expiresAt }) => expiresAt ?? []);
    const due = deadlines.length > 0 ? deadlines.reduce((a, b) => Math.min(a, b)) : run.wakeAt;
    if (due === undefined) throw new Error(`the run is ${run.status}, and waits for nothing`);
    world.now = Math.max(world.now, due);
    return { type: "tick" };
  }

  let events: RunEvent[] = [{ type: "begin" }];
  for (let wave = 1; ; wave++) {
    const result = await transitionFully(machine, events, world, timezone, around.amend);
    if (result.objection) throw new Error(`the scheduler refused what was given: ${result.objection}`);
    for (const state of result.changes.steps.values()) if (hasBegun(state)) begun.add(state.key);
    if (hasEnded(run.status)) return { run, steps: machine.steps, items: machine.items, begun };
    for (const wait of result.changes.waits.values()) noteWait(wait, wave);
    events = [];
    for (const task of [...machine.tasks.values()]) {
      events.push({ type: "finished", task, outcome: await outcomeOf(task, wave) });
    }
    if (events.length === 0) events.push(nextFromOutside());
  }
}
