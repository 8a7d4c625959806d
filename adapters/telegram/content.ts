import type { Api } from "grammy";
import type { Message, MessageEntity, MessageOrigin, User } from "grammy/types";
import { itemAsText, type Mark, type SharedItem, spelledOut } from "../../src/chat/intake/message-text.js";
import type { Attachment } from "../../src/chat/platform-port.js";
import { attachmentOf } from "./attachments.js";

/** A bot is told that one of these was sent, and not what is in it. */
const UNREADABLE = ["story", "game", "paid_media", "invoice", "giveaway", "giveaway_winners"] as const;

export interface Content {
  text: string;
  attachments: Attachment[];
  hasUnreadable: boolean;
}

/** What a message holds, or as much of one as a reply from another chat brings along. */
export function contentOf(api: Api, message: Partial<Message>): Content {
  const item = itemIn(message);
  const media = [message];
  const texts = [
    textOf(message.text ?? message.caption ?? "", message.entities ?? message.caption_entities),
    item && itemAsText(item),
    message.rich_message && richText(message.rich_message.blocks, media).trim(),
  ];
  return {
    text: texts.filter(Boolean).join("\n"),
    attachments: media.flatMap((one) => attachmentOf(api, { ...one, message_id: message.message_id }) ?? []),
    hasUnreadable: UNREADABLE.some((kind) => message[kind] !== undefined),
  };
}

export function textOf(text: string, entities: MessageEntity[] = []): string {
  const marks = entities.flatMap((entity): Mark | [] => {
    const span = { start: entity.offset, end: entity.offset + entity.length };
    if (entity.type === "text_link") return { ...span, address: entity.url };
    return entity.type.endsWith("blockquote") ? { ...span, isQuotation: true } : [];
  });
  return spelledOut(text, marks);
}

export const fullName = ({ first_name, last_name }: Pick<User, "first_name" | "last_name">): string =>
  last_name ? `${first_name} ${last_name}` : first_name;

export function authorOf(origin: MessageOrigin): string | undefined {
  if (origin.type === "user") return fullName(origin.sender_user);
  if (origin.type === "hidden_user") return origin.sender_user_name;
  return (origin.type === "chat" ? origin.sender_chat : origin.chat).title;
}

function itemIn({
  sticker,
  dice,
  venue,
  location,
  contact,
  poll,
  checklist,
}: Partial<Message>): SharedItem | undefined {
  if (sticker) return { kind: "sticker", name: sticker.emoji };
  if (dice) return { kind: "dice", ...dice };
  if (venue) return { kind: "location", ...venue.location, place: `${venue.title}, ${venue.address}` };
  if (location) return { kind: "location", ...location };
  if (contact) return { kind: "contact", name: fullName(contact), phone: contact.phone_number };
  if (poll) {
    const options = poll.options.map(({ text, voter_count: votes }) => ({ text, votes }));
    return { kind: "poll", question: poll.question, options };
  }
  const tasks = checklist?.tasks.map(({ text, completion_date }) => ({ text, isDone: Boolean(completion_date) }));
  return checklist && tasks && { kind: "checklist", title: checklist.title, tasks };
}

/** The fields that hold words, in reading order, across the forty kinds of rich text and block. */
const RICH_FIELDS = ["label", "summary", "text", "alternative_text", "expression", "caption", "credit"] as const;

type RichNode = { [Field in (typeof RICH_FIELDS)[number]]?: unknown } & Partial<Omit<Message, "text" | "caption">> & {
    url?: string;
    blocks?: unknown[];
    items?: unknown[];
    cells?: unknown[][];
    voice_note?: Message["voice"];
  };

/** A rich message's blocks as lines. The blocks that may hold a file are added to `media`. */
function richText(blocks: unknown[], media: Partial<Message>[]): string {
  const inline = (part: unknown): string => {
    if (typeof part === "string") return part;
    if (Array.isArray(part)) return part.map(inline).join("");
    if (!part) return "";
    const node = part as RichNode;
    const { photo, video, audio, document, animation, voice_note: voice } = node;
    media.push({ photo, video: video ?? animation, audio, document, voice });
    const item = itemIn({ location: node.location });
    const words = [item && itemAsText(item), ...RICH_FIELDS.map((field) => inline(node[field]))];
    const rows = (node.cells ?? []).map((row) => row.map(inline).join(" | "));
    const inner = [richText(node.blocks ?? node.items ?? [], media), ...rows].filter(Boolean).join("\n");
    const line = [...words, node.url && `(${node.url})`].filter(Boolean).join(" ");
    return [line, inner].filter(Boolean).join(node.label ? " " : "\n");
  };
  return blocks.map(inline).filter(Boolean).join("\n");
}
