import type { OutboxEntry } from "../../engine/store-port.js";
import { receiptOf } from "../delivery/receipt.js";
import { asMarkdown } from "../markdown/exact-text.js";
import { parseMarkdown } from "../markdown/parse.js";
import { italic } from "../markdown/span.js";
import { split } from "../markdown/split.js";
import { oneMessage, type Part, type Target } from "../present/rendered-message.js";
import { doingText, isWorthRedrawing } from "./live-lines.js";

/** Only this much of the end of an answer is parsed for a draft. */
const PARSED_LENGTH = 12_000;
/** Kept free for the line that marks a draft. */
const MARK_LENGTH = 200;

/**
 * A session's answer so far. It always ends with a line that says so, as a kill may leave it in the chat for a while.
 * Once the run is over there is nothing to draw: the message that reports the end takes its place.
 */
export async function draftCard(
  target: Target,
  entry: OutboxEntry,
  id: string,
  resumes: number,
): Promise<Part | undefined> {
  const { services, words, markup, maxLength } = target;
  const run = (await services.store.header(id))?.run;
  if (run?.status !== "running" || (run.resumes ?? 0) !== resumes || !isWorthRedrawing(target, entry)) return undefined;
  const { activity } = await target.live.toDraw(run, true);
  const text = services.operations.withoutSecrets(activity.text);
  if (text === "" && !receiptOf(entry).card) return undefined;
  const body = parseMarkdown(asMarkdown(text.slice(-PARSED_LENGTH).replace(/^\p{Cs}/u, "")));
  // An answer that outgrows one message is followed at its end.
  const piece = split(body, markup, maxLength - MARK_LENGTH).at(-1);
  const doing = doingText(target, activity.doing()) ?? words.doing.writing;
  const mark = oneMessage(target, ["✍️ ", italic(`${doing}…`)]);
  const joined = (field: "text" | "plain"): string => [piece?.[field], mark[field]].filter(Boolean).join("\n\n");
  return { text: joined("text"), plain: joined("plain"), isDraft: true, silent: false };
}
