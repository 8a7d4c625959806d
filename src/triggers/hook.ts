import type { Arguments, Conditions, Plan, Template } from "../definition/plan.js";

export type Action =
  | { type: "workflow"; workflow: string; inputs: Arguments; reply: boolean }
  | { type: "message"; text: Template; to: string[]; reply: boolean }
  | { type: "log"; message: Template; level: "debug" | "info" | "warn" | "error" }
  /** It does nothing, and the hook log says why. */
  | { type: "none"; reason: string };

/** An entry of the hooks file, or a workflow's event trigger restated as one. */
export interface Hook {
  name: string;
  /** What its actions and its once-only marks are remembered by. */
  id: string;
  event: string;
  /** Lowest first. */
  priority: number;
  /** Whom and where it is for. All of these must hold, whatever the `logic`. */
  scope: Conditions;
  deniedChannels: string[];
  conditions: Conditions;
  logic: "and" | "or";
  oncePerConversation: boolean;
  actions: Action[];
}

export const DEFAULT_PRIORITY = 100;

export function hooksOf({ name, triggers }: Plan): Hook[] {
  return triggers
    .filter((rule) => rule.kind === "event")
    .map(({ event, when = {}, inputs, reply }, index) => ({
      name,
      id: `trigger ${index} of ${name}`,
      event,
      priority: DEFAULT_PRIORITY,
      scope: {},
      deniedChannels: [],
      conditions: when,
      logic: "and",
      oncePerConversation: false,
      actions: [{ type: "workflow", workflow: name, inputs, reply }],
    }));
}

/** Stands in for an event trigger that cannot fire, so that its events are accounted for. */
export function inactiveHook(name: string, event: string, reason: string): Hook {
  const always = { scope: {}, deniedChannels: [], conditions: {}, logic: "and" as const, oncePerConversation: false };
  return {
    ...always,
    name,
    id: `inactive ${name}`,
    event,
    priority: DEFAULT_PRIORITY,
    actions: [{ type: "none", reason }],
  };
}
