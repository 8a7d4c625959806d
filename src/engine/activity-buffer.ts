import type { Activity, StepActivity } from "../core/activity.js";
import type { Task } from "../core/task.js";
import { withoutSecrets } from "../system/redact.js";
import { StreamedText } from "./streamed-text.js";

/** Entries wait this long for a commit of their run to ride with, and then get one of their own. */
const FLUSH_MS = 100;
/** A stream that has been quiet for this long is read as it stands. */
const PAUSE_MS = 500;
/** What one attempt may add to the log, in characters. */
const MAX_ATTEMPT_LENGTH = 1_000_000;
const MAX_TOOL_TEXT_LENGTH = 8000;

type Streamed = Extract<StepActivity, { type: "text" | "output" }>;

/** Where one attempt writes its activity. */
export interface ActivityWriter {
  emit(activity: StepActivity): void;
  close(): void;
}

/** Collects what steps emit, so that a flood of lines costs a few commits a second for the whole process. */
export class ActivityBuffer {
  private readonly pending = new Map<string, Activity[]>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly options: { now(): number; secrets(): string[]; write(run: string, entries: Activity[]): void },
  ) {}

  open({ run, key: step, round, attempt }: Task): ActivityWriter {
    const { now, secrets } = this.options;
    const streams = new Map<string, { kind: Streamed; text: StreamedText }>();
    let room = MAX_ATTEMPT_LENGTH;
    let quiet: NodeJS.Timeout | undefined;
    const add = (activity: StepActivity): void => {
      if (room <= 0) return;
      const base = { at: now(), step, round, attempt };
      const clean = clipped(activity, room);
      room -= "text" in clean ? clean.text.length : JSON.stringify(clean).length;
      this.append(run.id, { ...clean, ...base });
      if (room <= 0) this.append(run.id, { type: "truncated", ...base });
    };
    const show = (kind: Streamed, text: string): void => {
      if (text !== "") add({ ...kind, text });
    };
    const pause = (): void => {
      for (const { kind, text } of streams.values()) show(kind, text.pause());
    };
    const emit = (activity: StepActivity): void => {
      if (room <= 0) return;
      if (activity.type === "text-withdrawn") streams.delete("text");
      if (activity.type === "tool-call") pause();
      if (!("text" in activity)) {
        add(withoutSecrets(activity, secrets()));
        return;
      }
      const name = streamOf(activity);
      const stream = streams.get(name) ?? { kind: { ...activity, text: "" }, text: new StreamedText(secrets) };
      streams.set(name, stream);
      show(stream.kind, stream.text.add(activity.text));
      if (stream.text.isHolding) quiet = quiet?.refresh() ?? setTimeout(pause, PAUSE_MS).unref();
    };
    const close = (): void => {
      clearTimeout(quiet);
      for (const { kind, text } of streams.values()) show(kind, text.end());
      room = 0;
    };
    return { emit, close };
  }

  /** Gives a run's entries to a commit. If that fails, they have to be put back. */
  take(run: string): Activity[] {
    const entries = this.pending.get(run) ?? [];
    this.pending.delete(run);
    return entries;
  }

  putBack(run: string, entries: Activity[]): void {
    for (const entry of [...entries, ...this.take(run)]) this.append(run, entry);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const run of [...this.pending.keys()]) this.options.write(run, this.take(run));
  }

  private append(run: string, entry: Activity): void {
    const entries = this.pending.get(run) ?? [];
    this.pending.set(run, entries);
    const last = entries.at(-1);
    const isSameAttempt = last?.step === entry.step && last.round === entry.round && last.attempt === entry.attempt;
    if (isSameAttempt && isStreamed(last) && isStreamed(entry) && streamOf(last) === streamOf(entry))
      last.text += entry.text;
    else entries.push(entry);
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }
}

const isStreamed = (entry: Activity): entry is Activity & Streamed => entry.type === "text" || entry.type === "output";
const streamOf = (activity: Streamed): string => (activity.type === "output" ? activity.stream : activity.type);

function clipped(activity: StepActivity, room: number): StepActivity {
  const clip = (text: string): string =>
    text.length > MAX_TOOL_TEXT_LENGTH ? `${text.slice(0, MAX_TOOL_TEXT_LENGTH)}… (${text.length} characters)` : text;
  if ("text" in activity) return { ...activity, text: activity.text.slice(0, room) };
  if (activity.type === "tool-result") return { ...activity, output: clip(activity.output) };
  if (activity.type !== "tool-call") return activity;
  const input = JSON.stringify(activity.input, (_, value) => (typeof value === "string" ? clip(value) : value));
  return { ...activity, input: input.length > 4 * MAX_TOOL_TEXT_LENGTH ? clip(input) : JSON.parse(input) };
}
