import type { LoggedActivity } from "../operations/activity.js";
import { clip } from "../system/shorten.js";
import { inert } from "./output.js";
import { roundLabels, usageText } from "./run-text.js";

const MAX_TOOL_INPUT = 200;

export interface Line {
  at: number;
  /** Empty for the run itself. */
  step: string;
  text: string;
}

/** Words a run's log as whole lines. Text is logged in pieces, and those of steps that run side by side alternate. */
export class ActivityLines {
  /** The last piece of each step, while no line break has ended it. */
  private readonly unfinished = new Map<string, Line & { mark: string }>();

  /** `isWhole` leaves a tool's input uncut. */
  constructor(private readonly isWhole = false) {}

  add(entry: LoggedActivity): Line[] {
    const { at, step } = entry;
    if (entry.type === "text-withdrawn") this.unfinished.delete(step);
    if (entry.type !== "text" && entry.type !== "output") {
      const texts = inert(this.describe(entry)).split("\n");
      return [...this.finish(step), ...texts.map((text) => ({ at, step, text }))];
    }
    const mark = entry.type === "text" ? "│" : entry.stream === "stdout" ? "|" : "!";
    const before = this.unfinished.get(step)?.mark === mark ? [] : this.finish(step);
    const texts = `${this.unfinished.get(step)?.text ?? ""}${entry.text}`.split("\n");
    this.unfinished.set(step, { at, step, mark, text: texts.pop() ?? "" });
    return [...before, ...texts.map((text) => ({ at, step, text: `${mark} ${inert(text)}` }))];
  }

  /** The lines that are still open. */
  flush(): Line[] {
    return [...this.unfinished.keys()].flatMap((step) => this.finish(step));
  }

  private finish(step: string): Line[] {
    const last = this.unfinished.get(step);
    this.unfinished.delete(step);
    return last?.text ? [{ at: last.at, step, text: `${last.mark} ${inert(last.text)}` }] : [];
  }

  private describe(entry: Exclude<LoggedActivity, { type: "text" | "output" }>): string {
    switch (entry.type) {
      case "run":
        return details(entry.status, entry.by && `by ${entry.by.name ?? entry.by.id}`, entry.error);
      case "step": {
        const { status, attempt, count, error } = entry;
        return details(
          status === "pending" ? "will be tried again" : status,
          ...roundLabels(entry),
          attempt > 1 && `attempt ${attempt}`,
          count && `${count.done}/${count.total}${count.failed > 0 ? `, ${count.failed} failed` : ""}`,
          error,
        );
      }
      case "tool-call": {
        const input = JSON.stringify(entry.input);
        return `→ ${entry.name} ${this.isWhole ? input : clip(input, MAX_TOOL_INPUT)}`;
      }
      case "tool-result":
        return `← ${entry.name}${entry.isError ? " failed" : ""}: ${entry.output.trimEnd()}`;
      case "text-withdrawn":
        return "(what it had begun to write is withdrawn)";
      case "asked":
        return `${entry.kind === "question" ? "asks" : "asks for permission"}: ${entry.text}`;
      case "permitted":
        return `${{ allow: "allowed", "allow-run": "allowed for this run", deny: "denied" }[entry.choice]} by ${entry.by.name ?? entry.by.id}`;
      case "told":
        return `${entry.by.name ?? entry.by.id} said: ${entry.text}`;
      case "unheard":
        return `${entry.why === "too-late" ? "came too late" : "this agent cannot take a message"}: ${entry.text}`;
      case "usage":
        return usageText(entry.usage);
      case "truncated":
        return "the log's limit is reached, so the rest of this attempt is not recorded";
    }
  }
}

const details = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" · ");
