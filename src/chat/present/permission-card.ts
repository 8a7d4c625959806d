import type { Permission } from "../../core/wait.js";
import { clip } from "../../system/shorten.js";
import { buttonFor } from "../actions.js";
import { bold, italic, lines, oneLine, type Span } from "../markdown/span.js";
import { fits } from "../markdown/split.js";
import { altersCode } from "../markdown/write.js";
import { nameOf } from "../words/words.js";
import { textPart } from "./files.js";
import { shortfallNote } from "./long-text.js";
import { originOf } from "./names.js";
import { oneMessage, type RenderedMessage, type Target } from "./rendered-message.js";

/** Nobody should allow what they cannot read, so a request that the card cannot show as it is comes as a file too. */
export async function permissionCard(
  target: Target,
  permission: Permission,
  conversation: string,
): Promise<RenderedMessage> {
  const { token, run, title, request, scope = { calls: "same" }, isForAdmins, status, decision } = permission;
  const { words, markup, maxLength } = target;
  const origin = (await originOf(target, run)).join(" · ");
  const heading = lines(["🔐 ", bold(words.permissionAsked(title && oneLine(title, 80)))], origin);
  const quoted: Span = { text: clip(request, maxLength), block: "" };
  if (status !== "open") {
    const outcome = bold(words.permissionClosed(decision?.choice ?? status, decision ? nameOf(decision.by) : ""));
    return { parts: [], card: oneMessage(target, lines(heading, outcome, target.canEdit && quoted)) };
  }
  const deny = buttonFor("deny", token, words);
  const mayAllow = await mayReadersAllow(target, permission, conversation);
  const buttons = mayAllow ? [buttonFor("allow", token, words), buttonFor("allowForRun", token, words), deny] : [deny];
  const covered = words.allowedForRun({ ...scope, only: scope.only && oneLine(scope.only, 200) });
  const terms = lines(heading, isForAdmins && words.onlyAdminsAllow, mayAllow && italic(covered));
  const isShort = fits(lines(terms, quoted), markup, maxLength - 1);
  if (isShort && !altersCode([quoted], markup))
    return { parts: [], card: { ...oneMessage(target, lines(terms, quoted)), buttons } };
  const whole = textPart(target, undefined, `${run}-request.txt`, request);
  const note = shortfallNote(target, isShort ? "altered" : "cut", whole.file !== undefined);
  const card = { ...oneMessage(target, lines(terms, note, quoted)), buttons: whole.file ? buttons : [deny] };
  return { parts: [whole], card };
}

/** Only in the initiator's private chat is it known who reads. A group may have an admin in it. */
async function mayReadersAllow(
  { services, data }: Target,
  allowing: Permission,
  conversation: string,
): Promise<boolean> {
  if (!allowing.isForAdmins || (await data.run(allowing.run))?.trigger.user?.id !== conversation) return true;
  const reader = services.operations.as(await services.operations.absentCaller(conversation));
  return (await reader.authorize("permit", { run: allowing.run, allowing })) === undefined;
}
