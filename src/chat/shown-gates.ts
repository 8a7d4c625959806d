import { RecordSpace } from "../engine/record-space.js";

/** The token of the gate that a card or a reminder is about, so that a reply finds it without a search. */
export const SHOWN_GATES = new RecordSpace<string>("chat-shown-gates");

export const shownAs = (conversation: string, messageId: string): string => `${conversation} ${messageId}`;
