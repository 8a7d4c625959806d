import type { StepState } from "../core/step-state.js";
import { flatten, type Step } from "../definition/plan.js";
import type { LoggedActivity } from "../operations/activity.js";
import type { CallerOperations } from "../operations/operations-port.js";
import { ActivityLines } from "./activity-lines.js";
import { indent, paint, remark } from "./output.js";
import { observationText, stepLine } from "./run-text.js";

/** A map's count is printed at most this often. */
const COUNT_EVERY_MS = 1000;

/** Prints a run's steps from its log, whichever process executes it. */
export class Progress {
  private readonly observations = new Set<string>();
  private readonly lines = new ActivityLines();
  /** When each running step was last printed. */
  private readonly printedAt = new Map<string, number>();
  /** The ids of the steps that have `observe`. Only for those is the state of a map's item worth reading. */
  private observing?: Set<string>;
  /** The ids of the steps that have a title. Only for those is the state of a running step worth reading. */
  private titled?: Set<string>;

  /** `after` is where in the log to begin. */
  constructor(
    private readonly operator: CallerOperations,
    private readonly run: { id: string; workspace: string },
    private after: number,
  ) {}

  /** Prints until the work is over, and has then printed all that it logged. */
  async during<Result>(work: Promise<Result>): Promise<Result> {
    const over = new AbortController();
    const [result] = await Promise.all([work.finally(() => over.abort()), this.printUntil(over.signal)]);
    return result;
  }

  /** Whether the text has been printed as an observation. */
  hasShown(text: string): boolean {
    return this.observations.has(text.trim());
  }

  private async printUntil(signal: AbortSignal): Promise<void> {
    for await (const entry of this.operator.watch(this.run.id, { after: this.after, signal })) {
      this.after = entry.seq;
      if (entry.type === "step") await this.printStep(entry);
      // What a step says comes as its result. What it does meanwhile shows that it is alive.
      if (entry.type !== "tool-call" || entry.step.includes("[")) continue;
      for (const { text } of this.lines.add(entry)) remark(indent(paint("dim", text), "    "));
    }
  }

  private async printStep(entry: LoggedActivity & { type: "step" }): Promise<void> {
    const { step: key, status, at } = entry;
    const id = key.slice(key.lastIndexOf("/") + 1);
    const isNested = id !== key;
    const isOver = status === "done" || status === "failed";
    const state = isOver && (!isNested || (await this.observes(id))) ? await this.stateAt(entry) : undefined;
    const isTooSoon = status === "running" && entry.count && at - (this.printedAt.get(key) ?? 0) < COUNT_EVERY_MS;
    if (!isNested && status !== "waiting" && !isTooSoon) {
      const title = state ? state.title : await this.titleOf(id);
      remark(stepLine({ ...state, ...entry, id, title }));
      this.printedAt.set(key, at);
    }
    if (!state?.observation) return;
    this.observations.add(state.observation.text?.trim() ?? "");
    remark(await observationText(this.operator, this.run, state.observation));
  }

  /** The step as the entry left it. By now a later round may have replaced that. */
  private async stateAt({ step, round, attempt }: LoggedActivity): Promise<StepState | undefined> {
    const isThatOne = (state?: StepState): boolean => state?.round === round && state.attempt === attempt;
    const current = await this.operator.step(this.run.id, step);
    if (isThatOne(current)) return current;
    return (await this.operator.attempts(this.run.id, step))?.map(({ state }) => state).findLast(isThatOne);
  }

  private async titleOf(id: string): Promise<string | undefined> {
    if (!this.titled) {
      const plan = await this.operator.plan(this.run.id);
      const steps = plan ? flatten([...plan.steps, ...plan.onFailure]) : [];
      this.titled = new Set(steps.filter(({ title }) => title).map((step) => step.id));
    }
    return this.titled.has(id) ? (await this.operator.step(this.run.id, id))?.title : undefined;
  }

  private async observes(id: string): Promise<boolean> {
    if (!this.observing) {
      const root = await this.operator.plan(this.run.id);
      const plans = root ? [root, ...Object.values(root.children)] : [];
      this.observing = new Set(plans.flatMap(({ steps, onFailure }) => observingIds([...steps, ...onFailure])));
    }
    return this.observing.has(id);
  }
}

function observingIds(steps: Step[]): string[] {
  return flatten(steps).flatMap((step) => [
    ...("observe" in step && step.observe ? [step.id] : []),
    ...(step.kind === "map" ? observingIds(step.do) : []),
  ]);
}
