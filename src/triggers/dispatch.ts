import type { Services } from "../app/services-port.js";
import type { HookEvent } from "../core/notice.js";
import type { Trigger } from "../core/state.js";
import type { RecordWrite } from "../core/task.js";
import { dig, renderText } from "../definition/render.js";
import { EVENTS_KEPT_MS } from "../engine/store-port.js";
import { unmet } from "./conditions.js";
import type { Action, Hook } from "./hook.js";
import type { Journal } from "./journal.js";
import { lookupTrigger, startCommand } from "./start-command.js";
import type { HookLogEntry } from "./triggers-port.js";

const MAX_DEPTH = 5;
const USED_UP = "hook-used";
const BATCH = 100;

type Verdict = Pick<HookLogEntry, "outcome" | "detail" | "run">;

/** Runs the hooks of stored events, in order. Each action has an inbox key, so a crash midway repeats none. */
export class Dispatcher {
  constructor(
    private readonly services: Services,
    private readonly journal: Journal,
    private readonly hooksFor: (event: string) => Hook[],
  ) {}

  /** Deals with the oldest events, and says whether there may be more. */
  async dispatch(): Promise<boolean> {
    const { store, engine } = this.services;
    const events = await store.events(BATCH);
    if (events.length === 0) return false;
    const records: RecordWrite[] = [];
    const used = new Set<string>();
    for (const { id, event } of events) {
      for (const hook of this.hooksFor(event.name)) {
        const verdicts = await this.offer(hook, event, `event:${id}:${event.time}:${hook.id}`, used);
        records.push(
          ...verdicts.map((verdict) => this.journal.entry({ event: event.name, hook: hook.name, ...verdict })),
        );
      }
    }
    records.push(...[...used].map((key) => ({ space: USED_UP, key, value: true })));
    await engine.post({ records, handledEvents: events.map(({ id }) => id) });
    return events.length === BATCH;
  }

  private async offer(hook: Hook, event: HookEvent, key: string, used: Set<string>): Promise<Verdict[]> {
    const mark = JSON.stringify([hook.id, event.conversation ?? ""]);
    const isUsed = hook.oncePerConversation && (used.has(mark) || (await this.services.store.record(USED_UP, mark)));
    const reason = isUsed ? "it has already fired in this conversation" : this.objection(hook, event);
    if (reason) return [{ outcome: "skipped", detail: reason }];
    const verdicts: Verdict[] = [];
    for (const [index, action] of hook.actions.entries())
      verdicts.push(await this.act(action, event, `${key}:${index}`));
    for (const { detail } of verdicts.filter(({ outcome }) => outcome === "failed")) {
      this.services.log.warn({ hook: hook.name, event: event.name }, detail);
    }
    if (hook.oncePerConversation && verdicts.some(({ outcome }) => outcome === "fired")) used.add(mark);
    return verdicts;
  }

  private objection({ scope, deniedChannels, conditions, logic }: Hook, event: HookEvent): string | undefined {
    if (Date.now() - Date.parse(event.time) > EVENTS_KEPT_MS) return "the event is over 7 days old";
    const zone = this.services.config.timezone;
    const occasion = { ...triggerOf(event, true), origin: event.source };
    if (!unmet({ channel: deniedChannels }, occasion, zone)) return "it is denied on this channel";
    return unmet(scope, occasion, zone) ?? unmet(conditions, occasion, zone, logic);
  }

  private async act(action: Action, event: HookEvent, key: string): Promise<Verdict> {
    const { engine, log } = this.services;
    if (action.type === "unsupported")
      return { outcome: "skipped", detail: `the action "${action.name}" is not supported` };
    if (action.type === "workflow") return this.start(action, event, key);
    const lookup = lookupTrigger(triggerOf(event, true));
    if (action.type === "log") {
      const detail = renderText(action.message, lookup);
      log[action.level]({ event: event.name }, detail);
      return { outcome: "fired", detail };
    }
    const text = renderText(action.text, lookup);
    if (!text.trim()) return { outcome: "skipped", detail: "the message is empty" };
    const named = [...action.to, ...(action.reply && event.conversation ? [event.conversation] : [])];
    const audience = [...new Set(named.length > 0 ? named : await engine.admins())];
    if (audience.length === 0)
      return { outcome: "failed", detail: 'the message has nowhere to go: give it a "to", or add an admin' };
    await engine.post({
      key,
      outbox: audience.map((conversation) => ({ conversation, notice: { kind: "message", text, files: [] } })),
    });
    return { outcome: "fired", detail: `sent a message to ${audience.join(", ")}` };
  }

  private async start(
    { workflow, inputs, reply }: Extract<Action, { type: "workflow" }>,
    event: HookEvent,
    key: string,
  ): Promise<Verdict> {
    const { engine, catalog } = this.services;
    if (event.depth >= MAX_DEPTH)
      return { outcome: "failed", detail: `${workflow} was not started: the limit is ${MAX_DEPTH} chained hooks` };
    if (event.source === "engine" && dig(event.payload, ["workflow"]) === catalog.find(workflow)?.name) {
      return { outcome: "skipped", detail: `${workflow} is not started by its own runs` };
    }
    const command = startCommand(workflow, inputs, triggerOf(event, true));
    const answer = await engine.send({ ...command, trigger: triggerOf(event, reply) }, { key });
    if (!answer.refused) return { outcome: "fired", detail: `started ${answer.run.id}`, run: answer.run.id };
    if (answer.refused === "duplicate") return { outcome: "fired", detail: `started ${answer.run}`, run: answer.run };
    return { outcome: answer.refused === "disabled" ? "skipped" : "failed", detail: answer.message };
  }
}

/** A run answers in its trigger's conversation, so that is left out unless a reply was asked for. */
function triggerOf({ name, time, payload, user, conversation, depth }: HookEvent, reply: boolean): Trigger {
  const text = dig(payload, ["text"]) ?? dig(payload, ["content"]);
  return {
    source: "event",
    event: name,
    time,
    payload,
    text: typeof text === "string" ? text : undefined,
    user,
    conversation: reply ? conversation : undefined,
    depth: depth + 1,
  };
}
