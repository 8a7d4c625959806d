import { createHmac, timingSafeEqual } from "node:crypto";
import { expand } from "../config/environment.js";
import type { WorkflowEntry } from "../definition/catalog-port.js";
import type { Json, TriggerRule } from "../definition/plan.js";
import { unmet } from "../engine/conditions.js";
import type { InterfaceServices } from "../operations/operations-port.js";
import { contentHash } from "../system/content-hash.js";
import { parseJson } from "../system/json.js";
import { clearAlert, raiseAlert } from "./alerts.js";
import { eventCommit } from "./event.js";
import type { Outcome } from "./hook-actions.js";
import type { HookLog } from "./hook-log.js";
import { startCommand } from "./start-command.js";
import type { WebhookAnswer, WebhookCall } from "./triggers-port.js";

/** Anyone can send a call that is refused, so each cause gets one entry in this time, and cannot flush the hook log. */
const REFUSAL_ENTRY_MS = 60_000;
const WRONG_PROOF = "its signature or token is wrong";

type WebhookRule = Extract<TriggerRule, { kind: "webhook" }>;

/** Turns calls into starts, or into events for the names in the config. What comes of a call is in the hook log. */
export class Webhooks {
  private readonly refusedAt = new Map<string, number>();

  constructor(
    private readonly services: InterfaceServices,
    private readonly hookLog: HookLog,
  ) {}

  async receive(name: string, call: WebhookCall): Promise<WebhookAnswer> {
    const { catalog, config } = this.services;
    const entry = catalog.find(name);
    const rules = (entry?.plan?.triggers ?? []).filter((rule) => rule.kind === "webhook");
    const signed = rules.filter((rule) => {
      const secret = expand(rule.secret, config.env);
      return secret && isSigned(call, secret);
    });
    const secret = Object.hasOwn(config.webhooks, name) ? config.webhooks[name]?.secret : undefined;
    // A workflow of the same name and the same secret is started as well.
    const stored = secret && isSigned(call, secret) ? await this.store(name, call) : undefined;
    if (entry && signed.length > 0) return this.start(entry.name, signed, call);
    if (stored) return stored;
    await this.recordRefusal(name, entry, secret ? WRONG_PROOF : causeOfRefusal(entry, rules, config.env));
    return { outcome: "unauthorised", message: "The signature or token is wrong." };
  }

  private async store(name: string, { headers, body }: WebhookCall): Promise<WebhookAnswer> {
    const turnDown = async (outcome: "ignored" | "malformed", message: string): Promise<WebhookAnswer> => {
      const result = { outcome: outcome === "ignored" ? "skipped" : "failed", detail: message } as const;
      await this.services.operations.commit({
        records: [this.hookLog.entry({ event: "webhook", hook: name, ...result })],
      });
      return { outcome, message };
    };
    if (headers["x-github-event"] === "ping") return turnDown("ignored", "A ping is no event.");
    const payload = readPayload(new TextDecoder().decode(body), headers["content-type"] ?? "");
    if (payload === undefined) return turnDown("malformed", "The body is not valid JSON.");
    const event = `webhook.${name}`;
    const origin = { source: "webhook", key: deliveryKey(name, headers) };
    const committed = await this.services.operations.commit(eventCommit(event, payload, origin));
    return { outcome: committed === "duplicate" ? "duplicate" : "stored", event };
  }

  private async start(workflow: string, rules: WebhookRule[], { headers, body }: WebhookCall): Promise<WebhookAnswer> {
    const { config, operations } = this.services;
    const turnDown = async (outcome: "ignored" | "malformed", message: string): Promise<WebhookAnswer> => {
      await this.record(workflow, { outcome: outcome === "ignored" ? "skipped" : "failed", detail: message });
      return { outcome, message };
    };
    if (headers["x-github-event"] === "ping") return turnDown("ignored", "A ping starts nothing.");
    const payload = readPayload(new TextDecoder().decode(body), headers["content-type"] ?? "");
    if (payload === undefined) return turnDown("malformed", "The body is not valid JSON.");
    const trigger = { source: "webhook", time: new Date().toISOString(), event: headers["x-github-event"], payload };
    const reasons = rules.map((rule) => unmet(rule.when, trigger, config.timezone));
    const rule = rules[reasons.indexOf(undefined)];
    if (!rule) return turnDown("ignored", `Nothing was started: ${reasons[0]}.`);

    const key = deliveryKey(workflow, headers);
    // In the run's own commit, so that a call costs one write to the disk.
    const fired = this.hookLog.entry({ event: "webhook", hook: workflow, outcome: "fired", detail: "started a run" });
    const records = [fired, clearAlert(`webhook ${workflow}`)];
    const answer = await operations.as({}).send(startCommand(workflow, rule.inputs, trigger), { key, records });
    if (answer.refused) {
      const isExpected = answer.refused === "duplicate" || answer.refused === "disabled";
      await this.record(workflow, {
        outcome: isExpected ? "skipped" : "failed",
        detail: answer.message,
        run: answer.run,
      });
    }
    return { outcome: "sent", answer };
  }

  /** The caller had the secret, so a failure is worth an admin's attention. */
  private async record(workflow: string, outcome: Outcome): Promise<void> {
    const headline = {
      en: `A webhook did not start \`${workflow}\`.`,
      zh: `一次 webhook 调用未能启动 \`${workflow}\`。`,
    };
    const { outbox, records } =
      outcome.outcome === "failed"
        ? await raiseAlert(this.services, { subject: `webhook ${workflow}`, headline, cause: outcome.detail })
        : { outbox: [], records: [] };
    const entry = this.hookLog.entry({ event: "webhook", hook: workflow, ...outcome });
    await this.services.operations.commit({ outbox, records: [...records, entry] });
  }

  /** The caller learns nothing of the cause, so the operator has to find it here. */
  private async recordRefusal(name: string, entry: WorkflowEntry | undefined, cause: string): Promise<void> {
    const { operations, log } = this.services;
    const key = `${entry?.name ?? ""} ${cause}`;
    if (performance.now() - (this.refusedAt.get(key) ?? Number.NEGATIVE_INFINITY) < REFUSAL_ENTRY_MS) return;
    this.refusedAt.set(key, performance.now());
    const hook = entry?.name ?? name.replace(/\p{C}/gu, "").slice(0, 80);
    const detail = `a call was refused, because ${cause}`;
    log.warn({ workflow: hook }, `a webhook was refused, because ${cause}`);
    await operations.commit({ records: [this.hookLog.entry({ event: "webhook", hook, outcome: "failed", detail })] });
  }
}

function causeOfRefusal(entry: WorkflowEntry | undefined, rules: WebhookRule[], env: Record<string, string>): string {
  if (!entry) return "no workflow has that name";
  if (!entry.plan) return "its workflow's file has errors";
  if (rules.length === 0) return "its workflow has no webhook trigger";
  const unset = rules.find((rule) => !expand(rule.secret, env));
  return unset ? `its secret ${unset.secret} is not set` : WRONG_PROOF;
}

/** The same for a call that its sender repeats. */
function deliveryKey(name: string, headers: WebhookCall["headers"]): string | undefined {
  const delivery = headers["idempotency-key"] || headers["x-github-delivery"];
  return delivery ? `webhook:${contentHash(JSON.stringify([name, delivery]))}` : undefined;
}

function isSigned({ headers, body }: WebhookCall, secret: string): boolean {
  const signature = headers["x-hub-signature-256"];
  if (signature)
    return isSame(signature.toLowerCase(), `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  return isSame(/^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1] ?? "", secret);
}

/** Hashing first makes the lengths equal, so that neither length nor content shows in the timing. */
function isSame(given: string, wanted: string): boolean {
  return timingSafeEqual(Buffer.from(contentHash(given)), Buffer.from(contentHash(wanted)));
}

/** GitHub's default is JSON inside a form field, while `curl -d` labels plain JSON as a form. */
function readPayload(text: string, contentType: string): Json | undefined {
  const isWrapped = contentType.includes("x-www-form-urlencoded") && text.startsWith("payload=");
  try {
    return parseJson((isWrapped ? new URLSearchParams(text).get("payload") : text.trim()) || "{}");
  } catch {
    return undefined;
  }
}
