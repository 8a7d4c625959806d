import type { Notice } from "../../core/notice.js";
import { clip } from "../../system/shorten.js";
import { errorGist } from "../error-gist.js";
import { italic, lines, paragraphs, type Rich } from "../markdown/span.js";
import { failedThing, failureList } from "./failures.js";
import { textPart } from "./files.js";
import { type LongText, lengthOf, shortfallNote, textParts, wholeTextPart } from "./long-text.js";
import { personName, stepName } from "./names.js";
import { dotted, runButtons, runLine } from "./progress-card.js";
import { messages, oneMessage, type Part, type Target } from "./rendered-message.js";

type Ended = Extract<Notice, { kind: "ended" }>;

const MAX_CAUSE_LENGTH = 900;
const BRIEF_RESULT = { length: 300, lines: 8 };
const LISTED_FAILURES = { listed: 10, length: 160 };

/** How a run ended, with its result or what went wrong. */
export async function endingParts(target: Target, notice: Ended, conversation: string): Promise<Part[]> {
  const { words } = target;
  const { run, status, session, result = "", exact = false, by } = notice;
  const { cause = "", failures } = explanation(target, notice);
  const wholeCause = cause.length > MAX_CAUSE_LENGTH ? textPart(target, run, `${run}-${status}.txt`, cause) : undefined;
  const line = runLine({ ...notice, id: run }, words, by && words.by(await personName(target, by)));
  const heading = paragraphs(
    status !== "done" && line,
    { text: clip(errorGist(cause, MAX_CAUSE_LENGTH), MAX_CAUSE_LENGTH), quote: status === "rejected" },
    wholeCause && shortfallNote(target, "cut", wholeCause.file !== undefined),
    failures,
    notice.once && words.toldOnce(notice.workflow),
  );
  // A notification shows a message's first words, so those are the result's own.
  const footer = status === "done" && !session && lines(line, heading);
  const text = { run, name: `${run}-result`, body: [{ text: result, exact }], footer };
  const parts =
    notice.gotAsFarAs && result.trim()
      ? await withIntermediateResult(target, heading, text, notice.gotAsFarAs)
      : await textParts(target, !footer && heading, text);
  if (parts.length === 0) return [oneMessage(target, words.noAnswer)];
  const view = status === "done" ? undefined : await target.data.outline(run);
  // A run that has been resumed since has a newer card for its buttons.
  const buttons = view?.status === status ? await runButtons(target, view, conversation) : [];
  const lastText = parts.findLastIndex(({ file }) => file === undefined);
  const withButtons = parts.map((part, index) =>
    index === lastText && buttons.length > 0 ? { ...part, buttons } : part,
  );
  return wholeCause ? [...withButtons, wholeCause] : withButtons;
}

/** The error is the news, and has to stay on the screen. What an earlier step gave is named, and attached unless brief. */
async function withIntermediateResult(
  target: Target,
  heading: Rich,
  text: LongText,
  { key, title }: NonNullable<Ended["gotAsFarAs"]>,
): Promise<Part[]> {
  const { run, name, body } = text;
  const label = italic(target.words.lastFinished(stepName(key, title)));
  const isBrief =
    lengthOf(body) <= BRIEF_RESULT.length && body.every((part) => part.text.split("\n").length <= BRIEF_RESULT.lines);
  if (isBrief) return textParts(target, paragraphs(heading, label), text);
  const whole = wholeTextPart(target, run, name, body);
  const note = whole.file !== undefined && italic(target.words.resultAttached);
  return [...messages(target, paragraphs(heading, lines(label, note))), whole];
}

function explanation({ words }: Target, notice: Ended): { cause?: string; failures?: Rich } {
  const { status, error, stop, failures, failureCount } = notice;
  // The heading says who rejected or cancelled it.
  if (status === "rejected") return { cause: stop?.feedback };
  if (status === "cancelled") return {};
  if (status === "expired") return { cause: dotted(words.gateExpired, stop?.title) };
  const [first] = failures;
  const isAboutFirst = first !== undefined && error?.endsWith(first.error);
  if (isAboutFirst && failureCount === 1) return { cause: `${failedThing(first)}: ${first.error}` };
  return { cause: isAboutFirst ? undefined : error, failures: failureList(notice, words, LISTED_FAILURES) };
}
