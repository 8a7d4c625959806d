import { createHmac, timingSafeEqual } from "node:crypto";
import type { Services } from "../app/services-port.js";
import { expand } from "../config/environment.js";
import type { Json } from "../definition/plan.js";
import { contentHash } from "../system/content-hash.js";
import { parseJson } from "../system/json.js";
import { unmet } from "./conditions.js";
import { startCommand } from "./start-command.js";
import type { WebhookAnswer, WebhookCall } from "./triggers-port.js";

export async function receiveWebhook(
  { catalog, config, engine, log }: Services,
  name: string,
  call: WebhookCall,
): Promise<WebhookAnswer> {
  const { headers, body } = call;
  const entry = catalog.find(name);
  if (entry && !entry.plan)
    log.warn({ workflow: entry.name }, "a webhook was refused, because its workflow's file has errors");
  const rules = (entry?.plan?.triggers ?? []).filter((rule) => {
    if (rule.kind !== "webhook") return false;
    const secret = expand(rule.secret, config.env);
    if (!secret)
      log.warn({ workflow: entry?.name }, `a webhook was refused, because its secret ${rule.secret} is not set`);
    return secret && isSigned(call, secret);
  });
  if (!entry || rules.length === 0) return { outcome: "unauthorised", message: "The signature or token is wrong." };
  if (headers["x-github-event"] === "ping") return { outcome: "ignored", message: "A ping starts nothing." };
  const payload = readPayload(new TextDecoder().decode(body), headers["content-type"] ?? "");
  if (payload === undefined) return { outcome: "malformed", message: "The body is not valid JSON." };

  const trigger = { source: "webhook", time: new Date().toISOString(), event: headers["x-github-event"], payload };
  const reasons = rules.map((rule) => unmet(rule.when, trigger, config.timezone));
  const rule = rules[reasons.indexOf(undefined)];
  if (!rule) return { outcome: "ignored", message: `Nothing was started: ${reasons[0]}.` };
  const delivery = headers["idempotency-key"] || headers["x-github-delivery"];
  const key = delivery ? `webhook:${contentHash(JSON.stringify([entry.name, delivery]))}` : undefined;
  return { outcome: "sent", answer: await engine.send(startCommand(entry.name, rule.inputs, trigger), { key }) };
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
