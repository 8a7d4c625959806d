import type { Actor } from "../core/state.js";
import type { Input } from "../definition/plan.js";
import type { Span } from "./markdown/span.js";

/** Writes styled text as a platform wants it. Nothing in a span's text may open markup of its own, or mention anyone. */
export type Markup = (spans: readonly Span[]) => string;

export interface Button {
  label: string;
  /** At most 40 ASCII characters. It comes back in a press. */
  action: string;
  style: "primary" | "success" | "danger" | "neutral";
}

export interface OutgoingFile {
  name: string;
  bytes: Uint8Array;
  /** Show it as a picture. */
  image: boolean;
}

/** One message, already within the platform's limits. */
export interface Outgoing {
  /** In the platform's markup. Empty when the message is only a file. */
  text: string;
  /** The same words with no markup, for when the platform refuses `text`. */
  plain: string;
  /** At most 25, for the platform to lay out in rows. An edit with none removes those that were there. */
  buttons?: Button[];
  file?: OutgoingFile;
  /** Opens the reader's reply box, on platforms that have no forms. */
  prompt?: { placeholder: string; person: string; replyTo?: string };
  /** The id of an earlier message that this one points to. It is sent even if that one is gone. */
  replyTo?: string;
  /** It arrives without a sound. An edit never makes one. */
  silent?: boolean;
  /** It is an answer that is still being written, and edits will follow. */
  isDraft?: boolean;
}

/** What a platform's `send` and `edit` throw. Any other error counts as `unreachable`. */
export class DeliveryError extends Error {
  constructor(
    message: string,
    readonly reason:
      | { kind: "rate-limited"; retryAfterMs: number }
      /** It will never work: a blocked bot, a missing permission. */
      | { kind: "refused" }
      /** The message to edit is gone or can no longer be edited, so post a new one. */
      | { kind: "stale" }
      /** Both are addresses without a topic. */
      | { kind: "moved"; from: string; to: string }
      | { kind: "unreachable"; mayHaveArrived: boolean },
  ) {
    super(message);
  }
}

/** A chat service. It translates; parsing, access and wording are in `src/chat`. */
export interface Platform {
  /** The prefix of its addresses: `irc` for `irc:1234`. */
  readonly name: string;
  /** A writer, or the name of one: `plain`, `markdown`, `ansi`, or one that a shipped platform brings. */
  readonly markup: Markup | string;
  readonly limits: {
    textLength: number;
    fileBytes: number;
    /** Pictures up to this size are recompressed, so one that would suffer is sent as a file too. */
    recompressedBytes?: number;
  };
  /** The least time between two sends or edits in a conversation. */
  paceMs?(conversation: string): number;
  /** How long a progress edit has to wait, so that it leaves room for answers to people. It is made at once on 0. */
  redrawInMs?(conversation: string): number;
  /** Writes cost nothing, so a progress card is kept current, and is redrawn ahead of the messages that follow it. */
  readonly unmetered?: boolean;
  /** An edit is printed below what it changes, so it is sent no live lines and no drafts. */
  readonly printsEdits?: boolean;
  /** Conversations that give the same value share one queue and one rate limit, as the topics of a group do. */
  queueOf?(conversation: string): string;
  /** For how long a send that repeats a `nonce` is dropped. Left out when the platform has no such thing. */
  readonly nonceLifeMs?: number;
  /** Gives the message's id. `nonce` is at most 25 characters, and the same on every try of one message. */
  send(conversation: string, message: Outgoing, nonce: string): Promise<string>;
  /** Without it there is no progress card, and a decided gate gets a short new message. */
  edit?(conversation: string, id: string, message: Outgoing): Promise<void>;
  typing?(conversation: string): Promise<void>;
}

export interface Sender extends Actor {
  /** The ids of their roles, for `allowRoles`. */
  roles?: string[];
  /** A host's own verdict, which then stands in for the config's `allow`. */
  authorised?: boolean;
  /** The platform hides who it is, so they are allowed nothing, and are told why. */
  isAnonymous?: boolean;
}

export interface Attachment {
  name: string;
  size?: number;
  /** A voice note, as against audio that was sent as a file. */
  isVoice?: boolean;
  /** The platform made this file of a text that was too long for a message. */
  isPaste?: boolean;
  /** Set by chat, on a text file that counts as the sender's words: a voice note's, or a paste. */
  transcript?: string;
  /** Called only for a sender who is allowed, and when a run needs it. `fetch` follows the proxy variables. */
  read(fetch: typeof globalThis.fetch): Promise<Uint8Array>;
}

/** Someone else's message, as part of the sender's. It is never read as a command, a keyword or an answer to a gate. */
export interface Quote {
  kind: "forwarded" | "replied";
  author?: string;
  /** The bot wrote it. */
  isOurs?: boolean;
  /** Only the part that the sender picked, if they did. Empty, with no attachments, when the platform withholds it. */
  text: string;
  attachments: Attachment[];
}

interface IncomingBase {
  /** Unique on the platform and the same when the event comes again, such as `PLATFORM:BOT:EVENT`. */
  key: string;
  /** A person's private conversation has that person's own address. */
  conversation: string;
  sender: Sender;
  /** The caller can answer with a form, and does not need a prompt in the conversation. */
  forms?: boolean;
  /** The caller shows `Reaction.notice` to the sender, so short answers and refusals go there, and not to the outbox. */
  notices?: boolean;
  /** It can be meant for no other program or person, so what is not understood gets a hint instead of passing on. */
  addressed?: boolean;
  /** A host's own program shares the bot. Its other users are not answered, and shipped workflows have no commands. */
  isShared?: boolean;
  /** The platform cannot open a reply box, so what someone says just after a question is its answer. */
  lacksPrompts?: boolean;
  /** It mentions the bot, or answers one of the bot's messages. A host may be the one that is meant. */
  namesBot?: boolean;
  /** The platform may keep this conversation's ordinary messages from the bot, other than replies to it. */
  hearsOnlyReplies?: boolean;
  /** For a sender at this machine: the folder that their relative paths start from. */
  cwd?: string;
}

export type Incoming = IncomingBase &
  (
    | {
        /** Anything typed. A command is `/wf ...` or `/weekly_report ...`, with any `@bot` suffix removed. */
        kind: "message";
        id: string;
        /** The sender's own words alone. `intake/message-text.ts` writes labelled links, locations and the like as text. */
        text: string;
        attachments: Attachment[];
        quotes?: Quote[];
        /** For typed text on a platform that cuts a long one into several messages. `Inbox` joins them. */
        size?: { length: number; limit: number };
        /** The same for messages that are the files of one album. */
        album?: string;
        /** It is a change to an earlier message. Its key is that of the change. */
        isEdit?: boolean;
        /** It holds something that the platform does not show to bots. */
        hasUnreadable?: boolean;
        /** The id of the message that it answers. */
        replyTo?: string;
        /** The words of that message, when it is the bot's own. */
        repliedText?: string;
        /** By the platform's clock, in milliseconds. A typed decision does not count for a card shown after it. */
        sentAt?: number;
      }
    /** A workflow's own slash command, with options that the platform has already taken apart. */
    | { kind: "invoke"; workflow: string; values: Record<string, string>; files: Record<string, Attachment> }
    | { kind: "press"; action: string; messageId?: string }
    | {
        kind: "form";
        action: string;
        /** What was typed, by field, exactly. A blank field is empty text. */
        values: Record<string, string>;
        /** For each field that has `options`, the places of the chosen ones, from 0. */
        chosen?: Record<string, number[]>;
      }
  );

export type Message = Extract<Incoming, { kind: "message" }>;

/** A box to type in, or with `options` a menu. */
export interface FormField {
  name: string;
  label: string;
  placeholder?: string;
  required: boolean;
  long: boolean;
  /** The text that the box opens with: at most 3,000 characters. */
  value?: string;
  /** From 1 to 25, each with a label of at most 75 characters. */
  options?: { label: string; isChosen: boolean }[];
  /** More than one of the options may be chosen. */
  several?: boolean;
}

export interface Form {
  /** As a button's. It comes back with the values. */
  action: string;
  title: string;
  /** At most five. */
  fields: FormField[];
}

/** What to do at once, in the platform's own acknowledgement. All else arrives through `send` and `edit`. */
export interface Reaction {
  /** False when it was not for us, so that a host's bot gets it. */
  handled: boolean;
  /** Plain words for the sender alone: a toast, or an ephemeral reply. */
  notice?: string;
  /** The same words with their styles, for a platform whose notices have markup. */
  spans?: Span[];
  form?: Form;
}

/** A workflow that can have a command of its own. */
export interface MenuEntry {
  workflow: string;
  description: string;
  inputs: Input[];
}

/** The side of chat that adapters call. */
export interface Chat {
  /** Starts delivering to a platform's conversations, until the returned function is called. */
  attach(platform: Platform): () => void;
  /** Resolves once all that the event causes is on disk. If it rejects, do not confirm the event to the platform. */
  receive(incoming: Incoming): Promise<Reaction>;
  /** At most 25 names for autocomplete, and none for a stranger. */
  suggest(asker: { sender: Sender; conversation: string }, what: "workflow" | "run", typed: string): Promise<string[]>;
  /** Calls the listener with the enabled workflows now and after each change, until the returned function is called. */
  watchMenu(listener: (entries: MenuEntry[]) => void, bot?: { isShared?: boolean }): () => void;
  /** Readdresses runs, outbox messages, bindings and later sends when a platform gives a conversation a new id. */
  moved(from: string, to: string): Promise<void>;
  /** Whether any workflow or binding needs to read messages that are not commands. */
  readsMessages(): Promise<boolean>;
  /** The one-time code that makes its sender the admin, while there is none. */
  pairingCode(): Promise<string | undefined>;
  start(): Promise<void>;
  /** Sends what is due for a moment, then stops. The rest stays in the outbox. */
  close(): Promise<void>;
}
