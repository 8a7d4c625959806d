import { countedRound } from "../../core/step-state.js";
import type { Gate } from "../../core/wait.js";
import { asMarkdown, isMarkdownFile, type TextPart } from "../markdown/exact-text.js";
import { parseMarkdown } from "../markdown/parse.js";
import { bold, italic, lines, oneLine, paragraphs, type Rich, type Span, textOf } from "../markdown/span.js";
import { fits, pieceOf } from "../markdown/split.js";
import { altersCode } from "../markdown/write.js";
import { withDataAsLists } from "./data-list.js";
import { failureList } from "./failures.js";
import { questionList } from "./fields.js";
import { isImage, snapshotParts, textPart } from "./files.js";
import { gateButtons } from "./gate-buttons.js";
import { nameList, standing, terms, verdict } from "./gate-state.js";
import { lengthOf, opening, readText, shortfallNote, wholeTextPart } from "./long-text.js";
import { itemIn, originOf } from "./names.js";
import { dotted } from "./progress-card.js";
import { messages, oneMessage, type Part, type RenderedMessage, type Target } from "./rendered-message.js";

const TITLE_LENGTH = 200;
const LISTED_FAILURES = { listed: 5, length: 100 };
/** A card is one message, whatever a platform would allow. */
const MAX_BODY_LENGTH = 8000;
const MIN_PREVIEW_LENGTH = 80;
const MAX_QUESTIONS_LENGTH = 16_000;

/**
 * A gate's card, which shows the summary whole and exactly, or says that it does not and has it attached. The files go
 * first, so that the buttons are the last thing on the screen.
 */
export async function gateCard(target: Target, gate: Gate, conversation: string): Promise<RenderedMessage> {
  const { words } = target;
  const isOpen = gate.status === "open";
  const heading = lines(
    [isOpen && (gate.asks ? "❓ " : "✋ "), bold(oneLine(gate.title, TITLE_LENGTH))],
    dotted(
      ...(await originOf(target, gate.run)),
      itemIn(gate.step, words),
      countedRound(gate) > 1 && words.round(gate.round),
    ),
    // Above the text, where they are seen first and never cut off.
    isOpen ? await standing(target, gate, conversation) : await verdict(target, gate),
  );
  if (!isOpen && !target.canEdit) return { parts: [], card: oneMessage(target, heading) };

  const questions = isOpen ? questionsOf(target, gate) : { above: [] };
  const summary = summaryOf(gate);
  const hasSummary = summary.some(({ text }) => text.trim() !== "");
  const preview = await previewOf(target, gate);
  const ending = paragraphs(
    failureList(gate, words, LISTED_FAILURES),
    questions.onCard,
    isOpen && (await terms(target, gate, conversation)),
  );
  // A diff is on the card whole or else attached, since its first lines say less than the summary that they push out.
  const isDiff = gate.diff !== undefined && gate.files[0]?.hash === gate.diff.patch.hash;
  const whole = { heading, body: [summary, preview], footer: ending, isAttached: false };
  const isDiffInline = isDiff && preview.length > 0 && layOut(target, whole).isFaithful;
  const attached = isDiffInline ? [] : gate.files;
  const body = [hasSummary ? withDataAsLists(summary, words) : [], isDiff && !isDiffInline ? [] : preview].filter(
    (parts) => lengthOf(parts) > 0,
  );
  const footer = paragraphs(
    !hasSummary && summary.some(({ exact }) => exact) && italic(words.emptySummary),
    attached.length > 0 &&
      `📎 ${nameList(
        attached.map(({ name }) => name),
        words,
      )}`,
    ending,
  );
  const wholeSummary = hasSummary ? [wholeTextPart(target, gate.run, `${gate.run}-summary`, summary)] : [];
  const files = isOpen ? await snapshotParts(target, gate.run, attached) : [];
  const isAttached = isOpen && [...wholeSummary, ...(preview.length > 0 ? files : [])].every(({ file }) => file);
  const { spans, isFaithful } = layOut(target, { heading, body, footer, isAttached });
  if (!isOpen) return { parts: [], card: oneMessage(target, spans) };
  const buttons = gateButtons(gate, await target.data.choicesAt(conversation, gate), words);
  return {
    parts: [...(isFaithful ? [] : wholeSummary), ...files, ...questions.above],
    card: { ...oneMessage(target, spans), buttons },
  };
}

/** A title may hold references too, so one that the heading cuts short is given whole above the summary. */
function summaryOf({ title, parts }: Gate): TextPart[] {
  return title.length > TITLE_LENGTH ? [{ text: title, exact: true }, ...asMarkdown("\n\n"), ...parts] : parts;
}

/** The text of a gate's only file. */
async function previewOf(target: Target, { run, files }: Gate): Promise<TextPart[]> {
  const [only, ...others] = files;
  if (only === undefined || others.length > 0 || isImage(only.name)) return [];
  const text = await readText(target, run, only);
  return text?.trim() ? [{ text, exact: !isMarkdownFile(only.name) }] : [];
}

interface Card {
  heading: Rich;
  /** The summary and the file, each read on its own so that a fence left open in one does not swallow the other. */
  body: TextPart[][];
  footer: Rich;
  /** Whether the whole can be had in this chat, should the card fall short of it. */
  isAttached: boolean;
}

function layOut(target: Target, { heading, body, footer, isAttached }: Card): { spans: Span[]; isFaithful: boolean } {
  const { markup, maxLength } = target;
  if (lengthOf(body.flat()) <= Math.min(MAX_BODY_LENGTH, maxLength * 2)) {
    const text = paragraphs(...body.map((parts) => parseMarkdown(parts)));
    const isAltered = altersCode(text, markup);
    const spans = paragraphs(heading, text, isAltered && shortfallNote(target, "altered", isAttached), footer);
    if (body.length === 0 || fits(spans, markup, maxLength - 1)) return { spans, isFaithful: !isAltered };
  }
  const note = shortfallNote(target, "cut", isAttached);
  const taken = pieceOf(paragraphs(heading, note, footer), markup).text.length;
  const left = Math.min(maxLength - taken - MIN_PREVIEW_LENGTH, MAX_BODY_LENGTH / 4);
  const joined = body.flatMap((parts) => [...parts, ...asMarkdown("\n\n")]);
  const start = left >= MIN_PREVIEW_LENGTH && opening(target, joined, left);
  return { spans: paragraphs(heading, start, note, footer), isFaithful: false };
}

/** What an ask asks for. Long options go whole in messages above the card, or, if they are very long, in a file. */
function questionsOf(target: Target, { asks, run }: Gate): { onCard?: Rich; above: Part[] } {
  const { words, markup, maxLength } = target;
  if (!asks) return { above: [] };
  const list = questionList(asks, words);
  if (fits(list, markup, maxLength / 2)) return { onCard: list, above: [] };
  const text = textOf(list);
  const above =
    text.length <= MAX_QUESTIONS_LENGTH ? messages(target, list) : [textPart(target, run, `${run}-choices.txt`, text)];
  return { onCard: italic(words.optionsAbove), above };
}
