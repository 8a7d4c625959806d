import { type DailyTotal, dayOf, type Total } from "../engine/usage-totals.js";
import type { Database, Statement } from "./database.js";

const COUNTS = ["runs", "failures", "ms", "input_tokens", "output_tokens"];

/** The cost stays NULL for as long as none is known, which is not the same as nothing. */
const adding = (rows: string): string => `INSERT INTO totals (day, workflow, person, agent, ${COUNTS}, usd) ${rows}
  ON CONFLICT (day, workflow, person, agent) DO UPDATE
  SET ${COUNTS.map((column) => `${column} = totals.${column} + excluded.${column}`)},
    usd = COALESCE(totals.usd + excluded.usd, totals.usd, excluded.usd)`;

const ADD = adding("VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");

export function mergeTotals(from: string, to: string): Statement[] {
  return [
    { sql: adding(`SELECT day, ?, person, agent, ${COUNTS}, usd FROM totals WHERE workflow = ?`), values: [to, from] },
    { sql: "DELETE FROM totals WHERE workflow = ?", values: [from] },
  ];
}

export function addToTotals(total: Total, now: number): Statement {
  const { workflow, person, agent, runs, failures, ms, inputTokens, outputTokens, usd } = total;
  // A host's own agent may report any number, and a commit that the database refuses would stall its run.
  const counts = [runs, failures, ms, inputTokens, outputTokens].map((count) =>
    Number.isSafeInteger(Math.round(count)) ? Math.round(count) : 0,
  );
  const cost = usd !== undefined && Number.isFinite(usd) ? usd : null;
  return { sql: ADD, values: [dayOf(now), workflow, person, agent, ...counts, cost] };
}

export async function readTotals(database: Database, firstDay: string): Promise<DailyTotal[]> {
  const rows = await database.all<Omit<DailyTotal, "usd"> & { usd: number | null }>(
    `SELECT day, workflow, person, agent, runs, failures, ms, input_tokens AS "inputTokens",
      output_tokens AS "outputTokens", usd FROM totals WHERE day >= ? ORDER BY day`,
    firstDay,
  );
  return rows.map(({ usd, ...row }) => ({ ...row, usd: usd ?? undefined }));
}
