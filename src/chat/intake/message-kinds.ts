import { isUtf8 } from "node:buffer";
import type { Triggers } from "../../triggers/triggers-port.js";
import { assistantListener, boundListener } from "../assistant/listener.js";
import type { Message } from "../platform-port.js";
import type { Words } from "../words/words.js";
import { bytesOf } from "./attachments.js";
import type { Context } from "./context.js";
import { isForwarded } from "./message-text.js";
import { mayBeCut } from "./pieces.js";
import { questionIn } from "./questions.js";
import { commandIn, handlerFor, MESSAGE_EVENT } from "./route.js";

export const MAX_TEXT_BYTES = 1024 * 1024;
/** A message with this share of the platform's limit was all but surely cut there. */
const NEARLY_FULL = 0.98;

/** Whether something of ours would take the message, as against overhearing it. */
export async function isForUs(context: Context, message: Message, triggers: Triggers): Promise<boolean> {
  const { addressed, text, replyTo, repliedText } = message;
  if (addressed) return true;
  if (commandIn(text)) return (await handlerFor(context, triggers)) !== undefined;
  if (replyTo !== undefined && (await questionIn(context, replyTo, repliedText))) return true;
  const isHooked = triggers.wants(MESSAGE_EVENT);
  return ((await boundListener(context)) ?? (await assistantListener(context, isHooked))) !== undefined;
}

/** Why nothing can be done with the message, if so. */
export function objectionTo(message: Message, words: Words): string | undefined {
  const { isEdit, hasUnreadable, hearsOnlyReplies, size, quotes = [] } = message;
  if (isEdit) return words.editNotTaken;
  const isEmpty = [message, ...quotes.filter(isForwarded)].every((one) => !one.text && one.attachments.length === 0);
  if (hasUnreadable && isEmpty) return words.kindUnreadable;
  return hearsOnlyReplies && size && size.length >= size.limit * NEARLY_FULL ? words.pasteCut : undefined;
}

/** What its sender should know was left out of a message that is acted on. */
export function warningsAbout(message: Message, words: Words): string[] {
  return [
    ...(message.hasUnreadable ? [words.partUnreadable] : []),
    ...(message.hearsOnlyReplies && mayBeCut(message) ? [words.pasteMayBeCut] : []),
  ];
}

/** A forwarded file was sent on purpose, so it counts as attached. Words do not: a voice note stays in its quote. */
export function withForwardedFiles(message: Message): Message {
  const forwarded = (message.quotes ?? []).filter(isForwarded).flatMap(({ attachments }) => attachments);
  const files = forwarded.filter(({ isVoice }) => !isVoice).map((file) => ({ ...file, isPaste: false }));
  return { ...message, attachments: [...message.attachments, ...files] };
}

export const hasPaste = ({ attachments }: Message): boolean => attachments.some(({ isPaste }) => isPaste);

/** Makes text again of a paste that the platform turned into a file. One that cannot be text stays a file. */
export async function readPasteInPlace(context: Context, message: Message): Promise<void> {
  const paste = message.attachments.find(({ isPaste, size = 0 }) => isPaste && size <= MAX_TEXT_BYTES);
  const bytes = paste && (await bytesOf(paste, context));
  if (!paste || typeof bytes !== "object" || !isUtf8(bytes)) return;
  const transcript = new TextDecoder().decode(bytes);
  const others = message.attachments.filter((one) => one !== paste);
  message.attachments = [...others, { name: paste.name, transcript, read: async () => bytes }];
  // After a command it is one value, and is not taken apart as arguments.
  if (commandIn(message.text)) return;
  message.text = [message.text, transcript].filter(Boolean).join("\n");
  if (commandIn(message.text)) message.attachments = others;
}
