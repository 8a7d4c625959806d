import type { Snapshot } from "../../core/state.js";
import { isTextFile } from "../../system/redact.js";
import { clip } from "../../system/shorten.js";
import type { TextPart } from "../markdown/exact-text.js";
import { parseMarkdown } from "../markdown/parse.js";
import { italic, paragraphs, type Rich, type Span, textOf } from "../markdown/span.js";
import { cut, slice } from "../markdown/split.js";
import { altersCode } from "../markdown/write.js";
import { withDataAsLists } from "./data-list.js";
import { snapshotPart, textPart } from "./files.js";
import { messages, type Part, type Target } from "./rendered-message.js";

/** A text that takes more messages or characters than this is attached instead. */
const MAX_MESSAGES = 4;
const MAX_INLINE_LENGTH = 12_000;
const PREVIEW_LENGTH = 700;
/** A column of short lines would otherwise fill several screens of a phone. */
const PREVIEW_LINES = 40;

/** How what a chat shows of a text falls short of it. */
export type Shortfall = "cut" | "altered";

export const lengthOf = (parts: TextPart[]): number => parts.reduce((sum, { text }) => sum + text.length, 0);
const joinedText = (parts: TextPart[]): string => parts.map(({ text }) => text).join("");

export interface LongText {
  run?: string;
  /** Of the attachment, should there be one. */
  name: string;
  body: TextPart[];
  /** The stored file that it was read from. */
  file?: Snapshot;
  footer?: Rich;
  /** Data in it is not made into a list. That is so for a file. */
  isVerbatim?: boolean;
}

/** A text under a heading: whole in a few messages, or else as much as can be shown, a note, and the whole as a file. */
export async function textParts(
  target: Target,
  heading: Rich,
  { run, name, body, file, footer, isVerbatim = file !== undefined }: LongText,
): Promise<Part[]> {
  const readable = isVerbatim ? body : withDataAsLists(body, target.words);
  const spans = lengthOf(body) <= MAX_INLINE_LENGTH ? parseMarkdown(readable) : undefined;
  const inline = spans && messages(target, paragraphs(heading, spans, footer));
  const isShort = spans !== undefined && inline !== undefined && inline.length <= MAX_MESSAGES;
  if (isShort && !altersCode(spans, target.markup)) return inline;

  const whole = run && file ? await snapshotPart(target, run, file) : wholeTextPart(target, run, name, body);
  const shown = isShort ? spans : opening(target, body, Math.min(PREVIEW_LENGTH, target.maxLength));
  const note = shortfallNote(target, isShort ? "altered" : "cut", whole.file !== undefined);
  return [...messages(target, paragraphs(heading, shown, note, footer)), whole];
}

/** The text as a file. Only what is all Markdown is named so, since a viewer would format the rest as well. */
export function wholeTextPart(target: Target, run: string | undefined, name: string, body: TextPart[]): Part {
  return textPart(target, run, `${name}.${body.some(({ exact }) => exact) ? "txt" : "md"}`, joinedText(body));
}

export function shortfallNote({ words }: Target, shortfall: Shortfall, isAttached: boolean): Span {
  if (shortfall === "altered") return italic(isAttached ? words.attachedExact : words.notExact);
  return italic(`… ${isAttached ? words.attachedWhole : words.onlyTheStart}`);
}

/** The opening of a long text, in at most `length` characters of markup. Only that much of it is parsed. */
export function opening({ markup }: Target, body: TextPart[], length: number): Span[] {
  const start: TextPart[] = [];
  let left = length * 2;
  for (const part of body) {
    if (left <= 0) break;
    start.push({ ...part, text: clip(part.text, left) });
    left -= part.text.length;
  }
  const [spans] = cut(parseMarkdown(start), markup, length);
  const firstLines = textOf(spans).split("\n", PREVIEW_LINES).join("\n");
  return slice(spans, 0, firstLines.length);
}

/** A stored file as text: all of it, or enough to show that it is too long for messages. Undefined if it is no text. */
export async function readText({ data }: Target, run: string, file: Snapshot): Promise<string | undefined> {
  const content = file.withheld ? undefined : await data.file(run, file);
  if (content?.status !== "ready" || !isTextFile(content.bytes)) return undefined;
  // No character takes more than four bytes.
  return new TextDecoder().decode(content.bytes.subarray(0, (MAX_INLINE_LENGTH + 1) * 4));
}
