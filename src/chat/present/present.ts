import type { Notice } from "../../core/notice.js";
import { hasEnded } from "../../core/state.js";
import type { OutboxEntry } from "../../engine/store-port.js";
import { bold, clip, lines, oneLine, paragraphs, type Rich } from "../markdown/span.js";
import { nameOf } from "../words/words.js";
import { proseParts, snapshotPart, snapshotParts } from "./files.js";
import { failureList, gateParcel, permissionParcel } from "./gate-card.js";
import { progressCard, runButtons, runLine } from "./progress-card.js";
import {
  type Part,
  type Reader,
  type RenderedMessage,
  type Reply,
  several,
  single,
  withLast,
} from "./rendered-message.js";

type NoticeOf<Kind> = Extract<Notice, { kind: Kind }>;

const MAX_ERROR_LENGTH = 900;

/** Words an outbox message for one platform. */
export async function present(reader: Reader, entry: OutboxEntry): Promise<RenderedMessage> {
  const { notice } = entry;
  switch (notice.kind) {
    case "progress":
      return { parts: [], card: await progress(reader, notice.run, entry) };
    case "gate":
      // A card that was asked for again may have missed the rewrite of a decision made at that moment.
      return gateParcel(reader, (await reader.services.store.gate(notice.gate.token)) ?? notice.gate);
    case "permission":
      return permissionParcel(reader, notice.permission);
    case "observation":
      return { parts: await observation(reader, notice) };
    case "ended":
      return { parts: await ending(reader, notice) };
    case "message": {
      const { run, text, files } = notice;
      const attached = run === undefined ? [] : await snapshotParts(reader, run, files);
      return { parts: [...(await proseParts(reader, undefined, { run, name: "message", text })), ...attached] };
    }
    case "reply": {
      const { spans, buttons, prompt } = notice.message as unknown as Reply;
      return { parts: withLast(several(reader, spans), { buttons, prompt }) };
    }
  }
}

async function progress(reader: Reader, run: string, { id, conversation }: OutboxEntry): Promise<Part | undefined> {
  const { services, words } = reader;
  const view = await services.engine.view(run, "outline");
  if (!view) return undefined;
  if (!reader.canEdit) {
    const line = view.status === "queued" ? words.queued(run) : words.started(run);
    return hasEnded(view.status) ? undefined : single(reader, line);
  }
  // A resumed run has a newer card, and this one is never drawn again.
  const outbox = view.resumes ? await services.store.outbox({ run, conversation }) : [];
  const isReplaced = outbox.some((later) => later.id > id && later.notice.kind === "progress");
  if (isReplaced) return single(reader, words.resumed(run));
  // Resume is on the message that reports the end, which is the newer one.
  const buttons = hasEnded(view.status) ? [] : await runButtons(services, view, words);
  return { ...single(reader, progressCard(view, words)), buttons };
}

async function observation(reader: Reader, { run, observation }: NoticeOf<"observation">): Promise<Part[]> {
  const { label, as, text, file, problem } = observation;
  const heading = bold(oneLine(label, 150));
  if (problem !== undefined) return [single(reader, lines(heading, `⚠️ ${oneLine(problem, 300)}`))];
  if (as === "artifact" && file) return [await snapshotPart(reader, run, file, heading)];
  return proseParts(reader, heading, { run, name: `${run}-observation`, text, file });
}

async function ending(reader: Reader, notice: NoticeOf<"ended">): Promise<Part[]> {
  const { services, words } = reader;
  const { run, status, session, result, fullResult, by } = notice;
  const isBare = session && status === "done";
  const heading =
    !isBare && paragraphs(runLine(run, status, words, by && words.by(nameOf(by))), whatWentWrong(reader, notice));
  const parts = await proseParts(reader, heading, { run, name: `${run}-result`, text: result, file: fullResult });
  if (parts.length === 0) return [single(reader, words.noAnswer)];
  const buttons = await runButtons(services, { id: run, status }, words);
  const lastText = parts.findLastIndex(({ file }) => file === undefined);
  return parts.map((part, index) => (index === lastText && buttons.length > 0 ? { ...part, buttons } : part));
}

function whatWentWrong({ words }: Reader, notice: NoticeOf<"ended">): Rich {
  const { status, error, failures, failureCount } = notice;
  const [first] = failures;
  if (status === "rejected") {
    // The heading says who; what is left of the error is their reason.
    const reason = /rejected by .*?: (.*)/s.exec(error ?? "")?.[1];
    return reason !== undefined && { text: clip(reason, MAX_ERROR_LENGTH), quote: true };
  }
  if (status === "cancelled") return undefined;
  if (status === "expired") return words.gateExpired;
  const isListed = first !== undefined && error?.endsWith(first.error);
  const cause = error !== undefined && (!isListed || failureCount === 1) && clip(error, MAX_ERROR_LENGTH);
  return paragraphs(
    cause,
    !(isListed && failureCount === 1) && failureList(notice, words, { listed: 10, length: 160 }),
  );
}
