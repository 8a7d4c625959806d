import type { Config } from "../../config/config.js";
import type { Run, RunStatus, StepStatus } from "../../core/state.js";
import { countedRound, wasRejected } from "../../core/step-state.js";
import type { RunView, StepView } from "../../engine/engine-port.js";
import { possibleActions } from "../../operations/run-view.js";
import { buttonFor, subjectForRun } from "../actions.js";
import { errorGist } from "../error-gist.js";
import { bold, italic, lines, oneLine, type Rich } from "../markdown/span.js";
import type { Button } from "../platform-port.js";
import { durationOf, momentOf, type Words, wordsFor } from "../words/words.js";
import { runName, stepName } from "./names.js";
import type { Target } from "./rendered-message.js";

/** Past this many steps, the card lists only those that are under way or have failed. */
const MAX_STEP_LINES = 16;
const MAX_PHASES = 12;
const ERROR_LENGTH = 60;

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

type RunFacts = Pick<Run, "id" | "title" | "status" | "failedOutright"> & Partial<Pick<RunView, "gates">>;

export function runLine(run: RunFacts, words: Words, ...details: (string | undefined)[]): Rich {
  const [icon, state] = stateOf(run, words);
  return [`${icon} `, bold(runName(run)), ` · ${dotted(state, ...details)}`];
}

function stateOf({ status, failedOutright, gates }: RunFacts, words: Words): [icon: string, state: string] {
  if (failedOutright) return [RUN_ICONS[status], words.failed];
  if (status !== "waiting" || !gates) return [RUN_ICONS[status], words.status[status]];
  if (gates.length === 0) return [RUN_ICONS.queued, words.status.waiting];
  return [RUN_ICONS.waiting, gates.every(({ asks }) => asks) ? words.waitingForAnswer : words.waitingForDecision];
}

/** `live` has, by step key, what the running steps are doing. */
export function progressCard(view: RunView, config: Config, live?: Map<string, string>): Rich {
  const words = wordsFor(config);
  const { status, ending, steps, usage, startedAt, finishedAt } = view;
  const took = startedAt === undefined || finishedAt === undefined ? undefined : durationOf(finishedAt - startedAt);
  const isLong = steps.length > MAX_STEP_LINES;
  const tally = isLong ? words.steps(steps.filter(isOver).length, steps.length) : undefined;
  const heading = runLine(view, words, ending && words.stopping, tally, took);
  if (status === "queued") return heading;

  const notable = isLong ? steps.filter(isNotable) : steps;
  const shown = new Set(notable.slice(0, MAX_STEP_LINES));
  const phases = [...phasesOf(view)].slice(0, MAX_PHASES);
  const list = (members: StepView[]): Rich[] =>
    members.filter((step) => shown.has(step)).map((step) => dotted(stepLine(step, view, config), live?.get(step.key)));
  const body = phases.flatMap(([title, members]) => [
    title !== undefined && [bold(oneLine(title, 60)), ` ${members.filter(isOver).length}/${members.length}`],
    ...list(members),
  ]);
  const hidden = notable.length - shown.size;
  const tokens = usage && usage.inputTokens + usage.outputTokens;
  const spent = dotted(tokens ? words.tokens(tokens) : undefined, usage?.usd ? `$${usage.usd.toFixed(2)}` : undefined);
  return lines(heading, ...body, hidden > 0 && words.more(hidden), italic(spent));
}

/** Cancel while the run is live, and Resume when that could help, for those who may press them. */
export async function runButtons(
  { services, data, words }: Target,
  view: RunView,
  conversation: string,
): Promise<Button[]> {
  const verb = possibleActions(view).find((action) => action === "cancel" || action === "resume");
  const reader = conversation === view.trigger.conversation ? undefined : await data.soleReader(conversation);
  if (!verb || (await reader?.authorize(verb, { run: view.id }))) return [];
  return [buttonFor(verb, await subjectForRun(services, view.id), words)];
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

function stepLine(step: StepView, view: RunView, config: Config): string {
  const { id, title, status, count, attempt, error } = step;
  const round = countedRound(step);
  const words = wordsFor(config);
  const awaited = awaitedBy(step, view, config);
  const isRejected = wasRejected(step);
  const details = dotted(
    isRejected && words.status.rejected,
    awaited,
    count && `${count.done}/${count.total}`,
    count && count.failed > 0 && words.failedCount(count.failed),
    round > 1 && words.round(round),
    status === "running" && attempt > 1 && words.attempt(attempt),
    status === "failed" && error !== null && oneLine(errorGist(error, ERROR_LENGTH), ERROR_LENGTH),
  );
  const icon = awaited ? RUN_ICONS.queued : STEP_ICONS[isRejected ? "failed" : status];
  return dotted(`${icon} ${stepName(id, title)}`, details);
}

/** The soonest time, or else the event, that a step or anything inside it waits for. */
function awaitedBy({ key }: StepView, { waits }: RunView, config: Config): string | undefined {
  const words = wordsFor(config);
  const own = waits.filter(({ step }) => step === key || step.startsWith(`${key}[`) || step.startsWith(`${key}/`));
  const times = own.flatMap((wait) => (wait.kind === "time" ? wait.expiresAt : []));
  if (times.length > 0)
    return words.waitingUntil(
      momentOf(
        times.reduce((one, other) => Math.min(one, other)),
        config,
      ),
    );
  const event = own.find((wait) => wait.kind === "event");
  return event && words.waitingForEvent(oneLine(event.event, 60));
}
