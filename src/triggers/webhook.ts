import { isUtf8 } from "node:buffer";
import { expand } from "../config/environment.js";
import type { HookEvent } from "../core/hook-event.js";
import type { RunStatus } from "../core/state.js";
import type { RecordWrite } from "../core/task.js";
import type { WorkflowEntry } from "../definition/catalog-port.js";
import type { Json, TriggerRule } from "../definition/plan.js";
import type { Answer } from "../engine/command.js";
import { unmet } from "../engine/conditions.js";
import { RecordSpace } from "../engine/record-space.js";
import { THE_OPERATOR } from "../operations/caller.js";
import { EVENTS_KEPT_MS, type InterfaceServices } from "../operations/operations-port.js";
import { contentHash } from "../system/content-hash.js";
import { clearAlert, raiseAlert } from "./alerts.js";
import type { Dispatcher } from "./dispatch.js";
import { eventCommit } from "./event.js";
import type { HookLog } from "./hook-log.js";
import { RepeatedEntries } from "./repeated-entries.js";
import { startCommand } from "./start-command.js";
import type { WebhookAnswer, WebhookCall } from "./triggers-port.js";
import { type Delivery, payloadOf, type Sender, verify } from "./webhook-senders.js";

/** GitHub signs no time, so this also bounds what the replay of a call can do while its runs fail. */
const MAX_REDELIVERIES = 10;
/** A run that was cancelled or rejected was stopped on purpose. */
const FAILED: RunStatus[] = ["partial-failed", "interrupted"];
const SEARCHED_RUNS = 200;

/** When a delivery that may be sent again by hand became an event. The runs that it started carry that time. */
const EVENT_TIMES = new RecordSpace<string>("webhook-event-times");

type WebhookRule = Extract<TriggerRule, { kind: "webhook" }>;
type Proven = Delivery & { payload: Json };

/** Turns calls into starts, or into events for the names in the config. What comes of a call is in the hook log. */
export class Webhooks {
  private readonly repeated: RepeatedEntries;

  constructor(
    private readonly services: InterfaceServices,
    private readonly hookLog: HookLog,
    private readonly dispatcher: Dispatcher,
  ) {
    this.repeated = new RepeatedEntries(hookLog);
  }

  async receive(name: string, call: WebhookCall): Promise<WebhookAnswer> {
    const { catalog, config } = this.services;
    const entry = catalog.find(name);
    const rules = (entry?.plan?.triggers ?? []).filter((rule) => rule.kind === "webhook");
    const check = (secret: string | undefined, written: string): Sender | string =>
      secret ? verify(call, secret) : `its secret ${written} is not set`;
    const ofRules = rules.map(({ secret }) => check(expand(secret, config.env), secret));
    const ofConfig = Object.hasOwn(config.webhooks, name)
      ? check(config.webhooks[name]?.secret, "in cuegate.yaml")
      : undefined;
    const sender = [...ofRules, ofConfig].find((verdict) => typeof verdict === "object");
    if (!sender) {
      const causes = new Set([ofConfig, ...ofRules].filter((verdict) => typeof verdict === "string"));
      await this.refuse(name, [...causes].join(", or ") || whyNoWebhook(entry));
      return { outcome: "unauthorised", message: "The signature or token is wrong." };
    }

    const signed = rules.filter((_, index) => typeof ofRules[index] === "object");
    const workflow = signed.length > 0 ? entry?.name : undefined;
    const isText = isUtf8(call.body);
    const payload = isText ? payloadOf(call, sender) : undefined;
    if (payload === undefined) {
      const message = `The body is not ${isText ? "valid JSON" : "UTF-8 text"}.`;
      const entry = { event: "webhook", hook: name, outcome: "failed", detail: message } as const;
      await (workflow ? this.fail(workflow, message) : this.write([this.hookLog.entry(entry)]));
      return { outcome: "malformed", message };
    }
    const proven = { ...sender.deliveryOf(call.headers, payload), payload };
    if (proven.isPing || proven.challenge !== undefined) {
      const ignored = await this.ignore(workflow ?? name, "A ping starts nothing.");
      return proven.challenge === undefined ? ignored : { outcome: "challenge", challenge: proven.challenge };
    }
    // A workflow of the same name and the same secret is started as well.
    const stored = typeof ofConfig === "object" ? await this.store(name, proven) : undefined;
    const answer = stored && !workflow ? stored : await this.start(workflow ?? name, signed, proven, stored);
    return { ...answer, wantsEmptyReply: sender.isSlack };
  }

  /** The caller learns nothing of the cause, so the operator has to find it here. */
  async refuse(name: string, cause: string): Promise<void> {
    const { catalog, config, log } = this.services;
    const known = catalog.find(name)?.name ?? (Object.hasOwn(config.webhooks, name) ? name : undefined);
    const hook = known ?? name.replace(/\p{C}/gu, "").slice(0, 80);
    const entry = {
      event: "webhook",
      hook,
      outcome: "failed",
      detail: `a call was refused, because ${cause}`,
    } as const;
    const records = this.repeated.add(`${known ?? ""} ${cause}`, entry);
    if (records.length > 0) log.warn({ workflow: hook }, `a webhook was refused, because ${cause}`);
    await this.write(records);
  }

  /** Writes the counts of repeated refusals: those that are due, or all of them. */
  flush({ all = false } = {}): Promise<void> {
    return this.write(this.repeated.due(all ? Number.POSITIVE_INFINITY : undefined));
  }

  private async store(name: string, { id, payload, isRepeatedByHand }: Proven): Promise<WebhookAnswer> {
    const { operations } = this.services;
    const event = `webhook.${name}`;
    const key = deliveryKey(name, id);
    const writes = eventCommit(event, payload, { source: "webhook", key });
    const [fresh] = writes.events ?? [];
    const mayRedeliver = key !== undefined && fresh !== undefined && isRepeatedByHand;
    const records = mayRedeliver ? [EVENT_TIMES.put(key, fresh.time, Date.now() + EVENTS_KEPT_MS)] : [];
    if ((await operations.commit({ ...writes, records })) !== "duplicate") return { outcome: "stored", event };
    if (mayRedeliver && (await this.startFailedAgain(key, fresh))) return { outcome: "stored", event };
    await this.noteRepeat(name);
    return { outcome: "duplicate", event };
  }

  /** Of all that the event first caused, only the runs that failed are done again. */
  private async startFailedAgain(key: string, repeat: HookEvent): Promise<boolean> {
    const { operations } = this.services;
    const time = await operations.records.get(EVENT_TIMES, key);
    if (time === undefined) return false;
    const runs = await operations.as(THE_OPERATOR).runs({ statuses: FAILED, limit: SEARCHED_RUNS });
    const failed = runs.filter(({ trigger }) => trigger.event === repeat.name && trigger.time === time);
    if (failed.length > MAX_REDELIVERIES) return false;
    let hasStarted = false;
    for (const { id, workflow } of failed) {
      if (await this.dispatcher.startAgain(workflow, { ...repeat, time }, `${key}:${id}`)) hasStarted = true;
    }
    return hasStarted;
  }

  private async start(
    workflow: string,
    rules: WebhookRule[],
    { id, event, payload, isRepeatedByHand }: Proven,
    stored: WebhookAnswer | undefined,
  ): Promise<WebhookAnswer> {
    const { config, operations } = this.services;
    const trigger = { source: "webhook", time: new Date().toISOString(), event, payload };
    const reasons = rules.map((rule) => unmet(rule.when, trigger, config.timezone));
    const rule = rules[reasons.indexOf(undefined)];
    // As an event it may well be what a run waits for.
    if (!rule) return stored ?? this.ignore(workflow, `Nothing was started: ${reasons[0]}.`);

    const send = (key: string | undefined, detail: string): Promise<Answer> => {
      // In the run's own commit, so that a call costs one write to the disk.
      const fired = this.hookLog.entry({ event: "webhook", hook: workflow, outcome: "fired", detail });
      const records = [fired, clearAlert(`webhook ${workflow}`)];
      return operations.as({}).send(startCommand(workflow, rule.inputs, trigger), { key, records });
    };
    const key = deliveryKey(workflow, id);
    let answer = await send(key, "started a run");
    // Each failed run can be followed by one more, so two redeliveries at once still start only one.
    for (let count = 0; isRepeatedByHand && count < MAX_REDELIVERIES; count++) {
      const earlier = answer.refused === "duplicate" ? answer.run : undefined;
      const run = earlier === undefined ? undefined : await operations.as(THE_OPERATOR).view(earlier, "outline");
      if (!run || !FAILED.includes(run.status)) break;
      answer = await send(`${key}:${earlier}`, `started a run, since ${earlier} had failed`);
    }
    if (answer.refused === "duplicate") await this.noteRepeat(workflow, answer.run);
    else if (answer.refused === "disabled") await this.ignore(workflow, answer.message);
    else if (answer.refused) await this.fail(workflow, answer.message, answer.run);
    return { outcome: "sent", answer };
  }

  private async ignore(hook: string, message: string): Promise<WebhookAnswer> {
    await this.write([this.hookLog.entry({ event: "webhook", hook, outcome: "skipped", detail: message })]);
    return { outcome: "ignored", message };
  }

  private noteRepeat(hook: string, run?: string): Promise<void> {
    const entry = { event: "webhook", hook, outcome: "skipped", detail: "That was already received.", run } as const;
    return this.write(this.repeated.add(`${hook} repeat`, entry));
  }

  /** The caller had the secret, so a failure is worth an admin's attention. */
  private async fail(hook: string, cause: string, run?: string): Promise<void> {
    const headline = { en: `A webhook did not start \`${hook}\`.`, zh: `一次 webhook 调用未能启动 \`${hook}\`。` };
    const { outbox, records } = await raiseAlert(this.services, { subject: `webhook ${hook}`, headline, cause });
    const entry = this.hookLog.entry({ event: "webhook", hook, outcome: "failed", detail: cause, run });
    await this.services.operations.commit({ outbox, records: [...records, entry] });
  }

  private async write(records: RecordWrite[]): Promise<void> {
    if (records.length > 0) await this.services.operations.commit({ records });
  }
}

function whyNoWebhook(entry: WorkflowEntry | undefined): string {
  if (!entry) return "no workflow has that name";
  return entry.plan ? "its workflow has no webhook trigger" : "its workflow's file has errors";
}

/** The same for a call that its sender repeats. */
function deliveryKey(name: string, id: string | undefined): string | undefined {
  return id ? `webhook:${contentHash(JSON.stringify([name, id]))}` : undefined;
}
