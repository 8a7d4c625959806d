import type { Services } from "../../app/services-port.js";
import type { RunStatus, StepStatus } from "../../core/state.js";
import type { RunView, StepView } from "../../engine/engine-port.js";
import { possibleActions } from "../../operations/run-view.js";
import { buttonFor, subjectForRun } from "../actions.js";
import { bold, italic, lines, oneLine, type Rich } from "../markdown/span.js";
import type { Button } from "../platform-port.js";
import { durationOf, type Words } from "../words/words.js";

/** Past this many steps, the card lists only those that are under way or have failed. */
const MAX_STEP_LINES = 16;
const MAX_PHASES = 12;

const RUN_ICONS: Record<RunStatus, string> = {
  queued: "🕓",
  running: "⏳",
  waiting: "✋",
  done: "✅",
  "partial-failed": "⚠️",
  rejected: "🚫",
  expired: "⌛",
  cancelled: "⏹️",
  interrupted: "⚠️",
};
const STEP_ICONS: Record<StepStatus, string> = {
  pending: "○",
  running: "▸",
  waiting: "✋",
  done: "✓",
  failed: "✗",
  skipped: "–",
};

export const dotted = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" · ");

export function runLine(run: string, status: RunStatus, words: Words, ...details: (string | undefined)[]): Rich {
  return [`${RUN_ICONS[status]} `, bold(run), ` · ${dotted(words.status[status], ...details)}`];
}

/** `live` has, by step key, what the running steps are doing. */
export function progressCard(view: RunView, words: Words, live?: Map<string, string>): Rich {
  const { id, status, ending, steps, usage, startedAt, finishedAt } = view;
  const took = startedAt === undefined || finishedAt === undefined ? undefined : durationOf(finishedAt - startedAt);
  const isLong = steps.length > MAX_STEP_LINES;
  const tally = isLong ? words.steps(steps.filter(isOver).length, steps.length) : undefined;
  const heading = runLine(id, status, words, ending && words.stopping, tally, took);
  if (status === "queued") return heading;

  const notable = isLong ? steps.filter(isNotable) : steps;
  const shown = new Set(notable.slice(0, MAX_STEP_LINES));
  const phases = [...phasesOf(view)].slice(0, MAX_PHASES);
  const list = (members: StepView[]): Rich[] =>
    members.filter((step) => shown.has(step)).map((step) => dotted(stepLine(step, words), live?.get(step.key)));
  const body = phases.flatMap(([title, members]) => [
    title !== undefined && [bold(oneLine(title, 60)), ` ${members.filter(isOver).length}/${members.length}`],
    ...list(members),
  ]);
  const hidden = notable.length - shown.size;
  const tokens = usage && usage.inputTokens + usage.outputTokens;
  const spent = dotted(tokens ? words.tokens(tokens) : undefined, usage?.usd ? `$${usage.usd.toFixed(2)}` : undefined);
  return lines(heading, ...body, hidden > 0 && words.more(hidden), italic(spent));
}

/** Cancel while the run is live, and Resume when that could help. */
export async function runButtons(services: Services, view: RunView, words: Words): Promise<Button[]> {
  const verb = possibleActions(view).find((action) => action === "cancel" || action === "resume");
  return verb ? [buttonFor(verb, await subjectForRun(services, view.id), words)] : [];
}

const isOver = ({ status }: StepView): boolean => status === "done" || status === "failed" || status === "skipped";

function isNotable({ status, count }: StepView): boolean {
  return status === "running" || status === "waiting" || status === "failed" || Boolean(count?.failed);
}

/** Steps by the title of their phase, in file order. Those without one come first, under no title. */
function phasesOf({ steps, phases }: RunView): Map<string | undefined, StepView[]> {
  const groups = new Map<string | undefined, StepView[]>([[undefined, []]]);
  for (const step of steps) {
    const title = phases.find(({ id }) => id === step.phase)?.title ?? step.phase;
    const members = groups.get(title) ?? [];
    members.push(step);
    groups.set(title, members);
  }
  return groups;
}

function stepLine({ id, kind, status, result, count, round, attempt, error }: StepView, words: Words): string {
  const isRejected = kind === "gate" && status === "done" && result === "reject";
  const details = dotted(
    isRejected && words.status.rejected,
    count && `${count.done}/${count.total}`,
    count && count.failed > 0 && words.failedCount(count.failed),
    round > 1 && words.round(round),
    status === "running" && attempt > 1 && words.attempt(attempt),
    status === "failed" && error !== null && oneLine(error, 60),
  );
  return dotted(`${STEP_ICONS[isRejected ? "failed" : status]} ${oneLine(id, 40)}`, details);
}
