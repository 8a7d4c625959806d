import { messageOf } from "../../system/log.js";
import type { Triggers } from "../../triggers/triggers-port.js";
import { excerptOf } from "../excerpt.js";
import type { Attachment, Message } from "../platform-port.js";
import { bytesOf, transcriptOf, withoutTranscripts } from "./attachments.js";
import type { Context } from "./context.js";
import { isForUs } from "./message-kinds.js";
import { isForwarded } from "./message-text.js";
import { commandIn, type Handler, handlerFor } from "./route.js";

const MAX_REASON_LENGTH = 500;

type Spoken = Pick<Message, "text" | "attachments">;

const hasVoice = ({ attachments }: Spoken): boolean => attachments.some(({ isVoice }) => isVoice);

export const hasVoiceNote = (message: Message): boolean => [message, ...(message.quotes ?? [])].some(hasVoice);

/** Puts a voice note's transcript in its place, and then routes the message like any other. */
export class VoiceNotes {
  private readonly closing = new AbortController();

  constructor(
    private readonly triggers: Triggers,
    /** Whether a keyword trigger or a hook listens to messages that are not meant for the bot. */
    private readonly isListening: () => Promise<boolean>,
  ) {}

  /** Undefined when there is nothing to transcribe. Talk that nothing here would read is never sent anywhere. */
  async handlerFor(context: Context): Promise<Handler | undefined> {
    const { incoming, services, words } = context;
    if (incoming.kind !== "message" || !hasVoiceNote(incoming) || !context.isAllowed) return undefined;
    const isOurs = await isForUs(context, incoming, this.triggers);
    // A reply to a voice note has words of its own, and goes on without the note's.
    const isSent = [incoming, ...(incoming.quotes ?? []).filter(isForwarded)].some(hasVoice);
    if (!services.config.transcribe) return isOurs && isSent ? () => context.answer(words.voiceNotSetUp) : undefined;
    if (!isOurs && !(isSent && (await this.isListening()))) return undefined;
    return async () => {
      const problem = await this.transcribeInPlace(context, incoming);
      if (problem && isOurs && isSent) return context.answer(problem);
      if (problem && isOurs) context.outbox.push(context.outboxMessage(problem));
      const handle = await handlerFor(context, this.triggers);
      if (handle) await handle();
      else context.reaction.handled = false;
    };
  }

  /** A message whose transcription is cut short has committed nothing, so its platform hands it over again. */
  close(): void {
    this.closing.abort(new Error("Cuegate is stopping"));
  }

  /** Gives what to tell the sender if that fails. */
  private async transcribeInPlace(context: Context, message: Message): Promise<string | undefined> {
    if (hasVoice(message)) {
      const attachments = await this.transcribed(context, message);
      if (typeof attachments === "string") return attachments;
      message.attachments = attachments;
      // What is misheard must never act as a command, nor be taken apart as the arguments of one.
      if (!commandIn(message.text)) message.text = withTranscript(message).replace(/^[/\s]+(?=.)/s, "");
    }
    for (const quote of (message.quotes ?? []).filter(hasVoice)) {
      const attachments = await this.transcribed(context, quote);
      if (typeof attachments === "string") return attachments;
      quote.text = withTranscript({ ...quote, attachments });
      quote.attachments = withoutTranscripts(attachments);
    }
    return undefined;
  }

  /** The attachments with a text file in each voice note's place, or what to tell the sender. */
  private async transcribed({ services, words }: Context, message: Spoken): Promise<Attachment[] | string> {
    const { config, log } = services;
    const { signal } = this.closing;
    const { transcribe } = await import("../../documents/transcribe.js");
    const attachments: Attachment[] = [];
    for (const attachment of message.attachments) {
      if (!attachment.isVoice || !config.transcribe) {
        attachments.push(attachment);
        continue;
      }
      const { name } = attachment;
      const bytes = await bytesOf(attachment, { services, words });
      if (typeof bytes === "string") return bytes;
      let transcript: string;
      try {
        transcript = await transcribe({ name, bytes }, config.transcribe, config, signal);
      } catch (error) {
        signal.throwIfAborted();
        log.warn({}, `A voice note could not be transcribed. ${messageOf(error)}`);
        return words.voiceFailed(excerptOf(services, messageOf(error), MAX_REASON_LENGTH));
      }
      if (transcript === "") return words.voiceEmpty;
      const file = Buffer.from(`${transcript}\n`);
      attachments.push({ name: name.replace(/(\.\w+)?$/, ".txt"), transcript, read: async () => file });
    }
    return attachments;
  }
}

const withTranscript = ({ text, attachments }: Spoken): string => `${text}\n${transcriptOf(attachments)}`.trim();
