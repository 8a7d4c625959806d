import type { Step } from "../definition/plan.js";
import type { Objection } from "./event.js";
import type { Frame, Machine, Namespace, Node } from "./machine.js";
import type { Notice } from "./notice.js";
import type { CommonState, FieldsOfKind, StateOf } from "./step-state.js";
import type { Outcome, Task } from "./task.js";
import type { AnswerTo, Wait, WaitOf } from "./wait.js";

export type StepOf<Kind extends Step["kind"]> = Step & { kind: Kind };
/** A list of steps, and where in a run it stands. */
export type HeldList = [Step[], Namespace];

/** How the scheduler treats one kind of step. */
export interface StepRules<Kind extends Step["kind"]> {
  /** Starts a step whose needs are done, or picks it up where its stored state left off. */
  enter(machine: Machine, node: Node<Kind>): void;
  /** Takes the outcome of a task that it asked for. */
  receive?(machine: Machine, node: Node<Kind>, task: Task, outcome: Outcome): void;
  /** Whoever had its task in flight has died. Says whether the run has to stop for that. */
  recover?(machine: Machine, node: Node<Kind>): boolean;
  /** It only steers the run, so its result never stands for that of its list. */
  steers?: true;
  /** Its failure only passes on that of a step which people see beside it. */
  repeatsFailure?(state: StateOf<Kind>): boolean;
  /** What it takes along into a new round. */
  carryOver?(state: StateOf<Kind>): FieldsOfKind[Kind] & Pick<CommonState, "outputs">;
  container?: ContainerRules<Kind>;
}

/** More rules, for a kind of step that holds other steps. */
export interface ContainerRules<Kind extends Step["kind"]> {
  /** Its `timeout` is the deadline of its wait, and no limit on the steps inside. */
  timesItself?: true;
  /** All the lists that it holds in this run. */
  lists(machine: Machine, step: StepOf<Kind>, namespace: Namespace): Iterable<HeldList>;
  /** The lists that a resume goes on with, once the step has got as far as choosing them. */
  enteredLists(
    machine: Machine,
    step: StepOf<Kind>,
    namespace: Namespace,
    state: StateOf<Kind>,
  ): HeldList[] | undefined;
  /** One of its lists has settled. */
  closeFrame(machine: Machine, node: Node<Kind>, frame: Frame): void;
}

/** How the scheduler treats one kind of wait. `answer` and `expire` have to close it, unless they object. */
export interface WaitRules<Kind extends Wait["kind"]> {
  /** A run with nothing else to do is `waiting`, and needs no process until the wait ends. */
  parks: boolean;
  /** What people see of it. */
  card?(wait: WaitOf<Kind>): Notice;
  answer?(machine: Machine, node: Node, wait: WaitOf<Kind>, answer: AnswerTo<Kind>): Objection | undefined;
  /** Its `alarmAt` has come. It stays open. */
  alarm?(machine: Machine, node: Node, wait: WaitOf<Kind>): void;
  expire?(machine: Machine, node: Node, wait: WaitOf<Kind>): void;
}

export interface Rules {
  steps: { [Kind in Step["kind"]]: StepRules<Kind> };
  waits: { [Kind in Wait["kind"]]: WaitRules<Kind> };
}
