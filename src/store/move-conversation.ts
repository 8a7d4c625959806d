import type { RunStart } from "../core/state.js";
import type { StepState } from "../core/step-state.js";
import type { EventWait } from "../core/wait.js";
import { currentAddress } from "../engine/moved-conversations.js";
import { sql } from "./commit-statements.js";
import type { Database, Statement } from "./database.js";

type Move = (address: string) => string;

/** Rows are changed as they are stored, so that what was sealed or set apart in them stays so. */
export async function moveConversation(database: Database, from: string, to: string): Promise<void> {
  const move: Move = (address) => currentAddress([{ from, to }], address);
  const readdress = (table: string) =>
    sql(
      `UPDATE ${table} SET conversation = ? || SUBSTR(conversation, CAST(? AS INTEGER)) WHERE SUBSTR(conversation || ':', 1, ?) = ?`,
      to,
      from.length + 1,
      from.length + 1,
      `${from}:`,
    );
  const rows = await database.all<{ start: string }>(
    "SELECT start FROM starts WHERE REPLACE(start, ?, '') <> start",
    JSON.stringify(from).slice(0, -1),
  );
  const starts = rows.flatMap(({ start: text }) => {
    const start: RunStart = JSON.parse(text);
    start.trigger.conversation &&= move(start.trigger.conversation);
    start.audience = start.audience.map(move);
    return [
      sql("UPDATE starts SET start = ? WHERE run = ?", JSON.stringify(start), start.id),
      // Whoever holds the run reads it again.
      sql("UPDATE runs SET version = version + 1 WHERE id = ?", start.id),
    ];
  });
  await database.write([readdress("runs"), readdress("outbox"), ...starts, ...(await moveEventWaits(database, move))]);
}

/** Such a wait hears only its own conversation. It stands in its row and in its step's, and may close meanwhile. */
async function moveEventWaits(database: Database, move: Move): Promise<Statement[]> {
  const moved = (wait: EventWait): EventWait => ({
    ...wait,
    conversation: wait.conversation && move(wait.conversation),
  });
  const statements: Statement[] = [];
  for (const { data } of await database.all<{ data: string }>(
    "SELECT data FROM waits WHERE open = 1 AND kind = 'event'",
  )) {
    const wait: EventWait = JSON.parse(data);
    const next = moved(wait);
    if (next.conversation === wait.conversation) continue;
    statements.push(
      sql("UPDATE waits SET data = ? WHERE token = ? AND data = ?", JSON.stringify(next), wait.token, data),
    );
    const ofStep = "run = ? AND nested IN (0, 1) AND key = ?";
    const [row] = await database.all<{ state: string }>(`SELECT state FROM steps WHERE ${ofStep}`, wait.run, wait.step);
    if (!row) continue;
    const state: StepState = JSON.parse(row.state);
    state.waits = state.waits?.map((one) => (one.kind === "event" ? moved(one) : one));
    const text = `UPDATE steps SET state = ? WHERE ${ofStep} AND state = ?`;
    statements.push(sql(text, JSON.stringify(state), wait.run, wait.step, row.state));
  }
  return statements;
}
