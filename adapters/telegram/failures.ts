import type { Api, GrammyError, HttpError } from "grammy";
import { NEVER_CONNECTED } from "../../src/chat/delivery/network.js";
import { DeliveryError } from "../../src/chat/platform-port.js";
import { proxyErrorIn } from "../../src/network/proxies.js";
import { StoreError } from "../../src/operations/operations-port.js";
import { messageOf } from "../../src/system/log.js";
import { chatAddress } from "./address.js";

/** grammY types its signals after a polyfill, and takes Node's own as well. */
export type Signal = NonNullable<Parameters<Api["getMe"]>[0]>;

const CALL_TIMEOUT_MS = 30_000;
const UNEDITABLE = /message to edit not found|message can't be edited|MESSAGE_ID_INVALID/;

export function within(ms = CALL_TIMEOUT_MS): Signal {
  return AbortSignal.timeout(ms) as unknown as Signal;
}

/** Telegram's answer, if it gave one. A host may have its own copy of grammY, so `instanceof` would not do. */
export function refusalOf(error: unknown): GrammyError | undefined {
  return error instanceof Error && error.name === "GrammyError" ? (error as GrammyError) : undefined;
}

export function isBadRequest(error: unknown, description: RegExp): boolean {
  const refusal = refusalOf(error);
  return refusal?.error_code === 400 && description.test(refusal.description);
}

/** Never the network error's own message, since that holds the URL and so the token. */
export function reasonOf(error: unknown): string {
  const refusal = refusalOf(error);
  if (refusal) return `${refusal.error_code} ${refusal.description}`;
  const cause = networkCause(error);
  if (!cause) return messageOf(error);
  return (
    proxyErrorIn(error)?.reason ??
    cause.code ??
    (cause.isGarbled ? "the answer was not from a Bot API server" : "no answer")
  );
}

export function toDeliveryError(error: unknown, chat: number | string): DeliveryError {
  const refusal = refusalOf(error);
  const reason = reasonOf(error);
  if (!refusal) {
    const mayHaveArrived = !NEVER_CONNECTED.has(networkCause(error)?.code ?? "");
    return new DeliveryError(`Telegram cannot be reached: ${reason}`, { kind: "unreachable", mayHaveArrived });
  }
  return new DeliveryError(`Telegram answered ${reason}`, classify(refusal, chat));
}

function classify(
  { error_code: status, description, parameters }: GrammyError,
  chat: number | string,
): DeliveryError["reason"] {
  if (status === 429) return { kind: "rate-limited", retryAfterMs: (parameters.retry_after ?? 5) * 1000 };
  if (parameters.migrate_to_chat_id) {
    return { kind: "moved", from: chatAddress(chat), to: chatAddress(parameters.migrate_to_chat_id) };
  }
  if (UNEDITABLE.test(description)) return { kind: "stale" };
  // A revoked token can be replaced, and the message is then still wanted. A gateway may give up on a call that worked.
  if (status === 401 || status >= 500) return { kind: "unreachable", mayHaveArrived: status === 502 || status === 504 };
  return { kind: "refused" };
}

export interface Trouble {
  message: string;
  fix: string;
  /** It will not pass unless someone acts. */
  lasting: boolean;
}

export const WEBHOOK_TROUBLE: Trouble = {
  message: "This Telegram bot has a webhook, so another program receives its messages.",
  fix: "Give Cuegate a bot of its own, embed it in that program, or remove the webhook with the Bot API's deleteWebhook.",
  lasting: true,
};

/** Why a bot cannot connect or poll, for its operator. */
export function troubleOf(error: unknown, apiRoot: string): Trouble {
  if (error instanceof StoreError) {
    const message = `Messages are left with Telegram, because ${error.message}.`;
    return { message, fix: "Check the disk. Telegram keeps them for a day.", lasting: false };
  }
  const refusal = refusalOf(error);
  if (refusal?.error_code === 401 || refusal?.error_code === 404) {
    const fix = "Copy it again from @BotFather into TELEGRAM_BOT_TOKEN, or telegram.token in cuegate.yaml.";
    return { message: "Telegram refused the bot token.", fix, lasting: true };
  }
  if (refusal?.error_code === 409) {
    if (/webhook/i.test(refusal.description)) return WEBHOOK_TROUBLE;
    const fix = "Stop it, give Cuegate a bot of its own, or embed Cuegate in that program.";
    return { message: "Another program is polling with this Telegram bot's token.", fix, lasting: true };
  }
  const message = `Telegram cannot be reached at ${URL.parse(apiRoot)?.host ?? apiRoot}: ${reasonOf(error)}.`;
  const fix = proxyErrorIn(error)?.fix ?? "Check the network, and telegram.apiRoot in cuegate.yaml.";
  return { message, fix, lasting: false };
}

function networkCause(error: unknown): { code?: string; isGarbled: boolean } | undefined {
  if (!(error instanceof Error) || error.name !== "HttpError") return undefined;
  const cause = (error as HttpError).error as { code?: string; type?: string; cause?: { code?: string } } | undefined;
  // grammY's client is node-fetch, unless a host has given it another.
  const isGarbled = cause instanceof SyntaxError || cause?.type === "invalid-json";
  return { code: cause?.cause?.code ?? (typeof cause?.code === "string" ? cause.code : undefined), isGarbled };
}
