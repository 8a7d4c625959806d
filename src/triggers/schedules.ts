import type { Services } from "../app/services-port.js";
import type { OutboxMessage } from "../core/notice.js";
import type { RecordWrite } from "../core/task.js";
import type { Plan, TriggerRule } from "../definition/plan.js";
import type { Refusal } from "../engine/command.js";
import { contentHash } from "../system/content-hash.js";
import { nextSlot } from "../system/cron-slots.js";
import { messageOf } from "../system/log.js";
import { unmet } from "./conditions.js";
import type { Journal } from "./journal.js";
import { startCommand } from "./start-command.js";

const SPACE = "cron";
/** A slot that is noticed later than this was missed. */
const LATE_MS = 30_000;
/** A place further ahead than this was left by a wrong clock. */
const IMPLAUSIBLE_MS = 86_400_000;

type CronRule = Extract<TriggerRule, { kind: "cron" }>;

/** How far a schedule has been dealt with, and the last hindrance that people were told of. */
type Cursor = { workflow: string; at: number; told?: string };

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

/** Starts one run for each slot. Its place in time is committed with the run, so a restart neither repeats nor loses one. */
export class Schedules {
  private schedules = new Map<string, Schedule>();
  /** When `fireDue` next has work. */
  dueAt = Number.POSITIVE_INFINITY;
  private lookedAt = Date.now();

  constructor(
    private readonly services: Services,
    private readonly journal: Journal,
  ) {}

  /** Follows the enabled plans. A broken file keeps its place, and catches up once it is mended. */
  async arm(plans: Plan[], broken: Set<string>): Promise<void> {
    const { store, engine, config } = this.services;
    const stored = new Map((await store.records(SPACE)).map(({ key, value }) => [key, value as Cursor]));
    const armed = new Map<string, Schedule>();
    const records: RecordWrite[] = [];
    for (const plan of plans) {
      for (const rule of cronRules(plan)) {
        const zone = rule.timezone ?? config.timezone;
        let id = contentHash(JSON.stringify([plan.name, rule.cron, zone])).slice(0, 20);
        while (armed.has(id)) id += "+";
        const cursor = stored.get(id) ?? { workflow: plan.name, at: Date.now() };
        if (!stored.has(id)) records.push({ space: SPACE, key: id, value: cursor });
        const known = this.schedules.get(id);
        const due = known?.cursor.at === cursor.at ? known.due : dueAfter(rule, zone, cursor.at);
        armed.set(id, { id, plan, rule, zone, cursor, due });
      }
    }
    for (const [key, { workflow }] of stored) {
      if (!armed.has(key) && !broken.has(workflow)) records.push({ space: SPACE, key, value: undefined });
    }
    if (records.length > 0) await engine.post({ records });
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
    if (isMissed && rule.missed === "skip") return this.pass(schedule, now - LATE_MS, `the slot of ${time} was missed`);
    const trigger = { source: "cron", time: isMissed ? new Date(now).toISOString() : time };
    const reason = unmet(rule.when, trigger, zone);
    if (reason) return this.pass(schedule, now, reason);

    const cursor = { workflow: plan.name, at: now };
    const detail = isMissed ? `caught up on the slot of ${time}` : `the slot of ${time}`;
    const records = [
      this.save(schedule, cursor),
      this.journal.entry({ event: "cron", hook: plan.name, outcome: "fired", detail }),
    ];
    const key = `cron:${schedule.id}:${due}`;
    const answer = await this.services.engine.send(startCommand(plan.name, rule.inputs, trigger), { key, records });
    if (!answer.refused) this.advance(schedule, cursor);
    else if (answer.refused === "duplicate") await this.pass(schedule, now, `the slot of ${time} has already run`);
    else await this.pass(schedule, now, answer.message, answer);
  }

  /** Records a slot that starts nothing, and tells people once for each thing that stands in the way. */
  private async pass(schedule: Schedule, at: number, detail: string, refusal?: Refusal): Promise<void> {
    const { plan } = schedule;
    const told = refusal && refusal.refused !== "disabled" ? refusal.message : schedule.cursor.told;
    const outbox = told !== schedule.cursor.told ? await this.announce(plan, detail) : [];
    const outcome = !refusal || refusal.refused === "busy" || refusal.refused === "disabled" ? "skipped" : "failed";
    const entry = this.journal.entry({ event: "cron", hook: plan.name, outcome, detail, run: refusal?.run });
    const cursor = { workflow: plan.name, at, told };
    await this.services.engine.post({ outbox, records: [this.save(schedule, cursor), entry] });
    this.services.log.warn({ workflow: plan.name, run: refusal?.run }, `a scheduled run was skipped: ${detail}`);
    this.advance(schedule, cursor);
  }

  private async announce({ name, notify }: Plan, reason: string): Promise<OutboxMessage[]> {
    const { config, engine } = this.services;
    const text =
      config.language === "zh"
        ? `已跳过 \`${name}\` 的一次定时运行。${reason}`
        : `A scheduled run of \`${name}\` was skipped. ${reason}`;
    const audience = notify.length > 0 ? notify : await engine.admins();
    return audience.map((conversation) => ({ conversation, notice: { kind: "message", text, files: [] } }));
  }

  private save({ id }: Schedule, cursor: Cursor): RecordWrite {
    return { space: SPACE, key: id, value: cursor };
  }

  private advance(schedule: Schedule, cursor: Cursor): void {
    Object.assign(schedule, { cursor, due: dueAfter(schedule.rule, schedule.zone, cursor.at) });
  }
}

function dueAfter({ cron }: CronRule, zone: string | undefined, at: number): number {
  const now = Date.now();
  return nextSlot(cron, zone, at > now + IMPLAUSIBLE_MS ? now : at) ?? Number.POSITIVE_INFINITY;
}
