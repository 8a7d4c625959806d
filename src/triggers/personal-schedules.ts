import type { OutboxMessage } from "../core/notice.js";
import type { RecordWrite } from "../core/task.js";
import type { Refusal } from "../engine/command.js";
import { refuse } from "../engine/refusal.js";
import type { CallerOperations, InterfaceServices } from "../operations/operations-port.js";
import { allSchedules, type PersonalSchedule, SCHEDULES, withNewStamp } from "../operations/schedule-records.js";
import { contentHash } from "../system/content-hash.js";
import { literalMarkdown } from "../system/literal-markdown.js";
import { nextTime } from "../system/timing.js";
import { ALERTS, clearAlert } from "./alerts.js";
import type { HookLog } from "./hook-log.js";
import type { Schedule, Slot } from "./schedule-port.js";

const SEARCHED_RUNS = 100;

/** Markdown. */
const WORDS = {
  en: {
    late: (due: string) => `This was due on ${due}, when the bot was not running.`,
    skipped: (workflow: string) => `⏰ Your scheduled run of ${workflow} was skipped.`,
    remove: (id: string) => `To remove the schedule: \`/wf unschedule ${id}\``,
    stillLive: (run: string) => `The one before it, ${run}, has not ended yet.`,
    disabled: "An admin has switched it off.",
  },
  zh: {
    late: (due: string) => `原定于 ${due}，当时机器人没有运行。`,
    skipped: (workflow: string) => `⏰ 已跳过你为 ${workflow} 安排的一次运行。`,
    remove: (id: string) => `如需取消这项安排：\`/wf unschedule ${id}\``,
    stillLive: (run: string) => `上一次运行 ${run} 还没有结束。`,
    disabled: "管理员已将它停用。",
  },
};

/** The schedules and reminders that people have made in chat. */
export async function personalSchedules(services: InterfaceServices, hookLog: HookLog): Promise<Schedule[]> {
  const stored = await allSchedules(services.operations.records);
  return stored.map((schedule) => new OwnedSchedule(schedule, services, hookLog));
}

class OwnedSchedule implements Schedule {
  readonly id: string;
  readonly name: string;
  readonly since: number;

  constructor(
    private readonly schedule: PersonalSchedule,
    private readonly services: InterfaceServices,
    private readonly hookLog: HookLog,
  ) {
    this.id = `${schedule.id}@${schedule.createdAt}`;
    this.name = schedule.workflow ?? "reminder";
    // A single time may have come while the schedule was being stored.
    this.since = "at" in schedule.timing ? 0 : schedule.createdAt;
  }

  next(after: number): number | undefined {
    return nextTime(this.schedule.timing, this.schedule.zone, after);
  }

  async fire(slot: Slot): Promise<number> {
    const { operations } = this.services;
    const { id, owner, conversation, workflow } = this.schedule;
    // It may have been removed since the schedules were last read.
    if (!(await operations.records.get(SCHEDULES, id))) return slot.now;
    const caller = owner.operator ? { user: owner } : await operations.absentCaller(owner.id);
    const asOwner = operations.as({ ...caller, conversation });
    if (await asOwner.authorize("schedule")) {
      await operations.commit({ records: this.settled(slot, "skipped", `${owner.id} may no longer use the bot`) });
      return slot.now;
    }
    const refusal = workflow === undefined ? await this.remind(slot) : await this.start(slot, asOwner, workflow);
    if (refusal) await this.skip(slot, refusal);
    return slot.now;
  }

  private async remind(slot: Slot): Promise<Refusal | undefined> {
    const { operations, config } = this.services;
    const { owner, conversation, text = "", zone } = this.schedule;
    const whose = conversation !== owner.id && owner.name ? `**${literalMarkdown(owner.name)}**: ` : "";
    const style = { dateStyle: "medium", timeStyle: "short", hourCycle: "h23", timeZone: zone } as const;
    const late = WORDS[config.language].late(new Date(slot.due).toLocaleString(config.language, style));
    const outbox = [this.message(`⏰ ${whose}${literalMarkdown(text)}`, slot.isMissed && late)];
    const committed = await operations.commit({ key: slot.key, outbox, records: this.settled(slot, "fired") });
    return committed === "duplicate" ? refuse("duplicate", "the slot has already fired") : undefined;
  }

  private async start(slot: Slot, asOwner: CallerOperations, workflow: string): Promise<Refusal | undefined> {
    const { id, inputs, text, conversation, isTrusted } = this.schedule;
    // Its run queues behind other people's. Behind its own, runs would pile up at a gate that nobody decides.
    const statuses = ["queued", "running", "waiting"] as const;
    const live = await asOwner.runs({ workflow, conversation, statuses: [...statuses], limit: SEARCHED_RUNS });
    const earlier = live.find(({ trigger }) => trigger.schedule === id);
    if (earlier) return refuse("busy", WORDS[this.services.config.language].stillLive(earlier.id), { run: earlier.id });
    const time = new Date(slot.isMissed ? slot.now : slot.due).toISOString();
    const trigger = { source: "schedule", schedule: id, time, text, conversation };
    const records = [...this.settled(slot, "fired"), clearAlert(`schedule ${this.id}`)];
    const answer = await asOwner.send(
      { type: "start", workflow, inputs, trigger, trusted: isTrusted },
      { key: slot.key, records },
    );
    return answer.refused && answer;
  }

  /** Its owner is told once of each thing that stands in the way. */
  private async skip(slot: Slot, { refused, message }: Refusal): Promise<void> {
    const { operations, config } = this.services;
    const words = WORDS[config.language];
    const cause = operations.withoutSecrets(refused === "disabled" ? words.disabled : message);
    const subject = `schedule ${this.id}`;
    const isNews = refused !== "duplicate" && (await operations.records.get(ALERTS, subject)) !== contentHash(cause);
    const advice = !("at" in this.schedule.timing) && words.remove(this.schedule.id);
    await operations.commit({
      outbox: isNews
        ? [this.message(`${words.skipped(literalMarkdown(this.name))} ${literalMarkdown(cause)}`, advice)]
        : [],
      records: [...this.settled(slot, "skipped", message), ALERTS.put(subject, contentHash(cause))],
    });
  }

  /** One that fires once goes with its slot. */
  private settled(slot: Slot, outcome: "fired" | "skipped", reason?: string): RecordWrite[] {
    const { id, owner, timing } = this.schedule;
    const detail = `${id} of ${owner.id}: ${reason ?? `the slot of ${new Date(slot.due).toISOString()}`}`;
    return [
      ...slot.dealtWith(slot.now),
      ...withNewStamp("at" in timing ? [SCHEDULES.remove(id)] : []),
      this.hookLog.entry({ event: "schedule", hook: this.name, outcome, detail }),
    ];
  }

  private message(...paragraphs: (string | false)[]): OutboxMessage {
    const text = paragraphs.filter(Boolean).join("\n\n");
    return { conversation: this.schedule.conversation, notice: { kind: "message", text, files: [] } };
  }
}
