import type { Services } from "../../app/services-port.js";
import type { LiveRuns } from "../live/live-runs.js";
import { type Rich, type Span, spansOf } from "../markdown/span.js";
import { cut, type Piece, pieceOf, split } from "../markdown/split.js";
import type { Markup, Outgoing, OutgoingFile } from "../platform-port.js";
import type { Words } from "../words/words.js";
import type { FileContent, PublicData } from "./public-data.js";

/** The platform and language that a notice is being worded for. */
export interface Target {
  services: Services;
  /** Where all that is shown comes from. */
  data: PublicData;
  words: Words;
  markup: Markup;
  /** The length of a message, less what delivery may add to it. */
  maxLength: number;
  maxFileBytes: number;
  /** As `Platform.limits` has it. */
  recompressedBytes?: number;
  canEdit: boolean;
  /** An edit takes the place of what was there, so a message can follow a run from moment to moment. */
  canRedraw: boolean;
  live: LiveRuns;
}

/** One message. A file's bytes are read only when its turn comes. */
export interface Part extends Omit<Outgoing, "file"> {
  file?: Omit<OutgoingFile, "bytes"> & {
    size: number;
    read(): Promise<FileContent>;
    /** What to say in its place. */
    fallback(reason: "withheld" | "not-sent"): Piece;
  };
}

/** What a notice comes to. The same notice gives the same parts, so a send can go on where it stopped. */
export interface RenderedMessage {
  parts: Part[];
  /** Follows the parts, and is edited when the notice is rewritten. */
  card?: Part;
}

/** What a `reply` notice holds. */
export interface Reply extends Pick<Outgoing, "buttons" | "prompt" | "silent"> {
  spans: Span[];
  /** A rewrite of the notice edits its last message. */
  isCard?: boolean;
  /** In place of `spans`: a text to copy, which is attached if it cannot be shown as it is. */
  exactText?: string;
}

/** One message, cut short if need be. */
export function oneMessage({ markup, maxLength }: Target, rich: Rich): Piece {
  const [head, rest] = cut(spansOf(rich), markup, maxLength - 1);
  const { text, plain } = pieceOf(head, markup);
  return rest.length === 0 ? { text, plain } : { text: `${text}…`, plain: `${plain}…` };
}

/** As many messages as it takes. */
export const messages = ({ markup, maxLength }: Target, rich: Rich): Part[] => split(spansOf(rich), markup, maxLength);

export function withLast(parts: Part[], extras: Pick<Part, "buttons" | "prompt">): Part[] {
  return parts.map((part, index) => (index === parts.length - 1 ? { ...part, ...extras } : part));
}
