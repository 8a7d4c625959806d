import type { Services } from "../../app/services-port.js";
import { parseMarkdown } from "../markdown/parse.js";
import { clip, type Rich, type Span, spansOf } from "../markdown/span.js";
import { cut, type Piece, pieceOf, split } from "../markdown/split.js";
import type { Button, Markup, Outgoing, OutgoingFile } from "../platform-port.js";
import type { Words } from "../words/words.js";

/** Whom a notice is being worded for. */
export interface Reader {
  services: Services;
  words: Words;
  markup: Markup;
  /** The length of a message, less what delivery may add to it. */
  room: number;
  fileBytes: number;
  canEdit: boolean;
}

/** One message. A file's bytes are read only when its turn comes. */
export interface Part extends Omit<Outgoing, "file"> {
  file?: Omit<OutgoingFile, "bytes"> & {
    read(): Promise<Uint8Array | undefined>;
    /** What to say in its place when it cannot be sent. */
    excuse: Piece;
  };
}

/** What a notice comes to. The same notice gives the same parts, so a send can go on where it stopped. */
export interface RenderedMessage {
  parts: Part[];
  /** Follows the parts, and is edited when the notice is rewritten. */
  card?: Part;
}

/** What a `reply` notice holds. */
export type Reply = { spans: Span[]; buttons?: Button[]; prompt?: Outgoing["prompt"] };

/** One message, cut short if need be. */
export function single(reader: Reader, rich: Rich): Piece {
  const [head, rest] = cut(spansOf(rich), reader.markup, reader.room - 1);
  const { text, plain } = pieceOf(head, reader.markup);
  return rest.length === 0 ? { text, plain } : { text: `${text}…`, plain: `${plain}…` };
}

/** As many messages as it takes. */
export const several = (reader: Reader, rich: Rich): Part[] => split(spansOf(rich), reader.markup, reader.room);

export function withLast(parts: Part[], extras: Pick<Part, "buttons" | "prompt">): Part[] {
  return parts.map((part, index) => (index === parts.length - 1 ? { ...part, ...extras } : part));
}

/** The opening of a long text, in at most `room` characters of markup. */
export function opening(reader: Reader, markdown: string, room: number): Span[] {
  return cut(parseMarkdown(clip(markdown, room * 2)), reader.markup, room)[0];
}
