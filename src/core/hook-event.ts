import type { Json } from "../definition/plan.js";
import type { Actor } from "./state.js";

/** Something that hooks, event triggers and waits can react to. */
export interface HookEvent {
  name: string;
  /** ISO 8601. */
  time: string;
  source: string;
  payload: Json;
  conversation?: string;
  user?: Actor;
  /** How many hooks led here. */
  depth: number;
}
