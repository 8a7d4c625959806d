import type { Input, Plan } from "../../definition/plan.js";
import { bytesOf, unusedFiles } from "../intake/attachments.js";
import type { Context } from "../intake/context.js";
import { isForwarded, withQuotes } from "../intake/message-text.js";
import type { PendingStart } from "../intake/question-records.js";
import type { Files } from "../intake/questions.js";
import type { Quote } from "../platform-port.js";

/** What a workflow can do with text. */
interface TextUse {
  /** The input that bare text fills. */
  input: Input | undefined;
  isInputNeeded: boolean;
  readsText: boolean;
}

const quotesOf = ({ incoming }: Context): Quote[] => (incoming.kind === "message" && incoming.quotes) || [];

/**
 * Adds what the event's message quotes to a start. `trigger.text` gets all of it. An input gets what was forwarded, and
 * what was replied to only when it would otherwise be asked for: `/deploy main` means the same as a reply.
 */
export function withQuotedText(context: Context, draft: PendingStart, use: TextUse): PendingStart {
  const quotes = quotesOf(context);
  if (quotes.length === 0) return draft;
  const own = draft.trigger.text ?? "";
  const input = use.input?.type === "str" && !use.input.enum ? use.input : undefined;
  const given = input && draft.inputs[input.name];
  const isOpen = input !== undefined && (given === undefined ? use.isInputNeeded || !use.readsText : given === own);
  const takesReplied = given === undefined && use.isInputNeeded;
  const forInput = isOpen ? quotes.filter((quote) => isForwarded(quote) || takesReplied) : [];
  // Replying to the bot is also just a way to address it.
  const isLeftOut = (quote: Quote): boolean => quote.text !== "" && !quote.isOurs && !forInput.includes(quote);
  if (!use.readsText && quotes.some(isLeftOut)) {
    context.outbox.push(context.outboxMessage(context.words.quoteUnused(draft.workflow)));
  }
  const filled = input && forInput.length > 0 ? { [input.name]: withQuotes(given ? own : "", forInput) } : {};
  const trigger = { ...draft.trigger, text: withQuotes(own, quotes) };
  return { ...draft, inputs: { ...draft.inputs, ...filled }, trigger };
}

/** The files of the message that was replied to, as far as the workflow has a use for them after those that were `sent`. */
export async function repliedFiles(context: Context, plan: Plan, draft: PendingStart, sent: Files): Promise<Files> {
  const replied = quotesOf(context).filter((quote) => !isForwarded(quote));
  const files: Files = [];
  for (const attachment of replied.flatMap(({ attachments }) => attachments)) {
    const candidate = { name: attachment.name, bytes: new Uint8Array() };
    if (unusedFiles(plan, draft.inputs, [...sent, ...files, candidate]).includes(candidate)) break;
    const bytes = await bytesOf(attachment, context);
    // The sender may not mean the file at all, so the start goes on without it.
    if (typeof bytes === "string") context.outbox.push(context.outboxMessage(bytes));
    else files.push({ ...candidate, bytes });
  }
  return files;
}
