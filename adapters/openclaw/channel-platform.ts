import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { markdownMarkup } from "../../src/chat/markdown/write.js";
import { DeliveryError, type Outgoing, type Platform } from "../../src/chat/platform-port.js";
import type { Config } from "../../src/config/config.js";
import { messageOf } from "../../src/system/log.js";
import { safeName } from "../../src/system/safe-name.js";
import { routeOf } from "./address.js";
import type { Host, Payload, SendOutcome } from "./host-port.js";
import { inertText, withTypedButtons } from "./host-text.js";
import { BUTTON_CHANNELS } from "./names.js";

/** Short of the channels' own limits, so that the host does not split a card from its buttons. */
const TEXT_LENGTH = { telegram: 3500, other: 1800 };
const FILE_BYTES = 8 * 1024 * 1024;
/** The host forgets a Discord button after 30 minutes by default, and after a day at most. */
const IF_EXPIRED = { en: "If the buttons have expired, send:", zh: "如果按钮已过期，请发送：" };
const markdown = markdownMarkup();
const PERMANENT =
  /\b40[03]\b|not found|not_found|forbidden|blocked|missing (access|permissions)|unsupported channel|unknown channel|not allowed/i;

/** One of the host's channels. It has no `edit`, because the host lets no plugin edit a message. */
export function channelPlatform(name: string, host: Host, config: () => Config): Platform {
  const { home } = config();
  async function post(conversation: string, message: Outgoing, folder?: string): Promise<string> {
    const outcome = await host.sdk.sendDurableMessageBatch({
      ...routeOf(conversation),
      cfg: host.config(),
      payloads: [await payloadOf(name, message, folder, config().language)],
      forceDocument: message.file?.image === false,
      silent: message.silent,
      replyToId: message.replyTo,
      mediaAccess: folder === undefined ? undefined : { localRoots: [folder] },
      // The outbox tries again, in order. If the host's queue did too, each outage would double a message.
      deliveryRetryOwner: "caller",
    });
    if (outcome.status !== "sent") throw failureOf(outcome);
    return outcome.results?.at(-1)?.messageId ?? "";
  }

  return {
    name,
    markup: (spans) => inertText(markdown(spans)),
    limits:
      name === "telegram"
        ? { textLength: TEXT_LENGTH.telegram, fileBytes: FILE_BYTES, recompressedBytes: FILE_BYTES }
        : { textLength: TEXT_LENGTH.other, fileBytes: FILE_BYTES },
    async send(conversation, message) {
      if (!message.file) return post(conversation, message);
      // The host takes a file only by its path.
      await mkdir(join(home, ".outgoing"), { recursive: true });
      const folder = await mkdtemp(join(home, ".outgoing", "file-"));
      try {
        return await post(conversation, message, folder);
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}

async function payloadOf(
  channel: string,
  message: Outgoing,
  folder: string | undefined,
  language: Config["language"],
): Promise<Payload> {
  const { file, buttons = [] } = message;
  const hasButtons = buttons.length > 0 && BUTTON_CHANNELS.includes(channel);
  const canExpire = hasButtons && channel === "discord";
  const typed = withTypedButtons(message, canExpire ? IF_EXPIRED[language] : undefined);
  const payload: Payload = { text: hasButtons && !canExpire ? message.text : typed };
  if (hasButtons) {
    // A `command` button would go to the model, and not to the plugin.
    const row = buttons.map(({ label, action, style }) => ({
      label,
      style: style === "neutral" ? "secondary" : style,
      action: { type: "callback", value: action },
      // Otherwise anyone's first press, even one that is refused, uses up all the buttons of the card.
      reusable: true,
    }));
    payload.presentation = { blocks: [{ type: "buttons", buttons: row }] };
  }
  if (file && folder !== undefined) {
    payload.mediaUrl = join(folder, safeName(file.name));
    await writeFile(payload.mediaUrl, file.bytes);
  }
  return payload;
}

/** The host reports a failure as a value, and passes on the channel's error in words. */
function failureOf({ status, reason, error }: SendOutcome): DeliveryError {
  if (status === "suppressed") return new DeliveryError(`the host withheld it: ${reason}`, { kind: "refused" });
  const message = messageOf(error);
  const seconds = /retry after (\d+)/i.exec(message)?.[1];
  if (seconds) return new DeliveryError(message, { kind: "rate-limited", retryAfterMs: Number(seconds) * 1000 });
  if (PERMANENT.test(message)) return new DeliveryError(message, { kind: "refused" });
  const { queueCustody, sentBeforeError } = (error ?? {}) as { queueCustody?: string; sentBeforeError?: boolean };
  const mayHaveArrived = status === "partial_failed" || sentBeforeError === true || queueCustody === "held";
  return new DeliveryError(message, { kind: "unreachable", mayHaveArrived });
}
