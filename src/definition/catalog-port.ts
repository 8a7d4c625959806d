import type { Plan, Role } from "./plan.js";

export interface Diagnostic {
  severity: "error" | "warning";
  file: string;
  /** From 1. */
  line: number;
  column: number;
  message: string;
  /** The likely fix, such as `did you mean "research"?`. */
  hint?: string;
  /** The source line that it points into. */
  excerpt?: string;
}

/** A workflow as found on disk. One that does not load has no plan, and is still listed by name. */
export interface WorkflowEntry {
  name: string;
  file: string;
  shipped: boolean;
  /** The same object until its file, or one that it draws on, changes. */
  plan?: Plan;
  diagnostics: Diagnostic[];
}

/** What a list shows of a workflow. A webhook's `secret` is blank. */
export interface WorkflowSummary extends Omit<WorkflowEntry, "plan"> {
  plan?: Pick<Plan, "mode" | "description" | "enabled" | "inputs" | "triggers">;
}

export interface PersonaEntry {
  name: string;
  file: string;
  shipped: boolean;
  role?: Role;
  diagnostics: Diagnostic[];
}

/** `own` leaves out the shipped workflows, which start nothing by themselves. Compiling them would be a third of a bot's start. */
export type ListScope = "all" | "own";

/** The definitions on disk. Every answer reflects the files as they are now. */
export interface Catalog {
  find(name: string): WorkflowEntry | undefined;
  list(scope?: ListScope): WorkflowEntry[];
  /** The same list in brief. It is kept in the home, so a new process compiles only the files that have changed. */
  summaries(): WorkflowSummary[];
  /** Each `${NAME}` in a webhook's secret, also in a workflow that does not load. */
  secretVariables(): string[];
  /** The workflow name nearest to a mistyped one. */
  nearest(name: string): string | undefined;
  personas(): PersonaEntry[];
  /**
   * Loads text as if it were saved at `file`. A session list gives several entries. One that `standsAlone` may name no
   * script or prompt file: its problems would quote any file on the machine, and an approver would not be shown it.
   */
  check(source: string | Uint8Array, file: string, options?: { standsAlone?: boolean }): WorkflowEntry[];
  checkPersona(source: string | Uint8Array, file: string): PersonaEntry[];
  /** Calls the listener after each change on disk, until the returned function is called. */
  watch(listener: () => void): Promise<() => Promise<void>>;
}
