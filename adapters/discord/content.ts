import { type APIAttachment, type APIEmbed, type APIMessage, MessageFlags } from "discord.js";
import { itemAsText } from "../../src/chat/intake/message-text.js";
import type { Attachment } from "../../src/chat/platform-port.js";

const DOWNLOAD_TIMEOUT_MS = 300_000;
/** Discord's client sends a text that is too long for a message as a file of this name. */
const PASTE_NAME = "message.txt";

/** What a message and a forwarded copy of one have in common. */
type Body = Pick<APIMessage, "content" | "attachments" | "flags" | "sticker_items" | "poll" | "embeds" | "components">;

export function attachmentOf({ filename, title, size, url }: APIAttachment): Attachment {
  return {
    // Discord drops what is not ASCII from a file's name, and keeps the name as it was, less its extension, in `title`.
    name: title ? `${title}${/\.\w+$/.exec(filename)?.[0] ?? ""}`.replace(/(\.\w+)\1$/, "$1") : filename,
    size,
    async read(fetch) {
      const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
      if (response.ok) return new Uint8Array(await response.arrayBuffer());
      await response.body?.cancel();
      throw new Error(`Discord answered HTTP ${response.status}`);
    },
  };
}

export function attachmentsOf({ attachments = [], flags }: Body): Attachment[] {
  const isVoice = ((flags ?? 0) & MessageFlags.IsVoiceMessage) !== 0;
  return attachments.map((file) => ({ ...attachmentOf(file), isVoice, isPaste: file.filename === PASTE_NAME }));
}

/** Its stickers and its poll. */
export function itemsOf({ sticker_items: stickers = [], poll }: Body): string[] {
  const items = stickers.map(({ name }) => itemAsText({ kind: "sticker", name }));
  if (!poll) return items;
  const options = poll.answers.map(({ answer_id, poll_media: { text, emoji } }) => ({
    text: text ?? emoji?.name ?? "",
    votes: poll.results?.answer_counts.find(({ id }) => id === answer_id)?.count,
  }));
  return [...items, itemAsText({ kind: "poll", question: poll.question.text ?? "", options })];
}

/** All the words of someone else's message. Other bots often write only in embeds or components. */
export function quotedTextOf(body: Body): string {
  const { content, embeds = [], components = [] } = body;
  return [content, ...itemsOf(body), ...embeds.flatMap(embedLines), ...components.flatMap(componentLines)]
    .filter(Boolean)
    .join("\n");
}

function embedLines({ author, title, url, description, fields = [], footer }: APIEmbed): (string | undefined)[] {
  return [author?.name, title, url, description, ...fields.map(({ name, value }) => `${name}: ${value}`), footer?.text];
}

function componentLines(component: object): string[] {
  const { content, components = [] } = component as { content?: string; components?: object[] };
  return [content ?? "", ...components.flatMap(componentLines)];
}
