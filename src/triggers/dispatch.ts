import { setTimeout as sleep } from "node:timers/promises";
import type { HookEvent } from "../core/hook-event.js";
import type { RecordWrite } from "../core/task.js";
import { nearest } from "../definition/suggest.js";
import { matchesEvent, unmet } from "../engine/conditions.js";
import { aliasesOf, type Move } from "../engine/moved-conversations.js";
import { RecordSpace } from "../engine/record-space.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { backOffMs } from "../system/back-off.js";
import { messageOf } from "../system/log.js";
import { ALERTS, clearAlert, raiseAlert } from "./alerts.js";
import { isRoutine, isTooOld } from "./event.js";
import type { Hook } from "./hook.js";
import { type Outcome, perform, triggerOf } from "./hook-actions.js";
import type { HookLog } from "./hook-log.js";

const BATCH = 100;
/** A store that fails for a moment must not cost an event its run. What throws this often is the hook's own fault. */
const MAX_TRIES = 3;

/** The conversations in which each once-only hook has fired. */
const USED_UP = new RecordSpace<true>("hook-used");

/** Runs the hooks of stored events, in order. Each action has an inbox key, so a crash midway repeats none. */
export class Dispatcher {
  /** Lowest priority first. */
  hooks: Hook[] = [];
  /** As they were when the batch was read. */
  private moves: Move[] = [];

  constructor(
    private readonly services: InterfaceServices,
    private readonly hookLog: HookLog,
  ) {}

  /** Deals with the oldest events, and says whether there may be more. */
  async dispatch(): Promise<boolean> {
    const { operations } = this.services;
    const events = await operations.pendingEvents(BATCH);
    if (events.length === 0) return false;
    this.moves = await operations.records.moves();
    const records: RecordWrite[] = [];
    const used = new Set<string>();
    for (const { id, event } of events) {
      const hooks = this.hooks.filter((hook) => matchesEvent(hook.event, event.name));
      if (hooks.length === 0 && !isRoutine(event.name)) records.push(await this.hooklessEntry(event));
      for (const hook of hooks) {
        const outcomes = await this.run(hook, event, `event:${id}:${event.time}:${hook.id}`, used);
        records.push(...outcomes.map((one) => this.hookLog.entry({ event: event.name, hook: hook.name, ...one })));
        await this.updateAlert(hook, event, outcomes);
      }
    }
    records.push(...[...used].map((key) => USED_UP.put(key, true)));
    await operations.commit({ records, handledEvents: events.map(({ id }) => id) });
    return events.length === BATCH;
  }

  /** Starts a workflow as the event did before, and does none of the event's other actions. Says whether it started. */
  async startAgain(workflow: string, event: HookEvent, key: string): Promise<boolean> {
    const { operations, catalog } = this.services;
    if (await operations.hasSeen(key)) return false;
    this.moves = await operations.records.moves();
    for (const hook of this.hooks.filter((one) => matchesEvent(one.event, event.name) && !this.exclusion(one, event))) {
      const action = hook.actions.find(
        (one) => one.type === "workflow" && catalog.find(one.workflow)?.name === workflow,
      );
      if (!action) continue;
      const outcome = await perform(this.services, action, event, key);
      await operations.commit({ records: [this.hookLog.entry({ event: event.name, hook: hook.name, ...outcome })] });
      await this.updateAlert(hook, event, [outcome]);
      return outcome.outcome === "fired";
    }
    return false;
  }

  /** The hook log's entry for an event that no hook or trigger listens for. */
  private async hooklessEntry(stored: HookEvent): Promise<RecordWrite> {
    const event = stored.name;
    if (await this.services.operations.isAwaited(stored)) {
      return this.hookLog.entry({ event, hook: "", outcome: "fired", detail: "passed to the runs that wait for it" });
    }
    const likely = nearest(event, [...new Set(this.hooks.map((hook) => hook.event))]);
    const detail = `no hook or trigger listens for it${likely ? `. Did you mean "${likely}"?` : ""}`;
    return this.hookLog.entry({ event, hook: "", outcome: "skipped", detail });
  }

  /** `used` holds the keys of `USED_UP` that this batch has yet to commit. */
  private async run(hook: Hook, event: HookEvent, key: string, used: Set<string>): Promise<Outcome[]> {
    const markOf = (conversation = ""): string => JSON.stringify([hook.id, conversation]);
    const mark = markOf(event.conversation);
    const { records } = this.services.operations;
    for (const one of hook.oncePerConversation
      ? [mark, ...aliasesOf(this.moves, event.conversation).map(markOf)]
      : []) {
      if (used.has(one) || (await records.get(USED_UP, one))) {
        return [{ outcome: "skipped", detail: "it has already fired in this conversation" }];
      }
    }
    const exclusion = await orFailure(async () => this.exclusion(hook, event));
    if (exclusion) return [exclusion];
    const outcomes: Outcome[] = [];
    for (const [index, action] of hook.actions.entries()) {
      outcomes.push(await orFailure(() => perform(this.services, action, event, `${key}:${index}`)));
    }
    if (hook.oncePerConversation && outcomes.some(({ outcome }) => outcome === "fired")) used.add(mark);
    return outcomes;
  }

  /** Why the hook is not for this event, if it is not. */
  private exclusion({ scope, deniedChannels, conditions, logic }: Hook, event: HookEvent): Outcome | undefined {
    if (isTooOld(event)) return { outcome: "skipped", detail: "the event is over 7 days old" };
    const zone = this.services.config.timezone;
    const facts = {
      ...triggerOf(event, true),
      origin: event.source,
      aliases: aliasesOf(this.moves, event.conversation),
    };
    const isDenied = !unmet({ channel: deniedChannels }, facts, zone);
    const detail = isDenied
      ? "it is denied on this channel"
      : (unmet(scope, facts, zone) ?? unmet(conditions, facts, zone, logic));
    return detail === undefined ? undefined : { outcome: "skipped", detail };
  }

  /** It commits at once, so that the next event of the batch finds what the admins have been told. */
  private async updateAlert(hook: Hook, event: HookEvent, outcomes: Outcome[]): Promise<void> {
    const { operations, log } = this.services;
    const subject = `hook ${hook.id}`;
    const failures = outcomes.flatMap(({ outcome, detail }) => (outcome === "failed" ? detail : []));
    if (failures.length === 0) {
      const hasRecovered =
        outcomes.some(({ outcome }) => outcome === "fired") && (await operations.records.get(ALERTS, subject));
      if (hasRecovered) await operations.commit({ records: [clearAlert(subject)] });
      return;
    }
    const cause = failures.join("\n");
    log.warn({ hook: hook.name, event: event.name }, cause);
    const headline = { en: `\`${hook.name}\` failed to act on an event.`, zh: `\`${hook.name}\` 未能处理一个事件。` };
    const alert = await raiseAlert(this.services, { subject, headline, cause });
    if (alert.records.length > 0) await operations.commit(alert);
  }
}

/** One hook that throws must stop neither the others nor the events behind it. */
async function orFailure<Result>(work: () => Promise<Result>): Promise<Result | Outcome> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries === MAX_TRIES) return { outcome: "failed", detail: messageOf(error) };
      await sleep(backOffMs(tries, { firstMs: 100, longestMs: 1000 }));
    }
  }
}
