import { messageOf } from "../../system/log.js";
import type { Triggers } from "../../triggers/triggers-port.js";
import { assistantListener, boundListener } from "../assistant/listener.js";
import { oneLine } from "../markdown/span.js";
import type { Attachment, Incoming } from "../platform-port.js";
import { bytesOf, transcriptOf } from "./attachments.js";
import type { Context } from "./context.js";
import { questionIn } from "./questions.js";
import { commandIn, type Handler, handlerFor, MESSAGE_EVENT } from "./route.js";

type Message = Extract<Incoming, { kind: "message" }>;

const MAX_REASON_LENGTH = 500;

export const hasVoiceNote = (incoming: Incoming): incoming is Message =>
  incoming.kind === "message" && incoming.attachments.some(({ isVoice }) => isVoice);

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
    if (!hasVoiceNote(incoming) || !context.isAllowed) return undefined;
    const isForUs = await this.isForUs(context, incoming);
    if (!services.config.transcribe) return isForUs ? () => context.answer(words.voiceNotSetUp) : undefined;
    if (!isForUs && !(await this.isListening())) return undefined;
    return async () => {
      const problem = await this.transcribeInPlace(context, incoming);
      if (problem && isForUs) return context.answer(problem);
      const handle = await handlerFor(context, this.triggers);
      if (handle) await handle();
      else context.reaction.handled = false;
    };
  }

  /** A message whose transcription is cut short has committed nothing, so its platform hands it over again. */
  close(): void {
    this.closing.abort(new Error("Cuegate is stopping"));
  }

  private async isForUs(context: Context, { addressed, text, replyTo, repliedText }: Message): Promise<boolean> {
    if (addressed) return true;
    if (commandIn(text)) return (await handlerFor(context, this.triggers)) !== undefined;
    if (replyTo !== undefined && (await questionIn(context, replyTo, repliedText))) return true;
    const isHooked = this.triggers.wants(MESSAGE_EVENT);
    return ((await boundListener(context)) ?? (await assistantListener(context, isHooked))) !== undefined;
  }

  /** Gives what to tell the sender if that fails. */
  private async transcribeInPlace({ services, words }: Context, message: Message): Promise<string | undefined> {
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
        return words.voiceFailed(oneLine(messageOf(error), MAX_REASON_LENGTH));
      }
      if (transcript === "") return words.voiceEmpty;
      const file = Buffer.from(`${transcript}\n`);
      attachments.push({ name: name.replace(/(\.\w+)?$/, ".txt"), transcript, read: async () => file });
    }
    message.attachments = attachments;
    // What is misheard must never act as a command, nor be taken apart as the arguments of one.
    if (commandIn(message.text)) return undefined;
    message.text = [message.text, transcriptOf(attachments)]
      .join("\n")
      .trim()
      .replace(/^[/\s]+(?=.)/s, "");
    return undefined;
  }
}
