import { randomUUID } from "node:crypto";
import type { Actor } from "../core/state.js";
import type { RecordWrite } from "../core/task.js";
import type { JsonObject } from "../definition/plan.js";
import { RecordSpace } from "../engine/record-space.js";
import type { Timing } from "../system/timing.js";
import type { Records } from "./records.js";

/** What is to happen, and when. */
export interface ScheduleRequest {
  timing: Timing;
  zone: string;
  /** The words that the timing was read from. */
  said: string;
  /** Without one it is a reminder. */
  workflow?: string;
  inputs: JsonObject;
  /** A reminder's words, or the message for a workflow that takes one. */
  text?: string;
}

/** A schedule that a person made. It fires as that person, in the conversation where they made it. */
export interface PersonalSchedule extends ScheduleRequest {
  id: string;
  owner: Actor;
  conversation: string;
  /** Its owner was an admin, and chose its inputs. They may name paths for as long as the owner stays one. */
  isTrusted: boolean;
  createdAt: number;
}

export const SCHEDULES = new RecordSpace<PersonalSchedule>("schedules");

/** Changes with every schedule, so that the bot looks at one record each second and not at all of them. */
const STAMP = new RecordSpace<string>("schedules-stamp");

export const schedulesStamp = (records: Records): Promise<string | undefined> => records.get(STAMP, "");

export const withNewStamp = (writes: RecordWrite[]): RecordWrite[] =>
  writes.length > 0 ? [...writes, STAMP.put("", randomUUID())] : [];

export async function allSchedules(records: Records): Promise<PersonalSchedule[]> {
  return (await records.list(SCHEDULES)).map(({ value }) => value);
}

/** What to commit when a workflow or a conversation gets a new name. `change` gives the same object to leave one be. */
export async function rewriteSchedules(
  records: Records,
  change: (schedule: PersonalSchedule) => PersonalSchedule,
): Promise<RecordWrite[]> {
  const writes = (await allSchedules(records)).flatMap((schedule) => {
    const changed = change(schedule);
    return changed === schedule ? [] : SCHEDULES.put(schedule.id, changed);
  });
  return withNewStamp(writes);
}
