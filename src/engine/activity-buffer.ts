import type { Activity, StepActivity } from "../core/activity.js";
import type { Task } from "../core/task.js";
import { withoutSecrets } from "../system/redact.js";

/** Entries wait this long for a commit of their run to ride with, and then get one of their own. */
const FLUSH_MS = 100;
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
    /** The end of each stream, while it could be the beginning of a secret. */
    const heldBack = new Map<string, Streamed>();
    let room = MAX_ATTEMPT_LENGTH;
    const add = (activity: StepActivity): void => {
      const base = { at: now(), step, round, attempt };
      const clean = clipped(withoutSecrets(activity, secrets()), room);
      room -= "text" in clean ? clean.text.length : JSON.stringify(clean).length;
      this.append(run.id, { ...clean, ...base });
      if (room <= 0) this.append(run.id, { type: "truncated", ...base });
    };
    const emit = (activity: StepActivity): void => {
      if (room <= 0) return;
      if (activity.type === "text-withdrawn") heldBack.delete("text");
      if (!("text" in activity)) {
        add(activity);
        return;
      }
      const stream = streamOf(activity);
      const text = (heldBack.get(stream)?.text ?? "") + activity.text;
      const end = startOfPossibleSecret(text, secrets());
      heldBack.set(stream, { ...activity, text: text.slice(end) });
      if (end > 0) add({ ...activity, text: text.slice(0, end) });
    };
    const close = (): void => {
      for (const rest of heldBack.values()) if (rest.text !== "" && room > 0) add(rest);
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

/** Where a secret may begin that the text does not hold all of yet; otherwise its length. */
function startOfPossibleSecret(text: string, secrets: string[]): number {
  let start = text.length;
  for (const secret of secrets) {
    for (let at = Math.max(0, text.length - secret.length + 1); at < start; at++) {
      if (text[at] === secret[0] && secret.startsWith(text.slice(at))) start = at;
    }
  }
  // A cut there must not go through another secret, which is whole.
  const cutThrough = secrets.map((secret) => {
    const at = start > 0 ? text.lastIndexOf(secret, start - 1) : -1;
    return at >= 0 && at + secret.length > start ? at : start;
  });
  return Math.min(start, ...cutThrough);
}

function clipped(activity: StepActivity, room: number): StepActivity {
  const clip = (text: string): string =>
    text.length > MAX_TOOL_TEXT_LENGTH ? `${text.slice(0, MAX_TOOL_TEXT_LENGTH)}… (${text.length} characters)` : text;
  if ("text" in activity) return { ...activity, text: activity.text.slice(0, room) };
  if (activity.type === "tool-result") return { ...activity, output: clip(activity.output) };
  if (activity.type !== "tool-call") return activity;
  const input = JSON.stringify(activity.input, (_, value) => (typeof value === "string" ? clip(value) : value));
  return { ...activity, input: input.length > 4 * MAX_TOOL_TEXT_LENGTH ? clip(input) : JSON.parse(input) };
}
