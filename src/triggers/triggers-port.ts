import type { Actor } from "../core/state.js";
import type { Diagnostic } from "../definition/catalog-port.js";
import type { Json } from "../definition/plan.js";
import type { Answer, StartCommand } from "../engine/command.js";

export interface EventOrigin {
  /** `library` when left out. */
  source?: string;
  conversation?: string;
  user?: Actor;
  /** An event with a key that was seen before is dropped. */
  key?: string;
}

export interface WebhookCall {
  /** Names in lower case. */
  headers: Record<string, string | undefined>;
  body: Uint8Array;
}

export type WebhookAnswer =
  /** An unknown workflow is `unauthorised` too, so that names cannot be probed. */
  (
    | { outcome: "unauthorised" | "malformed" | "ignored"; message: string }
    | { outcome: "sent"; answer: Answer }
    | { outcome: "stored" | "duplicate"; event: string }
    /** The sender wants this said back, to see that the address is ours. */
    | { outcome: "challenge"; challenge: string }
  ) & {
    /** The sender shows its user whatever comes back, and takes only 200 for success. */
    wantsEmptyReply?: boolean;
  };

/** A chat message from an allowed person. */
export interface ChatMessage {
  text: string;
  conversation: string;
  /** The conversation's other addresses, if it has moved. */
  aliases?: string[];
  user: Actor;
}

export interface Triggers {
  /** Resolves once the event is stored. Hooks run afterwards, in the bot. */
  emit(name: string, payload?: Json, origin?: EventOrigin): Promise<void>;
  /** Whether any hook or trigger listens for the event. It reads no file. */
  wants(name: string): boolean;
  /** The starts that a message's keywords call for. Chat sends those that the sender may, with the attachments. */
  keywordStarts(message: ChatMessage): StartCommand[];
  webhook(name: string, call: WebhookCall): Promise<WebhookAnswer>;
  /** Logs a call that was turned away before it got here. `cause` follows "because", and quotes nothing of the call. */
  webhookRefused(name: string, cause: string): Promise<void>;
  /** When a workflow's schedules next fire, whether or not it is enabled. */
  nextFire(workflow: string): Date | undefined;
  /** Problems in the hooks file. */
  diagnostics(): Diagnostic[];
  start(): Promise<void>;
  close(): Promise<void>;
}
