import type { Plan, TriggerRule } from "../definition/plan.js";
import type { Refusal } from "../engine/command.js";
import { unmet } from "../engine/conditions.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { contentHash } from "../system/content-hash.js";
import { nextSlot } from "../system/cron-slots.js";
import { clearAlert, raiseAlert } from "./alerts.js";
import type { HookLog } from "./hook-log.js";
import type { Schedule, Slot } from "./schedule-port.js";
import { LATE_MS } from "./schedules.js";
import { startCommand } from "./start-command.js";

type CronRule = Extract<TriggerRule, { kind: "cron" }>;

const cronRules = (plan: Pick<Plan, "triggers"> | undefined): CronRule[] =>
  plan?.triggers.filter((rule) => rule.kind === "cron") ?? [];

export function nextFire(plan: Pick<Plan, "triggers"> | undefined, zone: string | undefined): Date | undefined {
  const slots = cronRules(plan).flatMap((rule) => nextSlot(rule.cron, rule.timezone ?? zone, Date.now()) ?? []);
  return slots.length > 0 ? new Date(Math.min(...slots)) : undefined;
}

/** The schedules that these workflows' files have. */
export function cronLinesOf(plans: Plan[], services: InterfaceServices, hookLog: HookLog): Schedule[] {
  const lines = new Map<string, Schedule>();
  for (const plan of plans) {
    for (const rule of cronRules(plan)) {
      const zone = rule.timezone ?? services.config.timezone;
      let id = contentHash(JSON.stringify([plan.name, rule.cron, zone])).slice(0, 20);
      while (lines.has(id)) id += "+";
      lines.set(id, new CronLine(id, plan.name, rule, zone, services, hookLog));
    }
  }
  return [...lines.values()];
}

class CronLine implements Schedule {
  constructor(
    readonly id: string,
    readonly name: string,
    private readonly rule: CronRule,
    private readonly zone: string | undefined,
    private readonly services: InterfaceServices,
    private readonly hookLog: HookLog,
  ) {}

  next(after: number): number | undefined {
    return nextSlot(this.rule.cron, this.zone, after);
  }

  async fire(slot: Slot): Promise<number> {
    const { name, rule } = this;
    const { due, now, isMissed, key } = slot;
    const time = new Date(due).toISOString();
    if (isMissed && rule.missed === "skip") return this.skip(slot, now - LATE_MS, `the slot of ${time} was missed`);
    const trigger = { source: "cron", time: isMissed ? new Date(now).toISOString() : time };
    const reason = unmet(rule.when, trigger, this.zone);
    if (reason) return this.skip(slot, now, reason);

    const detail = isMissed ? `caught up on the slot of ${time}` : `the slot of ${time}`;
    const records = [
      ...slot.dealtWith(now),
      clearAlert(`schedule ${this.id}`),
      this.hookLog.entry({ event: "cron", hook: name, outcome: "fired", detail }),
    ];
    const answer = await this.services.operations
      .as({})
      .send(startCommand(name, rule.inputs, trigger), { key, records });
    if (!answer.refused) return now;
    if (answer.refused === "duplicate") return this.skip(slot, now, `the slot of ${time} has already run`);
    return this.skip(slot, now, answer.message, answer);
  }

  /** Records a slot that starts nothing, and tells the admins once of each thing that stands in the way. */
  private async skip(slot: Slot, at: number, detail: string, refusal?: Refusal): Promise<number> {
    const { operations, log } = this.services;
    const { name } = this;
    const isHindered = refusal !== undefined && refusal.refused !== "disabled";
    const headline = { en: `A scheduled run of \`${name}\` was skipped.`, zh: `已跳过 \`${name}\` 的一次定时运行。` };
    const { outbox, records } = isHindered
      ? await raiseAlert(this.services, { subject: `schedule ${this.id}`, headline, cause: detail })
      : { outbox: [], records: [] };
    const outcome = isHindered && refusal.refused !== "busy" ? "failed" : "skipped";
    const entry = this.hookLog.entry({ event: "cron", hook: name, outcome, detail, run: refusal?.run });
    await operations.commit({ outbox, records: [...records, ...slot.dealtWith(at), entry] });
    log.warn({ workflow: name, run: refusal?.run }, `a scheduled run was skipped: ${detail}`);
    return at;
  }
}
