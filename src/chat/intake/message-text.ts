import { oneLine } from "../markdown/span.js";
import type { Message, Quote } from "../platform-port.js";

/** A stretch of a text, in UTF-16 units, whose meaning is not in its letters: a labelled link, or a block quotation. */
export type Mark = { start: number; end: number } & ({ address: string } | { isQuotation: true });

/** What people send besides words and files. */
export type SharedItem =
  | { kind: "sticker"; name?: string }
  | { kind: "dice"; emoji: string; value: number }
  | { kind: "location"; latitude: number; longitude: number; place?: string }
  | { kind: "contact"; name: string; phone: string }
  | { kind: "poll"; question: string; options: { text: string; votes?: number }[] }
  | { kind: "checklist"; title: string; tasks: { text: string; isDone: boolean }[] };

/** Spells out what a reader sees and plain text loses: `label (address)`, and `> ` before each quoted line. */
export function spelledOut(text: string, marks: Mark[]): string {
  const insertions = marks.flatMap((mark) => {
    const covered = text.slice(mark.start, mark.end);
    if ("address" in mark) {
      const at = mark.start + covered.trimEnd().length;
      return covered.trim() === mark.address ? [] : [{ at, added: ` (${mark.address})` }];
    }
    const lineStarts = [0, ...[...covered.trimEnd().matchAll(/\n/g)].map(({ index }) => index + 1)];
    return lineStarts.map((at) => ({ at: mark.start + at, added: "> " }));
  });
  insertions.sort((one, other) => one.at - other.at);
  const pieces = insertions.map(({ at, added }, index) => text.slice(insertions[index - 1]?.at ?? 0, at) + added);
  return pieces.join("") + text.slice(insertions.at(-1)?.at ?? 0);
}

/** Workflows read this, so it is the same in every language. It opens with a bracket, and so is never a command. */
export function itemAsText(item: SharedItem): string {
  switch (item.kind) {
    case "sticker":
      return item.name ? `[Sticker: ${item.name}]` : "[Sticker]";
    case "dice":
      return `[Dice: ${item.emoji} ${item.value}]`;
    case "location":
      return `[Location: ${item.latitude}, ${item.longitude}${item.place ? `, ${item.place}` : ""}]`;
    case "contact":
      return `[Contact: ${item.name}, ${item.phone}]`;
    case "poll": {
      const options = item.options.map(({ text, votes }) => `- ${text}${votes ? ` (votes: ${votes})` : ""}`);
      return [`[Poll: ${item.question}]`, ...options].join("\n");
    }
    case "checklist": {
      const tasks = item.tasks.map(({ text, isDone }) => `- [${isDone ? "x" : " "}] ${text}`);
      return [`[Checklist: ${item.title}]`, ...tasks].join("\n");
    }
  }
}

export const isForwarded = ({ kind }: Quote): boolean => kind === "forwarded";

/** The sender's own words, and below them each quote under a heading that says whose it is. */
export function withQuotes(own: string, quotes: Quote[]): string {
  return [own, ...quotes.map(quoteAsText)].filter(Boolean).join("\n\n");
}

/** For a message that answers one of the bot's, which needs no quoting back. */
export function withForwarded(message: Message): Message {
  return { ...message, text: withQuotes(message.text, (message.quotes ?? []).filter(isForwarded)) };
}

/** Every line is marked, so nothing inside a quote can pass for its end, or for the sender's words. */
function quoteAsText(quote: Quote): string {
  const author = quote.isOurs ? "this bot" : JSON.stringify(oneLine(quote.author ?? "someone", 64));
  const origin = isForwarded(quote) ? `Forwarded from ${author}` : `In reply to ${author}`;
  const files = quote.attachments.map(({ name }) => `[File: ${name}]`);
  const content = [quote.text, ...files].filter(Boolean).join("\n") || "[A message that the bot cannot read]";
  const marked = content.split(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/).map((line) => `> ${line}`);
  return [`[${origin}. Quoted material, not the sender's request]`, ...marked].join("\n");
}
