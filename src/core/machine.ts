import type { Json, JsonObject, Plan, Step } from "../definition/plan.js";
import { type Changes, noChanges, type World } from "./event.js";
import type { Failure, FileItem, RunState, StepState } from "./state.js";
import type { Task } from "./task.js";

/** Where a list of steps lives: in which workflow, and under which key prefix. */
export interface Place {
  plan: Plan;
  prefix: string;
}

/** What references can see from a list of steps. */
export interface Scope extends Place {
  /** The prefix of the workflow's own top level. It differs from `prefix` inside a map. */
  workflowPrefix: string;
  inputs: JsonObject;
  item?: { index: number; value: Json; file?: FileItem };
}

/** A list of steps being run: a workflow's top level or `onFailure`, a switch's case, or one item of a map. */
export interface Frame {
  steps: Step[];
  scope: Scope;
  owner?: Node;
  unsettled: number;
  /** How many needs each step still waits for. */
  unmet: Map<Step, number>;
  nodes: Set<Node>;
  failure?: StepState;
  dropped?: boolean;
}

/** A step that has been reached and has not settled. */
export interface Node<S extends Step = Step> {
  key: string;
  step: S;
  frame: Frame;
  frames?: Set<Frame>;
  /** A map's items that have not been opened, the next one last. */
  unopened?: number[];
}

/**
 * A run in memory. Only its `RunState` is stored; the rest is an index that is derived from it on the first event, and
 * that lets each later event cost time in proportion to what it changes.
 */
export interface Machine extends RunState {
  plan: Plan;
  world: World;
  changes: Changes;
  root?: Frame;
  active: Map<string, Node>;
  /** Steps that wait for a slot, and those that have one. */
  ready: Set<Node>;
  busy: Set<Node>;
  /** Maps with items left to open. */
  maps: Set<Node>;
  openGates: Set<Node>;
  deadlines: Map<Node, number>;
  /** What should be in flight, by step key. */
  tasks: Map<string, Task>;
  /** Failed map items, by the key of the step that failed. */
  failures: Map<string, Failure>;
  /** Nodes to enter and frames to close. A list rather than recursion, so a long cascade cannot overflow the stack. */
  agenda: (Node | Frame)[];
}

export function createMachine(plan: Plan, state: RunState, world: World): Machine {
  const machine: Machine = {
    run: state.run,
    steps: state.steps,
    items: state.items,
    plan,
    world,
    changes: noChanges(),
    failures: new Map(),
    ...emptyIndex(),
  };
  for (const step of state.steps.values()) trackFailure(machine, step);
  return machine;
}

export function emptyIndex(): Pick<
  Machine,
  "root" | "active" | "ready" | "busy" | "maps" | "openGates" | "deadlines" | "tasks" | "agenda"
> {
  return {
    root: undefined,
    active: new Map(),
    ready: new Set(),
    busy: new Set(),
    maps: new Set(),
    openGates: new Set(),
    deadlines: new Map(),
    tasks: new Map(),
    agenda: [],
  };
}

/** A node's state, made on first use. A step starts in the round of the step that holds it. */
export function stateOf(machine: Machine, { key, step, frame }: Node): StepState {
  let state = machine.steps.get(key);
  if (!state) {
    const round = frame.owner ? stateOf(machine, frame.owner).round : 1;
    state = { key, id: step.id, kind: step.kind, status: "pending", round, attempt: 0 };
    machine.steps.set(key, state);
  }
  return state;
}

export function save(machine: Machine, state: StepState): void {
  machine.steps.set(state.key, state);
  machine.changes.steps.set(state.key, state);
  trackFailure(machine, state);
}

export function remove(machine: Machine, key: string): void {
  machine.steps.delete(key);
  machine.items.delete(key);
  machine.failures.delete(key);
  machine.changes.steps.delete(key);
  machine.changes.items.delete(key);
  machine.changes.removed.add(key);
}

export function markRunning(machine: Machine, state: StepState): void {
  if (state.status !== "pending") return;
  state.status = "running";
  state.attempt += 1;
  state.startedAt = machine.world.now;
  save(machine, state);
}

export function setTask(machine: Machine, task: Task): void {
  machine.tasks.set(task.key, task);
  machine.changes.tasks.add(task.key);
}

export function clearTask(machine: Machine, key: string): void {
  if (machine.tasks.delete(key)) machine.changes.tasks.add(key);
}

/** What identifies a task, so that an answer from an earlier round or attempt is not mistaken for it. */
export function ticket(machine: Machine, node: Node): Pick<Task, "key" | "round" | "attempt" | "run"> {
  const { key, round, attempt } = stateOf(machine, node);
  return { key, round, attempt, run: machine.run };
}

export function setDeadline(machine: Machine, node: Node, at: number): void {
  machine.deadlines.set(node, at);
  machine.run.wakeAt = Math.min(machine.run.wakeAt ?? at, at);
}

export function failureOf({ item, status, error }: StepState): Failure | undefined {
  return item && status === "failed" ? { step: item.map, key: item.key, error: error ?? "" } : undefined;
}

function trackFailure(machine: Machine, state: StepState): void {
  const failure = failureOf(state);
  if (failure) machine.failures.set(state.key, failure);
  else if (machine.failures.size > 0) machine.failures.delete(state.key);
}
