import { stripVTControlCharacters } from "node:util";
import type { Activity } from "../../core/activity.js";
import type { RunStatus } from "../../core/state.js";
import { asText, dig } from "../../definition/render.js";

/** Of a script's output, enough to find its last line in. */
const KEPT_OUTPUT = 1000;
/** The arguments that say most about a call, the most telling first. */
const SUBJECTS = ["path", "file_path", "url", "query", "pattern"];

/** What a step was last seen to do. */
export type Doing = { kind: "call" | "output"; text: string } | { kind: "writing" } | { kind: "asking"; call?: Doing };

/** What a run's log says of the present: what each running step does, and the answer so far. */
export class RunActivity {
  status?: RunStatus;
  /** By step key, the most recent last. */
  private readonly steps = new Map<string, Doing>();
  /** The text before the last tool call, and the text since, which may still be withdrawn. */
  private settled = "";
  private open = "";

  /** The text is kept only for a session, which has one step. */
  constructor(private readonly keepsText: boolean) {}

  get text(): string {
    return (this.settled + this.open).trim();
  }

  /** What a step does, or what was last done inside it if it is a map or a child workflow. Without a key, any step. */
  doing(key?: string): Doing | undefined {
    const isIts = (one: string): boolean =>
      key === undefined || one === key || one.startsWith(`${key}/`) || one.startsWith(`${key}[`);
    const doing = [...this.steps].findLast(([one]) => isIts(one))?.[1];
    return doing?.kind === "output" ? { kind: "output", text: lastLine(doing.text) } : doing;
  }

  /** Says whether the entry can change what is shown. A status is not counted: its commit redraws the card itself. */
  add(entry: Activity): boolean {
    const before = this.steps.get(entry.step);
    switch (entry.type) {
      case "run":
        this.status = entry.status;
        return false;
      case "step":
        this.steps.delete(entry.step);
        // An attempt that failed has written no part of the answer.
        if (entry.status !== "done") this.settled = this.open = "";
        return this.keepsText;
      case "text":
        if (this.keepsText) this.open += entry.text;
        this.set(entry.step, { kind: "writing" });
        return this.keepsText || before?.kind !== "writing";
      case "text-withdrawn":
        this.open = "";
        return this.keepsText;
      case "tool-call":
        this.settled += this.open;
        this.open = "";
        this.set(entry.step, { kind: "call", text: callText(entry) });
        return true;
      case "output": {
        const earlier = before?.kind === "output" ? before.text : "";
        this.set(entry.step, { kind: "output", text: (earlier + entry.text).slice(-KEPT_OUTPUT) });
        return true;
      }
      case "asked":
        this.set(entry.step, { kind: "asking", call: entry.kind === "permission" ? before : undefined });
        return true;
      case "permitted":
      case "tool-result":
        if (before?.kind !== "asking") return false;
        this.steps.delete(entry.step);
        // The call that it asked about is what it does now.
        if (entry.type === "permitted" && entry.choice !== "deny" && before.call) this.set(entry.step, before.call);
        return true;
      case "truncated":
        return this.steps.delete(entry.step);
      default:
        return false;
    }
  }

  private set(step: string, doing: Doing): void {
    this.steps.delete(step);
    this.steps.set(step, doing);
  }
}

function callText({ name, input }: Extract<Activity, { type: "tool-call" }>): string {
  const command = dig(input, ["command"]);
  // Some agents give a command as its program and arguments, of which the last is the shell's line.
  if (command) return asText(Array.isArray(command) ? command.at(-1) : command);
  const subject = SUBJECTS.map((field) => asText(dig(input, [field]))).find(Boolean);
  // An ACP agent's name for a call is a title, which may say it all.
  return subject === undefined || name.includes(" ") ? name : `${name} ${subject}`;
}

/** A progress bar redraws its line after a carriage return. */
function lastLine(output: string): string {
  const lines = stripVTControlCharacters(output).split(/[\r\n]/);
  return lines.findLast((line) => line.trim() !== "")?.replace(/\p{Cc}/gu, " ") ?? "";
}
