import { hasEnded } from "../core/state.js";
import { unknownRun } from "../engine/refusal.js";
import type { LoggedActivity } from "../operations/activity.js";
import type { CallerOperations } from "../operations/operations-port.js";
import { ActivityLines, type Line } from "./activity-lines.js";
import { EXIT, type Flags, paint, print, printJson, reportRefusal } from "./output.js";
import type { CliServices } from "./with-services.js";

/** How often a follower looks for what writes no entry: the death of the process that executes the run. */
const RECONCILE_MS = 2000;
/** How far back the last lines are looked for. A large map's whole log takes long to read. */
const TAIL_COMMITS = 500;

/** `cuegate logs RUN [-f]`. It only reads: unlike `resume`, it executes no step. */
export async function printRunLog(
  { operations, operator }: CliServices,
  id: string,
  flags: Flags & { follow?: boolean },
): Promise<number> {
  await operations.wake(id);
  if (!(await operator.run(id))) return reportRefusal(unknownRun(id), flags);
  if (flags.json && !flags.follow) {
    printJson(await storedLog(operator, id));
    return EXIT.done;
  }
  const over = new AbortController();
  const stopIfEnded = async (): Promise<void> => {
    const run = await operator.run(id);
    if (!flags.follow || !run || hasEnded(run.status)) over.abort();
  };
  await stopIfEnded();
  const timer = setInterval(() => operations.wake(id).catch(() => over.abort()), RECONCILE_MS);
  const lines = new ActivityLines(true);
  try {
    const entries = operator.watch(id, { signal: over.signal });
    for await (const entry of flags.follow ? entries : withoutWithdrawn(entries)) {
      if (flags.json) print(JSON.stringify(entry));
      else for (const line of lines.add(entry)) print(lineText(line));
      // An ending in the log may be one that the run was resumed from.
      if (entry.type === "run") await stopIfEnded();
    }
  } finally {
    clearInterval(timer);
  }
  for (const line of lines.flush()) print(lineText(line));
  return EXIT.done;
}

/** For `cuegate show`: the last lines of the log, after a note of how to get the rest. */
export async function logTail(operator: CallerOperations, id: string, count: number): Promise<string[]> {
  const lines = new ActivityLines();
  let tail: Line[] = [];
  let total = 0;
  const keep = (more: Line[]): void => {
    total += more.length;
    tail = [...tail, ...more].slice(-count);
  };
  const after = Math.max(0, ((await operator.lastActivity(id)) ?? 0) - TAIL_COMMITS);
  for await (const entry of withoutWithdrawn(operator.watch(id, { after, signal: AbortSignal.abort() })))
    keep(lines.add(entry));
  keep(lines.flush());
  const earlier = total > count || after > 0 ? [paint("dim", `Earlier lines: cuegate logs ${id}`)] : [];
  return [...earlier, ...tail.map(lineText)];
}

/** Holds each step's text back until its next call or status, after which it can no longer be withdrawn. */
async function* withoutWithdrawn(entries: AsyncIterable<LoggedActivity>): AsyncGenerator<LoggedActivity> {
  const held = new Map<string, LoggedActivity[]>();
  for await (const entry of entries) {
    const { step, type } = entry;
    const earlier = held.get(step) ?? [];
    held.delete(step);
    if (type === "text-withdrawn") {
      yield* earlier.filter((one) => one.type !== "text");
    } else if (type === "tool-call" || type === "step" || (type !== "text" && earlier.length === 0)) {
      yield* [...earlier, entry];
    } else {
      earlier.push(entry);
      held.set(step, earlier);
    }
  }
  for (const rest of held.values()) yield* rest;
}

async function storedLog(operator: CallerOperations, id: string): Promise<LoggedActivity[]> {
  const entries: LoggedActivity[] = [];
  for await (const entry of operator.watch(id, { signal: AbortSignal.abort() })) entries.push(entry);
  return entries;
}

function lineText({ at, step, text }: Line): string {
  return `${paint("dim", new Date(at).toTimeString().slice(0, 8))} ${paint("bold", step || "run")} ${text}`;
}
