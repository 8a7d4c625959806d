import type { RecordWrite } from "../core/task.js";

/** One time at which a schedule is due. */
export interface Slot {
  due: number;
  now: number;
  /** It was noticed late, and stands for all the slots that were missed. */
  isMissed: boolean;
  /** The inbox key of what it causes, so that it cannot fire twice. */
  key: string;
  /** The writes that mark the schedule as dealt with up to an instant. They go into the same commit. */
  dealtWith(at: number): RecordWrite[];
}

/** What the scheduler fires: a line in a workflow's file, or a person's schedule or reminder. */
export interface Schedule {
  id: string;
  /** The workflow's name, or else a word for the log. */
  name: string;
  /** Where it starts from, when it has never fired. Now, if left out. */
  since?: number;
  /** Its first slot after an instant. */
  next(after: number): number | undefined;
  /** Commits what the slot causes, and gives the instant up to which the schedule is dealt with. */
  fire(slot: Slot): Promise<number>;
}
