import { randomBytes } from "node:crypto";
import { RecordSpace } from "../../engine/record-space.js";
import type { GateView } from "../../operations/run-view.js";
import { buttonFor } from "../actions.js";
import { answerTyped, editWith } from "../answers/answer.js";
import type { Context } from "../intake/context.js";
import { oneLine } from "../markdown/span.js";
import { SHOWN_GATES, shownAs } from "../shown-gates.js";
import { decide } from "./gates.js";

/** Replies to cards, which wait for their writers to say what they are for. */
const REPLIES = new RecordSpace<{ gate: string; person: string; text: string }>("chat-card-replies");

/** The gate whose card this message is, if it is open and the sender has a say in it. */
export async function gateShownAs(context: Context, messageId: string): Promise<GateView | undefined> {
  const { services, operations, conversation } = context;
  if (!context.isAllowed) return undefined;
  // A quick reply can overtake the note of the card's id.
  await context.delivery.whenSettled(conversation);
  const token = await services.operations.records.get(SHOWN_GATES, shownAs(conversation, messageId));
  const gate = token === undefined ? undefined : await operations.gate(token);
  return gate?.actions.length ? gate : undefined;
}

/** A reply answers an ask. At a gate it decides nothing, and is offered back as the revision or the edit. */
export async function replyToCard(context: Context, gate: GateView, text: string): Promise<void> {
  const { words, sender } = context;
  if (gate.asks) return answerTyped(context, gate.token, text, { isCommand: false });
  const key = randomBytes(12).toString("base64url");
  const buttons = [
    ...(gate.actions.includes("revise") ? [buttonFor("useAsRevision", key, words)] : []),
    ...(gate.editable?.length === 1 ? [buttonFor("useAsEdit", key, words)] : []),
  ];
  if (buttons.length === 0 || text.trim() === "") return context.answer(words.useButtons);
  context.records.push(REPLIES.put(key, { gate: gate.token, person: sender.id, text }, gate.expiresAt));
  await context.answer(words.offerReply(oneLine(gate.title, 120)), { buttons, silent: true });
}

export async function useReply(context: Context, key: string, use: "useAsRevision" | "useAsEdit"): Promise<void> {
  const { services, words, sender } = context;
  const reply = await services.operations.records.get(REPLIES, key);
  if (!reply) return context.answer(words.formExpired);
  if (reply.person !== sender.id) return context.answer(words.notYourQuestion);
  if (use === "useAsEdit") return editWith(context, reply.gate, reply.text);
  return decide(context, reply.gate, { choice: "revise", feedback: reply.text });
}
