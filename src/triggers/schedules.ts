import type { RecordWrite } from "../core/task.js";
import type { Plan, TriggerRule } from "../definition/plan.js";
import type { Refusal } from "../engine/command.js";
import { unmet } from "../engine/conditions.js";
import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { contentHash } from "../system/content-hash.js";
import { nextSlot } from "../system/cron-slots.js";
import { messageOf } from "../system/log.js";
import { clearAlert, raiseAlert } from "./alerts.js";
import type { HookLog } from "./hook-log.js";
import { startCommand } from "./start-command.js";

/** A slot that is noticed later than this was missed. */
const LATE_MS = 30_000;
/** A cursor further ahead than this was left by a wrong clock. */
const IMPLAUSIBLE_MS = 86_400_000;

type CronRule = Extract<TriggerRule, { kind: "cron" }>;

/** How far a schedule has been dealt with. */
type Cursor = { workflow: string; at: number };

const CURSORS = new RecordSpace<Cursor>("cron");

interface Schedule {
  id: string;
  plan: Plan;
  rule: CronRule;
  zone: string | undefined;
  cursor: Cursor;
  due: number;
}

const cronRules = (plan: Plan | undefined): CronRule[] => plan?.triggers.filter((rule) => rule.kind === "cron") ?? [];

export function nextFire(plan: Plan | undefined, zone: string | undefined): Date | undefined {
  const first = Math.min(...cronRules(plan).map((rule) => dueAfter(rule, rule.timezone ?? zone, Date.now())));
  return Number.isFinite(first) ? new Date(first) : undefined;
}

/** Starts one run for each slot. Its cursor is committed with the run, so a restart neither repeats nor loses one. */
export class Schedules {
  private schedules = new Map<string, Schedule>();
  /** When `fireDue` next has work. */
  dueAt = Number.POSITIVE_INFINITY;
  private lookedAt = Date.now();

  constructor(
    private readonly services: InterfaceServices,
    private readonly hookLog: HookLog,
  ) {}

  /** Follows the enabled plans. A broken file keeps its cursor, and catches up once it is mended. */
  async arm(plans: Plan[], broken: Set<string>): Promise<void> {
    const { operations, config } = this.services;
    const stored = new Map((await operations.records.list(CURSORS)).map(({ key, value }) => [key, value]));
    const armed = new Map<string, Schedule>();
    const records: RecordWrite[] = [];
    for (const plan of plans) {
      for (const rule of cronRules(plan)) {
        const zone = rule.timezone ?? config.timezone;
        let id = contentHash(JSON.stringify([plan.name, rule.cron, zone])).slice(0, 20);
        while (armed.has(id)) id += "+";
        const cursor = stored.get(id) ?? { workflow: plan.name, at: Date.now() };
        if (!stored.has(id)) records.push(CURSORS.put(id, cursor));
        const known = this.schedules.get(id);
        const due = known?.cursor.at === cursor.at ? known.due : dueAfter(rule, zone, cursor.at);
        armed.set(id, { id, plan, rule, zone, cursor, due });
      }
    }
    for (const [key, { workflow }] of stored) {
      if (!armed.has(key) && !broken.has(workflow)) records.push(CURSORS.remove(key), clearAlert(`schedule ${key}`));
    }
    if (records.length > 0) await operations.commit({ records });
    this.schedules = armed;
    this.findDue();
  }

  async fireDue(): Promise<void> {
    const now = Date.now();
    if (now < this.lookedAt - IMPLAUSIBLE_MS) {
      for (const schedule of this.schedules.values()) this.advance(schedule, schedule.cursor);
      this.findDue();
    }
    this.lookedAt = now;
    if (now < this.dueAt) return;
    const due = [...this.schedules.values()].filter((schedule) => schedule.due <= now);
    const report = ({ plan }: Schedule, error: unknown): void =>
      this.services.log.error({ workflow: plan.name }, `a schedule will be tried again: ${messageOf(error)}`);
    await Promise.all(due.map((schedule) => this.fire(schedule).catch((error) => report(schedule, error))));
    this.findDue();
  }

  private findDue(): void {
    this.dueAt = [...this.schedules.values()].reduce(
      (first, { due }) => Math.min(first, due),
      Number.POSITIVE_INFINITY,
    );
  }

  private async fire(schedule: Schedule): Promise<void> {
    const { plan, rule, zone, due } = schedule;
    const now = Date.now();
    const time = new Date(due).toISOString();
    const isMissed = now - due > LATE_MS;
    if (isMissed && rule.missed === "skip") return this.skip(schedule, now - LATE_MS, `the slot of ${time} was missed`);
    const trigger = { source: "cron", time: isMissed ? new Date(now).toISOString() : time };
    const reason = unmet(rule.when, trigger, zone);
    if (reason) return this.skip(schedule, now, reason);

    const cursor = { workflow: plan.name, at: now };
    const detail = isMissed ? `caught up on the slot of ${time}` : `the slot of ${time}`;
    const records = [
      CURSORS.put(schedule.id, cursor),
      clearAlert(`schedule ${schedule.id}`),
      this.hookLog.entry({ event: "cron", hook: plan.name, outcome: "fired", detail }),
    ];
    const key = `cron:${schedule.id}:${due}`;
    const answer = await this.services.operations
      .as({})
      .send(startCommand(plan.name, rule.inputs, trigger), { key, records });
    if (!answer.refused) this.advance(schedule, cursor);
    else if (answer.refused === "duplicate") await this.skip(schedule, now, `the slot of ${time} has already run`);
    else await this.skip(schedule, now, answer.message, answer);
  }

  /** Records a slot that starts nothing, and tells the admins once of each thing that stands in the way. */
  private async skip(schedule: Schedule, at: number, detail: string, refusal?: Refusal): Promise<void> {
    const { operations, log } = this.services;
    const { name } = schedule.plan;
    const isHindered = refusal !== undefined && refusal.refused !== "disabled";
    const headline = { en: `A scheduled run of \`${name}\` was skipped.`, zh: `已跳过 \`${name}\` 的一次定时运行。` };
    const { outbox, records } = isHindered
      ? await raiseAlert(this.services, { subject: `schedule ${schedule.id}`, headline, cause: detail })
      : { outbox: [], records: [] };
    const outcome = isHindered && refusal.refused !== "busy" ? "failed" : "skipped";
    const entry = this.hookLog.entry({ event: "cron", hook: name, outcome, detail, run: refusal?.run });
    const cursor = { workflow: name, at };
    await operations.commit({ outbox, records: [...records, CURSORS.put(schedule.id, cursor), entry] });
    log.warn({ workflow: name, run: refusal?.run }, `a scheduled run was skipped: ${detail}`);
    this.advance(schedule, cursor);
  }

  private advance(schedule: Schedule, cursor: Cursor): void {
    Object.assign(schedule, { cursor, due: dueAfter(schedule.rule, schedule.zone, cursor.at) });
  }
}

function dueAfter({ cron }: CronRule, zone: string | undefined, at: number): number {
  const now = Date.now();
  return nextSlot(cron, zone, at > now + IMPLAUSIBLE_MS ? now : at) ?? Number.POSITIVE_INFINITY;
}
