import type { Api } from "grammy";
import type { ForceReply, InlineKeyboardMarkup, Message } from "grammy/types";
import { oneLine } from "../../src/chat/markdown/span.js";
import type { Button, Outgoing, OutgoingFile, Platform } from "../../src/chat/platform-port.js";
import { widthOf } from "../../src/system/text-width.js";
import { chatAddress, isGroup, type Target, targetOf } from "./address.js";
import { isBadRequest, toDeliveryError, within } from "./failures.js";
import { bareText, escapeHtml, telegramHtml } from "./markup.js";
import { createPacing } from "./pacing.js";
import { uploaderFor } from "./uploads.js";

/** Telegram takes 4,096; the rest is room for a prompt's mention. */
const TEXT_LENGTH = 4000;
const FILE_BYTES = 50_000_000;
const PHOTO_BYTES = 10_000_000;
const UPLOAD_TIMEOUT_MS = 300_000;
const BAD_MARKUP = /can't parse entities|ENTITIES_TOO_LONG|ENTITY_\w+_INVALID/;
const BAD_PHOTO = /IMAGE_PROCESS_FAILED|PHOTO_/;
/** A preview would have Telegram fetch whatever address a model wrote. */
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };
/** Telegram would otherwise turn a GIF into a video. */
const AS_IT_IS = { disable_content_type_detection: true };
/** A phone cuts labels short when a row holds more. */
const ROW = { buttons: 5, width: 34, margin: 3 };

interface Formatted {
  text: string;
  parse_mode?: "HTML";
}

export function telegramPlatform(api: Api, pacing = createPacing()): Platform {
  /** Tries the markup, then the bare words if that is all that Telegram objects to. */
  async function write<T>(target: Target, message: Outgoing, call: (formatted: Formatted) => Promise<T>) {
    try {
      return await pacing.write(target, () => call({ text: message.text, parse_mode: "HTML" }));
    } catch (error) {
      if (!isBadRequest(error, BAD_MARKUP)) throw error;
      return pacing.write(target, () => call({ text: bareText(message.plain) }));
    }
  }

  function sendText(target: Target, message: Outgoing): Promise<Message> {
    return write(target, message, (formatted) =>
      api.raw.sendMessage(
        { ...target, ...NO_PREVIEW, ...controls(message), ...withMention(formatted, target, message) },
        within(),
      ),
    );
  }

  async function sendFile(target: Target, message: Outgoing, file: OutgoingFile): Promise<Message> {
    const { api: uploader, InputFile } = await uploaderFor(api);
    // The name goes unquoted into a multipart header.
    const upload = () => new InputFile(file.bytes, file.name.replace(/[\p{Cc}";\\]/gu, "_"));
    const fields = ({ text, parse_mode }: Formatted) => ({
      ...target,
      ...controls(message),
      caption: text,
      parse_mode,
    });
    if (file.image) {
      try {
        return await write(target, message, (formatted) =>
          uploader.raw.sendPhoto({ ...fields(formatted), photo: upload() }, within(UPLOAD_TIMEOUT_MS)),
        );
      } catch (error) {
        if (!isBadRequest(error, BAD_PHOTO)) throw error;
      }
    }
    return write(target, message, (formatted) =>
      uploader.raw.sendDocument({ ...fields(formatted), ...AS_IT_IS, document: upload() }, within(UPLOAD_TIMEOUT_MS)),
    );
  }

  return {
    name: "telegram",
    markup: telegramHtml,
    limits: { textLength: TEXT_LENGTH, fileBytes: FILE_BYTES, recompressedBytes: PHOTO_BYTES },
    paceMs: (conversation) => pacing.gapMs(targetOf(conversation)),
    redrawInMs: (conversation) => pacing.redrawInMs(targetOf(conversation)),
    queueOf: (conversation) => chatAddress(targetOf(conversation).chat_id),
    send: (conversation, message) =>
      delivering(conversation, async (target) => {
        const { file } = message;
        const sent = await (file?.bytes.length
          ? sendFile(target, message, file)
          : sendText(target, withoutFile(message)));
        return String(sent.message_id);
      }),
    edit: (conversation, id, message) =>
      delivering(conversation, async (target) => {
        const fields = { chat_id: target.chat_id, message_id: Number(id), reply_markup: keyboard(message.buttons) };
        await write<unknown>(target, withoutFile(message), ({ text, parse_mode }) =>
          message.file?.bytes.length
            ? api.raw.editMessageCaption({ ...fields, caption: text, parse_mode }, within())
            : api.raw.editMessageText({ ...fields, ...NO_PREVIEW, text, parse_mode }, within()),
        ).catch((error: unknown) => {
          if (!isBadRequest(error, /message is not modified/)) throw error;
        });
      }),
    typing: (conversation) =>
      delivering(conversation, async (target) => {
        await api.raw.sendChatAction({ ...target, action: "typing" }, within());
      }),
  };
}

function delivering<T>(conversation: string, deliver: (target: Target) => Promise<T>): Promise<T> {
  const target = targetOf(conversation);
  return deliver(target).catch((error: unknown) => {
    throw toDeliveryError(error, target.chat_id);
  });
}

/** Telegram refuses an empty file, so its name and size stand in for it. */
function withoutFile(message: Outgoing): Outgoing {
  if (message.file?.bytes.length !== 0) return message;
  const { name } = message.file;
  const text = message.text || escapeHtml(name);
  return { ...message, text: `${text} (0 B)`, plain: `${message.plain || name} (0 B)` };
}

/** In a group, a forced reply opens only for the author of the message that it answers, or for someone it mentions. */
function withMention(formatted: Formatted, target: Target, { prompt }: Outgoing): Formatted {
  if (!prompt || prompt.replyTo || !isGroup(target) || !formatted.parse_mode) return formatted;
  const mention = `<a href="tg://user?id=${targetOf(prompt.person).chat_id}">✏️</a>`;
  return { ...formatted, text: `${mention} ${formatted.text.replace(/^✏️ /, "")}` };
}

function controls({ prompt, buttons, silent, replyTo = prompt?.replyTo }: Outgoing) {
  const placeholder = oneLine(prompt?.placeholder ?? "", 64) || undefined;
  const forceReply: ForceReply = { force_reply: true, selective: true, input_field_placeholder: placeholder };
  return {
    reply_markup: prompt ? forceReply : keyboard(buttons),
    disable_notification: silent || undefined,
    ...(replyTo && { reply_parameters: { message_id: Number(replyTo), allow_sending_without_reply: true } }),
  };
}

/** The buttons of a row are all as wide as each other, so it is the longest label that has to fit. */
function keyboard(buttons: Button[] = []): InlineKeyboardMarkup | undefined {
  if (buttons.length === 0) return undefined;
  const fitsInRow = (row: Button[]): boolean =>
    row.length <= ROW.buttons && row.every(({ label }) => (widthOf(label) + ROW.margin) * row.length <= ROW.width);
  const rows: Button[][] = [];
  for (const button of buttons) {
    const last = rows.at(-1);
    if (last && fitsInRow([...last, button])) last.push(button);
    else rows.push([button]);
  }
  const keyOf = ({ label, action, style }: Button) => ({
    text: label,
    callback_data: action,
    style: style === "neutral" ? undefined : style,
  });
  return { inline_keyboard: rows.map((row) => row.map(keyOf)) };
}
