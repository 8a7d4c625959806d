import type { Permission } from "../../core/notice.js";
import type { Failure, Gate } from "../../core/state.js";
import { redact } from "../../system/redact.js";
import { buttonFor } from "../actions.js";
import { parseMarkdown } from "../markdown/parse.js";
import { bold, clip, italic, lines, oneLine, paragraphs, type Rich, type Span } from "../markdown/span.js";
import { fits, pieceOf } from "../markdown/split.js";
import { momentOf, nameOf, type Words } from "../words/words.js";
import { isText, readText, snapshotParts, textPart } from "./files.js";
import { dotted } from "./progress-card.js";
import { opening, type Reader, type RenderedMessage, single } from "./rendered-message.js";

const LISTED_FAILURES = 5;
const LISTED_FILES = 5;
/** A card is one message, whatever a platform would allow. */
const MAX_SUMMARY_LENGTH = 8000;
const MIN_PREVIEW_LENGTH = 80;
const VERDICT_ICONS = { approve: "✅", revise: "✏️", reject: "🚫" };

export function failureList(
  { failures, failureCount }: { failures: Failure[]; failureCount: number },
  words: Words,
  { listed = LISTED_FAILURES, length = 100 } = {},
): Rich {
  const items = failures
    .slice(0, listed)
    .map(({ step, key, error }) => `• ${oneLine(key ? `${step} (${key})` : step, 70)}: ${oneLine(error, length)}`);
  const more = failureCount - items.length;
  return failureCount > 0 && lines(bold(words.failures(failureCount)), ...items, more > 0 && words.more(more));
}

/** The files go first, so that the buttons are the last thing on the screen. */
export async function gateParcel(reader: Reader, gate: Gate): Promise<RenderedMessage> {
  const { words } = reader;
  const isOpen = gate.status === "open";
  const heading = lines(
    [isOpen && "✋ ", bold(oneLine(gate.title, 200))],
    dotted(gate.run, oneLine(gate.step, 80), gate.round > 1 && words.round(gate.round)),
    !isOpen && (await verdict(reader, gate)),
  );
  if (!isOpen && !reader.canEdit) return { parts: [], card: single(reader, heading) };

  const footer = paragraphs(fileList(gate, words), failureList(gate, words), isOpen && terms(reader, gate));
  const [only, ...others] = gate.files;
  const hasPreview = only !== undefined && others.length === 0 && isText(only.name);
  const preview = hasPreview ? await readText(reader, gate.run, only) : "";
  const body = [redact(gate.summary, reader.services.config.secrets), preview]
    .filter((text) => text.trim() !== "")
    .join("\n\n");
  const { spans, isWhole } = fitBody(reader, heading, body, footer);
  if (!isOpen) return { parts: [], card: single(reader, spans) };

  const isSummaryCut = !isWhole && gate.summary.trim() !== "";
  const summary = isSummaryCut ? [textPart(reader, gate.run, `${gate.run}-summary.md`, gate.summary)] : [];
  return {
    parts: [...summary, ...(await snapshotParts(reader, gate.run, gate.files))],
    card: { ...single(reader, spans), buttons: gate.allow.map((choice) => buttonFor(choice, gate.token, words)) },
  };
}

function fitBody(reader: Reader, heading: Rich, body: string, footer: Rich): { spans: Span[]; isWhole: boolean } {
  const { markup, room, words } = reader;
  if (body.length <= Math.min(MAX_SUMMARY_LENGTH, room * 2)) {
    const spans = paragraphs(heading, parseMarkdown(body), footer);
    if (fits(spans, markup, room - 1)) return { spans, isWhole: true };
  }
  const note = italic(`… ${words.attachedWhole}`);
  const taken = pieceOf(paragraphs(heading, note, footer), markup).text.length;
  const left = Math.min(room - taken - MIN_PREVIEW_LENGTH, MAX_SUMMARY_LENGTH / 4);
  const preview = left >= MIN_PREVIEW_LENGTH && opening(reader, body, left);
  return { spans: paragraphs(heading, preview, note, footer), isWhole: false };
}

function fileList({ files, glob }: Gate, words: Words): Rich {
  if (files.length === 0) return glob !== undefined && `⚠️ ${words.noFiles(oneLine(glob, 100))}`;
  const names = files.slice(0, LISTED_FILES).map(({ name }) => oneLine(name, 50));
  const more = files.length - names.length;
  return `📎 ${names.join(", ")}${more > 0 ? ` ${words.more(more)}` : ""}`;
}

function terms({ words, services }: Reader, { approvers, barred, expiresAt }: Gate): Rich {
  return italic(
    dotted(
      approvers && words.approvers(oneLine(approvers.join(", "), 150)),
      barred !== undefined && words.notInitiator,
      words.expires(momentOf(expiresAt, services.config)),
    ),
  );
}

async function verdict({ words, services }: Reader, { run, status, decision }: Gate): Promise<Rich> {
  if (status === "expired") return bold(`⌛ ${words.gateExpired}`);
  if (!decision) {
    const now = (await services.store.header(run))?.run;
    return bold(`⏹️ ${(now?.ending ?? now?.status) === "cancelled" ? words.gateCancelled : words.gateWithdrawn}`);
  }
  const { choice, by, feedback, override } = decision;
  return lines(
    bold(dotted(`${VERDICT_ICONS[choice]} ${words.decided(choice, nameOf(by))}`, override && words.overridden)),
    feedback !== undefined && { text: oneLine(feedback, 300), quote: true },
  );
}

/** Nobody should allow what they cannot read, so a long request is attached whole. */
export function permissionParcel(
  reader: Reader,
  { token, run, step, request, status, by }: Permission,
): RenderedMessage {
  const { words, markup, room } = reader;
  const heading = lines(["🔐 ", bold(words.permissionAsked(oneLine(step, 80)))], run);
  const quoted: Span = { text: clip(request, room), block: "" };
  if (status !== "open") {
    const outcome = bold(words.permissionClosed(status, by ? nameOf(by) : ""));
    return { parts: [], card: single(reader, lines(heading, outcome, reader.canEdit && quoted)) };
  }
  const isWhole = fits(lines(heading, quoted), markup, room - 1);
  const card = single(reader, lines(heading, !isWhole && italic(words.attachedWhole), quoted));
  return {
    parts: isWhole ? [] : [textPart(reader, undefined, `${run}-request.txt`, request)],
    card: { ...card, buttons: [buttonFor("allow", token, words), buttonFor("deny", token, words)] },
  };
}
