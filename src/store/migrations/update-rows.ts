import type { SqlValue } from "../database.js";
import type { Transaction } from "./migration-port.js";

const ROWS_AT_ONCE = 200;
/** PostgreSQL takes any other value in a list of rows for a text. */
const NUMBERS = new Set(["seq", "id", "nested", "ended_at", "created_at"]);

export type Row = Record<string, SqlValue>;

/** Each row has the same columns: the `keys` that find it, and those to set. */
export async function updateRows(tx: Transaction, table: string, keys: string[], rows: Row[]): Promise<void> {
  const [first] = rows;
  if (!first) return;
  const changing = Object.keys(first).filter((column) => !keys.includes(column));
  const columns = [...changing, ...keys];
  const valuesOf = (row: Row): SqlValue[] => columns.map((column) => row[column] ?? null);
  if (tx.dialect === "sqlite") {
    const equal = (names: string[]): string[] => names.map((column) => `${column} = ?`);
    const text = `UPDATE ${table} SET ${equal(changing)} WHERE ${equal(keys).join(" AND ")}`;
    for (const row of rows) await tx.run(text, ...valuesOf(row));
    return;
  }
  // A round trip for each row would take minutes over a long history.
  const marks = `(${columns.map((column) => (NUMBERS.has(column) ? "CAST(? AS BIGINT)" : "?"))})`;
  const set = changing.map((column) => `${column} = new.${column}`);
  const found = keys.map((column) => `old.${column} = new.${column}`).join(" AND ");
  for (let from = 0; from < rows.length; from += ROWS_AT_ONCE) {
    const some = rows.slice(from, from + ROWS_AT_ONCE);
    await tx.run(
      `UPDATE ${table} AS old SET ${set} FROM (VALUES ${some.map(() => marks)}) AS new (${columns}) WHERE ${found}`,
      ...some.flatMap(valuesOf),
    );
  }
}
