import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../system/log.js";
import type { Report } from "./worker.js";

const RETRY_COMMIT_MS = 1000;

interface Deps {
  /** Runs the work when nothing else is being done with the run. */
  inTurn(work: () => Promise<void>): Promise<void>;
  commit(reports: Report[]): Promise<unknown>;
  isClosing(): boolean;
  onError(message: string): void;
}

/** What a run's tasks report. Outcomes that arrive together share a commit, and wait while the store cannot be written. */
export class ReportQueue {
  private readonly reports: Report[] = [];
  private isDelivering = false;

  constructor(private readonly deps: Deps) {}

  add(report: Report): void {
    this.reports.push(report);
    if (!this.isDelivering) void this.deliver();
  }

  /** For a caller that already has the run's turn. */
  async flush(): Promise<void> {
    const reports = [...this.reports];
    if (reports.length > 0) await this.deps.commit(reports);
    this.reports.splice(0, reports.length);
  }

  private async deliver(): Promise<void> {
    this.isDelivering = true;
    let lastError: string | undefined;
    while (this.reports.length > 0 && !(lastError && this.deps.isClosing())) {
      await (lastError ? sleep(RETRY_COMMIT_MS) : nextTurn());
      try {
        await this.deps.inTurn(() => this.flush());
        lastError = undefined;
      } catch (error) {
        if (!lastError) this.deps.onError(`${messageOf(error)}; trying again`);
        lastError = messageOf(error);
      }
    }
    this.isDelivering = false;
  }
}
