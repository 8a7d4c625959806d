import type { Notice } from "../../core/notice.js";
import { hasEnded, type Observation } from "../../core/state.js";
import type { OutboxEntry } from "../../engine/store-port.js";
import { draftCard } from "../live/draft.js";
import { liveLines } from "../live/live-lines.js";
import { questionCard, unheardNote } from "../live/question-card.js";
import { asMarkdown, isMarkdownFile } from "../markdown/exact-text.js";
import { bold, lines, oneLine } from "../markdown/span.js";
import { endingParts } from "./ending.js";
import { snapshotPart, snapshotParts, withOriginals } from "./files.js";
import { gateCard } from "./gate-card.js";
import { readText, textParts } from "./long-text.js";
import { runName } from "./names.js";
import { permissionCard } from "./permission-card.js";
import { progressCard, runButtons } from "./progress-card.js";
import { reminderParts } from "./reminder.js";
import {
  messages,
  oneMessage,
  type Part,
  type RenderedMessage,
  type Reply,
  type Target,
  withLast,
} from "./rendered-message.js";
import { withSound } from "./sound.js";

/** Words an outbox entry for one platform. */
export async function present(target: Target, entry: OutboxEntry): Promise<RenderedMessage> {
  const notice = await target.data.notice(entry.notice);
  const { parts, card } = await render(target, notice, entry);
  return withSound(notice, entry.conversation, { parts: withOriginals(target, parts), card });
}

async function render(target: Target, notice: Notice, entry: OutboxEntry): Promise<RenderedMessage> {
  switch (notice.kind) {
    case "progress":
      if (notice.draft !== undefined)
        return { parts: [], card: await draftCard(target, entry, notice.run, notice.draft) };
      return { parts: [], card: await progress(target, notice.run, entry) };
    case "gate":
      return gateCard(target, notice.gate, entry.conversation);
    case "reminder":
      return { parts: await reminderParts(target, notice.gate, entry.conversation) };
    case "permission":
      return permissionCard(target, notice.permission, entry.conversation);
    case "question":
      return { parts: [], card: questionCard(target, notice.question) };
    case "unheard":
      return { parts: [unheardNote(target, notice)] };
    case "observation":
      return { parts: await observationParts(target, notice.run, notice.observation) };
    case "ended":
      return { parts: await endingParts(target, notice, entry.conversation) };
    case "message": {
      const { run, text, files } = notice;
      const words = await textParts(target, undefined, { run, name: "message", body: asMarkdown(text) });
      return { parts: [...words, ...(run === undefined ? [] : await snapshotParts(target, run, files))] };
    }
    case "reply":
      return reply(target, notice.message as unknown as Reply);
  }
}

async function reply(target: Target, message: Reply): Promise<RenderedMessage> {
  const { spans, buttons, prompt, isCard, silent, exactText } = message;
  if (exactText !== undefined) {
    const body = [{ text: exactText, exact: true }];
    return { parts: await textParts(target, undefined, { name: "text", body, isVerbatim: true }) };
  }
  const parts = withLast(messages(target, spans), { buttons, prompt });
  if (!isCard) return { parts };
  // Where nothing can be edited, taking the buttons off would only post another message.
  return silent && !buttons && !target.canEdit ? { parts: [] } : { parts: parts.slice(0, -1), card: parts.at(-1) };
}

async function progress(target: Target, run: string, entry: OutboxEntry): Promise<Part | undefined> {
  const { id, conversation } = entry;
  const { services, words } = target;
  const view = await target.data.outline(run);
  if (!view) return undefined;
  if (!target.canEdit) {
    const line = view.status === "queued" ? words.queued(runName(view)) : words.started(runName(view));
    return hasEnded(view.status) ? undefined : oneMessage(target, line);
  }
  // A resumed run has a newer card, and this one is never drawn again.
  const outbox = view.resumes ? await services.store.outbox({ run, conversation }) : [];
  const isReplaced = outbox.some((later) => later.id > id && later.notice.kind === "progress");
  if (isReplaced) return oneMessage(target, words.resumed(runName(view)));
  // Resume is on the message that reports the end, which is the newer one.
  const buttons = hasEnded(view.status) ? [] : await runButtons(target, view, conversation);
  return { ...oneMessage(target, progressCard(view, services.config, await liveLines(target, view, entry))), buttons };
}

async function observationParts(target: Target, run: string, observation: Observation): Promise<Part[]> {
  const { label, as, file, problem } = observation;
  const heading = bold(oneLine(label, 150));
  if (problem !== undefined) return messages(target, lines(heading, `⚠️ ${problem}`));
  const text = file ? as === "inline" && (await readText(target, run, file)) : (observation.text ?? "");
  if (typeof text !== "string") return file ? [await snapshotPart(target, run, file, heading)] : [];
  const exact = observation.exact ?? (file !== undefined && !isMarkdownFile(file.name));
  return textParts(target, heading, { run, name: `${run}-observation`, body: [{ text, exact }], file });
}
