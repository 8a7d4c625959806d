import type { Permission } from "../../core/wait.js";
import { buttonFor } from "../actions.js";
import { bold, clip, italic, lines, oneLine, type Span } from "../markdown/span.js";
import { fits } from "../markdown/split.js";
import { altersCode } from "../markdown/write.js";
import { nameOf } from "../words/words.js";
import { textPart } from "./files.js";
import { shortfallNote } from "./long-text.js";
import { oneMessage, type RenderedMessage, type Target } from "./rendered-message.js";

/** Nobody should allow what they cannot read, so a request that the card cannot show as it is comes as a file too. */
export function permissionCard(
  target: Target,
  { token, run, title, request, scope = { calls: "same" }, isForAdmins, status, decision }: Permission,
): RenderedMessage {
  const { words, markup, maxLength } = target;
  const heading = lines(["🔐 ", bold(words.permissionAsked(title && oneLine(title, 80)))], run);
  const quoted: Span = { text: clip(request, maxLength), block: "" };
  if (status !== "open") {
    const outcome = bold(words.permissionClosed(decision?.choice ?? status, decision ? nameOf(decision.by) : ""));
    return { parts: [], card: oneMessage(target, lines(heading, outcome, target.canEdit && quoted)) };
  }
  const buttons = (["allow", "allowForRun", "deny"] as const).map((verb) => buttonFor(verb, token, words));
  const covered = words.allowedForRun({ ...scope, only: scope.only && oneLine(scope.only, 200) });
  const terms = lines(heading, isForAdmins && words.onlyAdminsAllow, italic(covered));
  const isShort = fits(lines(terms, quoted), markup, maxLength - 1);
  if (isShort && !altersCode([quoted], markup))
    return { parts: [], card: { ...oneMessage(target, lines(terms, quoted)), buttons } };
  const whole = textPart(target, undefined, `${run}-request.txt`, request);
  const note = shortfallNote(target, isShort ? "altered" : "cut", whole.file !== undefined);
  return { parts: [whole], card: { ...oneMessage(target, lines(terms, note, quoted)), buttons } };
}
