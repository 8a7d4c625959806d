import type { Transaction } from "./migration-port.js";
import type { OldProgress, OldRun, OldState } from "./schema-2-shapes.js";

const EXECUTED = new Set(["agent", "script", "capability"]);

/** Totals up the runs that are still in the history. Schema 1 did not say which agent spent what. */
export class FirstTotals {
  private readonly totals = new Map<string, { counts: number[]; usd: number | null }>();

  add({ workflow, trigger, createdAt }: OldRun, { status, usage }: OldProgress, states: OldState[]): void {
    const day = new Date(createdAt).toISOString().slice(0, 10);
    const key = JSON.stringify([day, workflow, trigger.user?.id ?? trigger.source]);
    const ms = states
      .filter(({ kind }) => EXECUTED.has(kind))
      .reduce((sum, { startedAt, finishedAt }) => sum + (startedAt && finishedAt ? finishedAt - startedAt : 0), 0);
    const hasFailed = status === "partial-failed" || status === "interrupted";
    const counts = [1, Number(hasFailed), ms, usage?.inputTokens, usage?.outputTokens];
    const before = this.totals.get(key);
    this.totals.set(key, {
      counts: counts.map((count, index) => Math.round(count ?? 0) + (before?.counts[index] ?? 0)),
      usd: usage?.usd === undefined ? (before?.usd ?? null) : usage.usd + (before?.usd ?? 0),
    });
  }

  async save(tx: Transaction): Promise<void> {
    for (const [key, { counts, usd }] of this.totals) {
      await tx.run("INSERT INTO totals VALUES (?, ?, ?, '', ?, ?, ?, ?, ?, ?)", ...JSON.parse(key), ...counts, usd);
    }
  }
}
