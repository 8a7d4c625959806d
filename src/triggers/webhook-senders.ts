import { createHmac, timingSafeEqual } from "node:crypto";
import type { Json } from "../definition/plan.js";
import { dig } from "../definition/render.js";
import { contentHash } from "../system/content-hash.js";
import { parseJson } from "../system/json.js";
import type { WebhookCall } from "./triggers-port.js";

/** How far a signed time may be from ours. Stripe, Slack and Standard Webhooks' libraries all allow this much. */
const TOLERANCE_SECONDS = 300;
const BASE64_KEY = /^(?:whsec_)?([A-Za-z0-9+/]{22,}={0,2})$/;

type Headers = WebhookCall["headers"];

/** What a call says of itself. */
export interface Delivery {
  /** The same when its sender sends it again. */
  id?: string;
  /** The sender's name for what happened. */
  event?: string;
  /** A repeat is someone pressing a button, since this sender never retries by itself. */
  isRepeatedByHand?: boolean;
  /** The sender only tries the address out. */
  isPing?: boolean;
  /** What it wants said back before it sends anything. */
  challenge?: string;
}

/** One way for a caller to show that it has the secret. */
export interface Sender {
  /** The header that carries the proof. */
  header: string;
  proves(proof: string, secret: string, call: WebhookCall): boolean;
  /** The time that the proof covers, in seconds. */
  signedAt?(proof: string, headers: Headers): string | undefined;
  /** Where a sender signs an id, only that one counts: a header can be changed by whoever replays a call. */
  deliveryOf(headers: Headers, payload: Json): Delivery;
  /** Its forms are fields, and it shows its user any answer but an empty 200. */
  isSlack?: boolean;
}

const stripeFields = (proof: string, name: string): string[] =>
  proof.split(",").flatMap((field) => (field.trim().startsWith(`${name}=`) ? field.trim().slice(name.length + 1) : []));

/** Svix wrote the standard, and still sends it under its own prefix. */
const standardWebhooks = (prefix: string): Sender => ({
  header: `${prefix}-signature`,
  proves(proof, secret, { headers, body }) {
    const encoded = BASE64_KEY.exec(secret)?.[1];
    // Some senders use the secret's letters as the key, against the standard.
    const keys = [...(encoded ? [Buffer.from(encoded, "base64")] : []), secret];
    const signed = `${headers[`${prefix}-id`]}.${headers[`${prefix}-timestamp`]}.`;
    // There are several while the sender changes its secret.
    return keys.some((key) => isAmong(`v1,${hmac(key, signed, body).toString("base64")}`, proof.split(" ")));
  },
  signedAt: (_proof, headers) => headers[`${prefix}-timestamp`],
  deliveryOf: (headers, payload) => ({
    id: headers[`${prefix}-id`],
    event: headers["x-gitlab-event"] ?? textAt(payload, "type"),
  }),
});

const SENDERS: Sender[] = [
  standardWebhooks("webhook"),
  standardWebhooks("svix"),
  {
    header: "stripe-signature",
    proves: (proof, secret, { body }) =>
      isAmong(hmac(secret, `${stripeFields(proof, "t")[0]}.`, body).toString("hex"), stripeFields(proof, "v1")),
    signedAt: (proof) => stripeFields(proof, "t")[0],
    deliveryOf: (_headers, payload) => ({ id: textAt(payload, "id"), event: textAt(payload, "type") }),
  },
  {
    header: "x-slack-signature",
    isSlack: true,
    proves: (proof, secret, { headers, body }) =>
      isAmong(`v0=${hmac(secret, `v0:${headers["x-slack-request-timestamp"]}:`, body).toString("hex")}`, [proof]),
    signedAt: (_proof, headers) => headers["x-slack-request-timestamp"],
    deliveryOf: (headers, payload) => ({
      id: textAt(payload, "event_id") ?? headers["x-slack-signature"],
      event: textAt(payload, "event", "type") ?? textAt(payload, "command") ?? textAt(payload, "type"),
      challenge: textAt(payload, "type") === "url_verification" ? textAt(payload, "challenge") : undefined,
    }),
  },
  {
    header: "x-gitea-signature",
    // Gitea signs the JSON even when it sends that inside a form.
    proves: (proof, secret, call) =>
      isAmong(hmac(secret, "", wrappedJson(call) ?? call.body).toString("hex"), [proof.toLowerCase()]),
    deliveryOf: (headers) => ({ id: headers["x-gitea-delivery"], event: headers["x-gitea-event"] }),
  },
  {
    header: "x-hub-signature-256",
    proves: (proof, secret, { body }) =>
      isAmong(`sha256=${hmac(secret, "", body).toString("hex")}`, [proof.toLowerCase()]),
    deliveryOf: plainDelivery,
  },
  {
    header: "x-gitlab-token",
    proves: (proof, secret) => isAmong(secret, [proof]),
    deliveryOf: (headers) => ({
      // X-Gitlab-Event-UUID would not do: the events that a webhook itself causes share its value.
      id: headers["idempotency-key"] || headers["x-gitlab-webhook-uuid"],
      event: headers["x-gitlab-event"],
    }),
  },
  {
    header: "authorization",
    proves: (proof, secret) => isAmong(secret, [/^Bearer +(.+)$/i.exec(proof)?.[1] ?? ""]),
    deliveryOf: plainDelivery,
  },
];

function plainDelivery(headers: Headers): Delivery {
  const { "idempotency-key": key, "x-github-delivery": delivery, "x-github-event": event } = headers;
  return { id: key || delivery, event, isPing: event === "ping", isRepeatedByHand: !key };
}

/** The sender whose proof holds, or why none does, in words that follow "because". */
export function verify(call: WebhookCall, secret: string, now = Date.now()): Sender | string {
  const { headers } = call;
  const offered = SENDERS.filter(({ header }) => headers[header]);
  const proven = offered.filter((sender) => sender.proves(headers[sender.header] ?? "", secret, call));
  const fresh = proven.find(
    ({ header, signedAt }) =>
      !signedAt || Math.abs(now / 1000 - Number(signedAt(headers[header] ?? "", headers))) <= TOLERANCE_SECONDS,
  );
  if (fresh) return fresh;
  if (proven.length > 0) return "it was signed over 5 minutes from now: it is a replay, or a clock is wrong";
  return offered.length > 0 ? "its signature or token is wrong" : "it has no signature or token";
}

/** Undefined when the body is not JSON. */
export function payloadOf(call: WebhookCall, { isSlack }: Sender): Json | undefined {
  const text = wrappedJson(call) ?? new TextDecoder().decode(call.body).trim();
  const isFields = isSlack && isForm(call) && !text.startsWith("{");
  let payload: Json;
  try {
    payload = isFields ? Object.fromEntries(new URLSearchParams(text)) : parseJson(text || "{}");
  } catch {
    return undefined;
  }
  // Slack's older proof is a secret, and comes in every body.
  if (isSlack && payload && typeof payload === "object" && !Array.isArray(payload)) delete payload.token;
  return payload;
}

const isForm = ({ headers }: WebhookCall): boolean => Boolean(headers["content-type"]?.includes("form-urlencoded"));

/** GitHub's default is JSON inside a form field, while `curl -d` labels plain JSON as a form. */
function wrappedJson(call: WebhookCall): string | undefined {
  const text = isForm(call) ? new TextDecoder().decode(call.body) : "";
  return text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : undefined;
}

function textAt(payload: Json, ...path: string[]): string | undefined {
  const value = dig(payload, path);
  return typeof value === "string" ? value : undefined;
}

function hmac(key: string | Buffer, prefix: string, body: Uint8Array | string): Buffer {
  return createHmac("sha256", key).update(prefix).update(body).digest();
}

/** Hashing first makes the lengths equal, so that neither length nor content shows in the timing. */
function isAmong(wanted: string, given: string[]): boolean {
  const hash = Buffer.from(contentHash(wanted));
  return given.some((one) => timingSafeEqual(Buffer.from(contentHash(one)), hash));
}
