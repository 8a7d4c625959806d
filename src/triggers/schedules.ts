import type { RecordWrite } from "../core/task.js";
import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { messageOf } from "../system/log.js";
import { clearAlert } from "./alerts.js";
import type { Schedule } from "./schedule-port.js";

/** A slot that is noticed later than this was missed. */
export const LATE_MS = 30_000;
/** A cursor further ahead than this was left by a wrong clock. */
const IMPLAUSIBLE_MS = 86_400_000;

/** How far a schedule has been dealt with. */
type Cursor = { workflow: string; at: number };

export const CURSORS = new RecordSpace<Cursor>("cron");

interface Armed {
  schedule: Schedule;
  cursorAt: number;
  due: number;
}

/** Fires each slot once. Its cursor is committed with what it causes, so a restart neither repeats nor loses one. */
export class Scheduler {
  private armed = new Map<string, Armed>();
  /** When `fireDue` next has work. */
  dueAt = Number.POSITIVE_INFINITY;
  private lookedAt = Date.now();

  constructor(private readonly services: InterfaceServices) {}

  /** Follows these schedules and no others. A broken file keeps its cursor, and catches up once it is mended. */
  async arm(schedules: Schedule[], broken: Set<string>): Promise<void> {
    const { operations } = this.services;
    const stored = new Map((await operations.records.list(CURSORS)).map(({ key, value }) => [key, value]));
    const armed = new Map<string, Armed>();
    const records: RecordWrite[] = [];
    for (const schedule of schedules) {
      const { id, name, since } = schedule;
      const cursorAt = stored.get(id)?.at ?? since ?? Date.now();
      if (!stored.has(id) && since === undefined) records.push(CURSORS.put(id, { workflow: name, at: cursorAt }));
      const known = this.armed.get(id);
      armed.set(id, {
        schedule,
        cursorAt,
        due: known?.cursorAt === cursorAt ? known.due : dueAfter(schedule, cursorAt),
      });
    }
    for (const [key, { workflow }] of stored) {
      if (!armed.has(key) && !broken.has(workflow)) records.push(CURSORS.remove(key), clearAlert(`schedule ${key}`));
    }
    if (records.length > 0) await operations.commit({ records });
    this.armed = armed;
    this.findDue();
  }

  async fireDue(): Promise<void> {
    const now = Date.now();
    if (now < this.lookedAt - IMPLAUSIBLE_MS) {
      for (const one of this.armed.values()) one.due = dueAfter(one.schedule, one.cursorAt);
      this.findDue();
    }
    this.lookedAt = now;
    if (now < this.dueAt) return;
    const due = [...this.armed.values()].filter((one) => one.due <= now);
    const report = ({ schedule }: Armed, error: unknown): void =>
      this.services.log.error({ workflow: schedule.name }, `a schedule will be tried again: ${messageOf(error)}`);
    await Promise.all(due.map((one) => this.fire(one).catch((error) => report(one, error))));
    this.findDue();
  }

  private findDue(): void {
    this.dueAt = [...this.armed.values()].reduce((first, { due }) => Math.min(first, due), Number.POSITIVE_INFINITY);
  }

  private async fire(one: Armed): Promise<void> {
    const { schedule, due } = one;
    const now = Date.now();
    one.cursorAt = await schedule.fire({
      due,
      now,
      isMissed: now - due > LATE_MS,
      key: `cron:${schedule.id}:${due}`,
      dealtWith: (at) => [CURSORS.put(schedule.id, { workflow: schedule.name, at })],
    });
    one.due = dueAfter(schedule, one.cursorAt);
  }
}

function dueAfter(schedule: Schedule, at: number): number {
  const now = Date.now();
  return schedule.next(at > now + IMPLAUSIBLE_MS ? now : at) ?? Number.POSITIVE_INFINITY;
}
