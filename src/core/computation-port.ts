import type { Template } from "../definition/plan.js";
import type { Values } from "./task.js";

/**
 * A value that the scheduler needs and cannot work out itself, as that takes a library. Unlike a task it has no effect,
 * so it is answered before the commit, and is simply asked for again after a crash.
 */
export type Computation =
  | { kind: "condition"; expression: Template; values: Values }
  | { kind: "length"; text: string }
  | { kind: "time"; text: string; saidAt: number };

export type Computed = { value: boolean | number } | { error: string };
