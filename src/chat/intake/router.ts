import type { InterfaceServices } from "../../operations/operations-port.js";
import type { Triggers } from "../../triggers/triggers-port.js";
import { pairCommand } from "../commands/pair.js";
import type { Delivery } from "../delivery/delivery.js";
import type { Incoming, Reaction } from "../platform-port.js";
import { Context, callerOf } from "./context.js";
import type { Shared } from "./intake-port.js";
import { Limits } from "./limits.js";
import {
  hasPaste,
  isForUs,
  MAX_TEXT_BYTES,
  objectionTo,
  readPasteInPlace,
  warningsAbout,
  withForwardedFiles,
} from "./message-kinds.js";
import { MessageOrder } from "./message-order.js";
import { withQuotes } from "./message-text.js";
import { Pairing } from "./pairing.js";
import { commandIn, type Handler, handlerFor } from "./route.js";
import { hasVoiceNote, VoiceNotes } from "./voice-notes.js";

/** Takes in events: each once, from those who may send them, and a conversation's messages in order. */
export class Router implements Shared {
  readonly pairing: Pairing;
  readonly limits: Limits;
  readonly voiceNotes: VoiceNotes;
  private readonly messages = new MessageOrder();

  constructor(
    readonly services: InterfaceServices,
    private readonly triggers: Triggers,
    readonly delivery: Delivery,
    private readonly isListening: () => Promise<boolean>,
    readonly isStandalone: boolean,
  ) {
    this.pairing = new Pairing(services);
    this.limits = new Limits(services);
    this.voiceNotes = new VoiceNotes(triggers, isListening);
  }

  receive(incoming: Incoming): Promise<Reaction> {
    // A press must not wait for someone's download.
    if (incoming.kind !== "message") return this.take(incoming);
    const { conversation, sender } = incoming;
    return this.messages.run({ conversation, sender: sender.id, isSlow: hasVoiceNote(incoming) }, () =>
      this.take(withForwardedFiles(incoming)),
    );
  }

  private async take(incoming: Incoming): Promise<Reaction> {
    const { operations } = this.services;
    if (await operations.hasSeen(incoming.key)) return { handled: true };
    const context = new Context(this, await operations.meet(callerOf(incoming)), incoming);
    const { words, sender } = context;
    const code = await this.pairingCodeIn(incoming);
    const handle = code === undefined ? await this.handlerFor(context) : () => pairCommand.run(context, code);
    if (!handle) return { handled: false };

    if (code === undefined && !context.isAllowed) {
      // A press or a slash command has to be acknowledged, and that is seen by the sender alone.
      if (incoming.isShared && !incoming.notices) return { handled: false };
      await this.limits.turnAway(context, sender.isAnonymous ? words.anonymous : words.stranger(sender.id));
    } else if (await this.limits.admit(context)) {
      const isTooLong =
        incoming.kind === "message" &&
        Buffer.byteLength(withQuotes(incoming.text, incoming.quotes ?? [])) > MAX_TEXT_BYTES;
      await (isTooLong ? context.answer(words.tooLong) : handle());
    }
    this.delivery.heardFrom(incoming.conversation);
    return context.reaction;
  }

  /** A message is first made into what its sender sees, or is turned down with the reason. */
  private async handlerFor(context: Context): Promise<Handler | undefined> {
    const { incoming, words } = context;
    if (incoming.kind !== "message") return handlerFor(context, this.triggers);
    const isOurs = (): Promise<boolean> => isForUs(context, incoming, this.triggers);
    const objection = objectionTo(incoming, words);
    if (objection) return (await isOurs()) ? () => context.answer(objection) : undefined;
    if (context.isAllowed) {
      context.outbox.push(...warningsAbout(incoming, words).map((warning) => context.outboxMessage(warning)));
      const isPasteRead = hasPaste(incoming) && ((await isOurs()) || (await this.isListening()));
      if (isPasteRead) await readPasteInPlace(context, incoming);
    }
    return (await this.voiceNotes.handlerFor(context)) ?? handlerFor(context, this.triggers);
  }

  /** In a host's bot `/start` is the host's, unless it brings our code. */
  private async pairingCodeIn(incoming: Incoming): Promise<string | undefined> {
    if (incoming.kind !== "message" || incoming.isEdit || incoming.sender.isAnonymous) return undefined;
    const { command, line = "" } = commandIn(incoming.text) ?? {};
    if (command === "wf") return /^pair(?!\S)/i.test(line) ? line.slice("pair".length) : undefined;
    if (command !== "start" || line === "") return undefined;
    return incoming.addressed || (await this.pairing.matches(line)) ? line : undefined;
  }
}
