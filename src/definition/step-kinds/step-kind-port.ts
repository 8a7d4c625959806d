import type * as z from "zod/mini";
import type { Item, Node, Unit } from "../compile/unit.js";
import type { Place } from "../document/place.js";
import type { JsonObject, Plan, Step, Template } from "../plan.js";
import type { CapabilitySignature } from "../signature.js";

/** All that the loader knows about one kind of step. */
export interface StepKind<S extends Step = Step, Schema extends z.ZodMiniObject = z.ZodMiniObject> {
  /** Its fields as they are written. */
  schema: Schema;
  /** Reports each problem at its place. It gives nothing when they leave the step without a shape. */
  compile(context: StepContext<Schema>, kinds: Kinds): S | undefined;
  /** What references can take from it beside `result`. */
  outputs(step: S, scope: OutputScope): OutputFields;
  graph(step: S): GraphNode;
  /** If its lists are ways that the run can take: a label for each in `listsIn`, and none for one that is not written. */
  branches?(step: S): (string | undefined)[];
  /** The workflow that it runs as a child. */
  child?(step: S): string;
  /** The file that it saves its answer in. */
  out?(step: S): Template | undefined;
  /** It waits for every step above it, and every step below waits for it. */
  isCheckpoint?: boolean;
  /** It is put in order as a checkpoint is, but may stand where no person can be asked. */
  isPause?: boolean;
  /** It only steers the run, so a list that ends with it answers with the step before. */
  isPassedOverForResult?: boolean;
  isRefusedInMap?: boolean;
  /** Outputs that an earlier step may refer to without waiting. They are empty until it has run. */
  earlyFields?: string[];
  /** Its lists run once it has its outputs, so their steps may refer to those. */
  givesOutputsToItsLists?: boolean;
}

/** One step for its kind to compile. */
export interface StepContext<Schema extends z.ZodMiniObject = z.ZodMiniObject> {
  unit: Unit;
  node: Node;
  /** Those that fit the schema. The others have been reported. */
  fields: Partial<z.output<Schema>>;
  /** The compiled fields that every step has. */
  base: Pick<Step, "id" | "needs" | "timeoutMs" | "observe" | "phase" | "title" | "when" | "continuesOnError">;
  /** Compiles a list of steps that this one holds. With `item`, they run once for each item. */
  readList(place: Place, item?: Item): Step[];
}

/** The table's functions. They are handed to a kind, which cannot import the table that imports it. */
export interface Kinds {
  kindOf(step: Step): StepKind;
}

/** JSON Schemas by field. Undefined when only running the step can tell. */
export type OutputFields = Record<string, JsonObject> | undefined;

export interface OutputScope {
  children: Record<string, Plan>;
  capabilities: Record<string, CapabilitySignature>;
  /** The fields of the step that answers for a list. */
  outputsOfList(steps: Step[]): OutputFields;
}

export interface StepList {
  steps: Step[];
  /** Its label, when it is one of several ways that the run can take. */
  branch?: string;
}

export type Shape = "box" | "rounded" | "hexagon" | "diamond" | "slanted" | "double";

/** What else decides how a step runs: its check, or the step whose conversation it continues. */
export interface Remark {
  kind: "check" | "continues";
  /** The check's name or the start of its command; or that step's id. */
  subject: string;
}

export interface GraphNode {
  shape: Shape;
  /** The name of what it calls, which says more than its kind. */
  calls?: string;
  /** A line under its id. */
  detail?: string;
  remarks?: Remark[];
  /** The step that it can send the run back to. */
  back?: { to: string; label: string };
}
