import { randomInt } from "node:crypto";
import type { Config } from "../config/config.js";
import type { Refusal } from "../engine/command.js";
import { duplicate, refuse, unknownSchedule } from "../engine/refusal.js";
import type { ExtraWrites } from "../engine/store-port.js";
import { KeyedQueue } from "../system/keyed-queue.js";
import { nextTimes } from "../system/timing.js";
import { authorize } from "./authorize.js";
import type { Backend } from "./backend.js";
import type { Identity } from "./caller.js";
import { checkStart, choosesPaths } from "./check-start.js";
import {
  allSchedules,
  type PersonalSchedule,
  SCHEDULES,
  type ScheduleRequest,
  withNewStamp,
} from "./schedule-records.js";

const MAX_LENGTH = 4000;
const SHOWN_TIMES = 3;
/** A line that names every minute has this many slots before it goes on to the next hour. */
const SPACED_TIMES = 62;
/** No two of these look alike, and they spell no word. */
const ID_CHARACTERS = "23456789bcdfghjkmnpqrstvwxz";

export type ScheduleView = PersonalSchedule & { next: number[] };

/** People's own schedules and reminders. Those in workflows' files are not among them. */
export interface ScheduleOperations {
  /** Soonest first: the caller's own and this conversation's. With `all`, an admin is given everybody's. */
  schedules(scope?: "all"): Promise<ScheduleView[]>;
  /** Why the schedule would be refused, if it would. */
  checkSchedule(request: ScheduleRequest): Promise<Refusal | undefined>;
  /** `writes` gives what is committed with it. */
  schedule(request: ScheduleRequest, writes?: (made: ScheduleView) => ExtraWrites): Promise<ScheduleView | Refusal>;
  unschedule(id: string, writes?: (removed: ScheduleView) => ExtraWrites): Promise<ScheduleView | Refusal>;
}

/** The zone in which people's times are read, by name, so that a schedule keeps it. */
export const zoneOf = ({ timezone }: Config): string => timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;

/** One person's requests take turns, so that two at once cannot both pass the limit. */
const turns = new KeyedQueue();

export function scheduleOperations(backend: Backend, identify: () => Promise<Identity>): ScheduleOperations {
  const { engine, records } = backend;
  return {
    async schedules(scope) {
      const who = await identify();
      const isWanted = ({ owner, conversation }: PersonalSchedule): boolean =>
        scope === "all" || conversation === who.conversation || owner.id === who.conversation;
      const wanted = (await allSchedules(records)).filter(isWanted);
      const refusals = await Promise.all(wanted.map((schedule) => authorize(backend, who, "see", { schedule })));
      const views = wanted.filter((_, index) => !refusals[index]).map(viewOf);
      return views.sort((one, other) => (one.next[0] ?? 0) - (other.next[0] ?? 0));
    },
    checkSchedule: async (request) => objectionTo(backend, await identify(), request),
    async schedule(request, writes) {
      const who = await identify();
      return turns.run(who.user?.id ?? "", () => add(backend, who, request, writes));
    },
    async unschedule(id, writes) {
      const schedule = await records.get(SCHEDULES, id.toLowerCase());
      if (!schedule) return unknownSchedule(id);
      const refusal = await authorize(backend, await identify(), "unschedule", { schedule });
      if (refusal) return refusal;
      const removed = viewOf(schedule);
      const { records: more = [], ...extra } = writes?.(removed) ?? {};
      const committed = await engine.post({ ...extra, records: withNewStamp([...more, SCHEDULES.remove(removed.id)]) });
      return committed === "duplicate" ? duplicate() : removed;
    },
  };
}

async function add(
  backend: Backend,
  who: Identity,
  request: ScheduleRequest,
  writes: ((made: ScheduleView) => ExtraWrites) | undefined,
): Promise<ScheduleView | Refusal> {
  const refusal = await objectionTo(backend, who, request);
  const { user: owner, conversation } = who;
  if (refusal || !owner || conversation === undefined) return refusal ?? NEEDS_A_CONVERSATION;
  const workflow = request.workflow && backend.catalog.find(request.workflow)?.name;
  const id = Array.from({ length: 4 }, () => ID_CHARACTERS[randomInt(ID_CHARACTERS.length)]).join("");
  const isTrusted = choosesPaths(who);
  const schedule = { ...request, workflow, id, owner, conversation, isTrusted, createdAt: Date.now() };
  const made = viewOf(schedule);
  const { records = [], ...extra } = writes?.(made) ?? {};
  const write = { ...SCHEDULES.put(id, schedule), expected: null };
  const committed = await backend.engine.post({ ...extra, records: withNewStamp([...records, write]) });
  if (committed === "conflict" && (await backend.records.get(SCHEDULES, id))) return add(backend, who, request, writes);
  return committed === "committed" ? made : duplicate();
}

const NEEDS_A_CONVERSATION = refuse("not-allowed", "A schedule is made in a chat, since that is where it reports.");

async function objectionTo(backend: Backend, who: Identity, request: ScheduleRequest): Promise<Refusal | undefined> {
  const { timing, zone, workflow, inputs, text } = request;
  const refusal =
    (await authorize(backend, who, "schedule")) ??
    (workflow === undefined ? undefined : await checkStart(backend, who, { workflow, inputs }));
  if (refusal) return refusal;
  if ((text?.length ?? 0) + JSON.stringify(inputs).length > MAX_LENGTH) {
    return refuse("schedule-too-long", `A schedule holds at most ${MAX_LENGTH} characters of text and inputs.`, {
      limit: MAX_LENGTH,
    });
  }
  const { schedules: most, scheduleMinutes } = backend.config().limits;
  // In UTC a line's slots are as far apart as it says, whatever the clocks are about to do.
  const times = nextTimes(timing, "UTC", Date.now(), SPACED_TIMES);
  if (nextTimes(timing, zone, Date.now(), 1).length === 0) return refuse("schedule-past", "That time has passed.");
  if (times.some((time, index) => time - (times[index - 1] ?? 0) < scheduleMinutes * 60_000)) {
    return refuse("schedule-too-often", `A schedule may fire at most once in ${scheduleMinutes} minutes.`, {
      limit: scheduleMinutes,
    });
  }
  const own = (await allSchedules(backend.records)).filter(({ owner }) => owner.id === who.user?.id);
  if (own.length < most) return undefined;
  return refuse("too-many-schedules", `One person may have ${most} schedules and reminders. Remove one first.`, {
    limit: most,
  });
}

function viewOf(schedule: PersonalSchedule): ScheduleView {
  const { timing, zone } = schedule;
  // One that is overdue, because the bot is down, is still to come.
  return { ...schedule, next: "at" in timing ? [timing.at] : nextTimes(timing, zone, Date.now(), SHOWN_TIMES) };
}
