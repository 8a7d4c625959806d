import type { Observation } from "../core/state.js";
import type { RunView, StepView } from "../engine/engine-port.js";
import { remark } from "./output.js";
import { observationText, stepLine } from "./run-text.js";
import type { CliServices } from "./with-services.js";

const REDRAW_MS = 100;
/** A map's count is printed at most this often. */
const COUNT_EVERY_MS = 1000;

/** Prints each step as it changes, whichever process executes the run. */
export class Progress {
  private readonly printed = new Map<string, string>();
  private readonly observed = new Set<string>();
  private readonly nested: Observation[] = [];
  private countedAt = 0;
  private timer?: NodeJS.Timeout;
  private drawing: Promise<unknown> = Promise.resolve();
  private stopListening?: () => void;

  constructor(private readonly services: CliServices) {}

  /** Takes what a run has done so far as already seen. */
  skip(run: RunView): void {
    for (const step of run.steps) {
      this.printed.set(step.key, mark(step));
      if (step.observation) this.observed.add(`${step.key} ${step.round}`);
    }
  }

  watch(id: string): void {
    this.stopListening = this.services.operations.onChange(({ run, steps = [] }) => {
      if (run && run.id !== id) return;
      for (const { key, id: name, observation } of steps)
        if (observation && key !== name) this.nested.push(observation);
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        this.drawing = this.drawing.then(async () => this.draw(await this.services.operator.view(id, "outline")));
      }, REDRAW_MS);
    });
  }

  async finish(run: RunView): Promise<void> {
    this.stopListening?.();
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.drawing;
    await this.draw(run);
  }

  /** Whether the text has been printed as an observation. */
  hasShown(run: RunView, text: string): boolean {
    return run.steps.some(({ observation }) => observation?.text?.trim() === text.trim());
  }

  private async draw(run: RunView | undefined): Promise<void> {
    if (!run) return;
    const byTime = run.steps.toSorted((one, other) => lastEvent(one) - lastEvent(other));
    for (const step of byTime.filter(({ status }) => status !== "pending" && status !== "waiting")) {
      const isCounting = step.status === "running" && step.count && Date.now() - this.countedAt >= COUNT_EVERY_MS;
      if (this.printed.get(step.key) !== mark(step) || isCounting) remark(stepLine(step));
      if (isCounting) this.countedAt = Date.now();
      this.printed.set(step.key, mark(step));
      if (!step.observation || this.observed.has(`${step.key} ${step.round}`)) continue;
      this.observed.add(`${step.key} ${step.round}`);
      remark(await observationText(this.services.operator, run, step.observation));
    }
    for (const observation of this.nested.splice(0))
      remark(await observationText(this.services.operator, run, observation));
  }
}

const mark = ({ status, round, attempt, finishedAt }: StepView): string =>
  `${status} ${round} ${attempt} ${finishedAt}`;
const lastEvent = ({ finishedAt, startedAt }: StepView): number => finishedAt ?? startedAt ?? Number.MAX_SAFE_INTEGER;
