import type { JsonObject, Plan, Step } from "../definition/plan.js";
import type { Computation, Computed } from "./computation-port.js";
import type { Changes, World } from "./event.js";
import type { Rules, StepOf, StepRules, WaitRules } from "./rules-port.js";
import type { Failure, Item, RunStatus } from "./state.js";
import type { RunState, StateOf, StepState } from "./step-state.js";
import type { Task, TaskId } from "./task.js";
import type { Wait } from "./wait.js";

/** Where a list of steps lives: in which workflow, and under which key prefix. */
export interface Namespace {
  plan: Plan;
  prefix: string;
}

/** What references can see from a list of steps. */
export interface Scope extends Namespace {
  /** The prefix of the workflow's own top level. It differs from `prefix` inside a map. */
  workflowPrefix: string;
  inputs: JsonObject;
  /** The run's id, and the index of each map item around the list. */
  runKey: string;
  item?: Item;
}

/** A list of steps being run: a workflow's top level or `onFailure`, a switch's case, a gate's clean-up, or one item of a map. */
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
export interface Node<Kind extends Step["kind"] = Step["kind"]> {
  key: string;
  step: StepOf<Kind>;
  frame: Frame;
  frames?: Set<Frame>;
  /** A map's items that have not been opened, the next one last. */
  unopened?: number[];
  /** The `out` file that an agent step is about to write. */
  out?: string;
  /** The gates in its own list that it waits for, where they show files. */
  gatesBefore?: StepState[];
  computed?: Partial<Record<Computation["kind"], Computed>>;
}

/** What the scheduler derives from a run's steps on its first event, and again after a resume. */
export interface Index {
  root?: Frame;
  active: Map<string, Node>;
  /** Steps that wait for their turn under `maxParallel`, each with how it starts; and those that have their turn. */
  ready: Map<Node, () => void>;
  busy: Set<Node>;
  /** Maps with items left to open. */
  maps: Set<Node<"map">>;
  /** The open waits by token, and the tokens of those that park the run. */
  waits: Map<string, { node: Node; wait: Wait }>;
  parked: Set<string>;
  /** When a step that holds others runs out of time. */
  deadlines: Map<Node, number>;
  /** What has to be worked out before the commit, by step key. */
  computations: Map<string, Computation>;
  /** What should be in flight, by step key. */
  tasks: Map<string, Task>;
  /** Nodes to enter and frames to close. A list rather than recursion, so a long cascade cannot overflow the stack. */
  agenda: (Node | Frame)[];
}

/** A run in memory. Only its `RunState` is stored; the rest lets an event cost time in proportion to what it changes. */
export interface Machine extends RunState, Index {
  plan: Plan;
  rules: Rules;
  world: World;
  changes: Changes;
  /** Failed map items, by the key of the step that failed. */
  failures: Map<string, Failure>;
  /** For each `out` file, the keys of the steps that have written it, or were about to. */
  writers: Map<string, Set<string>>;
  /** The length of all that its executors have given, which has a limit. */
  resultLength: number;
  /** What the activity log last said of the run, and of each step. */
  logged: { run?: RunStatus; steps: Map<string, string> };
}

export function emptyIndex(): Index {
  return {
    root: undefined,
    active: new Map(),
    ready: new Map(),
    busy: new Set(),
    maps: new Set(),
    waits: new Map(),
    parked: new Set(),
    deadlines: new Map(),
    computations: new Map(),
    tasks: new Map(),
    agenda: [],
  };
}

export function rulesFor<Kind extends Step["kind"]>({ rules }: Machine, { kind }: { kind: Kind }): StepRules<Kind> {
  return rules.steps[kind];
}

export function waitRulesFor<Kind extends Wait["kind"]>({ rules }: Machine, { kind }: { kind: Kind }): WaitRules<Kind> {
  return rules.waits[kind];
}

export function isKind<Kind extends Step["kind"]>(node: Node | undefined, kind: Kind): node is Node<Kind> {
  return node?.step.kind === kind;
}

/** A node's state, made on first use. A step starts in the round of the step that holds it. */
export function stateOf<Kind extends Step["kind"]>(machine: Machine, node: Node<Kind>): StateOf<Kind> {
  const { key, step, frame } = node;
  if (!machine.steps.has(key)) {
    const { round = 1, resumed } = frame.owner ? stateOf(machine, frame.owner) : {};
    const state = { key, id: step.id, kind: step.kind, status: "pending", round, attempt: 0 };
    machine.steps.set(key, (resumed ? { ...state, resumed } : state) as StepState);
  }
  // A key belongs to one step of the frozen plan, so the state under it is of that step's kind.
  return machine.steps.get(key) as StateOf<Kind>;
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

/** What each of a node's tasks begins with. */
export function taskBase(machine: Machine, node: Node): Pick<Task, "key" | "round" | "attempt" | "run"> {
  const { key, round, attempt } = stateOf(machine, node);
  return { key, round, attempt, run: machine.run };
}

/** The task that is meant, unless it belongs to an earlier round or attempt. */
export function currentTask({ tasks }: Machine, { key, kind, round, attempt }: TaskId): Task | undefined {
  const task = tasks.get(key);
  return task?.kind === kind && task.round === round && task.attempt === attempt ? task : undefined;
}

export function wakeBy({ run }: Machine, at: number): void {
  run.wakeAt = Math.min(run.wakeAt ?? at, at);
}

export function failureOf({ item, status, error }: StepState): Failure | undefined {
  return item && status === "failed"
    ? { step: item.map, title: item.title, key: item.key, error: error ?? "" }
    : undefined;
}

export function trackFailure(machine: Machine, state: StepState): void {
  const failure = failureOf(state);
  if (failure) machine.failures.set(state.key, failure);
  else if (machine.failures.size > 0) machine.failures.delete(state.key);
}
