import type { Checkout, Repository, Run, Snapshot, Trigger } from "../core/state.js";
import type { Plan } from "../definition/plan.js";

export interface WorkspaceRequest {
  plan: Plan;
  /** Absent for the folder that is shared. */
  trigger?: Trigger;
  /** A folder that an admin chose for this run. */
  chosen?: string;
  /** The operator or an admin asked. */
  isTrusted?: boolean;
  /** Where the run reports. A session has a folder for each. */
  conversation?: string;
}

/** What readying a workspace depends on. */
export interface Tenancy {
  /** Some step has already finished, so the workspace may hold its work. */
  hasWorked: boolean;
  isSession: boolean;
  read(attachment: Snapshot): Promise<Uint8Array>;
  /** When another run ended. Undefined once it has left the history. */
  endOf(run: string): Promise<number | undefined>;
}

/** The life of the folders in which runs work. Which run may use one at a time is the store's lock to keep. */
export interface Workspaces {
  /** The real path of `workspaces/`. A worker on another machine sets it to where the bot has that folder. */
  root: string;
  /** The folder for a new run, as a real path. A run with `concurrency: parallel` gets its own inside that. */
  locate(request: WorkspaceRequest): string;
  /** Makes the folder, unless it is there. */
  create(folder: string): string;
  /** Where a checkout of the repository, or an empty one, would start now. Rejects with what is wrong with it. */
  inspect(repository: Repository | undefined): Promise<Checkout>;
  /** The runs that have a checkout on disk. */
  checkouts(): string[];
  /** Readies the folder, and clears it of what was kept there for other runs, each time a process takes the run up. */
  acquire(run: Run, tenancy: Tenancy): Promise<void>;
  /** Removes what was there for this run alone, once it is gone from the history or its checkout is over. */
  release(run: Run): Promise<void>;
  /** The files that a glob matches now, without keeping their bytes. */
  fingerprint(run: Run, glob: string): Promise<Snapshot[]>;
  /** The files in a stopped run's workspace that were written while these later runs were at work there. */
  writtenBy(run: Run, others: Run[]): Promise<string[]>;
  /** Files are named after runs, so numbers are kept beside them too: a restored store must not give one out again. */
  lastNumber(workflow: string): number;
  keepNumber(workflow: string, number: number): void;
}
