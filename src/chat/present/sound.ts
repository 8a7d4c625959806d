import type { Notice } from "../../core/notice.js";
import type { Part, RenderedMessage, Reply } from "./rendered-message.js";

/** Only what needs a person, or answers one, makes a sound, and it makes one however many messages it takes. */
export function withSound(notice: Notice, conversation: string, { parts, card }: RenderedMessage): RenderedMessage {
  const heard = makesSound(notice, conversation, card) ? (card ?? parts[0]) : undefined;
  const marked = (part: Part): Part => (part === heard ? part : { ...part, silent: true });
  return { parts: parts.map(marked), card: card && marked(card) };
}

function makesSound(notice: Notice, conversation: string, card: Part | undefined): boolean {
  switch (notice.kind) {
    // The draft of a session's answer becomes the answer, by an edit.
    case "progress":
      return notice.draft !== undefined;
    case "observation":
      return false;
    // A card without buttons is closed, or waits for someone else.
    case "gate":
      // Whoever has just edited it is looking at the chat already.
      return Boolean(card?.buttons?.length) && notice.gate.edited?.by.id !== conversation;
    case "permission":
      return Boolean(card?.buttons?.length);
    case "reply":
      return !(notice.message as unknown as Reply).silent;
    default:
      return true;
  }
}
